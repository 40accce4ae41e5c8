"""Reading a Swagger 2.0, OpenAPI 3.0 or 3.1 document into the engine's normal form."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import TypeAlias

from ..errors import DocumentError
from ..media import FORMS, canonical, essence
from ..model import Api, Json, Operation, Parameter, Response, Schema, Security
from ..paths import METHODS, operation_key
from ..schema import keywords as kw
from ..schema.dialect import SchemaReader
from ..schema.references import FileReader, Source
from .sunset import sunset_of

_Node: TypeAlias = Mapping[str, Json]
_Located: TypeAlias = tuple[_Node, str]

_LOCATIONS = ("path", "query", "header", "cookie")
_PLACES = {place.lower(): place for place in (*_LOCATIONS, "body", "formData")}
_ALLOWANCES = ("allowEmptyValue", "allowReserved")
_COLLECTION_STYLES = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
_SWAGGER_FLOWS = {"application": "clientCredentials", "accessCode": "authorizationCode"}
_SWAGGER_SCHEMA_KEYS = (kw.ASSERTIONS - {"required"}) | {"default", "x-nullable"}
_ORIGIN = re.compile(r"^(?:[^/]*//)?[^/]*")


def normalise(document: Mapping[str, Json], read_file: FileReader | None = None) -> Api:
    """The meaning of `document`, which is left unchanged.

    Nothing outside it is resolved, unless `read_file` is given to read the files beside it.
    Raises `DocumentError` if it is not OpenAPI or one of its references leads nowhere.
    """
    try:
        return _reader_for(document)(Source(document, read_file)).api()
    except RecursionError:
        raise DocumentError("#: the document is nested too deeply") from None


def _reader_for(document: Json) -> "type[_OpenApiReader]":
    if not isinstance(document, Mapping) or not ("openapi" in document or "swagger" in document):
        raise DocumentError("#: not an OpenAPI document: it has no 'openapi' or 'swagger' key")
    key = "openapi" if "openapi" in document else "swagger"
    version = str(document[key])
    if key == "openapi" and re.match(r"3($|\.[01]\b)", version):
        return _OpenApiReader
    if key == "swagger" and re.match(r"2($|\.0\b)", version):
        return _SwaggerReader
    raise DocumentError(
        f"#/{key}: version {version[:20]!r} is not supported: use Swagger 2.0, OpenAPI 3.0 or 3.1"
    )


class _OpenApiReader:
    components = "#/components/schemas"
    schemes = "#/components/securitySchemes"

    def __init__(self, source: Source) -> None:
        self.source = source
        self.document = source.document
        self.schemas = SchemaReader(source, self.components)
        self.hosts: list[_Located] = [(self.document, "#")]  # whatever has `servers`

    def api(self) -> Api:
        for _, node, location in self.section(self.components):
            self.schemas.define(node, location)
        operations = self.operations()
        info, _ = self.source.mapping(self.document.get("info"), "#/info")
        schemes = {
            name: frozenset(_credentials(self.source.mapping(node, location)[0]))
            for name, node, location in self.section(self.schemes)
        }
        return Api(
            title=str(info.get("title", "")),
            version=str(info.get("version", "")),
            operations=operations,
            definitions=self.schemas.definitions(),
            base_paths=tuple(dict.fromkeys(filter(None, self.base_paths()))),
            warnings=tuple(self.source.warnings),
            security_schemes=schemes,
            written_schemas=self.schemas.written,
        )

    def section(self, pointer: str) -> list[tuple[str, Json, str]]:
        node, location = self.document, "#"
        for key in pointer.split("/")[1:]:
            node, location = self.source.mapping(node.get(key), f"{location}/{key}")
        return self.source.entries(node, location)

    def base_paths(self) -> Iterator[str]:
        lists = (self.source.items(host.get("servers"), f"{at}/servers") for host, at in self.hosts)
        for node, location in chain.from_iterable(lists):
            server, _ = self.source.mapping(node, location)
            url = str(server.get("url", ""))
            for name, variable, at in self.source.entries(server.get("variables"), location):
                default = self.source.mapping(variable, at)[0].get("default", "")
                url = url.replace(f"{{{name}}}", str(default))
            yield _ORIGIN.sub("", url).rstrip("/")

    def operations(self) -> dict[str, Operation]:
        found: list[Operation] = []
        for path, item, location in self.section("#/paths"):
            if not path.startswith("x-"):
                found += self.path_item(path, item, location, outbound=False)
        for name, item, location in self.section("#/webhooks") + self.section("#/x-webhooks"):
            found += self.path_item(f"webhook:{name}", item, location, outbound=True)
        operations: dict[str, Operation] = {}
        for operation in found:
            key = operation_key(operation.method, operation.path)
            if key in operations:
                # Not allowed, but seen in real documents. Both are kept, so that both are checked.
                operations[key], duplicate = sorted(
                    (operations[key], operation), key=lambda o: o.path
                )
                self.source.warn("#/paths", f"{duplicate.name} is the same route as another")
                operations[duplicate.name] = duplicate
            else:
                operations[key] = operation
        return operations

    def path_item(
        self, path: str, node: Json, location: str, outbound: bool, within: tuple[str, ...] = ()
    ) -> Iterator[Operation]:
        item, item_at = self.source.mapping(node, location)
        if item_at in within:
            return
        shared = self.source.items(item.get("parameters"), f"{item_at}/parameters")
        entries = self.source.entries(item, item_at)
        if item is not node and isinstance(node, Mapping):  # operations may sit beside a $ref
            shared += self.source.items(node.get("parameters"), f"{location}/parameters")
            beside = {k: v for k, v in node.items() if k != "$ref" and k not in item}
            entries += self.source.entries(beside, location)
        for key, value, at in entries:
            if (method := key.upper()) not in METHODS:
                continue
            operation, at = self.source.mapping(value, at)
            if not outbound:
                self.hosts += [h for h in ((item, item_at), (operation, at)) if "servers" in h[0]]
            yield self.operation(method, path, operation, at, shared, outbound)
            for name, callback, where in self.source.entries(
                operation.get("callbacks"), f"{at}/callbacks"
            ):
                for url, target, target_at in self.source.entries(callback, where):
                    if not url.startswith("x-"):
                        route = f"callback:{method}:{path}:{name}:{url}"
                        trail = (*within, item_at)
                        yield from self.path_item(route, target, target_at, not outbound, trail)

    def operation(
        self,
        method: str,
        path: str,
        node: _Node,
        location: str,
        shared: list[tuple[Json, str]],
        outbound: bool,
    ) -> Operation:
        own = self.source.items(node.get("parameters"), f"{location}/parameters")
        declared = self.declared_parameters(shared + own)
        content, body_required = self.request_body(node, location, declared)
        responses = self.source.entries(node.get("responses"), f"{location}/responses")
        return Operation(
            method=method,
            path=path,
            parameters=tuple(
                self.parameter(str(parameter["name"]), parameter["in"], parameter, at)
                for parameter, at in declared
                if parameter["in"] in _LOCATIONS
            ),
            content=content,
            body_required=body_required,
            responses={
                status: self.response(node, *self.source.mapping(response, at))
                for status, response, at in responses
                if not status.startswith("x-")
            },
            security=self.security(node, location, outbound),
            outbound=outbound,
            deprecated=self.source.flag(node, "deprecated", location),
            encodings=dict(self.encodings(node, location, declared))
            if any(essence(name) in FORMS for name in content)
            else {},
            sunset=sunset_of(node, location, self.source),
            written_at=location,
            security_written_at=f"{location if 'security' in node or outbound else '#'}/security",
        )

    def declared_parameters(self, nodes: list[tuple[Json, str]]) -> list[_Located]:
        """An operation's parameters. Its own come last, and so override those of its path."""
        declared: dict[tuple[str, str], _Located] = {}
        for node, location in nodes:
            parameter, location = self.source.mapping(node, location)
            place, name = str(parameter.get("in")), str(parameter.get("name"))
            if place not in _PLACES.values() and (clear := _PLACES.get(place.strip().lower())):
                self.source.warn(f"{location}/in", f"read {place!r} as {clear!r}")
                place, parameter = clear, {**parameter, "in": clear}
            if "name" in parameter and place in _PLACES.values():
                declared[place, name.lower() if place == "header" else name] = parameter, location
            else:
                self.source.warn(location, "ignored, because it lacks a 'name' or a valid 'in'")
        return list(declared.values())

    def parameter(self, name: str, place: str, node: _Node, location: str) -> Parameter:
        content = self.content(node, location)
        media_type = min(content, default="")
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
            allowances=frozenset(k for k in _ALLOWANCES if self.source.flag(node, k, location)),
            written_at=location,
        )

    def parameter_schema(self, node: _Node, location: str) -> Schema:
        if "schema" in node:
            return self.schemas.read_once(node["schema"], f"{location}/schema")
        inline = {key: value for key, value in node.items() if key in _SWAGGER_SCHEMA_KEYS}
        return self.schemas.read_once(inline, location)

    def serialisation(self, place: str, node: _Node, location: str) -> tuple[str, bool]:
        style = str(node.get("style", "simple" if place in ("path", "header") else "form"))
        return style, self.source.flag(node, "explode", location, default=style == "form")

    def content(self, node: _Node, location: str) -> dict[str, Schema]:
        content = {}
        for name, value, at in self.source.entries(node.get("content"), f"{location}/content"):
            media, at = self.source.mapping(value, at)
            content[canonical(name)] = self.schemas.read_once(media.get("schema"), f"{at}/schema")
        return content

    def request_body(
        self, operation: _Node, location: str, parameters: list[_Located]
    ) -> tuple[dict[str, Schema], bool]:
        for parameter, at in parameters:
            if parameter["in"] not in _LOCATIONS:
                self.source.warn(at, "ignored, because OpenAPI 3 takes a body as 'requestBody'")
        body, at = self.source.mapping(operation.get("requestBody"), f"{location}/requestBody")
        return self.content(body, at), self.source.flag(body, "required", at)

    def encodings(
        self, operation: _Node, location: str, parameters: list[_Located]
    ) -> Iterator[tuple[str, Parameter]]:
        body, at = self.source.mapping(operation.get("requestBody"), f"{location}/requestBody")
        for _, node, media_at in self.source.entries(body.get("content"), f"{at}/content"):
            stated = self.source.mapping(node, media_at)[0].get("encoding")
            for name, encoding, where in self.source.entries(stated, f"{media_at}/encoding"):
                yield name, self.form_field(name, *self.source.mapping(encoding, where))

    def form_field(self, name: str, node: _Node, location: str) -> Parameter:
        media_types = ",".join(map(canonical, str(node.get("contentType", "")).split(",")))
        style, explode = self.serialisation("body", node, location)
        return Parameter(name, "body", False, {}, style, explode, media_type=media_types)

    def response(self, operation: _Node, node: _Node, location: str) -> Response:
        headers = {
            name.lower(): self.parameter(name, "header", *self.source.mapping(header, at))
            for name, header, at in self.source.entries(node.get("headers"), f"{location}/headers")
        }
        return Response(self.response_content(operation, node, location), headers, location)

    def response_content(self, operation: _Node, node: _Node, location: str) -> dict[str, Schema]:
        return self.content(node, location)

    def security(self, operation: _Node, location: str, outbound: bool) -> Security:
        # The document's default applies to the provider's endpoints, and not to webhooks.
        if "security" not in operation and not outbound:
            operation, location = self.document, "#"
        return tuple(
            {
                scheme: frozenset(str(scope) for scope, _ in self.source.items(scopes, scopes_at))
                for scheme, scopes, scopes_at in self.source.entries(alternative, at)
            }
            for alternative, at in self.source.items(
                operation.get("security"), f"{location}/security"
            )
        )


