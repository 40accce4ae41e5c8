"""Rewriting the schema dialects of Swagger 2.0, OpenAPI 3.0 and 3.1 as JSON Schema 2020-12."""

import math
import re
from collections import deque
from collections.abc import Callable, Mapping
from functools import lru_cache

import jsonschema_rs

from ..errors import DocumentError
from ..model import Json, Schema
from ..values import show
from . import keywords as kw
from .references import TRUTHS, Source, child

_TYPES = {name: name for name in (*kw.ALL_TYPES, "integer")} | {
    "int": "integer",
    "long": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
    "str": "string",
    "file": "string",
}
_TYPE_OF_KEYWORD = {keyword: name for name, group in kw.BY_TYPE.items() for keyword in group}
_DROPPED = frozenset(
    {"$id", "$schema", "$anchor", "$dynamicAnchor", "$defs", "definitions", "$vocabulary"}
    | {"nullable", "x-nullable"}
)
_FLAGS = frozenset({"nullable", "x-nullable", "readOnly", "writeOnly", "uniqueItems", "deprecated"})
_IN_PLACE = ("$ref", "allOf", "anyOf", "oneOf", "not", "if", "const")
_UNSAFE_IN_NAME = re.compile(r"[^A-Za-z0-9._-]+")
_HYPHEN_AFTER_CLASS = re.compile(r"(\\[wdsWDS])-")


class _Unreadable(Exception):
    """A keyword's value has no clear meaning."""


