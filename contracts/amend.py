"""Bring parts of an old API back into a new one. Neither is changed: each edit makes a copy."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from .compare import Change
from .documents import body_schema
from .model import Api, Definitions, Json, Operation, Schema
from .paths import ITEMS, FieldPath
from .replay import locate
from .schemas import alternatives, values_of

_Edit = Callable[[Schema], Schema]


def rename_back(api: Api, change: Change) -> Api:
    """The renamed field under its old name, with its new schema."""
    old, new = change.field[-1], change.renamed_to

    def edit(holder: Schema) -> Schema:
        properties = {old if k == new else k: v for k, v in holder.get("properties", {}).items()}
        required = [old if name == new else name for name in holder.get("required", ())]
        return {**holder, "properties": properties, "required": required}

    return _edit_body(api, change, change.field[:-1], edit)


def restore(api: Api, base: Api, change: Change) -> Api:
    """The operation or field as the base had it. A request's requirements stay as they are."""
    if not change.field:
        if change.operation in api.operations:
            return api
        operation = _base_operation(base, change.operation)
        definitions = {**api.definitions, **_kept_definitions(base)}
        operations = {**api.operations, change.operation: operation}
        return replace(api, operations=operations, definitions=definitions)

    *parents, name = _property_path(change.field)
    holders = [
        h for h in options_at(base, change, tuple(parents)) if name in h.get("properties", ())
    ]
    if not holders:
        return api
    old_schema = _from_base(holders[0]["properties"][name])
    promised = change.side == "response" and name in holders[0].get("required", ())

    def edit(holder: Schema) -> Schema:
        required = [*holder.get("required", ()), *([name] if promised else [])]
        properties = {**holder.get("properties", {}), name: old_schema}
        return {**holder, "properties": properties, "required": list(dict.fromkeys(required))}

    api = replace(api, definitions={**api.definitions, **_kept_definitions(base)})
    return _edit_body(api, change, tuple(parents), edit)


def restore_values(api: Api, change: Change, values: list[Json]) -> Api:
    def edit(flat: Schema) -> Schema:
        return {**flat, "enum": [*flat["enum"], *values]} if "enum" in flat else flat

    return _edit_body(api, change, change.field, edit)


def removed_values(base: Api, revision: Api, change: Change) -> list[Json]:
    """The enum values that the change took away from a field that still has an enum."""
    old, new = (
        [value for flat in options_at(api, change, change.field) for value in values_of(flat) or ()]
        for api in (base, revision)
    )
    return [value for value in old if new and value not in new and value is not None]


def options_at(api: Api, change: Change, path: FieldPath) -> tuple[Schema, ...]:
    """What the body that the change is about may hold at the path."""
    operation = api.operations.get(change.operation)
    if operation is None or change.side is None:
        return ()
    return locate(body_schema(operation, change.side), path, api.definitions, change.side).options


def _property_path(path: FieldPath) -> FieldPath:
    """A change to an array's items is undone by restoring the array."""
    return _property_path(path[:-1]) if len(path) > 1 and path[-1] == ITEMS else path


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


def _kept_definitions(base: Api) -> Definitions:
    return {_BASE + name: _from_base(schema) for name, schema in base.definitions.items()}


def _base_operation(base: Api, key: str) -> Operation:
    operation = base.operations[key]
    responses = {
        status: replace(response, content=_from_base(dict(response.content)))
        for status, response in operation.responses.items()
    }
    return replace(operation, content=_from_base(dict(operation.content)), responses=responses)


def _edit_body(api: Api, change: Change, path: FieldPath, edit: _Edit) -> Api:
    operation = api.operations.get(change.operation)
    if operation is None:
        return api

    def edited(content: Mapping[str, Schema]) -> dict[str, Schema]:
        return {media: _edit_at(s, path, edit, api.definitions) for media, s in content.items()}

    if change.side == "request":
        operation = replace(operation, content=edited(operation.content))
    else:
        responses = {
            status: replace(r, content=edited(r.content)) if status.startswith("2") else r
            for status, r in operation.responses.items()
        }
        operation = replace(operation, responses=responses)
    return replace(api, operations={**api.operations, change.operation: operation})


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
