"""Resolving `$ref` and `allOf` into one flat schema, a level at a time."""

import math
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import reduce

from ..model import Definitions, Json, Schema
from ..values import exact, identity, inexact
from . import keywords as kw
from .schemas import (
    NOTHING,
    both,
    common_types,
    common_values,
    declared_types,
    other_properties,
)

# Each merge copies the result so far, so a longer `allOf` is merged in halves.
_MAX_MERGED_IN_A_ROW = 8

_APPLICATORS = ("allOf", "anyOf", "oneOf", "if", "dependentSchemas")
# Keywords that only mean something together, so two sets of them cannot be mixed.
_GROUPS = (
    ("if", "then", "else"),
    ("contains", "minContains", "maxContains"),
    ("items", "prefixItems"),
    ("properties", "patternProperties", "additionalProperties"),
)
_GROUP_OF: dict[str, tuple[str, ...]] = {key: group for group in _GROUPS for key in group}

# These depend on the other keywords of their schema, so nothing may be merged into it.
UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")


def flatten(schema: Schema, definitions: Definitions) -> Schema:
    """`schema` with its own `$ref` resolved and its `allOf` merged. Children are left alone.

    The result admits the same values. What one keyword cannot hold, such as a second `pattern`,
    stays behind in `allOf`. A schema with nothing to resolve is returned as it is.
    """
    return _flatten(schema, definitions, {})


def _flatten(schema: Schema, definitions: Definitions, settled: dict[int, Schema]) -> Schema:
    if "$ref" not in schema and "allOf" not in schema and "unevaluatedProperties" not in schema:
        return schema
    flats = [without(schema, "$ref", "allOf", *UNEVALUATED)]
    for part in parts_of(schema, definitions)[1:]:
        if has_unevaluated(part):
            if id(part) not in settled:
                settled[id(part)] = {}  # a schema that extends itself adds nothing by it
                settled[id(part)] = _flatten(part, definitions, settled)
            flats.append(settled[id(part)])
        else:
            extends = "$ref" in part or "allOf" in part
            flats.append(without(part, "$ref", "allOf") if extends else part)
    return with_unevaluated(_merge_all(flats), schema, settle=True)


def parts_of(schema: Schema, definitions: Definitions) -> list[Schema]:
    """`schema` and all that it includes by `$ref` and `allOf`, each once, in the order written.

    A part with an `unevaluated*` keyword is not looked into, since it only has a meaning whole.
    """
    parts: dict[int, Schema] = {}
    pending = [schema]
    while pending:
        part = pending.pop()
        if id(part) in parts:
            continue
        parts[id(part)] = part
        if part is schema or not has_unevaluated(part):
            if "allOf" in part:
                pending += reversed(part["allOf"])
            if "$ref" in part:
                pending.append(definitions[part["$ref"].removeprefix(kw.DEFS)])
    return list(parts.values())


def has_unevaluated(schema: Schema) -> bool:
    return "unevaluatedProperties" in schema or "unevaluatedItems" in schema


def _merge_all(parts: list[Schema]) -> Schema:
    if len(parts) <= _MAX_MERGED_IN_A_ROW:
        return reduce(merge, parts)
    middle = len(parts) // 2
    return merge(_merge_all(parts[:middle]), _merge_all(parts[middle:]))


def without(schema: Schema, *keys: str) -> Schema:
    return {key: value for key, value in schema.items() if key not in keys}


def with_unevaluated(flat: Schema, owner: Schema, settle: bool) -> Schema:
    """Put back the `unevaluated*` keywords of `owner`, whose parts were merged into `flat`."""
    flat = {key: owner[key] for key in UNEVALUATED if key in owner} | flat
    if settle and "unevaluatedProperties" in flat and not any(key in flat for key in _APPLICATORS):
        # With nothing else left to evaluate a property, the two keywords mean the same.
        flat.setdefault("additionalProperties", flat.pop("unevaluatedProperties"))
    return flat


