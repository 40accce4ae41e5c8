"""Cut the user's own OpenAPI documents into material for the generators."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from random import Random
from typing import get_args

from ...contracts.errors import NoExample, refusing_deep_schemas
from ...contracts.model import Api, Json, Operation, Parameter, Schema, Side
from ...contracts.openapi.payloads import body_schema, success_status
from ...contracts.paths import METHODS
from ...contracts.schema.examples import example
from ...contracts.schema.merging import flatten
from ...contracts.schema.schemas import types_of, values_of
from ...contracts.schema.unions import alternatives, tag_name
from ...contracts.schema.validation import validator_for
from ...contracts.schema.visibility import is_hidden
from ...contracts.values import exact, type_of
from .business import generic_consumers
from .domain_files import Format
from .templates import (
    Endpoint,
    Material,
    Service,
    Template,
    Values,
    camel_case,
    pascal_case,
)

MAX_DEPTH = 3
_MAX_MEMBERS = 60  # of one object; the rest are left out
_MAX_BRANCHES = 6
_MAX_TEXT = 80  # characters of a pattern or a value
_SAMPLES = 4
# Some frameworks write the largest float for "no limit". A value beyond that would overflow.
_MAX_BOUND = 1e300
_MAX_FACTOR = 100_000
_HOST = "api.example"
_KEPT = {
    "string": ("minLength", "maxLength", "pattern"),
    "integer": ("minimum", "maximum", "multipleOf"),
    "number": ("minimum", "maximum"),
    "boolean": (),
}
# A path must name one place, so names that hold its separators are left out.
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
_PLAIN_ROUTE = re.compile(r"/[A-Za-z0-9_{}/.:~-]*")
_AUTH_ROUTE = re.compile(r"oauth|/tokens?\b|api[-_]?keys?", re.IGNORECASE)


@refusing_deep_schemas()
def document_material(api: Api) -> Material:
    """Raises `DocumentError` if its schemas are linked in too long a chain."""
    cutter = _Cutter(api, {}, {}, {})
    endpoints = tuple(filter(None, map(cutter.endpoint, api.operations.values())))
    title = "".join(re.findall(r"[A-Za-z0-9]+", api.title.title()))[:40] or "Producer"
    about_auth = tuple(endpoint for endpoint in endpoints if _AUTH_ROUTE.search(endpoint.path))
    return Material(
        services=(Service(title, endpoints, "api", **generic_consumers("record", "records")),),
        auth_services=(Service(title, about_auth, "api"),),
    )


@dataclass(frozen=True)
class _Enum:
    """What is needed of an enum, which may be long and be used in many places."""

    values: list[Json]  # held, so that its id is not used again
    one_of_each_type: list[Json]
    texts: list[str]  # the usable ones, without repeats


@dataclass(frozen=True)
class _Cutter:
    """Keeps of each schema only what the engine and any engineer would read the same way."""

    api: Api
    # Real documents use one schema in hundreds of places.
    _cut: dict[tuple[str, str, Side, int], Template | None]
    _samples: dict[str, tuple[Json, ...]]
    _enums: dict[int, _Enum]  # by the id of the list of values

    def endpoint(self, operation: Operation) -> Endpoint | None:
        # A webhook is played as its receiver sees it: an operation like any other.
        path = f"/webhooks/{operation.path.strip('/')}" if operation.outbound else operation.path
        status = success_status(operation)
        if operation.method not in METHODS or not _PLAIN_ROUTE.fullmatch(path):
            return None
        queries = (parameter for parameter in operation.parameters if parameter.location == "query")
        headers = operation.responses[status].headers.values() if status else ()
        endpoint = Endpoint(
            operation.method,
            path,
            status if status and status.isdecimal() else "200",
            self._body(operation, "request"),
            self._body(operation, "response"),
            tuple(filter(None, map(self._parameter, queries))),
            tuple(filter(None, map(self._parameter, headers))),
        )
        return endpoint if endpoint.request or endpoint.response else None

    def _body(self, operation: Operation, side: Side) -> Template | None:
        schema = body_schema(operation, side)
        body = None if schema is None else self._template("", schema, side, MAX_DEPTH)
        return body if body and body.children and not body.tag else None

    def _parameter(self, parameter: Parameter) -> Template | None:
        if not _PLAIN_NAME.fullmatch(parameter.name):
            return None
        return self._template(parameter.name, parameter.schema, "request", -1)

    def _template(self, name: str, schema: Schema, side: Side, depth: int) -> Template | None:
        if "$ref" not in schema:
            return self._cut_afresh(name, schema, side, depth)
        key = (name, schema["$ref"], side, depth)
        if key not in self._cut:
            self._cut[key] = self._cut_afresh(name, schema, side, depth)
        return self._cut[key]

    def _cut_afresh(self, name: str, schema: Schema, side: Side, depth: int) -> Template | None:
        options = self._options(schema)
        many = len(options) == 1 and "items" in options[0]
        if many:
            schema = options[0]["items"]
            options = self._options(schema)
        reference = schema.get("$ref", "").rpartition("/")[2]
        title = reference if reference.isalnum() else pascal_case(name) or "Body"
        if len(options) == 1 and "properties" not in options[0]:
            return self._scalar(name, options[0], many)
        if depth < 0 or not options:
            return None
        if len(options) > 1:
            return self._union(name, options, side, title, many)
        members = self._members(options[0], side, depth)
        return Template(name, children=members, title=title, many=many) if members else None

    def _options(self, schema: Schema) -> list[Schema]:
        options = alternatives(schema, self.api.definitions)
        return [option for option in options if self._types(option) - {"null"}]

    def _types(self, flat: Schema) -> frozenset[str]:
        if "enum" in flat and "const" not in flat:
            flat = {**flat, "enum": self._enum(flat["enum"]).one_of_each_type}
        return types_of(flat)

    def _enum(self, values: list[Json]) -> _Enum:
        if id(values) not in self._enums:
            by_type = {type_of(value): value for value in values}
            usable = {v for v in values if isinstance(v, str) and 0 < len(v) <= _MAX_TEXT}
            ordered = [text for text in dict.fromkeys(map(str, values)) if text in usable]
            self._enums[id(values)] = _Enum(values, list(by_type.values()), ordered)
        return self._enums[id(values)]

    def _members(self, flat: Schema, side: Side, depth: int) -> tuple[Template, ...]:
        usable = (
            (name, schema)
            for name, schema in flat.get("properties", {}).items()
            if _PLAIN_NAME.fullmatch(name) and not is_hidden(schema, self.api.definitions, side)
        )
        cut = (
            self._template(name, schema, side, depth - 1)
            for name, schema in islice(usable, _MAX_MEMBERS)
        )
        return tuple(filter(None, cut))

    def _union(
        self, name: str, options: list[Schema], side: Side, title: str, many: bool
    ) -> Template | None:
        tag = tag_name(options, self.api.definitions)
        if tag is None or not _PLAIN_NAME.fullmatch(tag):
            return None
        branches = tuple(self._branches(tag, options[:_MAX_BRANCHES], side, title))
        return Template(name, "", branches, tag, title, many) if len(branches) > 1 else None

    def _branches(
        self, tag: str, options: list[Schema], side: Side, title: str
    ) -> Iterator[Template]:
        for option in options:
            tag_schema = flatten(option.get("properties", {}).get(tag, {}), self.api.definitions)
            value = next(iter(values_of(tag_schema) or ()), None)
            members = tuple(m for m in self._members(option, side, 0) if m.name != tag)
            if members and isinstance(value, str) and _PLAIN_NAME.fullmatch(value):
                yield Template(value, children=members, title=pascal_case(value) + title)

    def _scalar(self, name: str, flat: Schema, many: bool) -> Template | None:
        kinds = self._types(flat) - {"null"}
        if len(kinds) != 1 or not kinds <= _KEPT.keys():
            return None
        (kind,) = kinds
        template = partial(Template, name, _other_name(name), many=many, about=_about(flat))
        if (values := values_of(flat)) is not None:
            texts = self._enum(values).texts
            listed = Values("string", enum=tuple(texts))
            return template(values=listed) if texts else None
        if kind == "string" and flat.get("format") in get_args(Format):
            shaped = Values(kind, format=flat["format"], host=_HOST)
            return template(values=shaped)

        schema = _kept_keywords(kind, flat)
        samples = self._values(name, schema, flat)
        if not samples:
            return None
        sampled = Values(kind, keywords=schema, samples=samples)
        return template(values=sampled)

    def _values(self, name: str, schema: Schema, written: Mapping[str, Json]) -> tuple[Json, ...]:
        """The document's own examples where it has valid ones, and otherwise made-up values."""
        hints = {key: written[key] for key in ("example", "examples", "default") if key in written}
        key = repr((name, schema, hints))
        if key not in self._samples:
            holder = {"type": "object", "required": [name], "properties": {name: schema | hints}}
            rng, fits = Random(name), validator_for(schema, {}, "request")
            made = []
            with suppress(NoExample):
                made = [example(holder, {}, rng, "request")[name] for _ in range(_SAMPLES)]
            usable = (v for v in made if fits(v) and v != "" and len(str(v)) <= _MAX_TEXT)
            self._samples[key] = tuple(dict.fromkeys(usable))
        return self._samples[key]


