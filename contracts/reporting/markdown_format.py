"""A report as Markdown. Text from a document goes in code spans, where it has no effect."""

import re

from ..compare import Change
from ..values import show
from .report import VERDICTS, Report, StrategyResult
from .wording import (
    NO_PATCH,
    WITNESS_LENGTH,
    consumer_state,
    location_suffix,
    patch_text,
    printable,
    strategy_outcome,
    summary,
)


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
            _table_row(code(c.name), consumer_state(c), "<br>".join(map(code, c.reasons)))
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
        code(change.path)
        + (f" {code(location_suffix(change).strip(' ()'))}" if change.side else ""),
        f"{rule}: {code(detail)}" if detail else rule,
        "",
    ]
    if change.accepted_by:
        label = "only the base" if change.accepted_by == "base" else "only the revision"
        part = " this part" if change.witness_field else ""
        cells[2] = f"{label} accepts{part} {code(show(change.witness, WITNESS_LENGTH))}"
    return _table_row(*cells)


def _strategy_row(strategy: StrategyResult) -> str:
    patch, broken = patch_text(strategy), ", ".join(map(code, strategy.left_broken))
    return _table_row(
        code(strategy.name), strategy_outcome(strategy), code(patch) if patch else NO_PATCH, broken
    )


def _table_row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def code(text: str) -> str:
    """A Markdown code span, in which nothing is a link, a mention or HTML."""
    text = printable(text).replace("\\|", "\\u005c|")  # in a table, it would undo the pipe's escape
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
