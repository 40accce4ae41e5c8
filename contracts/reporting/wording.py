"""The words that the text and Markdown formats share."""

import json

from ..compare import Change
from .report import VERDICTS, ConsumerResult, Report, StrategyResult

WITNESS_LENGTH = 300  # the JSON output has all of it
NO_PATCH = "nothing here for it to act on"


def printable(text: str) -> str:
    """`text` on one line, with control and direction characters spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def summary(report: Report) -> str:
    counts = ", ".join(f"{len(report.having(verdict))} {verdict}" for verdict in VERDICTS)
    text = f"{counts}." if report.changes else "No changes."
    if report.consumers:
        broken = sum(consumer.broken for consumer in report.consumers)
        text += f" Consumers broken: {broken} of {len(report.consumers)}."
    return text


def consumer_state(consumer: ConsumerResult) -> str:
    if consumer.broken:
        return "broken"
    return "unmatched" if 0 < consumer.calls == consumer.unmatched else "works"


def strategy_outcome(strategy: StrategyResult) -> str:
    return "passes" if strategy.passes else "fails"


def patch_text(strategy: StrategyResult) -> str | None:
    return json.dumps(strategy.patch, ensure_ascii=False) if strategy.patch else None


def location_suffix(change: Change) -> str:
    location = None if change.location == "status" else change.location
    parts = " ".join(filter(None, (change.side, change.status, location)))
    return f" ({parts})" if change.side else ""
