"""Bring parts of an old API back into a new one. Neither is changed: each edit makes a copy."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from ..compare import Change
from ..consumers.responses import response_for
from ..model import Api, Definitions, Json, Operation, Parameter, Response, Schema, Side
from ..openapi.routes import variables_of
from ..paths import ITEMS, FieldPath
from ..schema.fields import locate
from ..schema.merging import flatten
from ..schema.schemas import json_schema, values_of
from ..schema.unions import alternatives

_Edit = Callable[[Schema], Schema]
_Content = Mapping[str, Schema]

_PARAMETERS = ("path", "query", "header", "cookie")
_NEW_REQUIREMENTS = frozenset(
    {"authentication-required", "security-scope-added", "body-became-required"}
    | {"required-body-added"}
)


def role_of(base: Api, change: Change) -> Side:
    """`request` if consumers send what changed, and `response` if they receive it."""
    outbound = change.operation in base.operations and base.operations[change.operation].outbound
    return "response" if change.side and (change.side == "response") != outbound else "request"


def rename_back(api: Api, change: Change) -> Api:
    """The renamed field, parameter or header under its old name, with its new schema."""
    old, new = change.field[-1], change.renamed_to
    if change.location in _PARAMETERS and len(change.field) == 1:
        return _edit_parameters(
            api, change, lambda ps: (replace(p, name=str(old)) if p.name == new else p for p in ps)
        )

    def edit(holder: Schema) -> Schema:
        properties = {old if k == new else k: v for k, v in holder.get("properties", {}).items()}
        required = [old if name == new else name for name in holder.get("required", ())]
        return {**holder, "properties": properties, "required": required}

    return _edit_schemas(api, change, change.field[:-1], edit)


def restore(api: Api, base: Api, change: Change) -> Api:
    """What changed, as the base had it. A request's requirements stay as they are."""
    if change.kind in _NEW_REQUIREMENTS or change.location == "server":
        return api
    if not api.definitions.keys() >= {_BASE + name for name in base.definitions}:
        kept = {_BASE + name: _from_base(schema) for name, schema in base.definitions.items()}
        api = replace(api, definitions={**api.definitions, **kept})
    old = _base_operation(base, change.operation)
    if change.operation not in api.operations:
        return _with_operation(api, change, old)
    if change.location == "security":
        return _restore_security(api, base, change)
    if change.location == "status":
        return _restore_status(api, old, change)
    path = _restorable_path(base, change)
    if change.location in _PARAMETERS and len(path) == 1:
        return _restore_parameter(api, old, change, role_of(base, change))
    if not path:
        return _restore_body(api, old, change, role_of(base, change))
    return _restore_property(api, base, change, path)


def _restorable_path(base: Api, change: Change) -> FieldPath:
    """A change to the items of an array, or within the values of a map, is undone as a whole."""
    path = change.field
    floor = int(change.location in _PARAMETERS)
    while len(path) > floor and (
        path[-1] == ITEMS or isinstance(path[-1], int) or not options_at(base, change, path[:-1])
    ):
        path = path[:-1]
    return path


def _restore_property(api: Api, base: Api, change: Change, path: FieldPath) -> Api:
    parents, name = path[:-1], path[-1]
    holders = [h for h in options_at(base, change, parents) if name in h.get("properties", ())]
    if not holders:
        return api
    old_schema = _from_base(holders[0]["properties"][name])
    promised = role_of(base, change) == "response" and name in holders[0].get("required", ())

    def edit(holder: Schema) -> Schema:
        required = [*holder.get("required", ()), *([name] if promised else [])]
        properties = {**holder.get("properties", {}), name: old_schema}
        return {**holder, "properties": properties, "required": list(dict.fromkeys(required))}

    api = _edit_schemas(api, change, parents, edit)
    if change.kind != "serialisation-changed":
        return api
    operation, field = api.operations[change.operation], str(name)
    encodings = {**operation.encodings, field: base.operations[change.operation].encoding_of(field)}
    return _with_operation(api, change, replace(operation, encodings=encodings))


