"""Replay a consumer's traffic against an API, and follow failures through those who forward."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from .consumers import Call, Consumer, Read
from .documents import body_schema
from .model import Api, Definitions, Json, Operation, Schema, Side
from .paths import ITEMS, FieldPath, format_path, operation_key, parse_path
from .schemas import alternatives, hidden_properties, type_of, types_of, values_of
from .validation import find_violations


@dataclass(frozen=True, slots=True)
class Failure:
    """Two failures are equal when the same thing goes wrong in the same call."""

    call: int
    read: str | None  # the one read that fails, or None when the whole call does
    cause: str
    reason: str = field(compare=False)


@dataclass(frozen=True, slots=True)
class Located:
    """What a body may hold at one path."""

    options: tuple[Schema, ...]  # flat; none if the field is never there
    always: bool


def locate(schema: Schema | None, path: FieldPath, definitions: Definitions, side: Side) -> Located:
    options = () if schema is None else alternatives(schema, definitions)
    always = True
    for segment in path:
        found: list[Schema] = []
        for option in options:
            child, promised = _child(option, segment, definitions, side)
            always = always and promised
            found += () if child is None else alternatives(child, definitions)
        options = tuple(found)
    return Located(options, always and bool(options))


def _child(
    flat: Schema, segment: str | int, definitions: Definitions, side: Side
) -> tuple[Schema | None, bool]:
    certain = "null" not in types_of(flat) or "type" not in flat
    if segment == ITEMS or isinstance(segment, int):
        return flat.get("items"), certain and "items" in flat
    child = flat.get("properties", {}).get(segment)
    if child is None:
        values = flat.get("additionalProperties")
        return values if isinstance(values, dict) and values else None, False
    if segment in hidden_properties(flat, definitions, side):
        return None, False
    return child, certain and segment in flat.get("required", ())


def replay(consumer: Consumer, api: Api) -> tuple[Failure, ...]:
    """Every way in which the consumer's own calls can go wrong."""
    return tuple(
        Failure(index, read, cause, f"{call.operation}: {reason}")
        for index, call in enumerate(consumer.spec_excerpt.calls)
        for read, cause, reason in _replay_call(call, api)
    )


def _replay_call(call: Call, api: Api) -> Iterator[tuple[str | None, str, str]]:
    method, _, path = call.operation.partition(" ")
    operation = api.operations.get(operation_key(method, path))
    if operation is None:
        if not call.optional:
            yield None, "gone", "the operation does not exist."
        return
    for cause, reason in _refusals(call, operation, api.definitions):
        yield None, cause, reason
    response = body_schema(operation, "response")
    for name in _unknown_fields(call, response, api.definitions):
        yield None, f"unknown {name}", f"it rejects the response for its unknown field {name}."
    for name, read in call.reads.items():
        for cause, reason in _misreads(name, read, response, api.definitions):
            yield name, cause, f"it reads {name}, which {reason}."


def _refusals(
    call: Call, operation: Operation, definitions: Definitions
) -> Iterator[tuple[str, str]]:
    schema = body_schema(operation, "request")
    if call.sends is None:
        if operation.body_required:
            yield "no body", "it sends no body, and one is required."
        return
    if schema is None:
        yield "no JSON", "it sends a JSON body, and none is accepted."
        return
    violations = find_violations(schema, call.sends, definitions, "request")
    for violation in violations:
        where = format_path(violation.path) or "the body"
        cause = f"{violation.violation_type} {where}"
        yield cause, f"its request is refused at {where}. {violation.description}"
    if not violations:
        for path in _undeclared(schema, call.sends, (), definitions):
            yield f"ignored {path}", f"it sends {path}, which is ignored."


def _undeclared(
    schema: Schema, value: Json, path: FieldPath, definitions: Definitions
) -> Iterator[str]:
    """Fields that an open object lets through, and whose data is silently lost."""
    if isinstance(value, list):
        for item in value:
            yield from _undeclared(schema, item, (*path, ITEMS), definitions)
    elif isinstance(value, dict):
        for name, item in value.items():
            if locate(schema, (*path, name), definitions, "request").options:
                yield from _undeclared(schema, item, (*path, name), definitions)
            else:
                yield format_path((*path, name))


def _unknown_fields(call: Call, response: Schema | None, definitions: Definitions) -> list[str]:
    """Fields that the response may hold beside, or above, the ones that the call knows."""
    paths = [parse_path(name) for name in call.known_fields or ()]
    known = dict.fromkeys(path[:end] for path in paths for end in range(1, len(path) + 1))
    unknown = (
        format_path((*parent, name))
        for parent in dict.fromkeys(path[:-1] for path in known)
        for option in locate(response, parent, definitions, "response").options
        for name in option.get("properties", ())
        if (*parent, name) not in known
        and name not in hidden_properties(option, definitions, "response")
    )
    return list(dict.fromkeys(unknown))


def _misreads(
    name: str, read: Read, response: Schema | None, definitions: Definitions
) -> Iterator[tuple[str, str]]:
    found = locate(response, parse_path(name), definitions, "response")
    if not found.always and read.fallback:
        spare = locate(response, parse_path(read.fallback), definitions, "response")
        found = Located(found.options + spare.options, spare.always)
    if not found.always and not read.optional:
        yield (
            ("absent", "may be absent") if found.options else ("missing", "is not in the response")
        )
    surprises = (text for option in found.options for text in _surprises(read, option))
    for surprise in dict.fromkeys(surprises):
        yield surprise, f"may be {surprise}"


def _surprises(read: Read, flat: Schema) -> Iterator[str]:
    """The types and values that the producer may send and the consumer cannot handle."""
    handled = {read.type} if isinstance(read.type, str) else set(read.type or ())
    if "number" in handled:
        handled.add("integer")
    values = values_of(flat)
    types = sorted(types_of(flat) if values is None else {type_of(value) for value in values})
    for kind in types:
        if handled and kind not in handled:
            yield "null" if kind == "null" else f"of type {kind}"
        elif read.enum is not None and kind != "null":
            if values is None:
                yield f"any {kind}"
            else:
                listed = (value for value in values if type_of(value) == kind)
                yield from (json.dumps(value) for value in listed if value not in read.enum)


def spread(
    consumers: Iterable[Consumer], failures: Mapping[str, Iterable[Failure]]
) -> dict[str, str]:
    """Everyone who breaks, and why: by their own failures, or by a broken field in a feed."""
    consumers = tuple(consumers)
    reasons: dict[str, str] = {}
    broken: set[tuple[str, str]] = set()  # a service, and a field that it publishes
    for consumer in consumers:
        for failure in failures.get(consumer.name, ()):
            reasons.setdefault(consumer.name, failure.reason)
            forwards = consumer.spec_excerpt.calls[failure.call].forwards
            broken |= {(consumer.name, v) for k, v in forwards.items() if failure.read in (None, k)}

    settled = 0
    while settled < len(broken):
        settled = len(broken)
        for consumer in consumers:
            for feed in consumer.spec_excerpt.feeds:
                for name in (name for name in feed.reads if (feed.service, name) in broken):
                    reason = f"It reads {name} from {feed.service}, which cannot supply it."
                    reasons.setdefault(consumer.name, reason)
                    if name in feed.forwards:
                        broken.add((consumer.name, feed.forwards[name]))
    return {c.name: reasons[c.name] for c in consumers if c.name in reasons}
