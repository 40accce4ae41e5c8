"""Schemas in few words, for difficulty 1. An outline keeps whatever bears on the answer."""

import json
import re
from collections.abc import Iterator, Mapping

from ...contracts.model import Api, Definitions, Json, Schema
from ...contracts.openapi.normalise import normalise
from ...contracts.openapi.payloads import body_schema
from ...contracts.schema.merging import flatten

_UNSAID = {"type", "properties", "required", "items", "enum", "description", "examples"}
# One match is about one token of a byte-pair tokeniser that splits numbers into digits.
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,2}|\d| (?=\d)|[^\w\s]{1,3}|[_\n]")


def compact(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def estimate_tokens(text: str) -> int:
    return len(_TOKEN.findall(text))


def outline_versions(v1: Mapping[str, Json], v2: Mapping[str, Json]) -> str:
    """The one operation of a level-1 pair. What v2 leaves as it was is listed once."""
    old, new = normalise(v1), normalise(v2)
    (name,) = (operation.name for operation in old.operations.values())
    before, after = _sides(old), _sides(new)
    lines = [f"{name} (? is optional)"]
    for side in before:
        if side in after and before[side] == after[side]:
            continue
        lines += [f"v1 {side}:", *before[side]]
        lines += [f"v2 {side}:", *after[side]] if side in after else ["v2: operation removed"]
    return "\n".join(lines)


def _sides(api: Api) -> dict[str, list[str]]:
    return {
        side: list(body_lines(schema, api.definitions))
        for operation in api.operations.values()
        for side in ("request", "response")
        if (schema := body_schema(operation, side)) is not None
    }


def body_lines(schema: Schema, definitions: Definitions) -> Iterator[str]:
    flat = flatten(schema, definitions)
    is_list = "items" in flat
    holder = flatten(flat["items"], definitions) if is_list else flat
    if holder.get("additionalProperties") is False:
        yield "(no other fields)"
    yield from _members(holder, definitions, "[]." if is_list else "")


def _members(holder: Schema, definitions: Definitions, prefix: str) -> Iterator[str]:
    for name, schema in holder.get("properties", {}).items():
        flat = flatten(schema, definitions)
        item = flatten(flat["items"], definitions) if "items" in flat else flat
        mark = "" if name in holder.get("required", ()) else "?"
        text = describe(flat) if item is flat else f"{describe(flat)} of {describe(item)}"
        yield f"{prefix}{name}{mark}: {text}"
        yield from _members(item, definitions, f"{prefix}{name}{'' if item is flat else '[]'}.")


def describe(flat: Schema) -> str:
    rest = {key: value for key, value in flat.items() if key not in _UNSAID}
    words = [type_words(flat)]
    if "minimum" in rest and "maximum" in rest:
        words.append(f"{rest.pop('minimum')}..{rest.pop('maximum')}")
    words += [str(rest.pop(key)) for key in ("format", "pattern") if key in rest]
    words += [f"{key}={compact(value)}" for key, value in rest.items()]
    return " ".join(words)


def type_words(schema: Schema) -> str:
    listed = schema.get("enum") or schema.get("type", "any")
    names = [listed] if isinstance(listed, str) else listed
    text = "|".join("null" if name is None else name for name in names)
    return f"one of {text}" if "enum" in schema else text


def read_words(read: Mapping[str, Json]) -> str:
    """What a consumer can handle. Its list of values does not decide about null: its type does."""
    if not read.get("enum"):
        return type_words({"type": read.get("type") or "any"})
    takes_null = "null" in (read.get("type") or "null")
    return type_words({"enum": list(dict.fromkeys([*read["enum"], *[None] * takes_null]))})