def _restore_parameter(api: Api, old: Operation, change: Change, role: Side) -> Api:
    before = _parameter(old, change, old)
    now = _parameter(api.operations[change.operation], change, old)
    if before is None:
        return api
    required = before.required if role == "response" else now is not None and now.required
    restored = replace(before, name=(now or before).name, required=required)
    return _edit_parameters(
        api, change, lambda found: (*(p for p in found if p.name != restored.name), restored)
    )


def _restore_body(api: Api, old: Operation, change: Change, role: Side) -> Api:
    before = _content(old, change)

    def restored(content: _Content) -> _Content:
        if change.kind.startswith("media-type"):
            return {**before, **content}
        merged = {**content, **before}
        for name in content.keys() & before.keys() if role == "request" else ():
            ours, theirs = (flatten(c[name], api.definitions) for c in (before, content))
            if "required" in theirs:
                properties = {**theirs.get("properties", {}), **ours.get("properties", {})}
                merged[name] = {**ours, "properties": properties, "required": theirs["required"]}
        return merged

    return _edit_content(api, change, restored)


def _restore_status(api: Api, old: Operation, change: Change) -> Api:
    operation = api.operations[change.operation]
    responses = dict(operation.responses)
    if change.kind == "success-status-changed":  # a response has only one status
        responses = {s: r for s, r in responses.items() if s in old.responses or s[0] in "45"}
    if change.status and (response := response_for(old, change.status)):
        responses[change.status] = response
    return _with_operation(api, change, replace(operation, responses=responses))


def _restore_security(api: Api, base: Api, change: Change) -> Api:
    """The old ways to authenticate beside the new, unless the new ones only demand more."""
    operation = api.operations[change.operation]
    added = [
        {_BASE + scheme: scopes for scheme, scopes in alternative.items()}
        for alternative in base.operations[change.operation].security
        if not any(alternative.keys() < now.keys() for now in operation.security)
    ]
    schemes = {_BASE + name: ways for name, ways in base.security_schemes.items()}
    api = replace(api, security_schemes={**api.security_schemes, **schemes})
    return _with_operation(api, change, replace(operation, security=(*operation.security, *added)))


def restore_values(api: Api, change: Change, values: list[Json]) -> Api:
    def edit(flat: Schema) -> Schema:
        listed = values_of(flat)
        if listed is None:
            return flat
        return {k: v for k, v in flat.items() if k != "const"} | {"enum": [*listed, *values]}

    return _edit_schemas(api, change, change.field, edit)


def removed_values(base: Api, revision: Api, change: Change) -> list[Json]:
    """The enum values that the change took away from a field that still has an enum."""
    old, new = (
        [value for flat in options_at(api, change, change.field) for value in values_of(flat) or ()]
        for api in (base, revision)
    )
    return [value for value in old if new and value not in new and value is not None]


def options_at(api: Api, change: Change, path: FieldPath) -> tuple[Schema, ...]:
    """What the body, parameter or header that the change is about may hold at the path."""
    operation = api.operations.get(change.operation)
    if operation is None or change.location not in ("body", *_PARAMETERS):
        return ()
    if change.location == "body":
        content = _content(operation, change)
        schema = json_schema(content)
        schema = next(iter(content.values()), None) if schema is None else schema
    else:
        parameter = _parameter(operation, change, operation)
        schema, path = parameter.schema if parameter else None, path[1:]
    return locate(schema, path, api.definitions, role_of(api, change)).options


def _response(operation: Operation, change: Change) -> Response:
    return response_for(operation, change.status) or response_for(operation, None) or Response()


def _content(operation: Operation, change: Change) -> _Content:
    return operation.content if change.side == "request" else _response(operation, change).content


def _parameter(operation: Operation, change: Change, old: Operation) -> Parameter | None:
    name = str(change.field[0])
    if change.side == "response":
        return _response(operation, change).headers.get(name.lower())
    if change.location == "path":  # known by its position
        names = zip(variables_of(old.path), variables_of(operation.path), strict=False)
        name = dict(names).get(name, name)
    here = (p for p in operation.parameters if p.location == change.location)
    return next((p for p in here if _is_named(p, name)), None)


