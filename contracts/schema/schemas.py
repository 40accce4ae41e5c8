"""Resolving `$ref`, `allOf`, `oneOf` and `anyOf`, one level at a time."""

import math
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from ..media import is_json
from ..model import Definitions, Json, Schema, Side
from ..values import exact, identity, inexact, type_of
from . import keywords as kw
from .patterns import matcher

NOTHING: Schema = {"not": {}}

# Nested unions multiply. Past this many alternatives, the rest are not expanded.
_MAX_ALTERNATIVES = 512
# Each merge copies the result so far, so a longer `allOf` is merged in halves.
_MAX_MERGED_IN_A_ROW = 64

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
_UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")


class Branch(NamedTuple):
    """One alternative of a union, and how it was reached."""

    flat: Schema
    reference: str = ""  # the `$ref` that named it
    choices: tuple[tuple[int, int], ...] = ()  # for each `oneOf` on the way: its id, and the index


def flatten(schema: Schema, definitions: Definitions) -> Schema:
    """`schema` with its own `$ref` resolved and its `allOf` merged. Children are left alone.

    The result admits the same values. What one keyword cannot hold, such as a second `pattern`,
    stays behind in `allOf`. A schema with nothing to resolve is returned as it is.
    """
    return _flatten(schema, definitions, {})


def _flatten(schema: Schema, definitions: Definitions, resolved: dict[str, Schema]) -> Schema:
    if "$ref" not in schema and "allOf" not in schema and "unevaluatedProperties" not in schema:
        return schema
    parts = []
    if "$ref" in schema:
        name = schema["$ref"].removeprefix(kw.DEFS)
        if name not in resolved:
            resolved[name] = {}  # a schema that extends itself adds nothing by it
            resolved[name] = _flatten(definitions[name], definitions, resolved)
        parts.append(resolved[name])
    parts += [_flatten(part, definitions, resolved) for part in schema.get("allOf", ())]
    flat = _merge_all([_without(schema, "$ref", "allOf", *_UNEVALUATED), *parts])
    return _with_unevaluated(flat, schema, settle=True)


def _merge_all(parts: list[Schema]) -> Schema:
    if len(parts) <= _MAX_MERGED_IN_A_ROW:
        return reduce(merge, parts)
    middle = len(parts) // 2
    return merge(_merge_all(parts[:middle]), _merge_all(parts[middle:]))


def _without(schema: Schema, *keys: str) -> Schema:
    return {key: value for key, value in schema.items() if key not in keys}


def _with_unevaluated(flat: Schema, owner: Schema, settle: bool) -> Schema:
    """Put back the `unevaluated*` keywords of `owner`, whose parts were merged into `flat`."""
    flat = {key: owner[key] for key in _UNEVALUATED if key in owner} | flat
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
    if any(key in first for key in _UNEVALUATED):
        return merge({"allOf": [first]}, second)
    if any(key in second for key in _UNEVALUATED):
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
            merged["items"] = _both(ours["items"], theirs["items"])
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
    merged: Schema = {
        "properties": {
            name: _both(ours.get(name, our_rest), theirs.get(name, their_rest))
            for name in {**ours, **theirs}
        }
    }
    if "additionalProperties" in first or "additionalProperties" in second:
        rest = _both(our_rest, their_rest)
        merged["additionalProperties"] = False if rest is NOTHING else rest
    return merged


def _both(first: Schema, second: Schema) -> Schema:
    if first is NOTHING or second is NOTHING:
        return NOTHING
    if not first or not second or first is second:
        return first or second
    return {"allOf": [first, second]}


def _merge_maps(first: Mapping[str, Schema], second: Mapping[str, Schema]) -> dict[str, Schema]:
    return {key: _both(first.get(key, {}), second.get(key, {})) for key in {**first, **second}}


def _merge_types(first: str | list[str], second: str | list[str]) -> str | list[str]:
    types = sorted(common_types(_declared(first), _declared(second)))
    return types[0] if len(types) == 1 else types


def _merge_enums(first: list[Json], second: list[Json]) -> list[Json]:
    allowed = {identity(value) for value in second}
    return [value for value in first if identity(value) in allowed]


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
    "enum": _merge_enums,
    "required": _merge_names,
    "multipleOf": _common_multiple,
    "propertyNames": _both,
    "dependentSchemas": _merge_maps,
    "allOf": lambda a, b: list({id(part): part for part in (*a, *b)}.values()),
    "dependentRequired": lambda a, b: {k: _merge_names(a.get(k, ()), b.get(k, ())) for k in a | b},
    kw.UNREADABLE: lambda a, b: b | a,
}


def alternatives(schema: Schema, definitions: Definitions) -> tuple[Schema, ...]:
    """The flat branches of a `oneOf` or `anyOf`, each merged with the keywords beside the union.

    Nested unions are unfolded, and a plain schema is its own only alternative. That the branches
    of a `oneOf` exclude each other is not carried over.
    """
    flat = flatten(schema, definitions)
    if "oneOf" not in flat and "anyOf" not in flat:
        return (flat,)
    return tuple(branch.flat for branch in unfold(schema, definitions))


