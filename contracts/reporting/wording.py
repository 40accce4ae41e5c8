"""The words that the output formats share."""

import json
from collections import Counter

from ..compare import Change, Edit
from ..paths import format_path
from ..values import show
from .report import VERDICTS, Report, StrategyResult

WITNESS_LENGTH = 300  # the JSON output has all of it
NO_PATCH = "nothing here for it to act on"
ACCEPT_FILE = "accepted-changes.yaml"  # suggested to a user who has none
REASON_PROMPT = "Say here why this is acceptable."
_OPERATIONS_NAMED = 3


def printable(text: str) -> str:
    """`text` on one line, with control and direction characters spelled out."""
    # GitHub's and Azure's runners take `##[` and `##vso[` for a command anywhere in a log line.
    text = text.replace("##[", r"##\x5b").replace("##vso[", r"##vso\x5b")
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def summary(report: Report) -> str:
    sentences = []
    states = Counter(consumer.state for consumer in report.consumers)
    if report.base is None:
        sentences.append(f"Consumers that work: {states['works']} of {len(report.consumers)}.")
    else:
        counts = ", ".join(f"{len(report.having(verdict))} {verdict}" for verdict in VERDICTS)
        sentences.append(f"{counts}." if report.changes else "No changes.")
        if report.consumers:
            sentences.append(f"Consumers broken: {states['broken']} of {len(report.consumers)}.")
    others = {state: n for state, n in states.items() if state not in ("works", "broken")}
    others |= {"accepted": len(report.accepted), "stale entries": len(report.stale)}
    sentences += (f"{name.capitalize()}: {number}." for name, number in others.items() if number)
    return " ".join(sentences)


def subject(change: Edit) -> str:
    """The edited schema and field or, for one written in place, the operation and field."""
    if change.schema is None:
        return change.path
    return format_path(change.schema_field, change.schema)


def location_suffix(change: Change) -> str:
    location = None if change.location == "status" else change.location
    parts = " ".join(filter(None, (change.side, change.status, location)))
    return f" ({parts})" if change.side else ""


def reach_text(change: Edit) -> str:
    """Where consumers meet the change, with a long list of operations cut short."""
    _, *others = dict.fromkeys(reach.name for reach in change.reaches)
    text = change.path + location_suffix(change)
    if len(others) > _OPERATIONS_NAMED:
        named = others[: _OPERATIONS_NAMED - 1]
        return f"{', '.join([text, *named])} and {len(others) - len(named)} more operations"
    return ", ".join([text, *others])


def witness_text(change: Change) -> str:
    part = f" at {format_path(change.witness_field)}" if change.witness_field else ""
    return f"only the {change.accepted_by} accepts{part}: {show(change.witness, WITNESS_LENGTH)}"


def details(change: Edit) -> list[str]:
    """What there is to say about a change, after its subject."""
    witness = [witness_text(change)] if change.accepted_by else []
    return [f"{change.message} [{change.kind}]", f"in {reach_text(change)}", *witness]


def strategy_outcome(strategy: StrategyResult) -> str:
    return "passes" if strategy.passes else "fails"


def patch_text(strategy: StrategyResult) -> str | None:
    return json.dumps(strategy.patch, ensure_ascii=False) if strategy.patch else None


def accept_entries(report: Report) -> list[list[str]]:
    """The lines of an accept file's entry for each finding that fails and has no entry yet."""
    found = {c.id: f"{subject(c)}: {c.message}" for c in report.failing_changes}
    for consumer, problem in report.failing_problems:
        found.setdefault(problem.id, f"{consumer.name}: {problem.reason}")
    expired = {entry.id for entry in report.stale}
    return [
        [
            f'- id: "{finding_id}"',
            f"  what: {json.dumps(printable(what)[:160], ensure_ascii=False)}",
            f"  reason: {REASON_PROMPT}",
        ]
        for finding_id, what in found.items()
        if finding_id not in expired
    ]


def accept_instruction(report: Report, file: str) -> str:
    """`file` is the accept file's name, as the format writes it."""
    option = "" if report.accept_file else ", and name that file with --accept"
    return f"To accept a finding, add its entry to {file} with your reason{option}:"
