"""A report for a terminal. Control characters from a document are spelled out."""

import re
from collections.abc import Iterable, Iterator

from ..compare import Edit
from .report import Report
from .wording import (
    ACCEPT_FILE,
    NO_PATCH,
    accept_entries,
    accept_instruction,
    counted,
    details,
    location_suffix,
    patch_text,
    printable,
    strategy_outcome,
    subject,
    summary,
)

_SHOWN = 20  # of the warnings, and of the entries to paste


def to_text(report: Report, everything: bool = False) -> str:
    """Safe changes, and the rest of a long list, are only counted unless `everything` is set."""
    limit = None if everything else _SHOWN
    sections = (
        _changes(report, everything),
        _consumers(report),
        _strategies(report),
        _notices(report, limit),
        _to_paste(report, limit),
        [summary(report)],
    )
    return "\n\n".join(filter(None, ("\n".join(map(printable, lines)) for lines in sections)))


def _item(label: str, first: str, rest: Iterable[str] = ()) -> list[str]:
    # In a GitHub log, a line that starts with two colons is a command, however far it is indented.
    rest = (re.sub(r"^(\s*):", r"\1\\x3a", line) for line in rest)
    return [f"{label:<9} {first}".rstrip(), *(f"{'':<9} {line}" for line in rest)]


def _changes(report: Report, everything: bool) -> Iterator[str]:
    for change in report.changes:
        if everything or change.verdict != "safe":
            yield from _change(report, change)
    if not everything and (safe := report.having("safe")):
        yield from _item("safe", f"{counted(len(safe), 'change')}, which --all lists")


def _change(report: Report, change: Edit) -> list[str]:
    heading, lines = subject(change), details(change)
    if change.schema is None and len({reach.operation for reach in change.reaches}) == 1:
        heading += location_suffix(change)
        del lines[1]  # it would repeat the heading
    position = report.position(change)
    lines.append(f"id {change.id}" + (f", at {position}" if position else ""))
    if change.id not in report.accepted:
        return _item(change.verdict, heading, lines)
    return _item("accepted", heading, [*lines, f"{change.verdict}: {report.accepted[change.id]}"])


def _consumers(report: Report) -> Iterator[str]:
    yield from ["Consumers"] if report.consumers else []
    for consumer in report.consumers:
        lines = [
            ("" if problem.kind == consumer.state else f"{problem.kind}: ")
            + problem.reason
            + (f" Accepted: {why}" if (why := report.accepted.get(problem.id)) else "")
            for problem in consumer.problems
        ]
        yield from _item(consumer.state, consumer.name, lines)


def _strategies(report: Report) -> Iterator[str]:
    yield from ["Strategies"] if report.strategies else []
    for strategy in report.strategies:
        why = f"leaves broken: {', '.join(strategy.left_broken)}" if strategy.patch else NO_PATCH
        heading = f"{strategy.name} {patch_text(strategy) or ''}"
        yield from _item(strategy_outcome(strategy), heading, [] if strategy.passes else [why])


def _notices(report: Report, limit: int | None) -> Iterator[str]:
    for entry in report.stale:
        yield from _item("stale", f"{entry.position}: {entry.id}: {entry.why}")
    for warning in report.warnings[:limit]:
        yield from _item("warning", warning)
    if limit and len(report.warnings) > limit:
        yield from _item("warning", f"and {len(report.warnings) - limit} more, which --all lists")


def _to_paste(report: Report, limit: int | None) -> Iterator[str]:
    if entries := accept_entries(report):
        yield accept_instruction(report, report.accept_file or ACCEPT_FILE)
        yield from (line for entry in entries[:limit] for line in entry)
    if limit and len(entries) > limit:
        yield f"# and {len(entries) - limit} more, which --all lists"
