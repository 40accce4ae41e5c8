"""Finding one's way in a parsed document whose references all stay within it."""

from collections.abc import Callable, Iterable
from typing import TypeAlias
from urllib.parse import quote, unquote

from ..model import Json
from ..schema.references import child, pointer_keys

Node: TypeAlias = dict[str, Json]


def at(document: Json, keys: Iterable[str]) -> Json:
    """What stands at the keys, or None."""
    for key in keys:
        if isinstance(document, list) and key.isdecimal() and int(key) < len(document):
            document = document[int(key)]
        else:
            document = document.get(key) if isinstance(document, dict) else None
    return document


def keys_of(reference: str) -> list[str]:
    return pointer_keys(unquote(reference.partition("#")[2]))


def reference_to(keys: Iterable[str]) -> str:
    return "#" + "".join(quote(child("", key), safe="/$") for key in keys)


def reference_in(node: Json) -> str | None:
    reference = node.get("$ref") if isinstance(node, dict) else None
    return reference if isinstance(reference, str) else None


def followed(document: Node, node: Json) -> Node:
    """The object that a node is, or refers to. Anything else gives an empty one."""
    seen = set()
    while (reference := reference_in(node)) and reference not in seen:
        seen.add(reference)
        node = at(document, keys_of(reference))
    return node if isinstance(node, dict) else {}


def made(document: Node, keys: Iterable[str]) -> Node:
    """The object at the keys, which is created if it is not there."""
    for key in keys:
        if not isinstance(document.get(key), dict):
            document[key] = {}
        document = document[key]
    return document


def schemas_keys(document: Node) -> list[str]:
    return ["definitions"] if "swagger" in document else ["components", "schemas"]


def copied(node: Json, target: Callable[[str], Json]) -> Json:
    """A deep copy. For each reference, `target` gives another, or the value to put in its place."""
    if isinstance(node, list):
        return [copied(item, target) for item in node]
    if not isinstance(node, dict):
        return node
    copy = {key: copied(value, target) for key, value in node.items()}
    if "propertyName" in node and isinstance(mapping := copy.get("mapping"), dict):
        for tag, name in mapping.items():
            # A discriminator names a schema, or refers to it without `$ref`.
            mapping[tag] = found if isinstance(found := target(str(name)), str) else name
    if (reference := reference_in(node)) is None:
        return copy
    if isinstance(found := target(reference), dict):
        return found | {key: value for key, value in copy.items() if key != "$ref"}
    return copy | {"$ref": found} if isinstance(found, str) else found
