"""Check the responses that an operation may give against what a consumer reads."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from random import Random
from typing import TypeAlias

from .. import media
from ..errors import NoExample
from ..model import Definitions, Operation, Response, Schema
from ..openapi.payloads import success_status
from ..paths import FieldPath, format_path, parse_path
from ..schema import patterns
from ..schema.fields import Located, locate
from ..schema.formats import string_formats
from ..schema.scalars import guess_string, length_range, patterns_of
from ..schema.schemas import common_types, json_schema, types_of, values_of
from ..schema.unions import alternatives
from ..schema.validation import validator_for
from ..schema.visibility import is_hidden
from ..values import show, type_of
from .causes import MILDER, Fault, absence, is_free_form
from .declarations import BoundCall, Call, Read

# A fault, after the name of the read that fails, or None if they all do.
ReadFault: TypeAlias = tuple[str | None, str, str]

# Many consumers name the same fields, and each is replayed many times.
_parse_path = lru_cache(maxsize=4096)(parse_path)


def response_for(operation: Operation, status: int | str | None) -> Response | None:
    """The response that documents a status or, for None, the first success."""
    responses = {code.upper(): response for code, response in operation.responses.items()}
    code = str(status or success_status(operation) or "2XX").upper()
    # Beside a success status, `default` stands for errors.
    may_default = not code.startswith("2") or success_status(operation) is None
    names = (code, f"{code[0]}XX", "DEFAULT" if may_default else code)
    return next((responses[name] for name in names if name in responses), None)


def as_subscribed(operation: Operation) -> Operation:
    """A webhook or callback as its subscriber sees it: it reads the request and sends the reply."""
    reply = response_for(operation, None) or Response()
    headers = {p.name.lower(): p for p in operation.parameters if p.location == "header"}
    return replace(
        operation,
        parameters=(),
        content=reply.content,
        body_required=False,
        responses={"2XX": Response(operation.content, headers)},
        security=(),
    )


def response_faults(
    call: Call, operation: Operation, definitions: Definitions
) -> Iterator[ReadFault]:
    response = response_for(operation, call.status)
    if response is None and call.status is not None:
        if call.status >= 400:
            return  # errors need not be documented
        yield None, "refused status", f"it expects status {call.status}, which is not given."
    response = response or response_for(operation, None) or Response()
    schema, refusals = accepted_schema(call, response)
    yield from refusals
    for name in _unknown_fields(call, schema, definitions):
        yield None, f"unknown {name}", f"it rejects the response for its unknown field {name}."
    for name, read in call.reads.items():
        found = locate(schema, path_of(name, read), definitions, "response")
        if not found.always and read.fallback:
            spare = locate(schema, _parse_path(read.fallback), definitions, "response")
            found = Located(found.options + spare.options, spare.always)
        faults = list(_read_faults(read, found, definitions))
        if faults and isinstance(call, BoundCall):
            faults = _graded(faults, read, found, schema, path_of(name, read), definitions)
        for cause, reason in faults:
            yield name, cause, f"it reads {'the body' if name == '$' else name}, which {reason}."
    for name, read in call.reads_headers.items():
        header = response.headers.get(name.lower())
        options = alternatives(header.schema, definitions) if header else ()
        found = Located(options, header is not None and header.required)
        faults = list(_read_faults(read, found, definitions))
        if faults and isinstance(call, BoundCall):
            faults = _graded(faults, read, found, None, (), definitions)
        for cause, reason in faults:
            yield f"header {name}", cause, f"it reads the header {name}, which {reason}."


def accepted_schema(call: Call, response: Response) -> tuple[Schema | None, list[ReadFault]]:
    """The body that the call gets, and the fault if it accepts none of those on offer."""
    if (accepted := call.header("accept")) and response.content:
        wanted = (name.partition(";q=")[0] for name in map(media.canonical, accepted.split(",")))
        if chosen := next(filter(None, (media.select(w, response.content) for w in wanted)), None):
            return response.content[chosen], []
        if (call.status or 200) < 400:  # an error comes in whatever form the server has
            reason = f"it accepts {accepted}, which is not offered."
            return json_schema(response.content), [(None, "refused accept", reason)]
    return json_schema(response.content), []


def path_of(name: str, read: Read) -> FieldPath:
    return _parse_path(name) if read.path is None else read.path


def _unknown_fields(call: Call, response: Schema | None, definitions: Definitions) -> list[str]:
    """Fields that the response may hold beside, or above, the ones that the call knows."""
    if not call.known_fields:
        return []
    paths = [_parse_path(name) for name in call.known_fields]
    known = dict.fromkeys(path[:end] for path in paths for end in range(1, len(path) + 1))
    unknown = (
        format_path((*parent, name))
        for parent in dict.fromkeys(path[:-1] for path in known)
        for option in locate(response, parent, definitions, "response").options
        for name, schema in option.get("properties", {}).items()
        if (*parent, name) not in known and not is_hidden(schema, definitions, "response")
    )
    return list(dict.fromkeys(unknown))


def _read_faults(read: Read, found: Located, definitions: Definitions) -> Iterator[Fault]:
    if not found.always and not read.optional:
        yield absence(found)
    for causes in dict.fromkeys(
        c for option in found.options for c in _unhandled_values(read, option)
    ):
        yield MILDER.join(causes), f"may be {causes[-1]}"
    for value in read.expects:
        possible = [flat for flat in found.options if _handles(types_of(flat), type_of(value))]
        # A change of type was already reported above.
        if (possible or (found.options and value is None)) and not any(
            validator_for(flat, definitions, "response")(value) for flat in possible
        ):
            yield f"never {show(value)}", f"cannot be the {show(value)} that it expects"


def _graded(
    faults: list[Fault],
    read: Read,
    found: Located,
    schema: Schema | None,
    path: FieldPath,
    definitions: Definitions,
) -> list[Fault]:
    """The faults of a real consumer's read, told apart by whether it fails every time."""
    if not found.options:
        holders = (locate(schema, path[:n], definitions, "response") for n in range(len(path)))
        holder = [*(h.options for h in holders if h.options)][-1:]
        described = holder and not all(map(is_free_form, holder[0]))
        return faults if described else [absence(undocumented=True)]
    if read.optional or any(_may_handle(read, flat) for flat in found.options):
        return faults
    return [*faults, ("never handled", faults[-1][1])]


