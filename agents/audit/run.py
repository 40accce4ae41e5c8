"""Run an audit and print it."""

import json
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from multiprocessing import get_context

from rich.console import Console
from rich.progress import track

from ...debugging.grader import shared_grader
from ...server import catalogue
from ...server.library import configured_library
from ...server.options import SCENARIO_VERSION
from .bars import missed_bars
from .measure import Cell, Measurement, measure


def plan_cells(
    tasks: Sequence[str], difficulties: Sequence[int], splits: Sequence[str], like: Cell
) -> list[Cell]:
    """Raises `ResetError` for an option that the environment does not know."""
    cells = []
    for task in tasks:
        # A debugging task is one project, whatever the seed, difficulty or split.
        repair = task in catalogue.DEBUGGING_TASKS
        for difficulty in difficulties[-1:] if repair else difficulties:
            for split in splits[:1] if repair else splits:
                options = {"task": task, "difficulty": difficulty, "split": split, "spec": like.spec}
                catalogue.start({**options, "seed": 0}, configured_library())
                seeds = 1 if repair else like.seeds
                cells.append(Cell(task, difficulty, split, seeds, like.with_policies, like.tokenizer, like.spec))
    if any(cell.task in catalogue.DEBUGGING_TASKS for cell in cells):
        status = shared_grader().status()
        if not status.available:
            print(f"The debugging tasks are left out: {status.reason}", file=sys.stderr)
            return [cell for cell in cells if cell.task not in catalogue.DEBUGGING_TASKS]
    return cells


def run_audit(cells: Sequence[Cell], jobs: int) -> list[Measurement]:
    def with_progress(results: Iterator[Measurement]) -> list[Measurement]:
        return list(track(results, "Auditing", total=len(cells), console=Console(stderr=True)))

    if jobs == 1:
        return with_progress(map(measure, cells))
    with ProcessPoolExecutor(jobs, mp_context=get_context("spawn")) as pool:
        return with_progress(pool.map(measure, cells))


def misses(results: Sequence[Measurement]) -> list[str]:
    return [
        f"{result.cell.task}, difficulty {result.cell.difficulty}, {result.cell.split}: {miss}"
        for result in results
        for miss in missed_bars(result)
    ]


def as_json(results: Sequence[Measurement]) -> str:
    measurements = [asdict(result) for result in results]
    report = {"scenario_version": SCENARIO_VERSION, "results": measurements, "missed": misses(results)}
    return json.dumps(report, indent=1)


def as_markdown(results: Sequence[Measurement], *, every_policy: bool) -> str:
    lines = [
        "| Task | Difficulty | Split | Oracle perfect | Oracle return | Distinct | Longest prompt "
        "| Best policy without reasoning | Its score | Its return | Of the oracle's |",
        "| --- |" + " --- |" * 10,
        *map(_summary_row, results),
    ]
    if every_policy and any(result.policies for result in results):
        lines += ["", "| Task | Difficulty | Split | Policy | Score | Return | Perfect |"]
        lines.append("| --- |" + " --- |" * 6)
        lines += (
            _row(*_where(result), name, f"{p.score:.2f}", f"{p.total_reward:.2f}", f"{p.perfect:.0%}")
            for result in results
            for name, p in result.policies.items()
        )
    missed = misses(results)
    return "\n".join([*lines, "", *([f"Missed: {miss}" for miss in missed] or ["Every bar is met."])])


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
