"""The operations of an OpenAPI 3 document, and their parameters, bodies and responses."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TypeAlias

from ..errors import DocumentError
from ..media import URLENCODED, canonical, essence, has_parts, is_multipart
from ..model import (
    ANY_METHOD,
    Api,
    Json,
    Operation,
    Parameter,
    Response,
    Schema,
    Security,
    Server,
    Side,
)
from ..paths import METHODS, operation_key
from ..schema import keywords as kw
from ..schema.dialect import SchemaReader
from ..schema.readings import Readings
from ..schema.references import BrokenReference, Source, child
from .credentials import credentials_of
from .routes import keyed
from .servers import servers_of
from .sunset import sunset_of

Node: TypeAlias = Mapping[str, Json]
Located: TypeAlias = tuple[Node, str]
_Servers: TypeAlias = tuple[tuple[Server, ...], str]  # and where they are written

_METHODS = frozenset({*METHODS, "QUERY"})
_LOCATIONS = ("path", "query", "querystring", "header", "cookie")
_PLACES = {place.lower(): place for place in (*_LOCATIONS, "body", "formData")}
_PLACE_NAMES = frozenset(_PLACES.values())
_SWAGGER_SCHEMA_KEYS = (kw.ASSERTIONS - {"required"}) | {"default", "x-nullable"}
_NOTHING: frozenset[str] = frozenset()
_STYLE_KEYS = ("style", "explode", "allowReserved")
_ENCODING_KEYS = ("encoding", "prefixEncoding", "itemEncoding")


class OpenApiReader:
    components = "#/components/schemas"
    schemes = "#/components/securitySchemes"
    # OpenAPI 3 describes these by media types and security schemes, and ignores them as headers.
    ignored_headers: Mapping[Side, frozenset[str]] = {
        "request": frozenset({"accept", "content-type", "authorization"}),
        "response": frozenset({"content-type"}),
    }

    def __init__(self, source: Source, readings: Readings | None = None) -> None:
        self.source = source
        self.document = source.document
        self.schemas = SchemaReader(source, self.section(self.components), readings)
        self.servers = self.root_servers()
        self.security_schemes: dict[str, frozenset[str]] = {}
        self._parameters: dict[tuple[str, str, str], Parameter] = {}
        self._default_security: Security | None = None

    def api(self) -> Api:
        for name, node, location in self.section(self.schemes):
            self.security_schemes[name] = self.scheme(node, location)
        operations = self.operations()
        info, _ = self.source.mapping(self.document.get("info"), "#/info")
        served = (self.servers[0], *(operation.servers for operation in operations.values()))
        paths = (server.base_path for servers in served for server in servers)
        return Api(
            title=str(info.get("title") or ""),
            version=str("" if info.get("version") is None else info["version"]),
            operations=operations,
            definitions=self.schemas.definitions(),
            base_paths=tuple(dict.fromkeys(filter(None, paths))),
            warnings=tuple(self.source.warnings()),
            security_schemes=self.security_schemes,
            written_schemas=self.schemas.written,
            references=self.schemas.references,
        )

    def section(self, pointer: str) -> list[tuple[str, Json, str]]:
        node, location = self.document, "#"
        for key in pointer.split("/")[1:]:
            node, location = self.source.mapping(node.get(key), f"{location}/{key}")
        return self.source.entries(node, location)

    def take_unread(self) -> frozenset[str]:
        """What could not be read since the last call."""
        if not self.source.unread:
            return _NOTHING
        unread = frozenset(self.source.unread)
        self.source.unread.clear()
        return unread

    def root_servers(self) -> _Servers:
        return self.servers_in(self.document, "#", ((), "#/servers"))

    def servers_in(self, node: Node, location: str, outer: _Servers) -> _Servers:
        if "servers" not in node:
            return outer
        found = servers_of(node["servers"], f"{location}/servers", self.source)
        return (found, f"{location}/servers") if found else outer

    def operations(self) -> dict[str, Operation]:
        try:
            paths, _ = self.source.follow(self.document.get("paths"), "#/paths")
        except BrokenReference as problem:
            raise DocumentError(f"#/paths: {problem}") from None
        if paths and not isinstance(paths, Mapping):
            raise DocumentError("#/paths: it must be an object, with a key for each path")
        found: list[Operation] = []
        for path, item, location in self.section("#/paths"):
            if not path.startswith("x-"):
                found += self.path_item(path, item, location, outbound=False)
        for name, item, location in self.section("#/webhooks") + self.section("#/x-webhooks"):
            found += self.path_item(f"webhook:{name}", item, location, outbound=True)
        if not found:
            self.source.warn("#/paths", "the document has no operations")
        operations = keyed(found)
        for key, operation in operations.items() if len(found) > 1 else ():
            if key != operation_key(operation.method, operation.path):
                self.source.warn(
                    operation.written_at, f"{operation.name} is the same route as another"
                )
        return operations

    def path_item(
        self, path: str, node: Json, location: str, outbound: bool, within: tuple[str, ...] = ()
    ) -> Iterator[Operation]:
        self.take_unread()
        item, item_at = self.source.mapping(node, location)
        if item_at in within:
            return
        parts = [(item, item_at)]
        if item is not node and isinstance(node, Mapping):  # operations may sit beside a $ref
            own = {k: v for k, v in node.items() if k == "parameters" or k not in ("$ref", *item)}
            parts.append((own, location))
        methods = [entry for part, at in parts for entry in self.methods(part, at)]
        if unread := self.take_unread():
            yield Operation(
                ANY_METHOD, path, outbound=outbound, written_at=location, unread={"": unread}
            )
        servers = self.servers
        for part, at in parts:
            servers = self.servers_in(part, at, servers)
        for method, value, at in methods:
            self.take_unread()
            operation, at = self.source.mapping(value, at)
            yield self.operation(method, path, operation, at, parts, outbound, servers)
            route = f"callback:{method}:{path}"
            yield from self.callbacks(route, operation, at, not outbound, (*within, item_at))

    def methods(self, item: Node, location: str) -> Iterator[tuple[str, Json, str]]:
        for key, value in item.items():
            if (method := str(key).upper()) in _METHODS:
                yield method, value, f"{location}/{key}"
            elif key == "additionalOperations":
                for name, other, at in self.source.entries(value, f"{location}/{key}"):
                    yield name.upper(), other, at
            elif isinstance(value, Mapping) and "responses" in value:
                self.source.skip(value, child(location, key), "ignored, because it is no method")

    def callbacks(
        self, route: str, operation: Node, location: str, outbound: bool, within: tuple[str, ...]
    ) -> Iterator[Operation]:
        if "callbacks" not in operation:
            return
        targets = [
            (f"{route}:{name}:{url}", target, at)
            for name, callback, where in self.source.entries(
                operation["callbacks"], f"{location}/callbacks"
            )
            for url, target, at in self.source.entries(callback, where)
            if not url.startswith("x-")
        ]
        if unread := self.take_unread():
            yield Operation(
                ANY_METHOD, f"{route}:", outbound=outbound, written_at=location, unread={"": unread}
            )
        for path, target, at in targets:
            yield from self.path_item(path, target, at, outbound, within)

    def operation(
        self,
        method: str,
        path: str,
        node: Node,
        location: str,
        items: list[Located],
        outbound: bool,
        servers: _Servers,
    ) -> Operation:
        """`items` holds the path item, whose parameters apply too."""
        listed = self.source.entries(node.get("responses"), f"{location}/responses")
        unread = {"": self.take_unread()}
        deprecated = self.source.flag(node, "deprecated", location)
        is_served = not outbound and not path.startswith("callback:")
        servers = self.servers_in(node, location, servers) if is_served else ((), "")
        unread["other"] = self.take_unread()
        declared = self.declared_parameters([*items, (node, location)])
        parameters = tuple(self.parameters(declared, path if is_served else None))
        unread["parameters"] = self.take_unread()
        content, body_required = self.request_body(node, location, declared)
        encodings = (
            self.request_encodings(node, location, declared) if any(map(has_parts, content)) else {}
        )
        unread["body"] = self.take_unread()
        security = self.security(node, location, outbound)
        unread["security"] = self.take_unread()
        responses = {}
        for status, response, at in listed:
            if not status.startswith("x-"):
                responses[status] = self.response(node, *self.source.mapping(response, at))
                unread[status] = self.take_unread()
        return Operation(
            method=method,
            path=path,
            parameters=parameters,
            content=content,
            body_required=body_required,
            responses=responses,
            security=security,
            outbound=outbound,
            deprecated=deprecated,
            encodings=encodings,
            sunset=sunset_of(node, location, self.source),
            written_at=location,
            security_written_at=f"{location if 'security' in node or outbound else '#'}/security",
            servers=servers[0],
            servers_written_at=servers[1],
            unread={part: found for part, found in unread.items() if found},
        )

    def declared_parameters(self, holders: list[Located]) -> list[Located]:
        """An operation's parameters. Its own come last, and so override those of its path."""
        declared: dict[tuple[str, str], Located] = {}
        lists = (self.source.items(h.get("parameters"), f"{at}/parameters") for h, at in holders)
        for node, written_at in chain.from_iterable(lists):
            parameter, location = self.source.mapping(node, written_at)
            place, name = str(parameter.get("in")), str(parameter.get("name"))
            if place not in _PLACE_NAMES and (clear := _PLACES.get(place.strip().lower())):
                self.source.warn(f"{location}/in", f"read {place!r} as {clear!r}")
                place, parameter = clear, {**parameter, "in": clear}
            if "name" in parameter and place in _PLACE_NAMES:
                declared[place, name.lower() if place == "header" else name] = parameter, location
            elif parameter:
                problem = "ignored, because it lacks a 'name' or a valid 'in'"
                self.source.skip(parameter, written_at, problem)
        return list(declared.values())

    def parameters(self, declared: list[Located], template: str | None) -> Iterator[Parameter]:
        for node, at in declared:
            name, place = str(node["name"]), node["in"]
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
        if found := self._parameters.get(key := (location, name, place)):
            return found
        unread = len(self.source.unread)
        found = self._read_parameter(name, place, node, location)
        if len(self.source.unread) == unread:
            self._parameters[key] = found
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
            # Two spellings of one media type may each have a schema, and either may then be sent.
            if content.setdefault(key := canonical(name), schema) != schema:
                content[key] = {"anyOf": [content[key], schema]}
        return content

    def request_body(
        self, operation: Node, location: str, parameters: list[Located]
    ) -> tuple[dict[str, Schema], bool]:
        for parameter, at in parameters:
            if parameter["in"] not in _LOCATIONS:
                problem = "ignored, because OpenAPI 3 takes a body as 'requestBody'"
                self.source.skip(parameter, at, problem)
        body, at = self.source.mapping(operation.get("requestBody"), f"{location}/requestBody")
        return self.content(body, at), self.source.flag(body, "required", at)

    def request_encodings(
        self, operation: Node, location: str, parameters: list[Located]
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

    def security(self, operation: Node, location: str, outbound: bool) -> Security:
        # The document's default applies to the provider's endpoints, and not to webhooks.
        if "security" not in operation and not outbound:
            # Read once, unless each operation must note what is unread.
            if self._default_security is None:
                found = self._security_in(self.document, "#")
                if self.source.unread:
                    return found
                self._default_security = found
            return self._default_security
        return self._security_in(operation, location)

    def _security_in(self, holder: Node, location: str) -> Security:
        return tuple(
            {
                self.scheme_name(scheme, at): frozenset(
                    str(scope) for scope, _ in self.source.items(scopes, scopes_at)
                )
                for scheme, scopes, scopes_at in self.source.entries(alternative, at)
            }
            for alternative, at in self.source.items(holder.get("security"), f"{location}/security")
        )

    def scheme(self, node: Json, location: str) -> frozenset[str]:
        scheme, _ = self.source.mapping(node, location)
        return frozenset(credentials_of(scheme) if scheme else [f"unknown {node}"])

    def scheme_name(self, name: str, location: str) -> str:
        """In OpenAPI 3.2, what names no scheme among the components is the URI of one."""
        if name not in self.security_schemes and self.source.version >= (3, 2):
            with suppress(BrokenReference):
                self.security_schemes[name] = self.scheme(*self.source.resolve(name, location))
        return name