def _is_named(parameter: Parameter, name: str) -> bool:
    fold = str.lower if parameter.location == "header" else str
    return fold(parameter.name) == fold(name)


# Restored schemas keep referring to the base's definitions, which get a prefix of their own.
_DEFS, _BASE = "#/$defs/", "base:"


def _from_base(value: Json) -> Json:
    if isinstance(value, list):
        return [_from_base(item) for item in value]
    if isinstance(value, dict):
        return {key: _from_base(item) for key, item in value.items()}
    if isinstance(value, str) and value.startswith(_DEFS):
        return _DEFS + _BASE + value.removeprefix(_DEFS)
    return value


def _base_operation(base: Api, key: str) -> Operation:
    def kept(parameter: Parameter) -> Parameter:
        return replace(parameter, schema=_from_base(parameter.schema))

    operation = base.operations[key]
    responses = {
        status: Response(_from_base(dict(r.content)), {k: kept(h) for k, h in r.headers.items()})
        for status, r in operation.responses.items()
    }
    return replace(
        operation,
        parameters=tuple(map(kept, operation.parameters)),
        content=_from_base(dict(operation.content)),
        responses=responses,
    )


def _with_operation(api: Api, change: Change, operation: Operation) -> Api:
    return replace(api, operations={**api.operations, change.operation: operation})


def _edit_responses(api: Api, change: Change, edit: Callable[[Response], Response]) -> Api:
    """A change is listed once for all the successes that share it, and once for the errors."""
    operation, success = api.operations[change.operation], (change.status or "2").startswith("2")
    responses = {
        status: edit(response) if status.startswith("2") == success else response
        for status, response in operation.responses.items()
    }
    return _with_operation(api, change, replace(operation, responses=responses))


def _edit_content(api: Api, change: Change, edit: Callable[[_Content], _Content]) -> Api:
    if change.side == "response":
        return _edit_responses(api, change, lambda r: replace(r, content=edit(r.content)))
    operation = api.operations[change.operation]
    return _with_operation(api, change, replace(operation, content=edit(operation.content)))


def _edit_parameters(
    api: Api, change: Change, edit: Callable[[Iterable[Parameter]], Iterable[Parameter]]
) -> Api:
    """Edit the parameters or headers that stand where the changed one does."""

    def with_headers(response: Response) -> Response:
        headers = {header.name.lower(): header for header in edit(response.headers.values())}
        return replace(response, headers=headers)

    if change.side == "response":
        return _edit_responses(api, change, with_headers)
    operation = api.operations[change.operation]
    here = [p for p in operation.parameters if p.location == change.location]
    others = [p for p in operation.parameters if p.location != change.location]
    return _with_operation(api, change, replace(operation, parameters=(*others, *edit(here))))


def _edit_schemas(api: Api, change: Change, path: FieldPath, edit: _Edit) -> Api:
    if change.operation not in api.operations:
        return api
    if change.location == "body":
        return _edit_content(
            api,
            change,
            lambda content: {
                k: _edit_at(s, path, edit, api.definitions) for k, s in content.items()
            },
        )

    def edited(parameter: Parameter) -> Parameter:
        if not _is_named(parameter, str(path[0])):
            return parameter
        return replace(
            parameter, schema=_edit_at(parameter.schema, path[1:], edit, api.definitions)
        )

    return _edit_parameters(api, change, lambda found: map(edited, found))


def _edit_at(schema: Schema, path: FieldPath, edit: _Edit, definitions: Definitions) -> Schema:
    def visit(flat: Schema) -> Schema:
        if flat.get("type") == "null":
            return flat
        if not path:
            return edit(flat)
        if path[0] == ITEMS and "items" in flat:
            return {**flat, "items": _edit_at(flat["items"], path[1:], edit, definitions)}
        if path[0] in flat.get("properties", ()):
            child = _edit_at(flat["properties"][path[0]], path[1:], edit, definitions)
            return {**flat, "properties": {**flat["properties"], path[0]: child}}
        return flat

    options = [visit(flat) for flat in alternatives(schema, definitions)]
    return options[0] if len(options) == 1 else {"anyOf": options}
