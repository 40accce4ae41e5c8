"""The operations of an OpenAPI 3 document, and their servers and security."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import filterfalse, repeat
from typing import TypeAlias

from ..errors import DocumentError
from ..media import has_parts
from ..model import (
    ANY_METHOD,
    Api,
    Json,
    Operation,
    Security,
    Server,
)
from ..paths import METHODS
from ..schema.dialect import SchemaReader
from ..schema.readings import Link, PathReading, Readings, Step, is_same_text
from ..schema.references import BrokenReference, Source, child
from .credentials import credentials_of
from .messages import Located, MessageReader, Node
from .routes import keyed, later_twins
from .servers import servers_of
from .sunset import sunset_of

_Servers: TypeAlias = tuple[tuple[Server, ...], str]  # and where they are written

_METHODS = frozenset({*METHODS, "QUERY"})
_NOTHING: frozenset[str] = frozenset()


class OpenApiReader(MessageReader):
    components = "#/components/schemas"
    schemes = "#/components/securitySchemes"

    def __init__(self, source: Source, readings: Readings | None = None) -> None:
        components = _section(source, self.components)
        super().__init__(source, SchemaReader(source, components, readings))
        self.document = source.document
        self.servers = self.root_servers()
        self.security_schemes: dict[str, frozenset[str]] = {}
        self._named_schemes: list[str] = []  # those among the components
        self._default_security: tuple[Security, list[Step]] | None = None
        self._readings = readings
        self._taken: dict[int, Step] = {}  # the steps of earlier versions that hold here, by id
        self._references: list[tuple[Operation, Collection[str]]] = []  # as in `Api`

    def api(self) -> Api:
        for name, node, location in _section(self.source, self.schemes):
            self.security_schemes[name] = self.scheme(node, location)
        self._named_schemes = list(self.security_schemes)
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
            references=[*self.schemas.references, *self._references],
        )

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
        # All that an operation takes from the root of the document without a `$ref`.
        defaults = [self.document.get(key) for key in ("security", "consumes", "produces")]
        inherited = repr([self.servers, defaults, self._named_schemes])
        found: list[Operation] = []
        for path, item, location in _section(self.source, "#/paths"):
            if not path.startswith("x-"):
                found += self.operations_of(path, item, location, inherited, outbound=False)
        for name, item, location in _section(self.source, "#/webhooks") + _section(
            self.source, "#/x-webhooks"
        ):
            found += self.operations_of(f"webhook:{name}", item, location, inherited, outbound=True)
        if not found:
            self.source.warn("#/paths", "the document has no operations")
        operations = keyed(found)
        for twin in later_twins(operations):
            self.source.warn(twin.written_at, f"{twin.name} is the same route as another")
        return operations

    def operations_of(
        self, path: str, node: Json, location: str, inherited: str, outbound: bool
    ) -> list[Operation]:
        """`path_item`, unless an earlier version has the same one, and all that it relies on."""
        if self._readings is None:
            return list(self.path_item(path, node, location, outbound))
        known = self._readings.paths.get((path, location))
        if not (
            known
            and known.inherited == inherited
            and is_same_text(node, known.node)
            and self._repeat(known.steps)
        ):
            self.source.steps.clear()
            operations = list(self.path_item(path, node, location, outbound))
            if not all(self.source.steps):
                return operations
            known = PathReading.of(node, inherited, self.source.steps, operations)
            self._readings.paths[path, location] = known
        self._references += zip(known.operations, repeat(known.targets))
        return known.operations

    def _repeat(self, steps: Mapping[int, Step]) -> bool:
        """Stops at the first that differs. Reading afresh would have taken those before it too."""
        for key in filterfalse(self._taken.__contains__, steps):
            if isinstance(step := steps[key], Link):
                if not self.source.is_intact(step):
                    return False
            elif step is None or not self.schemas.repeat(step):
                return False
            self._taken[key] = step
        return True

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

    def security(self, operation: Node, location: str, outbound: bool) -> Security:
        # The document's default applies to the provider's endpoints, and not to webhooks.
        if "security" not in operation and not outbound:
            # Read once, unless each operation must note what is unread.
            if self._default_security:
                found, steps = self._default_security
                self.source.steps += steps
                return found
            start = len(self.source.steps)
            found = self._security_in(self.document, "#")
            if not self.source.unread:
                self._default_security = found, self.source.steps[start:]
            return found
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
        if name not in self._named_schemes and self.source.version >= (3, 2):
            self.source.steps.append(None)  # Reusing the operation would leave the scheme out.
            if name not in self.security_schemes:
                with suppress(BrokenReference):
                    self.security_schemes[name] = self.scheme(*self.source.resolve(name, location))
        return name


def _section(source: Source, pointer: str) -> list[tuple[str, Json, str]]:
    node, location = source.document, "#"
    for key in pointer.split("/")[1:]:
        node, location = source.mapping(node.get(key), f"{location}/{key}")
    return source.entries(node, location)
