"""Plan an audit and run it."""

import gc
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from multiprocessing import get_context

from rich.console import Console
from rich.progress import track

from ...contracts.model import Json
from ...debugging.grader import shared_grader
from ...server import catalogue
from ...server.core.options import DEFAULT_DIFFICULTY, ResetError
from ...server.domains.library import configured_library
from .measure import measure
from .prompts import token_counter
from .results import Cell, Measurement


def plan_cells(
    tasks: Sequence[str], difficulties: Sequence[Json], splits: Sequence[str], like: Cell
) -> list[Cell]:
    """With no tasks named, all that can be played. Raises `ValueError` for an unusable option."""
    if not (difficulties and splits):
        raise ValueError("Name at least one difficulty and one split.")
    token_counter(like.tokenizer)
    library = configured_library()
    cells = []
    named = [name for word in tasks for name in catalogue.groups().get(word, [word])]
    wanted = named or catalogue.default_tasks(like.mode)
    for task, difficulty, split in product(wanted, difficulties, splits):
        options = {**like.options(), "task": task, "difficulty": difficulty, "split": split}
        catalogue.checked_options(options, library)
        try:
            catalogue.start({**options, "seed": 0}, library)
        except ResetError:
            if tasks:
                raise
            continue
        cell = replace(like, task=task, difficulty=difficulty, split=split)
        # A debugging task is one project, whatever the seed, difficulty or split.
        if not catalogue.family_of(task).generated:
            cell = replace(cell, difficulty=DEFAULT_DIFFICULTY, split="train", seeds=1)
        cells.append(cell)
    if not cells:
        raise ValueError(f"{like.spec} supports no task at these difficulties.")
    return _playable(list(dict.fromkeys(cells)), by_name=bool(tasks))


def _playable(cells: list[Cell], *, by_name: bool) -> list[Cell]:
    contracts = [cell for cell in cells if not catalogue.needs_confinement(cell.task)]
    if contracts == cells or (status := shared_grader().status()).available:
        return cells
    lack = f"The tasks that run a player's code cannot run here: {status.reason}"
    if by_name:
        raise ValueError(lack)
    print(lack, file=sys.stderr)
    return contracts


def run_audit(cells: Sequence[Cell], jobs: int) -> list[Measurement]:
    def with_progress(results: Iterator[Measurement]) -> list[Measurement]:
        return list(track(results, "Auditing", total=len(cells), console=Console(stderr=True)))

    if jobs == 1 or len(cells) == 1:
        return with_progress(map(measure, cells))
    # Training holds many small objects, which the garbage collector would scan over and over.
    collect_seldom = partial(gc.set_threshold, 100_000)
    with ProcessPoolExecutor(jobs, get_context("spawn"), collect_seldom) as pool:
        return with_progress(pool.map(measure, cells))
