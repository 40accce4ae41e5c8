"""Read any JSON object as a move, or as the reason why it is not one."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from ..contracts.migration import STRATEGIES
from ..contracts.model import Json

VIOLATION_TYPES = (
    "type_mismatch",
    "missing_required",
    "invalid_enum",
    "format_error",
    "extra_field",
    "breaking_change",
    "cross_field_constraint",
)
FIX_STRATEGIES = tuple(STRATEGIES)

# An episode remembers the paths and names that it was sent, so their size is bounded.
MAX_NAME_LENGTH = 500
MAX_SERVICES = 100


@dataclass(frozen=True, slots=True)
class Report:
    field_path: str
    violation_type: str


@dataclass(frozen=True, slots=True)
class Hint:
    pass


@dataclass(frozen=True, slots=True)
class Done:
    pass


@dataclass(frozen=True, slots=True)
class Trace:
    services: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Proposal:
    strategy: str
    patch: Mapping[str, Json]


@dataclass(frozen=True, slots=True)
class Diff:
    text: str
    submitted: bool  # otherwise it is only tried against the public tests
    task_name: str | None


@dataclass(frozen=True, slots=True)
class Malformed:
    reason: str


Move: TypeAlias = Report | Hint | Done | Trace | Proposal | Diff | Malformed

_TEXT = (str, "a string")
_KEY_TYPES: Mapping[str, tuple[type, str]] = {
    "action_type": _TEXT,
    "field_path": _TEXT,
    "violation_type": _TEXT,
    "description": _TEXT,
    "suggested_fix": _TEXT,
    "affected_services": (list, "a list of service names"),
    "reasoning": _TEXT,
    "fix_strategy": _TEXT,
    "spec_patch": (dict, "an object"),
    "rationale": _TEXT,
    "patch": _TEXT,
    "task_name": _TEXT,
    "metadata": (dict, "an object"),
}


_encode = json.JSONEncoder(default=repr).encode


class _MalformedError(Exception):
    pass


def quote(value: object, limit: int = 80) -> str:
    """A user's value as short, escaped, one-line text that is safe to echo."""
    text = _encode(value[:limit] if isinstance(value, str) else value)
    return text if len(text) <= limit else text[:limit] + "..."


def read_action(action: Mapping[str, Json]) -> Move:
    """Never raises. A null counts as a key left out."""
    try:
        _check_keys(action)
        action_type = action.get("action_type")
        if action_type is None:
            action_type = "report_violation"
        _check_choice("action_type", action_type, _READERS)
        match (action.get("field_path") or "").strip():
            case "DONE":
                return Done()
            case "HINT":
                return Hint()
        return _READERS[action_type](action)
    except _MalformedError as fault:
        return Malformed(str(fault))


def _check_keys(action: Mapping[str, Json]) -> None:
    for key, value in action.items():
        _check_choice("key", key, _KEY_TYPES)
        expected, wording = _KEY_TYPES[key]
        if value is not None and not isinstance(value, expected):
            raise _MalformedError(f"{key} must be {wording}.")


def _check_choice(what: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise _MalformedError(f"Unknown {what} {quote(value)}. Use one of: {', '.join(choices)}.")


def _graded(action: Mapping[str, Json], key: str) -> Json:
    value = action.get(key)
    if not value or (isinstance(value, str) and value.isspace()):
        action_type = action.get("action_type") or "report_violation (the default action_type)"
        raise _MalformedError(f"{action_type} needs {key}, which is missing or empty.")
    return value


def _read_report(action: Mapping[str, Json]) -> Report:
    report = Report(_graded(action, "field_path"), _graded(action, "violation_type"))
    _check_choice("violation_type", report.violation_type, VIOLATION_TYPES)
    if len(report.field_path) > MAX_NAME_LENGTH:
        raise _MalformedError(f"field_path is longer than {MAX_NAME_LENGTH} characters.")
    return report


def _read_trace(action: Mapping[str, Json]) -> Trace:
    names = _graded(action, "affected_services")
    if len(names) > MAX_SERVICES:
        raise _MalformedError(f"affected_services holds more than {MAX_SERVICES} names.")
    if not all(isinstance(n, str) and 0 < len(n.strip()) <= MAX_NAME_LENGTH for n in names):
        raise _MalformedError("affected_services must be a list of service names.")
    return Trace(tuple(name.strip() for name in names))


def _read_proposal(action: Mapping[str, Json]) -> Proposal:
    proposal = Proposal(_graded(action, "fix_strategy"), _graded(action, "spec_patch"))
    _check_choice("fix_strategy", proposal.strategy, FIX_STRATEGIES)
    return proposal


def _read_diff(action: Mapping[str, Json]) -> Diff:
    submitted = action["action_type"] == "submit_patch"
    return Diff(_graded(action, "patch"), submitted, action.get("task_name") or None)


_READERS: Mapping[str, Callable[[Mapping[str, Json]], Move]] = {
    "report_violation": _read_report,
    "trace_impact": _read_trace,
    "propose_fix": _read_proposal,
    "validate_fix": _read_proposal,
    "submit_patch": _read_diff,
    "run_tests": _read_diff,
}
ACTION_TYPES = tuple(_READERS)
