"""Rewriting the schema dialects of Swagger 2.0 and OpenAPI 3 as JSON Schema 2020-12."""

import re
from collections import deque
from collections.abc import Callable, Mapping
from typing import TypeAlias

from ..errors import DocumentError
from ..model import Json, Schema
from ..values import show
from . import keywords as kw
from .dynamic import BINDING_KEYWORDS, Bindings, DynamicScopes
from .dynamic import KEYWORDS as DYNAMIC_KEYWORDS
from .keyword_values import VALUE_READERS, Unreadable, read_pattern
from .readings import Readings, SchemaReading, is_same_text
from .references import TRUTHS, BrokenReference, Source, child
from .spellings import modernise, or_null

MAX_COPIES = 10_000  # of generic schemas, each for the targets of its `$dynamicRef`s
_TYPE_NAMES = kw.ALL_TYPES | {"integer"}
# By a type: the keywords that only apply to others.
_MISPLACED = {
    name: frozenset().union(*kw.BY_TYPE.values())
    - kw.BY_TYPE.get("number" if name == "integer" else name, frozenset())
    for name in _TYPE_NAMES
}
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
_COMMON_NOTES = frozenset({"description", "title", "example", "default"})
_SIMPLE = _COMMON_NOTES | {"type", "format"}
_SIMPLE_REFERENCE = (_COMMON_NOTES - _IGNORED_SIBLINGS) | {"$ref"}
_EARLY_DRAFT = re.compile(r"json-schema\.org/draft-0")
_FLAGS = frozenset({"nullable", "x-nullable", "readOnly", "writeOnly", "uniqueItems", "deprecated"})
# The meaning of these depends on more of the document than the schema that has them.
_CONTEXTUAL = BINDING_KEYWORDS.union(DYNAMIC_KEYWORDS, ("discriminator", kw.UNREADABLE))
# Without one of these, `_convert` would do no more than read the keywords and check their type.
_UNUSUAL = _CONTEXTUAL | _FLAGS | kw.SCHEMA_LIST | {"$ref"}
_UNSAFE_IN_NAME = re.compile(r"[^A-Za-z0-9._-]+")

_Whole: TypeAlias = tuple[Schema, SchemaReading | None]