class _SwaggerReader(_OpenApiReader):
    components = "#/definitions"
    schemes = "#/securityDefinitions"

    def base_paths(self) -> Iterator[str]:
        yield str(self.document.get("basePath") or "").rstrip("/")

    def serialisation(self, place: str, node: _Node, location: str) -> tuple[str, bool]:
        style, explode = super().serialisation(place, {}, location)
        if node.get("type") != "array":
            return style, explode
        collection = str(node.get("collectionFormat", "csv"))
        return _COLLECTION_STYLES.get(collection, style), collection == "multi"

    def media_types(self, operation: _Node, key: str) -> list[str]:
        names = operation.get(key, self.document.get(key))
        names = names if isinstance(names, list) else [names]
        return [canonical(str(name)) for name in names if name] or ["application/json"]

    def request_body(
        self, operation: _Node, location: str, parameters: list[_Located]
    ) -> tuple[dict[str, Schema], bool]:
        consumes = self.media_types(operation, "consumes")
        for node, at in reversed(parameters):
            if node["in"] == "body":
                schema = self.parameter_schema(node, at)
                return dict.fromkeys(consumes, schema), self.source.flag(node, "required", at)
        fields = [(node, at) for node, at in parameters if node["in"] == "formData"]
        if not fields:
            return {}, False
        form = {
            "type": "object",
            "properties": {
                str(node["name"]): self.parameter_schema(node, at) for node, at in fields
            },
            "required": [str(n["name"]) for n, at in fields if self.source.flag(n, "required", at)],
        }
        implied = FORMS[any(node.get("type") == "file" for node, _ in fields)]
        media_types = [name for name in consumes if name in FORMS] or [implied]
        return dict.fromkeys(media_types, form), bool(form["required"])

    def encodings(
        self, operation: _Node, location: str, parameters: list[_Located]
    ) -> Iterator[tuple[str, Parameter]]:
        for node, at in parameters:
            if node["in"] == "formData" and node.get("type") == "array":
                yield str(node["name"]), self.form_field(str(node["name"]), node, at)

    def response_content(self, operation: _Node, node: _Node, location: str) -> dict[str, Schema]:
        if "schema" not in node:
            return {}
        schema = self.schemas.read_once(node["schema"], f"{location}/schema")
        return dict.fromkeys(self.media_types(operation, "produces"), schema)


def _credentials(scheme: _Node) -> Iterator[str]:
    """Each way in which a caller can satisfy a security scheme."""
    kind = scheme.get("type")
    if kind == "apiKey":
        place, name = scheme.get("in"), str(scheme.get("name"))
        yield f"apiKey in {place} {name.lower() if place == 'header' else name}"
    elif kind in ("http", "basic"):
        yield f"http {str(scheme.get('scheme', 'basic')).lower()}"
    elif kind == "oauth2":
        flows, flow = scheme.get("flows"), str(scheme.get("flow"))
        flows = flows if isinstance(flows, Mapping) else {_SWAGGER_FLOWS.get(flow, flow): scheme}
        for name, urls in flows.items():
            if isinstance(urls, Mapping) and not str(name).startswith("x-"):
                yield f"oauth2 {name} at {urls.get('tokenUrl') or urls.get('authorizationUrl')}"
    else:
        yield f"{kind} {scheme.get('openIdConnectUrl', '')}".strip()
