"""Cut the user's own OpenAPI documents into material for the generators."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from random import Random

from ...contracts.documents import body_schema, success_status
from ...contracts.errors import NoExample
from ...contracts.examples import example
from ...contracts.model import Api, Json, Operation, Parameter, Schema, Side
from ...contracts.schemas import (
    alternatives,
    flatten,
    hidden_properties,
    tag_name,
    types_of,
    values_of,
)
from ...contracts.validation import validator_for
from .domain_files import common
from .scalars import FORMATS, enumeration, formatted, one_of
from .templates import Endpoint, Material, Scalar, Service, Template, camel_case, pascal_case

MAX_DEPTH = 3
_MAX_MEMBERS = 60  # of one object; the rest are left out
_MAX_BRANCHES = 6
_MAX_TEXT = 80  # characters of a pattern or a value
_SAMPLES = 4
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


def document_material(api: Api) -> Material:
    cutter = _Cutter(api, {}, {})
    endpoints = tuple(filter(None, map(cutter.endpoint, api.operations.values())))
    title = "".join(re.findall(r"[A-Za-z0-9]+", api.title.title()))[:40] or "Producer"
    about_auth = tuple(endpoint for endpoint in endpoints if _AUTH_ROUTE.search(endpoint.path))
    return Material(
        services=(Service(title, endpoints, "api"),),
        consumers=common().consumers,
        auth_services=(Service(title, about_auth, "api"),),
    )


@dataclass(frozen=True)
class _Cutter:
    """Keeps of each schema only what the engine and any engineer would read the same way."""

    api: Api
    # Real documents use one schema in hundreds of places.
    _cut: dict[tuple[str, str, Side, int], Template | None]
    _samples: dict[str, tuple[Json, ...]]

    def endpoint(self, operation: Operation) -> Endpoint | None:
        # A webhook is played as its receiver sees it: an operation like any other.
        path = f"/webhooks/{operation.path.strip('/')}" if operation.outbound else operation.path
        status = success_status(operation)
        if not _PLAIN_ROUTE.fullmatch(path):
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
        return [option for option in options if types_of(option) - {"null"}]

    def _members(self, flat: Schema, side: Side, depth: int) -> tuple[Template, ...]:
        hidden = hidden_properties(flat, self.api.definitions, side)
        names = [
            n for n in flat.get("properties", ()) if _PLAIN_NAME.fullmatch(n) and n not in hidden
        ]
        cut = (
            self._template(n, flat["properties"][n], side, depth - 1) for n in names[:_MAX_MEMBERS]
        )
        return tuple(filter(None, cut))

    def _union(
        self, name: str, options: list[Schema], side: Side, title: str, many: bool
    ) -> Template | None:
        tag = tag_name(options, self.api.definitions)
        if tag is None or not _PLAIN_NAME.fullmatch(tag):
            return None
        branches = tuple(self._branches(tag, options[:_MAX_BRANCHES], side, title))
        return Template(name, "", None, branches, tag, title, many) if len(branches) > 1 else None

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
        kinds = types_of(flat) - {"null"}
        if len(kinds) != 1 or not kinds <= _KEPT.keys():
            return None
        (kind,) = kinds
        aka = _other_name(name)
        if (values := values_of(flat)) is not None:
            texts = [
                v
                for v in dict.fromkeys(map(str, values))
                if v in values and 0 < len(v) <= _MAX_TEXT
            ]
            return Template(name, aka, partial(enumeration, texts), many=many) if texts else None
        if kind == "string" and flat.get("format") in FORMATS:
            return Template(name, aka, formatted(name, flat["format"], _HOST), many=many)

        schema: Schema = {"type": kind, **{key: flat[key] for key in _KEPT[kind] if key in flat}}
        if not _is_portable(schema.get("pattern", "")):
            del schema["pattern"]
        samples = self._values(name, schema, flat)
        if not samples:
            return None
        return Template(name, aka, lambda _: Scalar(dict(schema), one_of(samples)), many=many)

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


def _is_portable(pattern: str) -> bool:
    """Whether the pattern is short, and means the same in Python as in JSON Schema's dialect."""
    if len(pattern) > _MAX_TEXT or re.search(r"\\[pPuzZAhk]|\(\?[^:]|\[\[|--|&&", pattern):
        return False
    try:
        re.compile(pattern)
    except re.error:
        return False
    return True


def _other_name(name: str) -> str:
    """A rename that a team might make: the other naming style, or a plainer suffix."""
    if "_" in name.strip("_"):
        return camel_case(name)
    snake = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
    return snake if "_" in snake else f"{name}_value"
