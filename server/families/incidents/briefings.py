"""Each phase's `task_description`: all that a player must know, and no answer."""

_DONE = '{"field_path": "DONE"}'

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
A consumer whose calls work only against v2 goes live with it, and is not affected."""

_AS_IF_REPLACED = "Trace as if v2 simply replaced v1, whatever version anyone pins."
_TRACING_GOAL = f"Name every consumer that the change breaks. {_GRAPH} {_AS_IF_REPLACED}"
_AFFECTED = '"affected_services": ["FirstService", "SecondService"]'

TRACING = f"""\
{_TRACING_GOAL}

Send one JSON action a step:
{{"action_type": "trace_impact", {_AFFECTED}}}
Name them all in your first trace: each one missing from it costs reward, as does each safe one \
flagged, and a flag cannot be withdrawn. The phase ends when every affected consumer is flagged, \
or when you send {_DONE}."""

SINGLE_TRACE = f"""\
{_TRACING_GOAL}

Send one JSON action:
{{"action_type": "trace_impact", {_AFFECTED}}}
There may be none: then send an empty list. Each wrong name cancels a right one."""

_MIGRATION = """\
one migration that keeps every consumer working, for all the changes at once, and that \
respects the `constraints`."""
_PROPOSAL = '"fix_strategy": "...", "spec_patch": {...}'

_STRATEGIES = """\
The patch is applied to v2 afresh and every consumer's traffic is replayed. Name a field by its \
name or its path, and only fields that the change touched.
- field_alias, {"aliases": {"old": "new"}}: the gateway translates a renamed field's name, \
both ways, for the consumers whose calls v2 breaks and no others. The value stays as v2 has it.
- dual_write, {"emit_fields": ["old", "new"]}: v2's responses carry a renamed or removed field \
as v1 had it, beside the new one if there is one, for every consumer. Requests are unchanged.
- deprecation_window, {"deprecated_fields": ["old"], "deprecated_enum_values": ["value"]}, \
either or both: v2 gets back, marked deprecated and for every consumer, the listed fields as v1 \
had them, the listed operations (as "GET /orders"), and the listed removed enum values. What v2 \
requires in a request stays required, a new name included.
- version_bump, {"versions": ["<v1's version>", "<v2's version>"]}: both are served. Only a \
consumer whose pinned_version is v1's stays on v1.
- consumer_patch, {"consumers_to_migrate": ["FirstService"]}: those consumers move to v2, \
except any whose can_redeploy is false. Listing one that is not affected costs reward; \
one that is affected only through a feed may be listed or left out.
A consumer that is affected only through a feed works again exactly when the calls behind that \
feed do, whatever its own pin or can_redeploy."""

FIXING = f"""\
Propose {_MIGRATION} {_GRAPH}

Send one JSON action a step:
{{"action_type": "propose_fix", {_PROPOSAL}}}
{_STRATEGIES} Each consumer left broken costs reward, on every \
try. The phase ends when all pass, or when you send {_DONE}."""

SINGLE_FIX = f"""\
Propose {_MIGRATION} {_GRAPH}

Send one JSON action:
{{"action_type": "propose_fix", {_PROPOSAL}}}
{_STRATEGIES}"""

SINGLE_CASCADE = f"""\
Name every consumer that the change breaks, and propose {_MIGRATION} {_GRAPH} {_AS_IF_REPLACED}

Send one JSON action:
{{"action_type": "propose_fix", {_AFFECTED}, {_PROPOSAL}}}
Each wrong name cancels a right one, and a fix that fails halves the reward.
{_STRATEGIES}"""
