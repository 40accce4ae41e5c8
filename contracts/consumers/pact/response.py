"""Hold the status, headers and body that a Pact expects to an operation."""

from collections.abc import Iterator

from ...model import Definitions, Operation, Parameter, Response, Schema
from ...paths import ITEMS
from ...schema.fields import Located, below
from ...schema.schemas import types_of, values_of
from ...schema.unions import alternatives
from ...schema.validation import validator_for
from ...values import show
from ..causes import Fault, absence
from ..declarations import Call
from ..responses import ReadFault, accepted_schema, response_for
from ..wire import receive
from .body import body_faults, value_faults
from .interaction import Expected
from .matchers import NUMBER_TEXT, text_of
from .rules import Rule

# A document leaves out the charset that a server adds.
_CHARSETS = ("", *(f";{gap}charset={name}" for gap in ("", " ") for name in ("utf-8", "UTF-8")))


def expectation_faults(
    call: Call, expected: Expected, operation: Operation, definitions: Definitions
) -> Iterator[ReadFault]:
    example = call.status or 200
    codes = sorted(expected.statuses, key=lambda code: (code != example, code))
    response = next(filter(None, (_documented(operation, code, example) for code in codes)), None)
    if response is None:
        if example >= 400:
            return  # errors need not be documented
        listed = " or ".join(map(str, codes)) if len(codes) < 9 else f"{min(codes)} to {max(codes)}"
        yield None, "refused status", f"it expects status {listed}, which is not given."
        response = response_for(operation, None) or Response()
    schema = _matching_schema(call.header("accept") or "", expected.content_type, response)
    if schema is None:
        schema, refusals = accepted_schema(call, response)
        yield from refusals
    if expected.body is not None and schema is None:
        cause, reason = absence(undocumented=True)
        yield "$", cause, f"it reads the body, which {reason}."
    elif expected.body is not None and schema is not None:
        options = alternatives(schema, definitions)
        for name, cause, reason in body_faults(expected.body, expected.rules, options, definitions):
            yield name, cause, f"it reads {'the body' if name == '$' else name}, which {reason}."
    for name, (text, rule) in expected.headers.items():
        header = response.headers.get(name.lower())
        for cause, reason in _header_faults(header, text, rule, definitions):
            yield f"header {name}", cause, f"it reads the header {name}, which {reason}."


def _documented(operation: Operation, code: int, example: int) -> Response | None:
    """`default` may stand for the example's status, but not for each other one that would do."""
    named = {str(code), f"{code // 100}XX"} & set(map(str.upper, operation.responses))
    return response_for(operation, code) if named or code == example else None


def _matching_schema(example: str, rule: Rule | None, response: Response) -> Schema | None:
    """The body of a media type that passes the rule of the `Content-Type` header."""
    for name, schema in response.content.items():
        if rule and any(rule.accepts(example, name + charset) for charset in _CHARSETS):
            return schema
    return None


def _header_faults(
    header: Parameter | None, example: str, rule: Rule, definitions: Definitions
) -> Iterator[Fault]:
    if header is None:  # documents often leave out the headers that a server or proxy adds
        yield absence(undocumented=True)
        return
    options = alternatives(header.schema, definitions)
    if not header.required:
        yield absence(Located(options, False))
    if rule.has("equality") and not rule.either:
        received = receive(header, {header.name.lower(): [example]}, definitions)
        if received and not validator_for(header.schema, definitions, "response")(received.value):
            yield f"never {show(example)}", f"cannot be the {show(example)} that it expects"
        return
    if items := below(options, ITEMS, definitions, "response").options:  # matched one by one
        options, example = items, example.partition(",")[0]
    yield from value_faults(example, rule, tuple(map(_as_text, options)), definitions)


def _as_text(flat: Schema) -> Schema:
    """The schema of a value as it is written in a header."""
    types, values = types_of(flat) - {"null"}, values_of(flat)
    if values is not None or types == {"boolean"}:
        return {"enum": [text_of(v) for v in values or (True, False) if v is not None]}
    if len(types) == 1 and min(types) in NUMBER_TEXT:
        return {"type": "string", "pattern": NUMBER_TEXT[min(types)]}
    return {**flat, "type": "string"} if "string" in types else {"type": "string"}
