"""A report as text, Markdown or JSON. Whatever came from a document stays inert text."""

import json
import re

from .compare import Change
from .model import Json
from .paths import format_path
from .report import VERDICTS, ConsumerResult, Report, StrategyResult
from .values import show

_WITNESS_LENGTH = 300  # the JSON output has all of it
_IDLE = "nothing here for it to act on"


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
    if report.consumers:
        lines += ["", "Consumers"] if lines else ["Consumers"]
    for consumer in report.consumers:
        lines.append(f"{_state(consumer):<9} {consumer.name}")
        lines += [f"{'':<9} {reason}" for reason in consumer.reasons]
    lines += ["", "Strategies"] if report.strategies else []
    for strategy in report.strategies:
        lines.append(f"{_outcome(strategy):<9} {strategy.name} {_patch(strategy) or ''}".rstrip())
        if not strategy.passes:
            broken = f"leaves broken: {', '.join(strategy.left_broken)}"
            lines.append(f"{'':<9} {broken if strategy.patch else _IDLE}")
    lines += [""] if report.consumers and report.warnings else []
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
    if report.consumers:
        lines += ["", "### Consumers", "", "| Consumer | Result | Why |", "| --- | --- | --- |"]
        lines += [
            _table_row(code(c.name), _state(c), "<br>".join(map(code, c.reasons)))
            for c in report.consumers
        ]
    if report.strategies:
        lines += ["", "### Strategies", ""]
        lines += ["| Strategy | Replay | Patch | Leaves broken |", "| --- | --- | --- | --- |"]
        lines += map(_strategy_row, report.strategies)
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
    return _table_row(*cells)


def _strategy_row(strategy: StrategyResult) -> str:
    patch, broken = _patch(strategy), ", ".join(map(code, strategy.left_broken))
    return _table_row(
        code(strategy.name), _outcome(strategy), code(patch) if patch else _IDLE, broken
    )


def _table_row(*cells: str) -> str:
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
        "consumers": [
            {
                "name": consumer.name,
                "broken": consumer.broken,
                "reasons": consumer.reasons,
                "calls": consumer.calls,
                "unmatched": consumer.unmatched,
            }
            for consumer in report.consumers
        ],
        "strategies": [
            {
                "name": strategy.name,
                "passes": strategy.passes,
                "patch": strategy.patch,
                "left_broken": strategy.left_broken,
            }
            for strategy in report.strategies
        ],
        "warnings": report.warnings,
    }


def to_json(report: Report) -> str:
    return json.dumps(to_data(report), indent=2)


def summary(report: Report) -> str:
    counts = ", ".join(f"{len(report.having(verdict))} {verdict}" for verdict in VERDICTS)
    text = f"{counts}." if report.changes else "No changes."
    if report.consumers:
        broken = sum(consumer.broken for consumer in report.consumers)
        text += f" Consumers broken: {broken} of {len(report.consumers)}."
    return text


def _state(consumer: ConsumerResult) -> str:
    if consumer.broken:
        return "broken"
    return "unmatched" if 0 < consumer.calls == consumer.unmatched else "works"


def _outcome(strategy: StrategyResult) -> str:
    return "passes" if strategy.passes else "fails"


def _patch(strategy: StrategyResult) -> str | None:
    return json.dumps(strategy.patch, ensure_ascii=False) if strategy.patch else None


def _where(change: Change) -> str:
    location = None if change.location == "status" else change.location
    parts = " ".join(filter(None, (change.side, change.status, location)))
    return f" ({parts})" if change.side else ""


def _witness_label(change: Change) -> str:
    part = f" at {format_path(change.witness_field)}" if change.witness_field else ""
    return f"only the {change.accepted_by} accepts{part}"
