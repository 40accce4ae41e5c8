"""What one flat schema says: its types, its values and the schemas of its properties."""

from collections.abc import Iterable, Mapping

from ..media import is_json
from ..model import Json, Schema
from ..values import identity, type_of
from . import keywords as kw
from .patterns import matcher

NOTHING: Schema = {"not": {}}


def both(first: Schema, second: Schema) -> Schema:
    if first is NOTHING or second is NOTHING:
        return NOTHING
    if not first or not second or first is second:
        return first or second
    return {"allOf": [first, second]}


def types_of(flat: Schema) -> frozenset[str]:
    """The JSON types that a flat schema admits: all six, if it does not say.

    `number` includes the integers, so `integer` never appears beside it. Unions are not looked
    into: ask about each of their `alternatives`.
    """
    if "not" in flat and flat["not"] == {}:
        return frozenset()
    types = declared_types(flat["type"]) if "type" in flat else kw.ALL_TYPES
    if "enum" not in flat and "const" not in flat:
        return types
    listed = set(map(type_of, values_of(flat) or ()))
    if "type" in flat and "integer" in listed:
        listed.add("number")
    return common_types(types, declared_types(listed))


def declared_types(names: str | Iterable[str]) -> frozenset[str]:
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
        return common_values([flat["const"]], flat.get("enum", [flat["const"]]))
    return flat.get("enum")


def common_values(first: list[Json], second: list[Json]) -> list[Json]:
    allowed = {identity(value) for value in second}
    return [value for value in first if identity(value) in allowed]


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
            found = both(found or {}, schema)
    return other_properties(flat) if found is None else found


def json_schema(content: Mapping[str, Schema]) -> Schema | None:
    """The schema of the JSON body: `application/json` first, then a `+json` type, then a range."""
    if "application/json" in content:
        return content["application/json"]
    for name in sorted(content):
        if is_json(name):
            return content[name]
    return content.get("application/*", content.get("*/*"))
