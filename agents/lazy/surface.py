"""What can be seen of a detection scenario without working anything out.

Each suspect has cues from the payload or from the schema, from the side or from the edit, but no
cue that joins the two: holding one against the other is the reasoning that is meant to pay.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ...contracts.documents import body_schema, payload_schema
from ...contracts.model import Api, Definitions, Json, Operation, Schema
from ...contracts.normalise import normalise
from ...contracts.paths import ITEMS, FieldPath, format_path, place
from ...contracts.rules import RULES_KEY, rule_targets
from ...contracts.schemas import alternatives
from ...contracts.values import type_of
from ..oracle import Observation

_ABSENT = object()
_STRUCTURE = ("properties", "items", "required")


@dataclass(frozen=True, slots=True)
class Suspect:
    path: str
    likely_type: str
    cues: tuple[str, ...]


def suspects(observation: Observation) -> list[Suspect]:
    spec = observation["api_spec"]
    if "v1" in spec:
        return list(_differences(normalise(spec["v1"]), normalise(spec["v2"])))
    api = normalise(spec)
    _, schema = payload_schema(api)
    if RULES_KEY in schema:
        return list(_rule_fields(schema[RULES_KEY], observation["payload"]))
    return list(_fields(schema, observation["payload"], (), api.definitions))


def _shape(value: Json) -> str:
    if value is _ABSENT:
        return "absent"
    if isinstance(value, str):
        return "text " + re.sub(r"[a-z]+", "a", re.sub(r"[A-Z]+", "A", re.sub(r"\d+", "9", value)))
    if isinstance(value, list):
        return f"list of {len(value)}, {len(set(map(repr, value)))} distinct"
    if type_of(value) == "integer":
        return f"integer ending {abs(int(value)) % 10}, sign {(value > 0) - (value < 0)}"
    return type_of(value)


def _fields(schema: Schema, value: Json, path: FieldPath, defs: Definitions) -> Iterator[Suspect]:
    options = alternatives(schema, defs)
    if isinstance(value, dict):
        flat = max(options, key=lambda option: len(value.keys() & option.get("properties", {})))
        properties = flat.get("properties", {})
        for name in {**value, **properties}:
            child = properties.get(name, {})
            yield from _fields(child, value.get(name, _ABSENT), (*path, name), defs)
        return
    flat = options[0]
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _fields(flat.get("items", {}), item, (*path, index), defs)
        if value and isinstance(value[0], dict):
            return
    name = next((segment for segment in reversed(path) if isinstance(segment, str)), "")
    cues = (
        f"name {name}",
        f"value {name}={value!r}" if value is not _ABSENT else f"value {name} absent",
        f"shape {_shape(value)}",
        f"shape of {name} {_shape(value)}",
        f"keywords {sorted(flat)}",
        f"type {flat.get('type')}",
        f"depth {len(path)}",
    )
    yield Suspect(format_path(path), _likely_type(flat, value), cues)


def _likely_type(flat: Schema, value: Json) -> str:
    if value is _ABSENT:
        return "missing_required"
    if not flat:
        return "extra_field"
    if "enum" in flat:
        return "invalid_enum"
    return "type_mismatch" if value is None or looks_quoted(value) else "format_error"


def looks_quoted(value: Json) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"-?[\d.]+|true|false", value))


def _rule_fields(rules: list[Mapping[str, str]], payload: Json) -> Iterator[Suspect]:
    for position, rule in enumerate(rules):
        form = re.sub(r"self\.\w+|row\.\w+|'[^']*'|\d+", "_", rule["rule"])
        for path in rule_targets([rule], payload):
            holder = payload
            for segment in path[:-1]:
                holder = holder[segment]
            cues = (
                f"name {path[-1]}",
                f"rule {form}",
                f"position {position}",
                f"row {path[1:-1]}",
                f"shape {_shape(holder.get(path[-1], _ABSENT))}",
            )
            yield Suspect(format_path(path), "cross_field_constraint", cues)


def _differences(old: Api, new: Api) -> Iterator[Suspect]:
    before, after = dict(_table(old)), dict(_table(new))
    seen = set()
    for key in {**before, **after}:
        (path, was), (_, now) = (table.get(key, (None, {})) for table in (before, after))
        path = path or after[key][0]
        orphaned = len(key) > 1 and not (key[:1] in before and key[:1] in after)
        if was == now or orphaned or place(path) in seen:
            continue
        seen.add(place(path))
        changed = sorted(k for k in {**was, **now} if was.get(k) != now.get(k))
        edit = "added" if not was else "removed" if not now else f"changed {changed}"
        growth = "grew" if len(repr(now)) > len(repr(was)) else "shrank"
        cues = (
            f"side {key[1] if len(key) > 1 else 'operation'}",
            f"edit {edit}",
            f"edit {edit} {growth}",
            f"size {growth}",
            f"name {key[-1]}",
            f"method {path.partition(' ')[0]}",
        )
        yield Suspect(path, "breaking_change", cues)


_Row = tuple[tuple[str | int, ...], tuple[str, dict[str, Json]]]


def _table(api: Api) -> Iterator[_Row]:
    """Each operation, parameter, header and field, with its own keywords."""
    for key, operation in api.operations.items():
        yield (key,), (operation.name, _outer_keywords(operation))
        headers = [
            h for response in operation.responses.values() for h in response.headers.values()
        ]
        for where, entries in (("parameter", operation.parameters), ("header", headers)):
            for p in (entry for entry in entries if entry.location != "path"):
                facts = {**p.schema, "required": p.required, "in": p.location, "style": p.explode}
                yield (key, where, p.name), (f"{operation.name}.{p.name}", facts)
        for side in ("request", "response"):
            if schema := body_schema(operation, side):
                for path, facts in _body_rows(schema, (), api.definitions):
                    yield (key, side, *path), (format_path(path, operation.name), facts)


def _outer_keywords(operation: Operation) -> dict[str, Json]:
    return {
        "path": operation.path,
        "required": operation.body_required,
        "content": sorted(operation.content),
        "responses": {status: sorted(r.content) for status, r in operation.responses.items()},
        "security": [{name: sorted(s) for name, s in way.items()} for way in operation.security],
    }


def _body_rows(
    schema: Schema, path: FieldPath, definitions: Definitions
) -> Iterator[tuple[FieldPath, dict[str, Json]]]:
    for flat in alternatives(schema, definitions):
        if "items" in flat:
            yield from _body_rows(flat["items"], (*path, ITEMS), definitions)
        for name, child in flat.get("properties", {}).items():
            options = alternatives(child, definitions)
            facts = {k: v for option in options for k, v in option.items() if k not in _STRUCTURE}
            facts |= {"required": name in flat.get("required", ()), "branches": len(options)}
            if not any(
                "properties" in o for o in alternatives(options[0].get("items", {}), definitions)
            ):
                facts["items"] = options[0].get("items")
            yield (*path, name), facts
            yield from _body_rows(child, (*path, name), definitions)