class SchemaReader:
    """Converts a document's schemas, and collects whatever they refer to as definitions."""

    def __init__(self, source: Source, components: str) -> None:
        self._source = source
        self._components = components  # the location of the document's named schemas
        self._names: dict[str, str] = {}  # by location
        self._definitions: dict[str, Schema] = {}
        self._read_at: dict[str, Schema] = {}  # by location
        self._pending: deque[tuple[str, Json, str]] = deque()
        self.written: list[tuple[Schema, str]] = []  # each schema read, with its location

    def define(self, node: Json, location: str) -> str:
        """Make the schema at `location` a definition, and return the reference to it."""
        if location not in self._names:
            file, _, pointer = location.partition("#")
            label = pointer.rpartition("/")[2] or file.rpartition("/")[2].rpartition(".")[0]
            name = stem = _UNSAFE_IN_NAME.sub("_", label) or "root"
            while name in self._definitions:
                name = f"{stem}_{len(self._names)}" if name == stem else f"{name}_"
            self._names[location] = name
            self._definitions[name] = {}
            self._pending.append((name, node, location))
        return kw.DEFS + self._names[location]

    def definitions(self) -> dict[str, Schema]:
        while self._pending:
            name, node, location = self._pending.popleft()
            self._definitions[name] = self.read(node, location)
        return self._definitions

    def read_once(self, node: Json, location: str) -> Schema:
        """`read`, for the schema of a parameter or body that many operations may refer to."""
        if location not in self._read_at:
            self._read_at[location] = self.read(node, location)
        return self._read_at[location]

    def read(self, node: Json, location: str) -> Schema:
        schema = self._convert(node, location)
        self.written.append((schema, location))
        return schema

    def _convert(self, node: Json, location: str) -> Schema:
        if not isinstance(node, dict):
            if not isinstance(node, bool | None):
                self._source.warn(location, "ignored, because it is not a schema")
                return {kw.UNREADABLE: {"schema": node}}
            return {"not": {}} if node is False else {}
        if loose := [key for key in _FLAGS.intersection(node) if isinstance(node[key], str)]:
            node = node | {k: self._source.flag(node, k, location) for k in sorted(loose)}
        schema: Schema = {}
        for key, value in _modernise(node).items():
            reader = _READERS.get(key)
            if reader is None:
                if key not in _DROPPED:
                    schema[str(key)] = value
                continue
            try:
                schema[key] = reader(self, value, f"{location}/{key}")
            except _Unreadable as problem:
                self._source.warn(f"{location}/{key}", f"ignored, because it is not {problem}")
                schema[kw.UNREADABLE] = {**schema.get(kw.UNREADABLE, {}), key: value}
        self._warn_of_ineffective_keywords(schema, location)
        if "enum" in schema and schema.get("type") == "string":
            schema["enum"] = [self._text(value, f"{location}/enum") for value in schema["enum"]]
        if node.get("nullable") is True or node.get("x-nullable") is True:
            return _or_null(schema)
        return schema

    def _warn_of_ineffective_keywords(self, schema: Schema, location: str) -> None:
        declared = schema.get("type")
        if isinstance(declared, str):
            family = "number" if declared == "integer" else declared
            for key in schema:
                if _TYPE_OF_KEYWORD.get(key, family) != family:
                    self._source.warn(f"{location}/{key}", f"has no effect on type {declared}")

    def _text(self, value: Json, location: str) -> Json:
        if not isinstance(value, int | float):
            return value
        self._source.warn(location, "read values that lack their quotes as text")
        return show(value)

    def _dynamic_reference(self, value: Json, location: str) -> None:
        raise _Unreadable("supported")

    def _reference(self, value: Json, location: str) -> str:
        if not isinstance(value, str):
            raise DocumentError(f"{location}: $ref must be a string (in YAML, put it in quotes)")
        return self.define(*self._source.resolve(value, location.removesuffix("/$ref")))

    def _schema_or_boolean(self, value: Json, location: str) -> Schema | bool:
        if isinstance(value, str) and value.lower() in TRUTHS:
            return TRUTHS[value.lower()]
        return value if isinstance(value, bool) else self.read(value, location)

    def _schema_list(self, value: Json, location: str) -> list[Schema]:
        if not isinstance(value, list) or not value:
            raise _Unreadable("a list of schemas")
        return [self.read(item, f"{location}/{index}") for index, item in enumerate(value)]

    def _schema_map(self, value: Json, location: str) -> dict[str, Schema]:
        if isinstance(value, dict) and isinstance(value.get("$ref"), str):
            value, location = self._source.mapping(value, location)
        if not isinstance(value, dict | None):
            raise _Unreadable("a map of schemas")
        return {str(k): self.read(v, child(location, k)) for k, v in (value or {}).items()}

    def _pattern_map(self, value: Json, location: str) -> dict[str, Schema]:
        schemas = self._schema_map(value, location)
        return {self._pattern(key, location): schema for key, schema in schemas.items()}

    def _type(self, value: Json, location: str) -> str | list[str]:
        if isinstance(value, list) and value:
            names = ("null" if item is None else str(item) for item in value)
            return list(dict.fromkeys(str(self._type(name, location)) for name in names))
        name = _TYPES.get(value.strip().lower()) if isinstance(value, str) else None
        if name is None:
            raise _Unreadable("a JSON type")
        if value not in (name, "file"):
            self._source.warn(location, f"read {value!r} as {name!r}")
        return name

    def _number(self, value: Json, location: str) -> int | float:
        if isinstance(value, str) and re.fullmatch(r"-?\d{1,30}(\.\d+)?", value):
            self._source.warn(location, f"read the text {value!r} as a number")
            return float(value) if "." in value else int(value)
        if type(value) is int or (type(value) is float and math.isfinite(value)):
            return value
        raise _Unreadable("a number")

    def _count(self, value: Json, location: str) -> int:
        number = self._number(value, location)
        if number < 0 or number != int(number):
            raise _Unreadable("a count")
        return int(number)

    def _divisor(self, value: Json, location: str) -> int | float:
        number = self._number(value, location)
        if number <= 0:
            raise _Unreadable("a positive number")
        return number

    def _names_list(self, value: Json, location: str) -> list[str]:
        if not isinstance(value, list):
            raise _Unreadable("a list of names")
        return list(dict.fromkeys(map(str, value)))

    def _names_map(self, value: Json, location: str) -> dict[str, list[str]]:
        if not isinstance(value, dict):
            raise _Unreadable("a map of lists of names")
        return {str(key): self._names_list(names, location) for key, names in value.items()}

    def _pattern(self, value: Json, location: str) -> str:
        pattern = usable_pattern(value) if isinstance(value, str) else None
        if pattern is None:
            raise _Unreadable("a regular expression")
        return pattern

    def _discriminator(self, value: Json, location: str) -> Schema:
        if isinstance(value, str):
            return {"propertyName": value}
        if not isinstance(value, dict) or not isinstance(value.get("propertyName"), str):
            raise _Unreadable("a discriminator with a propertyName")
        mapping = {}
        for tag, target, at in self._source.entries(value.get("mapping"), f"{location}/mapping"):
            try:
                mapping[tag] = self._mapping_target(str(target), at)
            except DocumentError:
                self._source.warn(at, f"{target!r} names no schema")
                mapping[tag] = str(target)
        return {"propertyName": value["propertyName"]} | ({"mapping": mapping} if mapping else {})

    def _mapping_target(self, target: str, location: str) -> str:
        component = self._names.get(child(self._components, target))
        return kw.DEFS + component if component else self._reference(target, location)


