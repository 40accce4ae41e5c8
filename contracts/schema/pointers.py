"""Locations in a document, which are written `file#/json/pointer`."""

from collections.abc import Mapping

from ..model import Json


def child(location: str, key: object) -> str:
    """The location of `key` below `location`."""
    if type(key) is str and "/" not in key and "~" not in key:
        return f"{location}/{key}"
    return f"{location}/{str(key).replace('~', '~0').replace('/', '~1')}"


def pointer_keys(pointer: str) -> list[str]:
    tokens = pointer.split("/")[1:]
    return [*map(unescaped, tokens)] if "~" in pointer else tokens


def unescaped(token: str) -> str:
    return token.replace("~1", "/").replace("~0", "~")


def step(node: Json, key: str) -> Json:
    """What an object or array holds under one key of a pointer. Raises `LookupError`."""
    if (type(node) is dict or isinstance(node, Mapping)) and key in node:
        return node[key]
    if isinstance(node, Mapping | list) and key.isdecimal() and len(key) < 10:
        return node[int(key)]
    raise LookupError(key)
