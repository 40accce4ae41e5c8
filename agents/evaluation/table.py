"""Results as Markdown tables, which also read well in a terminal."""

from collections.abc import Mapping, Sequence

from .intervals import Estimate
from .scores import Scores
from .summary import BaselineSummary, Summary

_FIXED_NOTE = (
    "Each of these tasks is one fixed project, whatever the seed. Repeats of it are not "
    "independent problems, so they get no interval and are left out of `all`."
)


def markdown(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    cells = (map(str.ljust, row, widths) for row in ruled)
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def results_tables(scores: Scores) -> str:
    """One table for the generated tasks, and one for the fixed projects."""
    parts = []
    if generated := [name for name, summary in scores.summary.items() if summary.generated]:
        parts += [_table(scores, "Task", generated)]
    if fixed := [name for name in scores.summary if name not in generated]:
        parts += [_FIXED_NOTE, _table(scores, "Project", fixed)]
    if sampled := {name: one.pass_at for name, one in scores.summary.items() if one.pass_at}:
        parts += [_pass_table(sampled)]
    return "\n\n".join(parts)


def _pass_table(sampled: Mapping[str, Mapping[int, Estimate]]) -> str:
    sizes = sorted({k for rates in sampled.values() for k in rates})
    rows = [
        [name, *(rates[k].format(".0%") if k in rates else "" for k in sizes)]
        for name, rates in sampled.items()
    ]
    return markdown([["Perfect in k samples", *(f"pass@{k}" for k in sizes)], *rows])


def _table(scores: Scores, title: str, names: Sequence[str]) -> str:
    rows = [[title, "Episodes", "Score", "Return", "Progress", "Perfect"]]
    if scores.baselines:
        rows[0] += ["Oracle: score / return", "Best no-reasoning: score / return"]
    for name in names:
        summary = scores.summary[name]
        means = map(_cell, (summary.score, summary.total_reward, summary.progress))
        rows.append([name, str(summary.episodes), *means, summary.perfect_rate.format(".0%")])
        if scores.baselines:
            rows[-1] += _baseline_cells(scores.baselines.get(name))
    return markdown(rows)


def _cell(estimate: Estimate | None) -> str:
    return estimate.format() if estimate else ""


def _baseline_cells(baselines: BaselineSummary | None) -> list[str]:
    if baselines is None:
        return ["", ""]
    lazy, policy = baselines.no_reasoning, baselines.no_reasoning_policy
    return [_means(baselines.oracle), f"{_means(lazy)} ({policy})" if lazy else ""]


def _means(summary: Summary) -> str:
    return " / ".join(f"{one.mean:.2f}" for one in (summary.score, summary.total_reward) if one)
