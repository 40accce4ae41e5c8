"""A report as GitHub Actions annotations, which a pull request shows beside the changed lines."""

import os
from collections.abc import Iterator

from ..openapi.lines import Position
from .report import Report
from .text_format import to_text
from .wording import details, printable, subject


def to_github(report: Report, workspace: str = ".", everything: bool = False) -> str:
    """The annotations, then the text report for the log. Files are named from `workspace`."""
    # GitHub keeps only the first few of each level, and the report lists the worst first.
    commands = [
        _command(level, title, lines, position, workspace)
        for level, title, lines, position in _annotations(report)
    ]
    return "\n".join([*commands, to_text(report, everything)])


def _annotations(report: Report) -> Iterator[tuple[str, str, list[str], Position | None]]:
    for change in report.changes:
        if change.verdict != "safe" and change.id not in report.accepted:
            level = "error" if report.fails(change) else "warning"
            lines = [*details(change), f"id {change.id}"]
            yield level, f"{change.verdict}: {subject(change)}", lines, report.position(change)
    for consumer in report.consumers:
        for problem in consumer.problems:
            if problem.id not in report.accepted:
                level = "error" if report.fails(problem) else "warning"
                title, lines = f"{problem.kind}: {consumer.name}", [problem.reason]
                yield (
                    level,
                    title,
                    [*lines, f"id {problem.id}"],
                    consumer.positions.get(problem.call),
                )
    for entry in report.stale:
        yield "warning", "stale entry", [f"{entry.id}: {entry.why}"], entry.position


def _command(
    level: str, title: str, lines: list[str], position: Position | None, workspace: str
) -> str:
    properties = {"title": printable(title)[:250]}
    if position:
        file = os.path.relpath(position.file.path, workspace).replace(os.sep, "/")
        properties = {"file": file, "line": str(position.line)} | properties
    listed = ",".join(
        f"{key}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    return f"::{level} {listed}::" + _escaped("\n".join(map(printable, lines)))


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
