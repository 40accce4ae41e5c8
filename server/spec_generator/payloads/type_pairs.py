"""Pairs that differ in a value's JSON type, or in how a payload may say that there is none."""

import json
from collections.abc import Iterator
from datetime import datetime

from ....contracts.model import Json, Schema
from ....contracts.schema.validation import plain_violations
from ...domains.declarations import Declaration
from ...randomness import RandomSource
from .pairs import Half, Pair

_AS_TEXT = {"integer": "^[0-9]+$", "number": "^[0-9.]+$", "boolean": "^(true|false)$"}


def null_or_other(schema: Schema, neutral: tuple[Json, ...], *, by_any_of: bool = False) -> Pair:
    """A field that may be null, and one that may be empty, or quoted if it cannot be empty.

    The twin of a null is never an absent field: the null would then be a fault wherever it is
    optional, so `required` would tell which of the present fields to suspect.
    """
    kind = schema["type"]
    if "enum" in schema:
        # Both allow the type of null, or it would break two keywords.
        either = {**schema, "type": list(dict.fromkeys((kind, "string", "null")))}
        blank = next(text for text in ("", "none", "unknown") if text not in schema["enum"])
        first, second = (Half({**either, "enum": [*schema["enum"], v]}, v) for v in (None, blank))
        return Pair(first, second, neutral)
    if kind == "array":
        other, schema = Half(schema, []), {**schema, "minItems": 1}
    elif kind == "string":
        other, schema = Half(_allowing_empty(schema), ""), _refusing_empty(schema)
    else:
        other = Half(_also(schema, "string"), json.dumps(neutral[0]))
    nullable = {"anyOf": [schema, {"type": "null"}]} if by_any_of else _also(schema, "null")
    return Pair(Half(nullable, None), other, tuple(value for value in neutral if value != ""))


def _allowing_empty(schema: Schema) -> Schema:
    looser = {key: value for key, value in schema.items() if key not in ("format", "minLength")}
    return {**looser, "pattern": f"^$|{schema['pattern']}"} if "pattern" in schema else looser


def _refusing_empty(schema: Schema) -> Schema:
    return schema if plain_violations(schema, "") else {**schema, "minLength": 1}


def type_pairs(usual: Declaration, rng: RandomSource) -> Iterator[Pair]:
    """The usual type against each other one in which APIs send such a value."""
    schema, kind = usual.schema, usual.schema["type"]
    one, other = usual.sample(rng), usual.sample(rng)
    if kind in _AS_TEXT:
        sign = "^-?" if schema.get("minimum", 0) < 0 else "^"
        as_text = {"type": "string", "pattern": _AS_TEXT[kind].replace("^", sign)}
        yield Pair(Half(schema, one), Half(as_text, json.dumps(other)))
    if kind == "boolean":
        as_bit = {"type": "integer", "minimum": 0, "maximum": 1}
        yield Pair(Half(schema, not one), Half(as_bit, int(not other)))
    elif kind == "number" and one % 1 and one > 10:
        whole = _also({**schema, "type": "integer"}, "null")
        yield Pair(Half(schema, one), Half(whole, None), (int(one),))
    elif schema.get("format") == "date-time":
        seconds = int(datetime.fromisoformat(other).timestamp())
        yield Pair(Half(schema, one), Half({"type": "integer", "minimum": 0}, seconds))
    elif kind == "string" and other.isascii() and other.isdecimal() and len(other) < 16:
        yield Pair(Half(schema, one), Half({"type": "integer", "minimum": 0}, int(other)))


def one_or_many(usual: Declaration, rng: RandomSource) -> Pair:
    many = Half({"type": "array", "items": usual.schema}, [usual.sample(rng)])
    return Pair(Half(usual.schema, usual.sample(rng)), many)


def _also(schema: Schema, kind: str) -> Schema:
    return {**schema, "type": [schema["type"], kind]}
