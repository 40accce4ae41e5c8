"""Rewriting the schema dialects of Swagger 2.0 and OpenAPI 3 as JSON Schema 2020-12."""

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
from .dynamic import BINDING_KEYWORDS, Bindings, DynamicScopes
from .dynamic import KEYWORDS as DYNAMIC_KEYWORDS
from .references import TRUTHS, BrokenReference, Source, child
from .spellings import modernise, or_null

MAX_COPIES = 10_000  # of generic schemas, each for the targets of its `$dynamicRef`s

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
    | {"$recursiveAnchor", "nullable", "x-nullable"}
)
_REFERENCES = frozenset({"$ref", *DYNAMIC_KEYWORDS})
# What has no effect beside a `$ref` before OpenAPI 3.1. Descriptions and the like are kept.
_IGNORED_SIBLINGS = (kw.ASSERTIONS - {"$ref"}).union(
    ("nullable", "x-nullable", "readOnly", "writeOnly", "default", "discriminator", "xml"),
    ("dependencies", "x-extensible-enum", "contentEncoding", "contentMediaType", "contentSchema"),
)
_EARLY_DRAFT = re.compile(r"json-schema\.org/draft-0")
_FLAGS = frozenset({"nullable", "x-nullable", "readOnly", "writeOnly", "uniqueItems", "deprecated"})
_UNSAFE_IN_NAME = re.compile(r"[^A-Za-z0-9._-]+")
_HYPHEN_AFTER_CLASS = re.compile(r"(\\[wdsWDS])-")


class _Unreadable(Exception):
    """A keyword's value has no clear meaning."""


