"""The parameters, bodies and headers of the requests and responses in an OpenAPI 3 document."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from ..media import URLENCODED, canonical, essence, has_parts, is_multipart
from ..model import (
    Json,
    Parameter,
    Response,
    Schema,
    Side,
)
from ..schema import keywords as kw
from ..schema.dialect import SchemaReader
from ..schema.readings import Step
from ..schema.references import Source

Node: TypeAlias = Mapping[str, Json]
Located: TypeAlias = tuple[Node, str]
_LOCATIONS = ("path", "query", "querystring", "header", "cookie")
_PLACES = {place.lower(): place for place in (*_LOCATIONS, "body", "formData")}
_PLACE_NAMES = frozenset(_PLACES.values())
_SWAGGER_SCHEMA_KEYS = (kw.ASSERTIONS - {"required"}) | {"default", "x-nullable"}
_STYLE_KEYS = ("style", "explode", "allowReserved")
_ENCODING_KEYS = ("encoding", "prefixEncoding", "itemEncoding")
_NOTHING: frozenset[str] = frozenset()


class Declaration(NamedTuple):
    """A parameter as it is written."""

    key: tuple[str, str]  # equal for two of which one overrides the other
    place: str
    name: str
    node: Node
    location: str


class MessageReader:
    # OpenAPI 3 describes these by media types and security schemes, and ignores them as headers.
    ignored_headers: Mapping[Side, frozenset[str]] = {
        "request": frozenset({"accept", "content-type", "authorization"}),
        "response": frozenset({"content-type"}),
    }

    def __init__(self, source: Source, schemas: SchemaReader) -> None:
        self.source = source
        self.schemas = schemas
        # What is read once however often it is referred to, each with the steps that this took.
        self._declarations: dict[str, tuple[Declaration, list[Step]]] = {}  # by `$ref`
        self._parameters: dict[tuple[str, str, str], tuple[Parameter, list[Step]]] = {}

    def declared_parameters(self, holders: list[Located]) -> list[Declaration]:
        """An operation's parameters. Its own come last, and so override those of its path."""
        declared, steps = {}, self.source.steps
        for holder, location in holders:
            nodes, at = self.source.sequence(holder.get("parameters"), f"{location}/parameters")
            is_main_file = at[0] == "#"
            for index, node in enumerate(nodes):
                reference = node.get("$ref") if is_main_file and type(node) is dict else None
                if type(reference) is str and (known := self._declarations.get(reference)):
                    declared[known[0].key] = known[0]
                    steps += known[1]
                elif found := self._declaration(node, f"{at}/{index}", reference):
                    declared[found.key] = found
        return list(declared.values())

    def _declaration(self, written: Json, written_at: str, reference: Json) -> Declaration | None:
        start = len(self.source.steps)
        node, location = self.source.mapping(written, written_at)
        place, name = str(node.get("in")), str(node.get("name"))
        if place not in _PLACE_NAMES and (clear := _PLACES.get(place.strip().lower())):
            self.source.warn(f"{location}/in", f"read {place!r} as {clear!r}")
            place = clear
            node = {**node, "in": clear}
        if "name" not in node or place not in _PLACE_NAMES:
            if node:
                self.source.skip(
                    node, written_at, "ignored, because it lacks a 'name' or a valid 'in'"
                )
            return None
        key = place, name.lower() if place == "header" else name
        found = Declaration(key, place, name, node, location)
        if type(reference) is str and self.source.is_fixed(reference):
            self._declarations[reference] = found, self.source.steps[start:]
        return found

    def parameters(self, declared: list[Declaration], template: str | None) -> Iterator[Parameter]:
        for _, place, name, node, at in declared:
            if place == "querystring":
                yield self.query_string(node, at)
            elif place == "path" and template is not None and f"{{{name}}}" not in template:
                self.source.skip(node, at, f"ignored, because the path has no {{{name}}}")
            elif place == "header" and self.is_ignored(name, "request", at):
                continue
            elif place in _LOCATIONS:
                yield self.parameter(name, place, node, at)

    def is_ignored(self, name: str, side: Side, location: str) -> bool:
        if ignored := name.lower() in self.ignored_headers[side]:
            problem = f"has no effect: OpenAPI 3 ignores a {side} header named {name.title()}"
            self.source.warn(location, problem)
        return ignored

    def query_string(self, node: Node, location: str) -> Parameter:
        """The whole query as one value. Its name is never sent."""
        whole = self.parameter("querystring", "query", node, location)
        if essence(whole.media_type) != URLENCODED:
            return whole
        # A form is what an exploded object is written as.
        encodings = self.encodings(node, location)
        return replace(whole, media_type="", style="form", explode=True, fields=encodings)

    def parameter(self, name: str, place: str, node: Node, location: str) -> Parameter:
        """Read once, however many operations refer to it, unless each must note what is unread."""
        steps = self.source.steps
        if known := self._parameters.get(key := (location, name, place)):
            steps += known[1]
            return known[0]
        unread, start = len(self.source.unread), len(steps)
        found = self._read_parameter(name, place, node, location)
        if len(self.source.unread) == unread:
            self._parameters[key] = found, steps[start:]
        return found

    def _read_parameter(self, name: str, place: str, node: Node, location: str) -> Parameter:
        content = self.content(node, location) if "content" in node else {}
        media_type = min(content) if content else ""
        style, explode = self.serialisation(place, node, location)
        return Parameter(
            name=name,
            location=place,
            required=place == "path" or self.source.flag(node, "required", location),
            schema=content[media_type] if content else self.parameter_schema(node, location),
            style=style,
            explode=explode,
            description=str(node.get("description") or ""),
            deprecated=self.source.flag(node, "deprecated", location),
            media_type=media_type,
            allowances=self.allowances(place, node, location),
            written_at=location,
        )

    def allowances(self, place: str, node: Node, location: str) -> frozenset[str]:
        """Each applies only where a value is percent-encoded, and before 3.2 only in a query."""
        if "allowReserved" not in node and "allowEmptyValue" not in node:
            return _NOTHING
        names = {"query": ("allowEmptyValue", "allowReserved"), "body": ("allowReserved",)}
        if self.source.version >= (3, 2):
            names |= dict.fromkeys(("path", "cookie"), ("allowReserved",))
        return frozenset(k for k in names.get(place, ()) if self.source.flag(node, k, location))

    def parameter_schema(self, node: Node, location: str) -> Schema:
        if "schema" in node:
            return self.schemas.read_once(node["schema"], f"{location}/schema")
        inline = {key: value for key, value in node.items() if key in _SWAGGER_SCHEMA_KEYS}
        return self.schemas.read_once(inline, location)

    def serialisation(self, place: str, node: Node, location: str) -> tuple[str, bool]:
        style = str(node.get("style", "simple" if place in ("path", "header") else "form"))
        return style, self.source.flag(
            node, "explode", location, default=style in ("form", "cookie")
        )

    def content(self, node: Node, location: str) -> dict[str, Schema]:
        content: dict[str, Schema] = {}
        for name, value, at in self.source.entries(node.get("content"), f"{location}/content"):
            media, at = self.source.mapping(value, at)
            schema = self.schemas.read_once(media.get("schema"), f"{at}/schema")
            if "itemSchema" in media:
                item = self.schemas.read_once(media["itemSchema"], f"{at}/itemSchema")
                schema = {"type": "array", "items": item} | ({"allOf": [schema]} if schema else {})
                self.schemas.written.append((schema, at))
                self.source.steps.append(None)  # No `SchemaReading` holds this schema.
            # Two spellings of one media type may each have a schema, and either may then be sent.
            if content.setdefault(key := canonical(name), schema) != schema:
                content[key] = {"anyOf": [content[key], schema]}
        return content

    def request_body(
        self, operation: Node, location: str, parameters: list[Declaration]
    ) -> tuple[dict[str, Schema], bool]:
        for _, place, _, parameter, at in parameters:
            if place not in _LOCATIONS:
                problem = "ignored, because OpenAPI 3 takes a body as 'requestBody'"
                self.source.skip(parameter, at, problem)
        body, at = self.source.mapping(operation.get("requestBody"), f"{location}/requestBody")
        return self.content(body, at), self.source.flag(body, "required", at)

    def request_encodings(
        self, operation: Node, location: str, parameters: list[Declaration]
    ) -> dict[str, Parameter]:
        body = self.source.mapping(operation.get("requestBody"), f"{location}/requestBody")
        return self.encodings(*body)

    def encodings(self, holder: Node, location: str) -> dict[str, Parameter]:
        """A field's style is that of the URL-encoded form, and the rest that of its part."""
        found: dict[str, Parameter] = {}
        entries = self.source.entries(holder.get("content"), f"{location}/content")
        for media_type, node, at in sorted(entries, key=lambda e: is_multipart(canonical(e[0]))):
            if not has_parts(media_type := canonical(media_type)):
                continue
            for field in self.fields("", *self.source.mapping(node, at), is_multipart(media_type)):
                earlier = found.get(field.name, field)
                media_types = field.media_type or earlier.media_type
                found[field.name] = replace(earlier, media_type=media_types, headers=field.headers)
        return found

    def fields(self, outer: str, holder: Node, location: str, is_part: bool) -> Iterator[Parameter]:
        by_name, by_position, for_the_rest = (f"{location}/{key}" for key in _ENCODING_KEYS)
        stated = [
            (f"{outer}.{name}" if outer else name, node, at)
            for name, node, at in self.source.entries(holder.get("encoding"), by_name)
        ]
        listed = self.source.items(holder.get("prefixEncoding"), by_position)
        stated += [(f"{outer}[{index}]", node, at) for index, (node, at) in enumerate(listed)]
        if "itemEncoding" in holder:
            stated.append((f"{outer}[]", holder["itemEncoding"], for_the_rest))
        for name, value, at in stated:
            node, where = self.source.mapping(value, at)
            yield self.field(name, node, where, is_part)
            if node is value:  # An encoding cannot be a reference, so it never holds itself.
                yield from self.fields(name, node, where, is_part=True)

    def field(self, name: str, node: Node, location: str, is_part: bool) -> Parameter:
        # 3.0 ignores the style of a part. In later versions a style overrides `contentType`.
        styled = {} if is_part and self.source.version < (3, 1) else node
        is_overridden = self.source.version >= (3, 1) and any(key in node for key in _STYLE_KEYS)
        media_types = "" if is_overridden else str(node.get("contentType", ""))
        return Parameter(
            name,
            "body",
            False,
            {},
            *self.serialisation("body", styled, location),
            media_type=",".join(map(canonical, media_types.split(","))),
            allowances=frozenset() if is_part else self.allowances("body", node, location),
            written_at=location,
            headers=self.headers(node, location) if is_part else {},
        )

    def headers(self, holder: Node, location: str) -> dict[str, Parameter]:
        headers = {}
        for name, node, at in self.source.entries(holder.get("headers"), f"{location}/headers"):
            header, where = self.source.mapping(node, at)
            is_unread = bool(node) and not header
            if not is_unread and not self.is_ignored(name, "response", at):
                headers[name.lower()] = self.parameter(name, "header", header, where)
        return headers

    def response(self, operation: Node, node: Node, location: str) -> Response:
        content = self.response_content(operation, node, location)
        encodings = self.encodings(node, location) if any(map(has_parts, content)) else {}
        headers = self.headers(node, location) if "headers" in node else {}
        return Response(content, headers, location, encodings)

    def response_content(self, operation: Node, node: Node, location: str) -> dict[str, Schema]:
        return self.content(node, location)
