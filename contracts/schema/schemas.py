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

# Nested unions multiply. Past this many alternatives, no union is expanded a second time.
_MAX_ALTERNATIVES = 512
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
_UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")


class Branch(NamedTuple):
    """One alternative of a union, and how it was reached."""

    flat: Schema
    reference: str = ""  # the `$ref` that named it
    choices: tuple[tuple[int, int], ...] = ()  # for each `oneOf` on the way: its id, and the index
    options: tuple[Schema, ...] = ()  # the branch taken in each union, the innermost first


def flatten(schema: Schema, definitions: Definitions) -> Schema:
    """`schema` with its own `$ref` resolved and its `allOf` merged. Children are left alone.

    The result admits the same values. What one keyword cannot hold, such as a second `pattern`,
    stays behind in `allOf`. A schema with nothing to resolve is returned as it is.
    """
    return _flatten(schema, definitions, {})


def _flatten(schema: Schema, definitions: Definitions, settled: dict[int, Schema]) -> Schema:
    if "$ref" not in schema and "allOf" not in schema and "unevaluatedProperties" not in schema:
        return schema
    flats = [_without(schema, "$ref", "allOf", *_UNEVALUATED)]
    for part in parts_of(schema, definitions)[1:]:
        if has_unevaluated(part):
            if id(part) not in settled:
                settled[id(part)] = {}  # a schema that extends itself adds nothing by it
                settled[id(part)] = _flatten(part, definitions, settled)
            flats.append(settled[id(part)])
        else:
            extends = "$ref" in part or "allOf" in part
            flats.append(_without(part, "$ref", "allOf") if extends else part)
    return _with_unevaluated(_merge_all(flats), schema, settle=True)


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
    properties = {**ours, **theirs}
    for name in properties if our_rest or their_rest else ours.keys() & theirs.keys():
        properties[name] = _both(ours.get(name, our_rest), theirs.get(name, their_rest))
    merged: Schema = {"properties": properties}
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


def unfold(
    schema: Schema,
    definitions: Definitions,
    flat_of: Callable[[Schema], Schema] | None = None,
    leave: Callable[[Schema], bool] | None = None,
) -> list[Branch]:
    """The `alternatives` of a schema, with what is needed to tell which exclude which.

    `flat_of` stands in for `flatten`. A flat schema for which `leave` is true is not expanded.
    """
    flat_of = flat_of or (lambda part: flatten(part, definitions))
    done: list[Branch] = []
    pending: list[tuple[Branch, tuple[int, ...]]] = [
        (Branch(flat_of(schema), schema.get("$ref", "")), ())
    ]
    owners: dict[int, Schema] = {}  # by a nested union's id: the flat schema that states it
    expanded: set[int] = set()
    while pending:
        branch, entered = pending.pop()
        flat = branch.flat
        key = "oneOf" if "oneOf" in flat else "anyOf"
        union = id(flat.get(key))
        too_many = union in expanded and len(done) + len(pending) > _MAX_ALTERNATIVES
        if key not in flat or (union not in entered and (too_many or (leave and leave(flat)))):
            done.append(branch)
            continue
        expanded.add(union)
        siblings = flatten(_without(flat, key, *_UNEVALUATED), definitions)
        if union in entered:  # a subtype that extends its own union
            pending.append((branch._replace(flat=_with_unevaluated(siblings, flat, True)), entered))
            continue
        # A nested union is selected by its own discriminator, and not by the one around it.
        pinned = branches(owners.get(union, flat), key, definitions)
        for index, option in reversed(list(enumerate(pinned))):
            own, written = flat_of(option), flat[key][index]
            owners |= {id(own[k]): own for k in ("oneOf", "anyOf") if k in own}
            found = Branch(
                _with_unevaluated(merge(siblings, own), flat, settle=key == "oneOf"),
                written.get("$ref", branch.reference if len(pinned) == 1 else ""),
                branch.choices + (((union, index),) if key == "oneOf" else ()),
                (written, *branch.options),
            )
            pending.append((found, (*entered, union)))
    return done


def branches(union: Schema, key: str, definitions: Definitions) -> list[Schema]:
    """The branches under `key`, each limited to the tags by which a discriminator selects it."""
    if "discriminator" not in union:
        return list(union[key])
    name = union["discriminator"]["propertyName"]
    mapped: dict[str, list[str]] = {}
    for tag, target in union["discriminator"].get("mapping", {}).items():
        mapped.setdefault(target, []).append(tag)
    pinned = []
    for branch in union[key]:
        reference = branch.get("$ref")
        tags = mapped.get(reference) or [
            tag
            for target, found in ({} if reference else mapped).items()
            if definitions.get(target.removeprefix(kw.DEFS)) == branch
            for tag in found
        ]
        stated = _stated_tags(branch, name, definitions, union[key])
        if stated is None:
            tags = tags or ([reference.removeprefix(kw.DEFS)] if reference else [])
        elif not any(tag in stated for tag in tags):
            tags = []  # The branch's own tags decide, or no value at all would belong to it.
        pin = {"properties": {name: {"enum": tags}}}
        pinned.append({"allOf": [branch, pin]} if tags else branch)
    return pinned


def _stated_tags(
    branch: Schema, name: str, definitions: Definitions, union: list[Schema]
) -> list[Json] | None:
    """The tags that a branch of `union` states, itself or in unions inside it, if it states any."""
    stated: list[Json] | None = None
    pending, entered = [(branch, False)], {id(union)}
    while pending:
        option, is_selected = pending.pop()
        flat = flatten(option, definitions)
        tags = tag_values(flat, name, definitions)
        inner = [flat[k] for k in ("oneOf", "anyOf") if k in flat and id(flat[k]) not in entered]
        if tags is None and inner:
            entered.add(id(inner[0]))
            selects = flat.get("discriminator", {}).get("propertyName") == name
            pending += [(each, selects) for each in inner[0]]
            tags = list(flat["discriminator"].get("mapping", ())) if selects else None
        elif tags is None and is_selected and "$ref" in option:
            tags = [option["$ref"].removeprefix(kw.DEFS)]
        if tags is not None:
            stated = stated or []
            stated += tags
    return stated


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
    if "not" in flat and flat["not"] == {}:
        return frozenset()
    types = _declared(flat["type"]) if "type" in flat else kw.ALL_TYPES
    if "enum" not in flat and "const" not in flat:
        return types
    listed = set(map(type_of, values_of(flat) or ()))
    if "type" in flat and "integer" in listed:
        listed.add("number")
    return common_types(types, _declared(listed))


def _declared(names: str | Iterable[str]) -> frozenset[str]:
    if isinstance(names, str):
        return frozenset((names,))
    types = frozenset(names)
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
