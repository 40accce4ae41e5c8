"""The findings that a team lets through: those in its accept file, and those past their sunset."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from ..compare import Edit
from ..errors import DocumentError
from ..model import Api, Json, Operation
from ..openapi.files import StrPath, read_file
from ..openapi.lines import Position
from ..openapi.loading import parse
from ..reporting.report import Report, StaleEntry
from ..reporting.wording import REASON_PROMPT
from ..values import show

_ID = re.compile(r"(?P<consumer>consumer-)?[0-9a-f]{12}")
_KEYS = ("id", "what", "reason", "expires")


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    reason: str
    expires: date | None  # the last day on which it holds
    position: Position


def load_entries(path: StrPath) -> tuple[Entry, ...]:
    """The entries of an accept file. Raises `DocumentError`, which names the line."""
    file = read_file(path)
    # As a number, the id 012345678901 would lose its zero.
    data = parse(file, lambda keys: True) if file.content.strip() else None
    if not data:
        return ()
    if not isinstance(data, list):
        raise DocumentError(f"{file.name}: it should be a list, each entry starting with '- id:'")
    return tuple(_entry(item, Position.of(file, f"/{n}")) for n, item in enumerate(data))


def _entry(item: Json, position: Position) -> Entry:
    def refusal(problem: str) -> DocumentError:
        return DocumentError(f"{position.file.name}:{position.line}: {problem}")

    if not isinstance(item, dict):
        raise refusal("an entry should have an 'id' and a 'reason'")
    for key in item.keys() - _KEYS:
        raise refusal(f"unknown key {show(key)}: an entry takes {', '.join(_KEYS)}")
    entry_id, reason, expires = (str(item.get(key) or "").strip() for key in _KEYS if key != "what")
    if not _ID.fullmatch(entry_id.lower()):
        raise refusal(f"{show(entry_id)} is not an id: copy one from the report")
    if not reason:
        raise refusal(f"{entry_id} needs a 'reason'")
    if reason == REASON_PROMPT:
        raise refusal(f"{entry_id} needs your own 'reason', in place of the one that was pasted")
    try:
        day = date.fromisoformat(expires) if expires else None
    except ValueError:
        raise refusal(f"'expires' is {show(expires)}: write a date such as 2030-12-31") from None
    return Entry(entry_id.lower(), " ".join(reason.split()), day, position)


def with_accepted(report: Report, path: StrPath, today: date) -> Report:
    entries = load_entries(path)
    found = {change.id for change in report.changes if change.verdict != "safe"}
    found |= {problem.id for consumer in report.consumers for problem in consumer.problems}
    live = {
        entry.id: entry.reason + (f" (until {entry.expires})" if entry.expires else "")
        for entry in entries
        if entry.id in found and (entry.expires is None or today <= entry.expires)
    }
    return replace(
        report,
        accepted={**report.accepted, **live},
        stale=tuple(_stale(report, entries, found, today)),
        accept_file=os.fspath(path),
    )


def _stale(
    report: Report, entries: Sequence[Entry], found: set[str], today: date
) -> Iterator[StaleEntry]:
    for entry in entries:
        # A run without consumers, or without a base, cannot tell about their entries.
        looked = bool(report.consumers) if "-" in entry.id else report.base is not None
        if entry.id not in found and looked:
            yield StaleEntry(entry.id, "it matches no finding, so delete it", entry.position)
        elif entry.expires and entry.expires < today:
            yield StaleEntry(entry.id, f"it expired on {entry.expires}", entry.position)


def with_sunsets(report: Report, base: Api, today: date) -> Report:
    """Accept the removal of each operation that the base deprecates with a date now reached."""
    ended = {
        key: operation
        for key, operation in base.operations.items()
        if operation.deprecated and operation.sunset and operation.sunset <= today
    }
    accepted = {}
    for change in report.changes:
        if change.kind == "operation-removed" and (days := _sunsets(change, ended)):
            accepted[change.id] = f"it was deprecated, and its sunset was on {max(days)}"
    return replace(report, accepted={**report.accepted, **accepted})


def _sunsets(change: Edit, ended: dict[str, Operation]) -> list[str]:
    """The sunset of each operation that the change removes. Empty unless all have one."""
    days = []
    for reach in change.reaches:
        # A callback goes with the operation that registers it.
        owners = (o for o in ended.values() if f" callback:{o.method}:{o.path}:" in reach.name)
        if (operation := ended.get(reach.operation) or next(owners, None)) is None:
            return []
        days.append(str(operation.sunset))
    return days