def merge(first: Schema, second: Schema) -> Schema:
    """A flat schema for the values that two flat ones both admit. `first`'s annotations win."""
    if not first or not second or first is second:
        return first or second
    if kw.ASSERTIONS.isdisjoint(first) or kw.ASSERTIONS.isdisjoint(second):
        return {**second, **first}
    if has_unevaluated(first):
        return merge({"allOf": [first]}, second)
    if has_unevaluated(second):
        return merge(first, {"allOf": [second]})
    merged, rest = dict(first), []
    for key, value in second.items():
        if key in _GROUP_OF:
            continue
        if key not in first:
            merged[key] = value
        elif key in _COMBINE:
            merged[key] = _COMBINE[key](first[key], value)
        elif key in kw.ASSERTIONS and identity(first[key]) != identity(value):
            rest.append({key: value})
    rest += _merge_groups(merged, second)
    if merged.get("type") == []:
        return NOTHING
    if rest:
        merged["allOf"] = [*merged.get("allOf", ()), *rest]
    return merged


def _merge_groups(merged: Schema, second: Schema) -> list[Schema]:
    """Add the keyword groups of `second` to `merged`, and return those that do not fit."""
    rest = []
    for group in _GROUPS:
        theirs = {key: second[key] for key in group if key in second}
        if not theirs:
            continue
        ours = {key: merged[key] for key in group if key in merged}
        keys = ours.keys() | theirs.keys()
        if not ours:
            merged.update(theirs)
        elif keys == {"items"}:
            merged["items"] = both(ours["items"], theirs["items"])
        elif keys <= {"properties", "additionalProperties"}:
            merged.update(_merge_properties(ours, theirs))
        elif keys == {"properties", "patternProperties"}:
            for key, schemas in theirs.items():
                merged[key] = _merge_maps(ours.get(key, {}), schemas)
        else:
            rest.append(theirs)
    return rest


def _merge_properties(first: Schema, second: Schema) -> Schema:
    ours, theirs = first.get("properties", {}), second.get("properties", {})
    our_rest, their_rest = other_properties(first), other_properties(second)
    properties = {**ours, **theirs}
    for name in properties if our_rest or their_rest else ours.keys() & theirs.keys():
        properties[name] = both(ours.get(name, our_rest), theirs.get(name, their_rest))
    merged: Schema = {"properties": properties}
    if "additionalProperties" in first or "additionalProperties" in second:
        rest = both(our_rest, their_rest)
        merged["additionalProperties"] = False if rest is NOTHING else rest
    return merged


def _merge_maps(first: Mapping[str, Schema], second: Mapping[str, Schema]) -> dict[str, Schema]:
    return {key: both(first.get(key, {}), second.get(key, {})) for key in {**first, **second}}


def _merge_types(first: str | list[str], second: str | list[str]) -> str | list[str]:
    types = sorted(common_types(declared_types(first), declared_types(second)))
    return types[0] if len(types) == 1 else types


def _merge_names(first: Iterable[str], second: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))


def _common_multiple(first: float, second: float) -> float:
    a, b = exact(first), exact(second)
    return inexact(
        Fraction(math.lcm(a.numerator, b.numerator), math.gcd(a.denominator, b.denominator))
    )


_COMBINE: Mapping[str, Callable[[Json, Json], Json]] = {
    **dict.fromkeys((*kw.LOWER_COUNTS, "minimum", "exclusiveMinimum"), max),
    **dict.fromkeys((*kw.UPPER_COUNTS, "maximum", "exclusiveMaximum"), min),
    **dict.fromkeys(("uniqueItems", "readOnly", "writeOnly"), max),
    "type": _merge_types,
    "enum": common_values,
    "required": _merge_names,
    "multipleOf": _common_multiple,
    "propertyNames": both,
    "dependentSchemas": _merge_maps,
    "allOf": lambda a, b: list({id(part): part for part in (*a, *b)}.values()),
    "dependentRequired": lambda a, b: {k: _merge_names(a.get(k, ()), b.get(k, ())) for k in a | b},
    kw.UNREADABLE: lambda a, b: b | a,
}