_Reader = Callable[[SchemaReader, Json, str], Json]


def _expect(kind: type, name: str) -> _Reader:
    def read(reader: SchemaReader, value: Json, location: str) -> Json:
        if not isinstance(value, kind):
            raise _Unreadable(name)
        return value

    return read


_READERS: Mapping[str, _Reader] = {
    **dict.fromkeys(kw.ONE_SCHEMA, SchemaReader.read),
    **dict.fromkeys(kw.SCHEMA_OR_BOOLEAN, SchemaReader._schema_or_boolean),
    **dict.fromkeys(kw.SCHEMA_LIST, SchemaReader._schema_list),
    **dict.fromkeys(kw.SCHEMA_MAP, SchemaReader._schema_map),
    **dict.fromkeys(kw.NUMBER_BOUNDS, SchemaReader._number),
    **dict.fromkeys(kw.LOWER_COUNTS | kw.UPPER_COUNTS, SchemaReader._count),
    **dict.fromkeys(("uniqueItems", "readOnly", "writeOnly"), _expect(bool, "true or false")),
    "$ref": SchemaReader._reference,
    "$dynamicRef": SchemaReader._dynamic_reference,
    "contentSchema": SchemaReader.read,
    "dependentRequired": SchemaReader._names_map,
    "discriminator": SchemaReader._discriminator,
    "enum": _expect(list, "a list"),
    "format": _expect(str, "text"),
    "multipleOf": SchemaReader._divisor,
    "pattern": SchemaReader._pattern,
    "patternProperties": SchemaReader._pattern_map,
    "required": SchemaReader._names_list,
    "type": SchemaReader._type,
    kw.UNREADABLE: _expect(dict, "an object"),
}


def _modernise(node: dict[str, Json]) -> dict[str, Json]:
    """Respell the keywords of earlier drafts."""
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if flag in node and str(node[flag]).lower() in TRUTHS:
            node = dict(node)
            if TRUTHS[str(node.pop(flag)).lower()] and bound in node:
                node[flag] = node.pop(bound)
    if isinstance(node.get("items"), list):
        node = dict(node)
        node["prefixItems"] = node.pop("items")
        if "additionalItems" in node:
            node["items"] = node.pop("additionalItems")
    if isinstance(node.get("dependencies"), dict):
        node = dict(node)
        moved: dict[str, dict[str, Json]] = {}
        for name, needs in node.pop("dependencies").items():
            key = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
            moved.setdefault(key, {})[name] = needs
        for key, entries in moved.items():
            known = node.get(key)
            node[key] = (known if isinstance(known, dict) else {}) | entries
    if node.get("type") == "file":
        return {**node, "format": "binary"}
    return node


def _or_null(schema: Schema) -> Schema:
    if any(key in schema for key in _IN_PLACE):
        inner = {k: v for k, v in schema.items() if k in kw.ASSERTIONS or k == "discriminator"}
        notes = {k: v for k, v in schema.items() if k not in inner}
        return {**notes, "anyOf": [inner, {"type": "null"}]}
    if "type" in schema:
        types = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
        schema["type"] = list(dict.fromkeys([*types, "null"]))
    if "enum" in schema and None not in schema["enum"]:
        schema["enum"] = [*schema["enum"], None]
    return schema


@lru_cache(maxsize=4096)
def usable_pattern(pattern: str) -> str | None:
    # `[\w-.]` is common, and means a literal hyphen wherever it is accepted.
    for spelling in (pattern, _HYPHEN_AFTER_CLASS.sub(r"\1\\-", pattern)):
        try:
            jsonschema_rs.Draft202012Validator({"pattern": spelling})
        except ValueError:
            continue
        return spelling
    return None