def _about(flat: Schema) -> str:
    """The description's first sentence, if that is short."""
    written = flat.get("description")
    words = written[: 4 * _MAX_TEXT].split() if isinstance(written, str) else ()
    sentence = re.split(r"(?<=\.) ", " ".join(words))[0]
    return sentence if len(sentence) <= _MAX_TEXT else ""


def _kept_keywords(kind: str, flat: Schema) -> Schema:
    """A scalar's schema, without the constraints around which no fault can be planted."""
    schema: Schema = {"type": kind, **{key: flat[key] for key in _KEPT[kind] if key in flat}}
    if not _is_portable(schema.get("pattern", "")):
        del schema["pattern"]
    for key in ("minimum", "maximum", "maxLength"):
        if abs(schema.get(key, 0)) > _MAX_BOUND:
            del schema[key]
    if "multipleOf" in schema:
        # The integers that are multiples of 2.5 are those of 5.
        step = schema["multipleOf"] = exact(schema["multipleOf"]).numerator
        # A fault is off by a whole fraction of the step, so 1 and huge primes allow none.
        factors = range(2, min(step, _MAX_FACTOR) + 1)
        if step > _MAX_BOUND or not any(step % factor == 0 for factor in factors):
            del schema["multipleOf"]
    return schema


def _is_portable(pattern: str) -> bool:
    """Whether the pattern is short, and means the same in Python as in JSON Schema's dialect."""
    if len(pattern) > _MAX_TEXT or re.search(r"\\[pPuzZAhk]|\(\?[^:]|\[\[|--|&&", pattern):
        return False
    try:
        re.compile(pattern)
    except (re.error, OverflowError):
        return False
    return True


def _other_name(name: str) -> str:
    """A rename that a team might make: the other naming style, or a plainer suffix."""
    if "_" in name.strip("_"):
        return camel_case(name)
    snake = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
    return snake if "_" in snake else f"{name}_value"
