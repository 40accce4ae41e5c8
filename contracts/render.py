"""A report as text, Markdown or JSON. Whatever came from a document stays inert text."""

import json
import re

from .check import VERDICTS, Report
from .compare import Change
from .model import Json
from .paths import format_path
from .values import show

_WITNESS_LENGTH = 300  # the JSON output has all of it


def printable(text: str) -> str:
    """`text` on one line, with control and direction characters spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def to_text(report: Report) -> str:
    lines = []
    for change in report.changes:
        lines.append(f"{change.verdict:<9} {change.path}{_where(change)}")
        lines.append(f"{'':<9} {change.message} [{change.kind}]")
        if change.accepted_by:
            lines.append(
                f"{'':<9} {_witness_label(change)}: {show(change.witness, _WITNESS_LENGTH)}"
            )
    lines += [f"warning   {warning}" for warning in report.warnings]
    lines += ["", summary(report)] if lines else [summary(report)]
    return "\n".join(map(printable, lines))


def to_markdown(report: Report) -> str:
    lines = ["## API changes", "", summary(report)]
    for verdict in VERDICTS:
        if changes := report.having(verdict):
            lines += ["", f"### {verdict.capitalize()}", ""]
            lines += ["| Where | Change | Witness |", "| --- | --- | --- |"]
            lines += map(_row, changes)
    if report.warnings:
        lines += ["", "### Warnings", ""]
        lines += [f"- {code(warning)}" for warning in report.warnings]
    return "\n".join(lines)


def _row(change: Change) -> str:
    rule, _, detail = change.message.partition(": ")
    cells = [
        code(change.path) + (f" {code(_where(change).strip(' ()'))}" if change.side else ""),
        f"{rule}: {code(detail)}" if detail else rule,
        "",
    ]
    if change.accepted_by:
        label = "only the base" if change.accepted_by == "base" else "only the revision"
        part = " this part" if change.witness_field else ""
        cells[2] = f"{label} accepts{part} {code(show(change.witness, _WITNESS_LENGTH))}"
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def code(text: str) -> str:
    """A Markdown code span, in which nothing is a link, a mention or HTML."""
    text = printable(text).replace("\\|", "\\u005c|")  # in a table, it would undo the pipe's escape
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def to_data(report: Report) -> dict[str, Json]:
    return {
        "summary": {verdict: len(report.having(verdict)) for verdict in VERDICTS},
        "changes": [
            {
                "path": change.path,
                "kind": change.kind,
                "verdict": change.verdict,
                "message": change.message,
                "witness": change.witness,
                "accepted_by": change.accepted_by,
                "witness_field": change.witness_field,
                "side": change.side,
                "location": change.location,
                "status": change.status,
                "field": change.field,
                "renamed_to": change.renamed_to,
            }
            for change in report.changes
        ],
        "warnings": report.warnings,
    }


def to_json(report: Report) -> str:
    return json.dumps(to_data(report), indent=2)


def summary(report: Report) -> str:
    if not report.changes:
        return "No changes."
    return ", ".join(f"{len(report.having(verdict))} {verdict}" for verdict in VERDICTS) + "."


def _where(change: Change) -> str:
    location = None if change.location == "status" else change.location
    parts = " ".join(filter(None, (change.side, change.status, location)))
    return f" ({parts})" if change.side else ""


def _witness_label(change: Change) -> str:
    part = f" at {format_path(change.witness_field)}" if change.witness_field else ""
    return f"only the {change.accepted_by} accepts{part}"
