"""Write operations out as two OpenAPI 3.1 documents."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ....contracts.model import Json, Schema, Side
from .frames import SECURITY_SCHEMES
from .layout import COMPONENTS, Field, FieldSite, Frame, Operation, Part

_STATUS_TEXT = {"201": "Created", "202": "Accepted", "204": "No content"}
_VARIABLE = re.compile(r"\{([^{}]+)\}")
_TEXT = {"type": "string"}


def write_versions(
    operations: Sequence[Operation], title: str = "API", numbers: tuple[str, str] = ("1", "2")
) -> dict[str, Json]:
    old, new = _Writer(0), _Writer(1)
    # An operation that one version lacks, in whole or in part, is laid out without components.
    components = old.schemas, new.schemas
    for operation in operations:
        bodies = {side: _part(part, components) for side, part in operation.bodies.items()}
        extras = [site for site in operation.sites if site.location != "body"]
        old.add(operation, bodies, extras)
        new.add(operation, bodies, extras)
    return {"v1": old.document(title, numbers[0]), "v2": new.document(title, numbers[1])}


def field_schema(field: Field) -> Schema:
    schema = field.schema
    if field.many:
        schema = {"type": "array", "items": schema}
    if field.null_by_any_of:
        schema = {"anyOf": [schema, {"type": "null"}]}
    elif field.nullable:
        kind = schema["type"]
        schema = schema.copy()
        schema["type"] = [kind, "null"] if isinstance(kind, str) else [*kind, "null"]
        if "enum" in schema:
            schema["enum"] = [*schema["enum"], None]
    return schema | field.notes if field.notes else schema


@lru_cache(maxsize=1024)
def _path_parameters(path: str) -> tuple[Json, ...]:
    names = _VARIABLE.findall(path)
    return tuple({"name": name, "in": "path", "required": True, "schema": _TEXT} for name in names)


_Bodies = dict[Side, tuple[Schema, Schema]]  # each as v1 and v2 write it
_Components = tuple[dict[str, Schema], dict[str, Schema]]


class _Writer:
    def __init__(self, version: int) -> None:
        self._version = version  # 0 for v1, and 1 for v2
        self._paths: dict[str, Json] = {}
        self._components: dict[str, Json] = {}
        self.schemas: dict[str, Schema] = {}

    def document(self, title: str, number: str) -> dict[str, Json]:
        info = {"title": title, "version": number}
        document = {"openapi": "3.1.0", "info": info, "paths": self._paths}
        if self.schemas:
            self._components["schemas"] = self.schemas
        return {**document, "components": self._components} if self._components else document

    def add(self, operation: Operation, bodies: _Bodies, extras: list[FieldSite]) -> None:
        version = self._version
        frame = operation.frames[version]
        if frame is None:
            return
        parameters = list(_path_parameters(frame.path))
        headers = {}
        for site in extras:
            for field in site.versions[version]:
                declared = {"required": field.required, "schema": field_schema(field)}
                if site.location == "header":
                    headers[field.name] = declared
                else:
                    parameters.append({"name": field.name, "in": "query", **declared})
        written = frame.keywords.copy()
        if parameters:
            written["parameters"] = parameters
        if "request" in bodies:
            content = _content(bodies["request"][version], frame, "request")
            written["requestBody"] = {"required": frame.body_required, "content": content}
        success: dict[str, Json] = {"description": _STATUS_TEXT.get(frame.status, "OK")}
        if headers:
            success["headers"] = headers
        if "response" in bodies and frame.answers:
            success["content"] = _content(bodies["response"][version], frame, "response")
        written["responses"] = {frame.status: success}
        self._paths.setdefault(frame.path, {})[operation.endpoint.method.lower()] = written
        if "security" in written:
            self._components["securitySchemes"] = SECURITY_SCHEMES


def _content(schema: Schema, frame: Frame, side: Side) -> dict[str, Json]:
    if frame.envelope and side == "response":
        name = frame.envelope
        schema = {"type": "object", "required": [name], "properties": {name: schema}}
    content = {"application/json": {"schema": schema}}
    return {**content, "text/csv": {"schema": _TEXT}} if frame.also_csv == side else content


def _part(part: Part, components: _Components) -> tuple[Schema, Schema]:
    """Both versions are written in one pass, so that a field that they share is written once."""
    old: dict[str, Schema] = {}
    new: dict[str, Schema] = {}
    old_required, new_required = [], []
    for member in part.members:
        if isinstance(member, FieldSite):
            olds, news = member.versions
            for field in olds:
                old[field.name] = schema = field_schema(field)
                if field.required:
                    old_required.append(field.name)
            for field in news:
                new[field.name] = schema if olds is news else field_schema(field)
                if field.required:
                    new_required.append(field.name)
            if member.components:
                _add_branches(member, components)
            continue
        name = member.template.name
        old[name], new[name] = _part(member, components)
        if member.required:
            old_required.append(name)
            new_required.append(name)
    return (
        _object(part, 0, old, old_required, components),
        _object(part, 1, new, new_required, components),
    )


def _object(
    part: Part, version: int, properties: Schema, required: list[str], components: _Components
) -> Schema:
    schema: Schema = {"type": "object", "required": required, "properties": properties}
    if not required:
        del schema["required"]
    elif part.split_by_all_of[version]:
        schema = {"allOf": [schema, {"required": schema.pop("required")}]}
    if part.referenced[version]:
        components[version][part.component] = schema
        schema = {"$ref": COMPONENTS + part.component}
    return {"type": "array", "items": schema} if part.template.many else schema


def _add_branches(site: FieldSite, components: _Components) -> None:
    assert site.components is not None
    for unions, schemas in zip(site.versions, components, strict=True):
        for union in unions:
            for reference in union.schema["discriminator"]["mapping"].values():
                name = reference.removeprefix(COMPONENTS)
                schemas[name] = site.components[name]
