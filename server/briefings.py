"""Each phase's `task_description`: all that a player must know, and nothing about the answer."""

from functools import cache

from ..contracts.model import Side

_DONE = '{"field_path": "DONE"}'


def _reporting(example_path: str, example_type: str) -> str:
    return f"""\
Send one JSON action a step:
{{"field_path": "{example_path}", "violation_type": "{example_type}"}}
When violations_remaining is 0, or you can find no more, send {_DONE}. \
{{"field_path": "HINT"}} buys a clue. Hints, wrong reports and repeats cost reward. \
A path has at most one violation."""


@cache
def payload(goal: str, side: Side) -> str:
    return f"""\
{goal} `payload` is the JSON {side} body of the one operation in `api_spec`. Judge it by the \
schema alone: a value that looks odd may be allowed, and `format` is enforced.

{_reporting("order.items[1].quantity", "type_mismatch")} Indexes start at 0.

violation_type is one of:
- type_mismatch: the wrong JSON type, or a null that is not allowed
- missing_required: a required field is absent; give the absent field's path
- invalid_enum: a value that `enum` or `const` does not list
- format_error: a broken format, pattern, range, length or multipleOf; or, at the array's own \
path, a broken item count or uniqueItems
- extra_field: an undeclared field where additionalProperties is false; give that field's path
A fault in one item of an array is at that item's path. In a `oneOf`, judge the value by the \
branch that its discriminator selects."""


CROSS_FIELD = f"""\
`payload` is the JSON request body of the one operation in `api_spec`. It satisfies its schema, \
but breaks some of the business rules under `x-rules`. Each `rule` is a CEL condition (with `sum` \
for lists) that must \
be true, in which `self` is the object that holds the rule's `field`. Report the `field` of each \
rule that is false. A field with `[]` is checked for every item: report it with the item's \
index, counting from 0. Judge each rule by the values as written, even where another rule shows \
one of them to be wrong.

{_reporting("lines[1].total_cents", "cross_field_constraint")} \
violation_type is always cross_field_constraint."""

BREAKING_CHANGES = f"""\
`api_spec` holds two versions of an API, `v1` and `v2`. Report each change that can break a \
client written for v1, and leave the safe changes alone. A change breaks when v2 may refuse a \
request that v1 accepted, or may give a response that v1 ruled out. Clients ignore response \
fields that they do not know. A new optional field or parameter is safe, and so \
is a new media type. A new required field breaks requests, even with a `default`. \
`readOnly` fields \
are never sent in requests, nor `writeOnly` fields in responses. `format` is enforced.

{_reporting("POST /orders.total", "breaking_change")} violation_type is always breaking_change.

A path is the operation as v1 spells it, and then the place in it:
- a field of the request or response body: POST /orders.items[].quantity, GET /orders[].id
- a parameter or a response header: GET /orders.limit, GET /orders.X-Total-Count
- a field inside a `oneOf` branch, with no word of the branch: POST /orders.payment.card_number
- a renamed or moved field: its v1 path
- an object that was closed, or a `oneOf` whose branches or discriminator changed: its own path
- the operation alone, as DELETE /orders/{{id}}, when it was removed or moved, or for a change \
to its security, status or media types, or to a body as a whole (required, removed or wrapped)"""

_GRAPH = """\
`service_graph` shows a producer that is replacing producer_spec_v1 with producer_spec_v2, what \
changed (`violation`, and its `others`), and the services around it. Each consumer's \
`spec_excerpt` is all of its traffic:
- `calls` go to the producer. `sends` is the request body. `reads` gives, for each response \
field used, the `type` and the `enum` values (any, if none are listed) that the consumer can \
handle. The field must be present, unless the read is `optional` or its `fallback` field is \
there instead; neither of those excuses a null. \
A call with `known_fields` rejects a response that can hold any other field; \
other calls ignore unknown fields. An `optional` call survives the removal of its operation.
- `forwards` republishes fields that were read, each under a new name. `feeds` read such fields \
from another consumer, and may forward them again. A field that an `optional` read or call finds \
absent is forwarded as a harmless default.
A consumer is affected when its calls work against v1 and can fail against v2, or when it reads \
from a feed a field that stems from a failing read. When a whole call fails (its operation is \
gone, its request is refused, or it rejects the response), all of its reads fail. \
Some consumers were built for v2 and go live with it: they are not affected."""

TRACING = f"""\
Name every consumer that the change breaks. {_GRAPH} Trace as if v2 simply replaced v1, \
whatever version anyone pins.

Send one JSON action a step:
{{"action_type": "trace_impact", "affected_services": ["FirstService", "SecondService"]}}
Name them all in your first trace: each one missing from it costs reward, as does each safe one \
flagged, and a flag cannot be withdrawn. The phase ends when every affected consumer is flagged, \
or when you send {_DONE}."""

FIXING = f"""\
Propose one migration that keeps every consumer working, for all the changes at once, and that \
respects the `constraints`. {_GRAPH}

Send one JSON action a step:
{{"action_type": "propose_fix", "fix_strategy": "...", "spec_patch": {{...}}}}
The patch is applied to v2 afresh and every consumer's traffic is replayed. Name a field by its \
name or its path, and only fields that the change touched.
- field_alias, {{"aliases": {{"old": "new"}}}}: the gateway translates a renamed field's name, \
both ways, for the consumers whose calls v2 breaks and no others. The value stays as v2 has it.
- dual_write, {{"emit_fields": ["old", "new"]}}: v2's responses carry a renamed or removed field \
as v1 had it, beside the new one if there is one, for every consumer. Requests are unchanged.
- deprecation_window, {{"deprecated_fields": ["old"], "deprecated_enum_values": ["value"]}}, \
either or both: v2 gets back, marked deprecated and for every consumer, the listed fields as v1 \
had them, the listed operations (as "GET /orders"), and the listed removed enum values. What v2 \
requires in a request stays required, a new name included.
- version_bump, {{"versions": ["<v1's version>", "<v2's version>"]}}: both are served. Only a \
consumer whose pinned_version is v1's stays on v1.
- consumer_patch, {{"consumers_to_migrate": ["FirstService"]}}: those consumers move to v2, \
except any whose can_redeploy is false. Listing one that is not affected costs reward; \
one that is affected only through a feed may be listed or left out.
A consumer that is affected only through a feed works again exactly when the calls behind that \
feed do, whatever its own pin or can_redeploy. Each consumer left broken costs reward, on every \
try. The phase ends when all pass, or when you send {_DONE}."""


def debugging(instruction: str) -> str:
    return f"""\
{instruction.strip()}

`files` holds the project and its public tests. Send one JSON action a step:
{{"action_type": "run_tests", "patch": "<unified diff>"}} tries a diff against the public tests.
{{"action_type": "submit_patch", "patch": "<unified diff>"}} ends the episode, and pays 1 if \
every public and hidden test passes.
Each diff applies to the original files, and may touch only .py files under app/. \
{_DONE} gives up."""