class SchemaReader:
    """Converts a document's schemas, and collects whatever they refer to as definitions."""

    def __init__(self, source: Source, components: list[tuple[str, Json, str]]) -> None:
        """`components` has the name, value and location of each of the named schemas."""
        self._source = source
        self._components = {name: (node, location) for name, node, location in components}
        self._names: dict[tuple[object, ...], str] = {}  # by location and bindings
        self._definitions: dict[str, Schema] = {}
        self._read_at: dict[str, Schema] = {}  # by location
        self._pending: deque[tuple[str, Json, str, Bindings]] = deque()
        self._scopes = DynamicScopes(source)
        self._bound: Bindings = {}  # by the schemas that lead to the one being read
        self._copies = 0
        self._has_broken_references = False
        self.written: list[tuple[Schema, str]] = []  # each schema read, with its location
        for _, node, location in components:
            self.define(node, location)

    def define(self, node: Json, location: str) -> str:
        """Make the schema at `location` a definition, and return the reference to it."""
        bound = self._bound and self._scopes.needed(self._bound, location)
        key = (location, *bound.items())
        if key not in self._names:
            self._copies += bool(bound)
            if self._copies > MAX_COPIES:
                raise DocumentError(
                    f"{location}: $dynamicRef makes more than {MAX_COPIES:,} different schemas"
                )
            owners = (re.sub(r"/(\$defs|definitions)/[^/]*$", "", at) for at in bound.values())
            name = stem = "_of_".join(map(_label, (location, *owners)))
            while name in self._definitions:
                name = f"{stem}_{len(self._names)}" if name == stem else f"{name}_"
            self._names[key] = name
            self._definitions[name] = {}
            self._pending.append((name, node, location, bound))
        return kw.DEFS + self._names[key]

    def definitions(self) -> dict[str, Schema]:
        while self._pending:
            name, node, location, bound = self._pending.popleft()
            self._bound = {**self._scopes.around(location), **bound}
            self._definitions[name] = self.read(node, location)
        self._bound = {}
        return self._definitions

    def read_once(self, node: Json, location: str) -> Schema:
        """`read`, for the schema of a parameter or body that many operations may refer to."""
        if location not in self._read_at:
            self._read_at[location] = self.read(node, location)
        return self._read_at[location]

    def read(self, node: Json, location: str) -> Schema:
        outer = self._bound
        if isinstance(node, dict) and not BINDING_KEYWORDS.isdisjoint(node):
            self._bound = {**self._scopes.supplied_by(location), **outer}
        schema = self._convert(node, location)
        self._bound = outer
        self.written.append((schema, location))
        return schema

    def _convert(self, node: Json, location: str) -> Schema:
        if not isinstance(node, dict):
            if not isinstance(node, bool | None):
                self._source.warn(location, "ignored, because it is not a schema")
                return {kw.UNREADABLE: {"schema": node}}
            return {"not": {}} if node is False else {}
        if "$ref" in node and not _IGNORED_SIBLINGS.isdisjoint(node):
            node = self._effective(node, location)
        if loose := [key for key in _FLAGS.intersection(node) if isinstance(node[key], str)]:
            node = node | {k: self._source.flag(node, k, location) for k in sorted(loose)}
        schema = self._keywords(node, location)
        if not _REFERENCES.isdisjoint(node):
            self._add_references(schema, node, location)
        if self._has_broken_references:
            _set_broken_parts_aside(schema)
        self._warn_of_ineffective_keywords(schema, location)
        if "enum" in schema and schema.get("type") == "string":
            schema["enum"] = [self._text(value, f"{location}/enum") for value in schema["enum"]]
        if "nullable" in node or "x-nullable" in node:
            return self._with_null(schema, node, location)
        return schema

    def _keywords(self, node: dict[str, Json], location: str) -> Schema:
        schema: Schema = {}
        for key, value in modernise(node).items():
            reader = _READERS.get(key)
            if reader is None:
                if key not in _DROPPED and key not in _REFERENCES:
                    schema[str(key)] = value
                continue
            try:
                schema[key] = reader(self, value, f"{location}/{key}")
            except _Unreadable as problem:
                self._source.warn(f"{location}/{key}", f"ignored, because it is not {problem}")
                schema[kw.UNREADABLE] = {**schema.get(kw.UNREADABLE, {}), key: value}
        return schema

    def _with_null(self, schema: Schema, node: dict[str, Json], location: str) -> Schema:
        if node.get("x-nullable") is True:
            return or_null(schema, doubtful=False)
        if node.get("nullable") is True:
            if doubtful := self._source.version >= (3, 1):
                problem = 'is not part of OpenAPI 3.1 and later; add "null" to the type instead'
                self._source.warn(f"{location}/nullable", problem)
            return or_null(schema, doubtful)
        return schema

    def _effective(self, node: dict[str, Json], location: str) -> dict[str, Json]:
        """A reference without what stands beside it, in the dialects that ignore that."""
        dialect = self._source.scope(location).dialect
        dialect = dialect or str(self._source.document.get("jsonSchemaDialect", ""))
        if not (_EARLY_DRAFT.search(dialect) if dialect else self._source.version < (3, 1)):
            return node
        self._source.warn(
            child(location, min(_IGNORED_SIBLINGS.intersection(node))),
            "has no effect beside $ref in this version; put the $ref in an allOf",
        )
        return {key: value for key, value in node.items() if key not in _IGNORED_SIBLINGS}

    def _add_references(self, schema: Schema, node: dict[str, Json], location: str) -> None:
        for key in sorted(_REFERENCES.intersection(node)):
            try:
                if key == "$ref":
                    target = self._source.resolve(node[key], location)
                else:
                    target = self._scopes.target(key, node[key], location, self._bound)
            except BrokenReference as problem:
                self._source.warn(location, str(problem))
                self._has_broken_references = True
                broken = {f"{kw.BROKEN_REFERENCE}{node[key]!r}": True}
                schema[kw.UNREADABLE] = schema.get(kw.UNREADABLE, {}) | broken
                continue
            if "$ref" in schema:
                schema["allOf"] = [*schema.get("allOf", ()), {"$ref": schema["$ref"]}]
            schema["$ref"] = self.define(*target)

    def _warn_of_ineffective_keywords(self, schema: Schema, location: str) -> None:
        declared = schema.get("type")
        if isinstance(declared, str):
            family = "number" if declared == "integer" else declared
            for key in schema:
                if _TYPE_OF_KEYWORD.get(key, family) != family:
                    problem = f"has no effect on type {declared}"
                    self._source.warn(f"{location}/{key}", problem, kind=f"misplaced {key}")

    def _text(self, value: Json, location: str) -> Json:
        if not isinstance(value, int | float):
            return value
        self._source.warn(location, "read values that lack their quotes as text")
        return show(value)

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
            try:
                value, location = self._source.follow(value, location)
            except BrokenReference as problem:
                raise _Unreadable(f"a map of schemas: {problem}") from None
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
        found: Schema = {"propertyName": value["propertyName"]}
        if entries := self._source.entries(value.get("mapping"), f"{location}/mapping"):
            found["mapping"] = {tag: self._subtype(str(name), at) for tag, name, at in entries}
        if "defaultMapping" in value:
            at = f"{location}/defaultMapping"
            found["defaultMapping"] = self._subtype(str(value["defaultMapping"]), at)
        return found

    def _subtype(self, target: str, location: str) -> str:
        """The reference to what a discriminator names, by a component's name or by a URI."""
        try:
            found = self._components.get(target) or self._source.resolve(target, location)
        except (BrokenReference, DocumentError):
            self._source.warn(location, f"{target!r} names no schema")
            return target
        return self.define(*found)


def _label(location: str) -> str:
    file, _, pointer = location.partition("#")
    label = pointer.rpartition("/")[2] or file.rpartition("/")[2].rpartition(".")[0]
    return _UNSAFE_IN_NAME.sub("_", label) or "root"


def _set_broken_parts_aside(schema: Schema) -> None:
    """Take references that lead nowhere out of a union or `allOf`, and note them on the whole.

    Left in, such a branch would admit every value, and so hide any change to the others.
    """
    for key in ("allOf", "anyOf", "oneOf"):
        kept: list[Schema] = []
        broken: dict[str, str] = {}
        for part in schema.get(key, ()):
            names = [n for n in part.get(kw.UNREADABLE, ()) if n.startswith(kw.BROKEN_REFERENCE)]
            if names and kw.ASSERTIONS.isdisjoint(part):
                broken |= dict.fromkeys(names, key)
            else:
                kept.append(part)
        if broken:
            schema[kw.UNREADABLE] = schema.get(kw.UNREADABLE, {}) | broken
            schema[key] = kept
            if all(part.get("type") == "null" for part in kept):
                del schema[key]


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
