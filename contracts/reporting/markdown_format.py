"""A report as Markdown. Text from a document goes in code spans, where it has no effect."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..compare import Edit
from .report import ConsumerResult, Report, StrategyResult
from .wording import (
    ACCEPT_FILE,
    NO_PATCH,
    accept_entries,
    accept_instruction,
    patch_text,
    printable,
    reach_text,
    strategy_outcome,
    subject,
    summary,
    witness_text,
)

# GitHub takes 65,536 characters in a comment. Bytes are never fewer, however those are counted,
# and the rest is room for a marker or a link that a workflow adds.
MAX_BYTES = 65_000
_SPAN_LENGTH = 400
_LISTED = 5  # of a consumer's problems, and of those that a strategy leaves broken
_FRAME = 100  # bytes of a section that are not in its head or rows
_SHARE = 4_000  # bytes that are kept for each section, so that a long one cannot crowd it out


@dataclass(frozen=True, slots=True)
class _Section:
    title: str
    head: Sequence[str]
    rows: Sequence[str]
    foot: Sequence[str] = ()
    folded: bool = False

    @property
    def size(self) -> int:
        return _FRAME + sum(map(_size, (self.title, *self.head, *self.rows, *self.foot)))

    def within(self, room: int) -> str:
        room -= _FRAME + sum(map(_size, (self.title, *self.head, *self.foot)))
        rows = []
        for row in self.rows:
            if (room := room - _size(row)) < 0:
                break
            rows.append(row)
        lines = [*self.head, *rows, *self.foot]
        if left_out := len(self.rows) - len(rows):
            lines += ["", f"{left_out} more did not fit."]
        if self.folded:
            title = f"<details><summary>{self.title} ({len(self.rows)})</summary>"
            return "\n".join([title, "", *lines, "", "</details>"])
        return "\n".join([f"### {self.title}", "", *lines])


def to_markdown(report: Report) -> str:
    title = "Consumers" if report.base is None else "API changes"
    outcome = "**The check fails.**" if report.breaks else "**The check passes.**"
    parts = [f"## {title}", f"{outcome} {summary(report)}"]
    sections = [section for section in _sections(report) if section.rows]
    shares = [min(section.size, _SHARE) for section in sections]
    for index, section in enumerate(sections):
        room = MAX_BYTES - sum(_size(part) + 1 for part in parts) - sum(shares[index + 1 :])
        parts.append(section.within(room))
    return "\n\n".join(parts)


def _size(line: str) -> int:
    return len(line.encode()) + 1


def _sections(report: Report) -> Iterator[_Section]:
    def changes(title: str, listed: Sequence[Edit], folded: bool = False) -> _Section:
        head = _table_head("Where", "Change", "Reason" if title == "Accepted" else "Witness")
        return _Section(title, head, [_change_row(report, c) for c in listed], folded=folded)

    still_open = [change for change in report.changes if change.id not in report.accepted]
    yield changes("Breaking", [c for c in still_open if c.verdict == "breaking"])
    worst_first = sorted(report.consumers, key=lambda c: not any(map(report.fails, c.problems)))
    rows = [_consumer_row(report, consumer) for consumer in worst_first]
    yield _Section("Consumers", _table_head("Consumer", "Result", "Why"), rows)
    head = _table_head("Strategy", "Replay", "Patch", "Leaves broken")
    yield _Section("Strategies", head, [*map(_strategy_row, report.strategies)])
    yield changes("Depends", [c for c in still_open if c.verdict == "depends"])
    rows = [f"- {code(f'{e.position}: {e.id}')}: {e.why}" for e in report.stale]
    yield _Section("Stale entries", (), rows)
    # No line of an entry starts with a backtick, so none can close the fence.
    head = [accept_instruction(report, code(report.accept_file or ACCEPT_FILE)), "", "```yaml"]
    rows = ["\n".join(entry) for entry in accept_entries(report)]
    yield _Section("Entries to accept these", head, rows, ["```"], folded=True)
    yield changes("Accepted", [c for c in report.changes if c.id in report.accepted], folded=True)
    yield _Section("Warnings", (), [f"- {code(w)}" for w in report.warnings], folded=True)
    yield changes("Safe", report.having("safe"), folded=True)


def _change_row(report: Report, change: Edit) -> str:
    rule, _, detail = change.message.partition(": ")
    where = code(reach_text(change))
    last = report.accepted.get(change.id) or (witness_text(change) if change.accepted_by else "")
    return _table_row(
        f"{code(subject(change))}<br>in {where}" if change.schema else where,
        f"{rule}: {code(detail)}" if detail else rule,
        code(last) if last else "",
    )


def _consumer_row(report: Report, consumer: ConsumerResult) -> str:
    reasons = [
        ("" if problem.kind == consumer.state else f"{problem.kind}: ")
        + code(problem.reason)
        + (" (accepted)" if problem.id in report.accepted else "")
        for problem in sorted(consumer.problems, key=lambda problem: not report.fails(problem))
    ]
    return _table_row(code(consumer.name), consumer.state, "<br>".join(_first_few(reasons)))


def _strategy_row(strategy: StrategyResult) -> str:
    patch, broken = patch_text(strategy), ", ".join(_first_few([*map(code, strategy.left_broken)]))
    return _table_row(
        code(strategy.name), strategy_outcome(strategy), code(patch) if patch else NO_PATCH, broken
    )


def _first_few(items: list[str]) -> list[str]:
    return (
        items if len(items) <= _LISTED else [*items[:_LISTED], f"and {len(items) - _LISTED} more"]
    )


def _table_head(*titles: str) -> list[str]:
    return [_table_row(*titles), _table_row(*["---"] * len(titles))]


def _table_row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def code(text: str) -> str:
    """A Markdown code span, in which nothing is a link, a mention or HTML."""
    text = printable(text) or " "
    text = text if len(text) <= _SPAN_LENGTH else f"{text[: _SPAN_LENGTH - 3]}..."
    text = text.replace("\\|", "\\u005c|")  # in a table, it would undo the pipe's escape
    text = re.sub(
        "`{9,}", lambda run: r"\x60" * len(run[0]), text
    )  # GitHub limits a fence's length
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
