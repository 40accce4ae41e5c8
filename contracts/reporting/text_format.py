"""A report for a terminal. Control characters from a document are spelled out."""

from ..compare import Change
from ..paths import format_path
from ..values import show
from .report import Report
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


def to_text(report: Report) -> str:
    lines = []
    for change in report.changes:
        lines.append(f"{change.verdict:<9} {change.path}{location_suffix(change)}")
        lines.append(f"{'':<9} {change.message} [{change.kind}]")
        if change.accepted_by:
            lines.append(
                f"{'':<9} {_witness_label(change)}: {show(change.witness, WITNESS_LENGTH)}"
            )
    if report.consumers:
        lines += ["", "Consumers"] if lines else ["Consumers"]
    for consumer in report.consumers:
        lines.append(f"{consumer_state(consumer):<9} {consumer.name}")
        lines += [f"{'':<9} {reason}" for reason in consumer.reasons]
    lines += ["", "Strategies"] if report.strategies else []
    for strategy in report.strategies:
        lines.append(
            f"{strategy_outcome(strategy):<9} {strategy.name} {patch_text(strategy) or ''}".rstrip()
        )
        if not strategy.passes:
            broken = f"leaves broken: {', '.join(strategy.left_broken)}"
            lines.append(f"{'':<9} {broken if strategy.patch else NO_PATCH}")
    lines += [""] if report.consumers and report.warnings else []
    lines += [f"warning   {warning}" for warning in report.warnings]
    lines += ["", summary(report)] if lines else [summary(report)]
    return "\n".join(map(printable, lines))


def _witness_label(change: Change) -> str:
    part = f" at {format_path(change.witness_field)}" if change.witness_field else ""
    return f"only the {change.accepted_by} accepts{part}"