class SchemaReader:
    """Converts a document's schemas, and collects whatever they refer to as definitions."""

    def __init__(
        self,
        source: Source,
        components: list[tuple[str, Json, str]],
        readings: Readings | None = None,
    ) -> None:
        """`components` has the name, value and location of each of the named schemas."""
        self._source = source
        self._components = {name: (node, location) for name, node, location in components}
        self._defined: dict[object, str] = {}  # each reference, by location and bindings
        self._definitions: dict[str, Schema] = {}
        self._read_at: dict[str, _Whole] = {}  # by location
        self._pending: deque[tuple[str, Json, str, Bindings]] = deque()
        self._scopes = DynamicScopes(source)
        self._bound: Bindings = {}  # by the schemas that lead to the one being read
        self._copies = 0
        self._has_broken_references = False
        self.written: list[tuple[Schema, str]] = []  # each schema read, with its location
        self.references: list[tuple[Schema, list[str]]] = []  # as in `Api`
        self._readings = readings.schemas if readings else None
        self._referred: list[tuple[str, str]] = []  # as the `references` of a `SchemaReading`
        self._targets: list[str] = []  # as its `targets`
        self._needs_context = False  # if so, the schema being read gives no `SchemaReading`
        # Most references name a component, and need no resolving. By the reference as written.
        self._named: dict[str, str] = {}
        for _, node, location in components:
            reference = self.define(node, location)
            if source.is_own_reference(location):
                self._named[location] = reference

    def define(self, node: Json, location: str) -> str:
        """Make the schema at `location` a definition, and return the reference to it."""
        bound = self._bound and self._scopes.needed(self._bound, location)
        key = (location, *bound.items()) if bound else location
        if key not in self._defined:
            self._copies += bool(bound)
            if self._copies > MAX_COPIES:
                raise DocumentError(
                    f"{location}: $dynamicRef makes more than {MAX_COPIES:,} different schemas"
                )
            stem = _label(location)
            for at in bound.values():
                stem += "_of_" + _label(re.sub(r"/(\$defs|definitions)/[^/]*$", "", at))
            name = stem
            while name in self._definitions:
                name = f"{stem}_{len(self._defined)}" if name == stem else f"{name}_"
            self._defined[key] = kw.DEFS + name
            self._definitions[name] = {}
            self._pending.append((name, node, location, bound))
        return self._defined[key]

    def _refer(self, reference: Json, location: str) -> str:
        """The normal form of a `$ref` written at `location`. Raises `BrokenReference`."""
        is_plain = type(reference) is str and location[0] == "#" and not self._bound
        if is_plain and reference in self._named:
            return self._named[reference]
        return self.define(*self._source.resolve(reference, location))

    def definitions(self) -> dict[str, Schema]:
        while self._pending:
            name, node, location, bound = self._pending.popleft()
            self._bound = {**self._scopes.around(location), **bound}
            self._definitions[name], _ = self._read_whole(node, location, is_definition=True)
        self._bound = {}
        return self._definitions

    def read_once(self, node: Json, location: str) -> Schema:
        """`read`, for the schema of a parameter or body that many operations may refer to."""
        steps = self._source.steps
        start = len(steps)
        if location not in self._read_at:
            self._read_at[location] = self._read_whole(node, location, is_definition=False)
        schema, reading = self._read_at[location]
        steps[start:] = (reading,)  # which stands for any steps within it
        return schema

    def repeat(self, reading: SchemaReading) -> bool:
        """`read_once`, of text that is known to be unchanged. False unless it gives the same."""
        if known := self._read_at.get(reading.location):
            return known[1] is reading
        if is_reused := self._reuse(reading):
            self._read_at[reading.location] = reading.schema, reading
        return is_reused

    def _read_whole(self, node: Json, location: str, is_definition: bool) -> _Whole:
        """`read`, unless an earlier version has the same schema at the same place."""
        if self._readings is None or self._bound:
            return self.read(node, location), None
        reading = self._readings.get(place := (location, is_definition))
        if reading and is_same_text(node, reading.node) and self._reuse(reading):
            return reading.schema, reading
        written, warned = len(self.written), len(self._source.warned)
        referred, self._needs_context = len(self._referred), False
        schema = self.read(node, location)
        if self._needs_context:
            return schema, None
        reading = self._readings[place] = SchemaReading(
            node,
            location,
            schema,
            self.written[written:],
            self._source.warned[warned:],
            self._referred[referred:],
            self._targets[referred:],
        )
        self.references.append((schema, reading.targets))
        return schema, reading

    def _reuse(self, reading: SchemaReading) -> bool:
        """Do all that reading the schema would, in order. False if a target's name differs here."""
        _, _, schema, written, warnings, references, targets = reading
        try:
            for index, (reference, location) in enumerate(references):
                if self._refer(reference, location) != targets[index]:
                    return False
        except BrokenReference:
            return False
        self.written += written
        self._source.warned += warnings
        self.references.append((schema, targets))
        return True

    def read(self, node: Json, location: str) -> Schema:
        if _is_normal(node):
            schema: Schema = node.copy()  # an alias in YAML puts one object at several locations
        elif type(node) is dict and "$ref" in node and _SIMPLE_REFERENCE.issuperset(node):
            schema = node.copy()
            del schema["$ref"]
            self._add_reference(schema, "$ref", node["$ref"], location)
        elif type(node) is dict and _UNUSUAL.isdisjoint(node):
            schema = self._keywords(node, location)
            self._check_against_type(schema, location)
        else:
            outer = self._bound
            if isinstance(node, dict) and not _CONTEXTUAL.isdisjoint(node):
                self._needs_context = True
                if not BINDING_KEYWORDS.isdisjoint(node):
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
            self._needs_context = True  # since it may add to `Source.unread`
            node = node | {k: self._source.flag(node, k, location) for k in sorted(loose)}
        schema = self._keywords(node, location)
        if not _REFERENCES.isdisjoint(node):
            for key in sorted(_REFERENCES.intersection(node)):
                self._add_reference(schema, key, node[key], location)
        if self._has_broken_references:
            _set_broken_parts_aside(schema)
        self._check_against_type(schema, location)
        if "nullable" in node or "x-nullable" in node:
            return self._with_null(schema, node, location)
        return schema

    def _keywords(self, node: dict[str, Json], location: str) -> Schema:
        schema: Schema = {}
        for key, value in modernise(node).items():
            if key in _COMMON_NOTES or (
                key == "type" and type(value) is str and value in _TYPE_NAMES
            ):
                schema[key] = value
                continue
            try:
                if reader := _READERS.get(key):
                    schema[key] = reader(self, value, f"{location}/{key}")
                elif read_value := VALUE_READERS.get(key):
                    schema[key] = read_value(self._source, value, f"{location}/{key}")
                elif key not in _DROPPED and key not in _REFERENCES:
                    schema[str(key)] = value
            except Unreadable as problem:
                self._needs_context = True  # its references may have been noted, and are left out
                self._source.warn(f"{location}/{key}", f"ignored, because it is not {problem}")
                schema[kw.UNREADABLE] = {**schema.get(kw.UNREADABLE, {}), key: value}
        return schema

    def _with_null(self, schema: Schema, node: dict[str, Json], location: str) -> Schema:
        if node.get("x-nullable") is True:
            doubtful = False
        elif node.get("nullable") is not True:
            return schema
        elif doubtful := self._source.version >= (3, 1):
            problem = 'is not part of OpenAPI 3.1 and later; add "null" to the type instead'
            self._source.warn(f"{location}/nullable", problem)
        if (nullable := or_null(schema, doubtful)) is not schema:
            # It became a union, whose branches are written nowhere else.
            self.written += [(branch, location) for branch in nullable["anyOf"]]
        return nullable

    def _effective(self, node: dict[str, Json], location: str) -> dict[str, Json]:
        """A reference without what stands beside it, in the dialects that ignore that."""
        self._needs_context = True
        dialect = self._source.scope(location).dialect
        dialect = dialect or str(self._source.document.get("jsonSchemaDialect", ""))
        if not (_EARLY_DRAFT.search(dialect) if dialect else self._source.version < (3, 1)):
            return node
        self._source.warn(
            child(location, min(_IGNORED_SIBLINGS.intersection(node))),
            "has no effect beside $ref in this version; put the $ref in an allOf",
        )
        return {key: value for key, value in node.items() if key not in _IGNORED_SIBLINGS}

    def _add_reference(self, schema: Schema, key: str, reference: Json, location: str) -> None:
        try:
            if key == "$ref":
                target = self._refer(reference, location)
            else:
                target = self.define(*self._scopes.target(key, reference, location, self._bound))
        except BrokenReference as problem:
            self._source.warn(location, str(problem))
            self._has_broken_references = self._needs_context = True
            broken = {f"{kw.BROKEN_REFERENCE}{reference!r}": True}
            schema[kw.UNREADABLE] = schema.get(kw.UNREADABLE, {}) | broken
            return
        if "$ref" in schema:
            schema["allOf"] = [*schema.get("allOf", ()), {"$ref": schema["$ref"]}]
        schema["$ref"] = target
        self._referred.append((reference, location))
        self._targets.append(target)

    def _check_against_type(self, schema: Schema, location: str) -> None:
        """Warn of keywords that do not apply to the type, and quote the values of a string."""
        if not isinstance(declared := schema.get("type"), str):
            return
        if not _MISPLACED[declared].isdisjoint(schema):
            for key in filter(_MISPLACED[declared].__contains__, schema):
                problem = f"has no effect on type {declared}"
                self._source.warn(f"{location}/{key}", problem, kind=f"misplaced {key}")
        if declared == "string" and "enum" in schema:
            at = f"{location}/enum"
            schema["enum"] = [v if type(v) is str else self._text(v, at) for v in schema["enum"]]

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
            raise Unreadable("a list of schemas")
        return [self.read(item, f"{location}/{index}") for index, item in enumerate(value)]

    def _schema_map(self, value: Json, location: str) -> dict[str, Schema]:
        if isinstance(value, dict) and isinstance(value.get("$ref"), str):
            self._needs_context = True
            try:
                value, location = self._source.follow(value, location)
            except BrokenReference as problem:
                raise Unreadable(f"a map of schemas: {problem}") from None
        if not isinstance(value, dict | None):
            raise Unreadable("a map of schemas")
        return {str(k): self.read(v, child(location, k)) for k, v in (value or {}).items()}

    def _pattern_map(self, value: Json, location: str) -> dict[str, Schema]:
        schemas = self._schema_map(value, location)
        return {
            read_pattern(self._source, key, location): schema for key, schema in schemas.items()
        }

    def _discriminator(self, value: Json, location: str) -> Schema:
        if isinstance(value, str):
            return {"propertyName": value}
        if not isinstance(value, dict) or not isinstance(value.get("propertyName"), str):
            raise Unreadable("a discriminator with a propertyName")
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


def _is_normal(node: Json) -> bool:
    """Whether it is no more than a type with notes, as half of all schemas are."""
    return (
        type(node) is dict
        and _SIMPLE.issuperset(node)
        and type(declared := node.get("type")) is str
        and declared in _TYPE_NAMES
        and type(node.get("format", "")) is str
    )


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


_READERS: Mapping[str, _Reader] = {
    **dict.fromkeys(kw.ONE_SCHEMA, SchemaReader.read),
    **dict.fromkeys(kw.SCHEMA_OR_BOOLEAN, SchemaReader._schema_or_boolean),
    **dict.fromkeys(kw.SCHEMA_LIST, SchemaReader._schema_list),
    **dict.fromkeys(kw.SCHEMA_MAP, SchemaReader._schema_map),
    "contentSchema": SchemaReader.read,
    "discriminator": SchemaReader._discriminator,
    "patternProperties": SchemaReader._pattern_map,
}
