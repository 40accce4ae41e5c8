"""JSON values as JSON sees them, where Python would see them otherwise."""

import json
from collections.abc import Hashable, Mapping
from fractions import Fraction

from .model import Json


def type_of(value: Json) -> str:
    if isinstance(value, bool):
        return "boolean"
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
