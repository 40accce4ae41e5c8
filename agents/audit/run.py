"""Run an audit and print it."""

import json
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace
from itertools import product
from multiprocessing import get_context

from rich.console import Console
from rich.progress import track

from ...contracts.model import Json
from ...debugging.grader import shared_grader
from ...server import catalogue
from ...server.library import configured_library
from ...server.options import DEFAULT_DIFFICULTY, SCENARIO_VERSION, ResetError
from .bars import missed_bars
from .measure import Cell, Measurement, measure, token_counter


def plan_cells(
    tasks: Sequence[str], difficulties: Sequence[Json], splits: Sequence[str], like: Cell
) -> list[Cell]:
    """With no tasks named, all that can be played. Raises `ValueError` for an unusable option."""
    if not (difficulties and splits):
        raise ValueError("Name at least one difficulty and one split.")
    token_counter(like.tokenizer)
    library = configured_library()
    cells = []
    for task, difficulty, split in product(tasks or catalogue.TASKS, difficulties, splits):
        options = {"task": task, "difficulty": difficulty, "split": split, "spec": like.spec}
        catalogue.checked_options(options, library)
        try:
            catalogue.start({**options, "seed": 0}, library)
        except ResetError:
            if tasks:
                raise
            continue
        cell = replace(like, task=task, difficulty=difficulty, split=split)
        # A debugging task is one project, whatever the seed, difficulty or split.
        if task in catalogue.DEBUGGING_TASKS:
            cell = replace(cell, difficulty=DEFAULT_DIFFICULTY, split="train", seeds=1)
        cells.append(cell)
    if not cells:
        raise ValueError(f"{like.spec} supports no task at these difficulties.")
    return _playable(list(dict.fromkeys(cells)), by_name=bool(tasks))


def _playable(cells: list[Cell], *, by_name: bool) -> list[Cell]:
    contracts = [cell for cell in cells if cell.task not in catalogue.DEBUGGING_TASKS]
    if contracts == cells or (status := shared_grader().status()).available:
        return cells
    lack = f"The debugging tasks cannot run here: {status.reason}"
    if by_name:
        raise ValueError(lack)
    print(lack, file=sys.stderr)
    return contracts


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
    report = {
        "scenario_version": SCENARIO_VERSION,
        "results": measurements,
        "missed": misses(results),
    }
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
            _row(
                *_where(result), name, f"{p.score:.2f}", f"{p.total_reward:.2f}", f"{p.perfect:.0%}"
            )
            for result in results
            for name, p in result.policies.items()
        )
    missed = misses(results)
    return "\n".join(
        [*lines, "", *([f"Missed: {miss}" for miss in missed] or ["Every bar is met."])]
    )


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