def unfold(schema: Schema, definitions: Definitions) -> list[Branch]:
    """The `alternatives` of a schema, with what is needed to tell which exclude which."""
    done: list[Branch] = []
    pending: list[tuple[Branch, tuple[int, ...]]] = [
        (Branch(flatten(schema, definitions), schema.get("$ref", "")), ())
    ]
    while pending:
        branch, entered = pending.pop()
        flat = branch.flat
        key = "oneOf" if "oneOf" in flat else "anyOf"
        if key not in flat or len(done) + len(pending) + len(flat[key]) > _MAX_ALTERNATIVES:
            done.append(branch)
            continue
        union = id(flat[key])
        siblings = flatten(_without(flat, key, *_UNEVALUATED), definitions)
        if union in entered:  # a subtype that extends its own union
            pending.append((branch._replace(flat=_with_unevaluated(siblings, flat, True)), entered))
            continue
        for index, option in reversed(list(enumerate(branches(flat, key, definitions)))):
            merged = merge(siblings, flatten(option, definitions))
            choice = ((union, index),) if key == "oneOf" else ()
            found = Branch(
                _with_unevaluated(merged, flat, settle=key == "oneOf"),
                flat[key][index].get("$ref", branch.reference if len(flat[key]) == 1 else ""),
                branch.choices + choice,
            )
            pending.append((found, (*entered, union)))
    return done


def branches(union: Schema, key: str, definitions: Definitions) -> list[Schema]:
    """The branches under `key`, each limited to the tags by which a discriminator selects it."""
    if "discriminator" not in union:
        return list(union[key])
    name = union["discriminator"]["propertyName"]
    mapping = union["discriminator"].get("mapping", {})
    pinned = []
    for branch in union[key]:
        reference = branch.get("$ref")
        tags = [
            tag
            for tag, target in mapping.items()
            if target == reference or definitions.get(target.removeprefix(kw.DEFS)) == branch
        ]
        if not tags and reference and tag_values(branch, name, definitions) is None:
            tags = [reference.removeprefix(kw.DEFS)]
        pin = {"properties": {name: {"enum": tags}}}
        pinned.append({"allOf": [branch, pin]} if tags else branch)
    return pinned


def tag_values(branch: Schema, name: str, definitions: Definitions) -> list[Json] | None:
    """The values to which `branch` limits its property `name`, if it lists them."""
    tag = flatten(branch, definitions).get("properties", {}).get(name)
    return None if tag is None else values_of(flatten(tag, definitions))


def tag_name(options: Iterable[Schema], definitions: Definitions) -> str | None:
    """The property whose value alone tells the object branches of a union apart, if any does."""
    flats = [flatten(option, definitions) for option in options]
    objects = [flat for flat in flats if "object" in types_of(flat)]
    for name in sorted(objects[0].get("properties", ())) if objects else ():
        listed = [tag_values(flat, name, definitions) for flat in objects]
        tags = [identity(value) for values in listed for value in values or ()]
        if None not in listed and len(tags) == len(set(tags)):
            return str(name)
    return None


def types_of(flat: Schema) -> frozenset[str]:
    """The JSON types that a flat schema admits: all six, if it does not say.

    `number` includes the integers, so `integer` never appears beside it. Unions are not looked
    into: ask about each of their `alternatives`.
    """
    if flat.get("not") == {}:
        return frozenset()
    types = _declared(flat["type"]) if "type" in flat else kw.ALL_TYPES
    values = values_of(flat)
    if values is None:
        return types
    listed = {type_of(value) for value in values}
    if "type" in flat and "integer" in listed:
        listed.add("number")
    return common_types(types, _declared(listed))


def _declared(names: str | Iterable[str]) -> frozenset[str]:
    types = frozenset((names,) if isinstance(names, str) else names)
    return types - {"integer"} if "number" in types else types


def common_types(first: frozenset[str], second: frozenset[str]) -> frozenset[str]:
    both = first & second
    if ("integer" in first and "number" in second) or ("number" in first and "integer" in second):
        return both | {"integer"}
    return both


def values_of(flat: Schema) -> list[Json] | None:
    """The values that `enum` and `const` list, or None if the schema has neither."""
    if "const" in flat:
        return _merge_enums([flat["const"]], flat.get("enum", [flat["const"]]))
    return flat.get("enum")


def other_properties(flat: Schema) -> Schema:
    """The schema of the properties that an object does not declare."""
    rest: Schema | bool = flat.get("additionalProperties", True)
    if isinstance(rest, bool):
        return {} if rest else NOTHING
    return rest


def property_schema(flat: Schema, name: str) -> Schema:
    """All that an object demands of its property `name`, declared or not."""
    found: Schema | None = flat.get("properties", {}).get(name)
    for pattern, schema in flat.get("patternProperties", {}).items():
        if matcher(pattern)(name):
            found = _both(found or {}, schema)
    return other_properties(flat) if found is None else found


def hidden_properties(flat: Schema, definitions: Definitions, side: Side) -> frozenset[str]:
    """The properties that are not sent on `side`: readOnly in requests, writeOnly in responses."""
    properties = flat.get("properties", {})
    return frozenset(
        name for name, held in properties.items() if is_hidden(held, definitions, side)
    )


def is_hidden(schema: Schema, definitions: Definitions, side: Side) -> bool:
    flag = "readOnly" if side == "request" else "writeOnly"
    flat = flatten(schema, definitions)
    if flag in flat or ("anyOf" not in flat and "oneOf" not in flat):
        return flat.get(flag) is True
    options = [o for o in alternatives(flat, definitions) if o.get("type") != "null"]
    return bool(options) and all(option.get(flag) for option in options)


def json_schema(content: Mapping[str, Schema]) -> Schema | None:
    """The schema of the JSON body: `application/json` first, then a `+json` type, then a range."""
    if "application/json" in content:
        return content["application/json"]
    for name in sorted(content):
        if is_json(name):
            return content[name]
    return content.get("application/*", content.get("*/*"))
