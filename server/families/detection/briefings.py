"""The detection tasks' `task_description`: all that a player must know, and no answer."""

from collections.abc import Callable
from functools import partial

from ....contracts.model import Side
from ...core.options import Mode

Briefing = Callable[[Mode], str]

_DONE = '{"field_path": "DONE"}'


def _reporting(mode: Mode, example_path: str, example_type: str) -> str:
    report = f'{{"field_path": "{example_path}", "violation_type": "{example_type}"}}'
    if mode == "single_turn":
        return f"""\
Send one JSON action that lists every violation:
{{"action_type": "report_violations", "violations": [{report}]}}
There may be none: then send an empty list. Each wrong entry cancels a right one. \
A path has at most one violation."""
    return f"""\
Send one JSON action a step:
{report}
When violations_remaining is 0, or you can find no more, send {_DONE}. \
{{"field_path": "HINT"}} buys a clue. Hints, wrong reports and repeats cost reward. \
A path has at most one violation."""


def _payload(goal: str, side: Side, mode: Mode) -> str:
    return f"""\
{goal} `payload` is the JSON {side} body of the one operation in `api_spec`. Judge it by the \
schema alone: a value that looks odd may be allowed, and `format` is enforced (a `uri` needs \
a scheme, and a `date-time` both a date and a time).

{_reporting(mode, "order.items[1].quantity", "type_mismatch")} Indexes start at 0.

violation_type is one of:
- type_mismatch: the wrong JSON type, or a null that is not allowed
- missing_required: a required field is absent; give the absent field's path
- invalid_enum: a value that `enum` or `const` does not list
- format_error: a broken format, pattern, range, length or multipleOf; or, at the array's own \
path, a broken item count or uniqueItems
- extra_field: an undeclared field where additionalProperties is false; give that field's path. \
Elsewhere undeclared fields are allowed.
A fault in one item of an array is at that item's path. In a `oneOf`, judge the value by the \
branch that its discriminator selects."""


TYPE_MISMATCHES = partial(
    _payload,
    "Find the wrong types, missing fields, bad enum values and bad formats in a flat request body.",
    "request",
)
NESTED_OBJECTS = partial(
    _payload, "Find the faults in a request body, through its nested objects and arrays.", "request"
)
RESPONSE_SCHEMA = partial(
    _payload,
    "Find the subtle faults in a response body: formats, patterns, ranges, enums and more.",
    "response",
)
AUTH_REQUEST = partial(
    _payload,
    "Check an OAuth or API-key request against its schema: grants, scopes, patterns and limits.",
    "request",
)


def cross_field(mode: Mode) -> str:
    breaks = "breaks" if mode == "guided" else "may break"
    return f"""\
`payload` is the JSON request body of the one operation in `api_spec`. It satisfies its schema, \
but {breaks} some of the business rules under `x-rules`. Each `rule` is a CEL condition (with \
`sum` for lists) that must be true, in which `self` is the object that holds the rule's `field`. \
`{{'a': 1, 'b': 2}}[key]` looks up a key, and `getHours()` and `getMinutes()` give the whole of a \
duration. Report the `field` of each rule that is false. A field with `[]` is checked for every \
item: report it with the item's index, counting from 0. Values that look odd may be allowed. \
Judge each rule by the values as written, even where another rule shows one of them to be wrong.

{_reporting(mode, "lines[1].total_cents", "cross_field_constraint")} \
violation_type is always cross_field_constraint."""


def breaking_changes(mode: Mode) -> str:
    return f"""\
`api_spec` holds two versions of an API, `v1` and `v2`. Report each change that can break a \
client written for v1, and leave the safe changes alone. A change breaks when v2 may refuse a \
request that v1 accepted, or may give a response that v1 ruled out. Clients ignore response \
fields that they do not know. A new optional field or parameter is safe, and so is a new \
operation, response body or media type, but to remove one of those three breaks. A new required \
field breaks requests, even with a `default`. A `readOnly` field is never sent in a request, nor \
a `writeOnly` field in a response, even if it is required, so no change to it breaks there. \
`format` is enforced, int32 and int64 included. Header names ignore case.

{_reporting(mode, "POST /orders.total", "breaking_change")} \
violation_type is always breaking_change.

A path is the operation as v1 spells it, and then the place in it:
- a field of the request or response body: POST /orders.items[].quantity, GET /orders[].id
- a parameter or a response header: GET /orders.limit, GET /orders.X-Total-Count
- a field inside a `oneOf` branch, with no word of the branch: POST /orders.payment.card_number
- a renamed or moved field: its v1 path
- an object that was closed, or a `oneOf` whose branches or discriminator changed: its own path
- the operation alone, as DELETE /orders/{{id}}, when it was removed or moved, or for a change \
to its security, status or media types, or to a body as a whole (required, removed or wrapped)"""
