"""Types, equality and depth of JSON values, by JSON's rules and not Python's."""

import json
from collections.abc import Hashable, Mapping
from fractions import Fraction

from .model import Json

_CONTAINERS = (dict, list)
_TYPE_NAMES = {str: "string", dict: "object", list: "array", int: "integer", bool: "boolean"}


def type_of(value: Json) -> str:
    if name := _TYPE_NAMES.get(type(value)):
        return name
    if isinstance(value, int | float):
        return "integer" if isinstance(value, int) or value.is_integer() else "number"
    if isinstance(value, str):
        return "string"
    if value is None:
        return "null"
    return "object" if isinstance(value, Mapping) else "array"


def identity(value: Json) -> Hashable:
    """A key that is equal when JSON values are. In Python itself, `True == 1`."""
    if isinstance(value, bool):
        return ("boolean", value)
    if isinstance(value, list):
        return ("array", *map(identity, value))
    if isinstance(value, dict):
        return frozenset((key, identity(item)) for key, item in value.items())
    scalar: Hashable = value
    return scalar


def exact(number: float) -> Fraction:
    """The number as it was written: 0.1 is one tenth."""
    return Fraction(number if isinstance(number, int) else str(number))


def inexact(number: Fraction) -> float:
    return int(number) if number.denominator == 1 else float(number)


def show(value: Json, limit: int = 80) -> str:
    """The value as JSON on one line, cut short if it is long."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def is_deeper_than(value: Json, limit: int) -> bool:
    """Whether objects and arrays nest more than `limit` levels: `1` has none, and `[{}]` two."""
    level = [value] if isinstance(value, _CONTAINERS) else []
    for _ in range(limit):
        if not level:
            return False
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, _CONTAINERS)
        ]
    return bool(level)
