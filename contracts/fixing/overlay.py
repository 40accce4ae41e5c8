"""The difference between two documents as an OpenAPI Overlay, version 1.0.0."""

import json
import re
from collections.abc import Iterator

from ..model import Json
from ..values import identity
from .nodes import Node

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def overlay(before: Node, after: Node) -> Node:
    info = {"title": "Keep the API's consumers working", "version": "1.0.0"}
    return {"overlay": "1.0.0", "info": info, "actions": list(_actions("$", before, after))}


def _actions(target: str, before: Node, after: Node) -> Iterator[Node]:
    # Tools differ in how an update merges lists and values of another type, so those are
    # removed first, and then added whole.
    update = {}
    for key, old in before.items():
        below = target + _step(key)
        if key not in after:
            yield {"target": below, "remove": True}
        elif _is_same(old, new := after[key]):
            continue
        elif isinstance(old, dict) and isinstance(new, dict):
            yield from _actions(below, old, new)
        elif _holds_objects(old) and _holds_objects(new) and len(old) <= len(new):
            for index, pair in enumerate(zip(old, new, strict=False)):
                yield from _actions(f"{below}[{index}]", *pair)
            yield from ({"target": below, "update": item} for item in new[len(old) :])
        else:
            if isinstance(old, dict | list) or type(old) is not type(new):
                yield {"target": below, "remove": True}
            update[key] = new
    if update := update | {key: new for key, new in after.items() if key not in before}:
        yield {"target": target, "update": update}


def _is_same(old: Json, new: Json) -> bool:
    return bool(old == new) and identity(old) == identity(new)  # to Python, 1 is True


def _holds_objects(value: Json) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _step(key: str) -> str:
    """A name in a JSONPath, as RFC 9535 writes it."""
    if _PLAIN_NAME.fullmatch(key):
        return f".{key}"
    escaped = json.dumps(key, ensure_ascii=False)[1:-1].replace('\\"', '"').replace("'", "\\'")
    return f"['{escaped}']"