def _may_handle(read: Read, flat: Schema) -> bool:
    if (values := values_of(flat)) is not None:
        return not all(any(_unhandled_values(read, {"const": value})) for value in values)
    handled = frozenset([read.type] if isinstance(read.type, str) else read.type or ())
    return not handled or bool(common_types(handled, types_of(flat)))


def _handles(types: frozenset[str], kind: str) -> bool:
    return kind in types or (kind == "integer" and "number" in types)


def _unhandled_values(read: Read, flat: Schema) -> Iterator[tuple[str, ...]]:
    """What the producer may send and the consumer cannot handle, each from general to specific."""
    handled = frozenset([read.type] if isinstance(read.type, str) else read.type or ())
    values = values_of(flat)
    types = sorted(types_of(flat) if values is None else {type_of(value) for value in values})
    for kind in types:
        listed = [value for value in values or () if type_of(value) == kind]
        if handled and not _handles(handled, kind):
            wider = ("of type number",) if kind == "integer" else ()
            yield *wider, "null" if kind == "null" else f"of type {kind}"
        elif read.enum is not None and kind != "null":
            anything = f"any {kind}"
            if values is None:
                yield (anything,)
            yield from ((anything, show(v, 1000)) for v in listed if v not in read.enum)
        elif read.pattern is not None and kind == "string":
            anything = f"text that does not match {read.pattern}"
            if values is None and not _always_matches(flat, read.pattern):
                yield (anything,)
            matches = patterns.matcher(read.pattern)
            yield from ((anything, show(v, 1000)) for v in listed if not matches(v))


def _always_matches(flat: Schema, pattern: str) -> bool:
    """Whether the strings of a schema match a pattern. A format is judged by one sample."""
    try:
        if flat.get("format") in string_formats():
            return patterns.matcher(pattern)(guess_string(flat, Random(0), 0))
        own = patterns_of(flat)
        return pattern in own or patterns.counterexample(own, pattern, *length_range(flat)) is None
    except (patterns.Undecidable, NoExample):
        return False
