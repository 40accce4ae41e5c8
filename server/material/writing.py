"""Write drafts out as OpenAPI 3.1."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...contracts.model import Json, Schema
from ..dice import Dice
from .drafts import Draft

JSON_MEDIA_TYPE = "application/json"
_COMPONENTS = "#/components/schemas/"
_STATUS_TEXT = {"201": "Created", "202": "Accepted", "204": "No content"}


@dataclass(slots=True)
class OperationDraft:
    method: str
    path: str
    status: str = "200"
    request: Draft | None = None
    response: Draft | None = None
    parameters: list[Draft] = field(default_factory=list)
    headers: list[Draft] = field(default_factory=list)
    body_required: bool = True
    also_csv: set[str] = field(default_factory=set)  # the sides that offer CSV beside JSON
    errors: dict[str, str] = field(default_factory=dict)
    keywords: dict[str, Json] = field(default_factory=dict)  # such as `security`
    shared_parameters: list[Draft] = field(default_factory=list)  # declared on the path item

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"

    def copy(self) -> "OperationDraft":
        return OperationDraft(
            self.method,
            self.path,
            self.status,
            self.request and self.request.copy(),
            self.response and self.response.copy(),
            [parameter.copy() for parameter in self.parameters],
            [header.copy() for header in self.headers],
            self.body_required,
            set(self.also_csv),
            dict(self.errors),
            dict(self.keywords),
            [parameter.copy() for parameter in self.shared_parameters],
        )


def draw_version(rng: Dice) -> str:
    return f"{rng.randint(1, 6)}.{rng.below(13)}.0"


def next_major(version: str) -> str:
    return f"{int(version.partition('.')[0]) + 1}.0.0"


def write_document(
    title: str,
    version: str,
    operations: Iterable[OperationDraft],
    security_schemes: dict[str, Json] | None = None,
) -> dict[str, Json]:
    writer = _Writer()
    paths: dict[str, Json] = {}
    for operation in operations:
        item = paths.setdefault(operation.path, {})
        if operation.shared_parameters:
            item["parameters"] = [writer.parameter(p) for p in operation.shared_parameters]
        item[operation.method.lower()] = writer.operation(operation)
    document = {"openapi": "3.1.0", "info": {"title": title, "version": version}, "paths": paths}
    components = {"schemas": writer.components, "securitySchemes": security_schemes}
    if any(components.values()):
        document["components"] = {key: value for key, value in components.items() if value}
    return document


class _Writer:
    def __init__(self) -> None:
        self.components: dict[str, Schema] = {}
        self._owner = ""

    def operation(self, draft: OperationDraft) -> dict[str, Json]:
        written = dict(draft.keywords)
        parameters = [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in re.findall(r"\{([^{}]+)\}", draft.path)
        ]
        parameters += map(self.parameter, draft.parameters)
        if parameters:
            written["parameters"] = parameters
        if draft.request:
            content = self._content(draft.request, "request" in draft.also_csv)
            written["requestBody"] = {"required": draft.body_required, "content": content}
        success: dict[str, Json] = {"description": _STATUS_TEXT.get(draft.status, "OK")}
        if draft.headers:
            success["headers"] = {
                header.name: {"required": header.required, "schema": self.schema(header)}
                for header in draft.headers
            }
        if draft.response:
            success["content"] = self._content(draft.response, "response" in draft.also_csv)
        errors = {status: {"description": text} for status, text in draft.errors.items()}
        return {**written, "responses": {draft.status: success, **errors}}

    def parameter(self, draft: Draft) -> dict[str, Json]:
        head = {"name": draft.name, "in": "query", "required": draft.required}
        return {**head, **draft.notes, "schema": self._value(draft)}

    def _content(self, body: Draft, also_csv: bool) -> dict[str, Json]:
        self._owner = body.title
        content = {JSON_MEDIA_TYPE: {"schema": self.schema(body)}}
        return {**content, "text/csv": {"schema": {"type": "string"}}} if also_csv else content

    def schema(self, draft: Draft) -> Schema:
        schema = self._value(draft)
        return {**schema, **draft.notes} if draft.notes else schema

    def _value(self, draft: Draft) -> Schema:
        if draft.scalar:
            schema = draft.schema
        else:
            schema = self._union(draft) if draft.tag else self._object(draft)
        if draft.title:
            schema = self._refer(draft.title, schema)
        if draft.array is not None:
            schema = {"type": "array", "items": schema, **draft.array}
        return _or_null(schema, by_any_of=draft.composed) if draft.nullable else schema

    def _object(self, draft: Draft, tag: Schema | None = None) -> Schema:
        apart = [{"required": [child.name]} for child in draft.children if child.required_apart]
        # A closed object cannot be split: each half would refuse the other's properties.
        if draft.composed and not draft.schema and not tag and len(draft.children) > 1:
            half = len(draft.children) // 2
            halves = (draft.children[:half], draft.children[half:])
            return {"allOf": [*(self._properties(members, {}) for members in halves), *apart]}
        schema = {**self._properties(draft.children, tag or {}), **draft.schema}
        return {**schema, "allOf": apart} if apart else schema

    def _properties(self, members: list[Draft], tag: Schema) -> Schema:
        schema: Schema = {"type": "object"}
        if required := [*tag, *(member.name for member in members if member.required)]:
            schema["required"] = required
        schema["properties"] = {**tag, **{member.name: self.schema(member) for member in members}}
        return schema

    def _union(self, draft: Draft) -> Schema:
        branches = {
            branch.name: self._refer(
                branch.title, self._object(branch, {draft.tag: {"const": branch.name}})
            )
            for branch in draft.children
        }
        mapping = {value: branch["$ref"] for value, branch in branches.items()}
        discriminator = {"propertyName": draft.tag, "mapping": mapping}
        return {"oneOf": list(branches.values()), "discriminator": discriminator}

    def _refer(self, title: str, schema: Schema) -> Schema:
        name = title if title not in self.components else self._owner + title
        copies = 1
        while name in self.components:
            copies += 1
            name = f"{title}V{copies}"
        self.components[name] = schema
        return {"$ref": _COMPONENTS + name}


def _or_null(schema: Schema, *, by_any_of: bool) -> Schema:
    if by_any_of or "type" not in schema:
        return {"anyOf": [schema, {"type": "null"}]}
    types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    nullable = {**schema, "type": [*types, "null"]}
    return {**nullable, "enum": [*schema["enum"], None]} if "enum" in schema else nullable
