"""What a player is told at the start of a workspace task. The ticket follows it."""

from ....workspace.building.generator import Assignment

_OPENING = (
    "You work in a repository of Python services that call one another. Read its README.md first: "
    "it says what counts as broken, what the traffic covers, and how deploys are judged."
)
_GOALS = {
    Assignment.REVIEW: """\
Review the pull request below. Name every service that it breaks, and no other. It may break none,
and its own service is never an answer. The reward is (right names - wrong names) / broken services,
and at least 0. If none is broken, only the empty list earns 1.""",
    Assignment.REPAIR: """\
Repair the incident below: edit the code so that every service's outcomes are as they were before
the change, while the new contract stays in force. Then deploy once, which ends the episode. That
earns 1. A partial repair earns 0.3 x (mended - newly broken) / broken. Undoing the change earns
0.""",
    Assignment.SHIP: """\
Ship the change below with no downtime: edit and deploy in stages until the new contract is in
force, with no outcome ever wrong on the way. That earns 1. An incident ends the episode with 0.
Stopping short earns up to 0.3, by the share of the ticket that is in the new form.""",
}
_READING = """\
Each step is one action, and its answer comes back in tool_output:
{"action_type": "list_files", "path": "services"}
{"action_type": "read_file", "path": "README.md"}, optionally with "start_line" and "end_line"
{"action_type": "search", "pattern": "an RE2 expression"}, optionally with "path\""""
_ANSWERING = """\
{"action_type": "trace_impact", "affected_services": ["folder_name"]} is the one answer"""
_EDITING = """\
{"action_type": "edit_file", "path": "...", "old_text": "...", "new_text": "..."} replaces text \
that stands once in the file. An empty old_text makes a new file.
{"action_type": "apply_patch", "patch": "a unified diff against the files as they are now"}
{"action_type": "run_tests", "service": "folder_name"} runs its own tests, which earn nothing
{"action_type": "deploy", "services": ["folder_name"]}"""
_STOPPING = '{"field_path": "DONE"} stops. A tool\'s error costs a step and nothing else.'


def aim(assignment: Assignment) -> str:
    return f"{_OPENING}\n\n{_GOALS[assignment]}"


def briefing(assignment: Assignment) -> str:
    own = _ANSWERING if assignment is Assignment.REVIEW else _EDITING
    return f"{aim(assignment)}\n\n{_READING}\n{own}\n{_STOPPING}"
