"""Print an audit."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from ...server import catalogue
from ...server.core.options import SCENARIO_VERSION
from ...server.families.incidents import FIXING
from ..policies import learned
from ..policies.lazy import UNIFORM_GUESS
from .bars import SHORTCUTS_FROM_DIFFICULTY, missed_bars
from .estimates import FEWEST_SEEDS
from .results import Measurement

_FIX_EXCEPTION = (
    "The one exception to the 15% bar: a fix is a choice among five strategies, so where "
    "penalties are clamped away (`reward_mode: final`, single-turn episodes), a fixed guess "
    "earns up to 20%. The returns of guided episodes are dense, and count the penalties."
)


def misses(results: Sequence[Measurement]) -> list[str]:
    return [
        f"{result.cell.task}, difficulty {result.cell.difficulty}, {result.cell.split}: {miss}"
        for result in results
        for miss in missed_bars(result)
    ]


def not_checked(results: Sequence[Measurement]) -> list[str]:
    """Why some bars could not be checked."""
    cells = [result.cell for result in results]
    if not any(cell.with_policies for cell in cells):
        return ["No policy but the oracle was played, because of --no-policies."]
    reads_code = any(learned.reads_code(cell.task) for cell in cells)
    cells = [cell for cell in cells if learned.has_views(cell.task)]
    if (cells or reads_code) and not learned.available():
        return [
            "The learned policies were not played, because scikit-learn is not installed. "
            "Install the `audit` extra."
        ]
    if any(c.difficulty < SHORTCUTS_FROM_DIFFICULTY and c.seeds < FEWEST_SEEDS for c in cells):
        return [f"A comparison with a uniform guess needs at least {FEWEST_SEEDS} seeds."]
    return []


def _exceptions(results: Sequence[Measurement]) -> list[str]:
    tasks = catalogue.tasks()
    return [_FIX_EXCEPTION] * any(
        r.policies and FIXING in tasks[r.cell.task].phases for r in results
    )


def as_json(results: Sequence[Measurement]) -> str:
    report = {
        "scenario_version": SCENARIO_VERSION,
        "results": [asdict(result) for result in results],
        "missed": misses(results),
        "not_checked": not_checked(results),
        "exceptions": _exceptions(results),
    }
    return json.dumps(report, indent=1)


def as_markdown(results: Sequence[Measurement], *, every_policy: bool) -> str:
    sections = [
        _table(
            "Oracle perfect | Oracle return | Distinct | Longest prompt "
            "| Best policy without reasoning | Its score | Its return | Of the oracle's",
            [_summary_row(result) for result in results],
        ),
        _table(
            "Phase | Uniform guess | Each view's share of the oracle's return, and its AUC "
            "(0.50 is chance; ! is clearly above it)",
            [row for result in results for row in _view_rows(result)],
        ),
        _table(
            "Policy | Score | Return | Perfect",
            [row for result in results for row in _policy_rows(result) if every_policy],
        ),
        *_exceptions(results),
        "\n".join(_verdict(results)),
    ]
    return "\n\n".join(filter(None, sections))


def _verdict(results: Sequence[Measurement]) -> list[str]:
    missed = [f"Missed: {miss}" for miss in misses(results)]
    unchecked = [f"Not checked: {reason}" for reason in not_checked(results)]
    if missed:
        return missed + unchecked
    return [*unchecked, "The other bars are met."] if unchecked else ["Every bar is met."]


def _table(headings: str, rows: list[str]) -> str:
    heading = f"| Task | Difficulty | Split | {headings} |"
    return "\n".join([heading, "|" + " --- |" * (heading.count("|") - 1), *rows]) if rows else ""


def _view_rows(result: Measurement) -> Iterator[str]:
    def share(policy: str) -> str:
        return f"{result.policies[policy].total_reward / result.oracle.total_reward:.0%}"

    for phase, views in result.auc.items():
        entries = (
            f"{view} {share(learned.PREFIX + view)} ({auc.mean:.2f}{'!' * auc.clearly_over(0.5)})"
            for view, auc in views.items()
        )
        yield _row(*_where(result), phase, share(UNIFORM_GUESS), ", ".join(entries))


def _policy_rows(result: Measurement) -> Iterator[str]:
    for name, play in result.policies.items():
        figures = f"{play.score:.2f}", f"{play.total_reward:.2f}", f"{play.perfect:.0%}"
        yield _row(*_where(result), name, *figures)


def _where(result: Measurement) -> tuple[object, ...]:
    return result.cell.task, result.cell.difficulty, result.cell.split


def _summary_row(result: Measurement) -> str:
    oracle = result.oracle
    best: tuple[str, ...] = ("-",) * 4
    if result.policies:
        name, play = max(result.policies.items(), key=lambda entry: entry[1].total_reward)
        share = play.total_reward / oracle.total_reward
        best = (name, f"{play.score:.2f}", f"{play.total_reward:.2f}", f"{share:.0%}")
    distinct = "-" if result.distinct is None else f"{result.distinct:.1%}"
    figures = f"{oracle.perfect:.1%}", f"{oracle.total_reward:.2f}", distinct
    return _row(*_where(result), *figures, f"{result.longest_prompt:,}", *best)


def _row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"
