"""The formats of `contract-guardian export`. A new one is an entry in `FORMATS`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from rich.console import Console
from rich.progress import track

from ..folders.writing import has_folder
from ..server.core.family import Task
from .harbor import write_harbor
from .rows import Row, as_verl_row, make_row
from .selection import Selection
from .tables import write_jsonl, write_parquet


@dataclass(frozen=True, slots=True)
class Format:
    write: Callable[[Selection, Path], None]  # to a file or a folder, as the format needs
    takes: Callable[[Task], bool]  # Without `--tasks`, an export holds every task that it takes.
    # The endings of a file's name by which its readers know the format. Empty: any name will do.
    suffixes: tuple[str, ...] = ()


def _has_single_turn(task: Task) -> bool:
    return task.single_turn is not None


def _rows(selection: Selection) -> Iterator[Row]:
    console = Console(stderr=True)
    for options in track(selection.reset_options(), "Exporting", len(selection), console=console):
        yield make_row(options, instructions=selection.instructions, answer=selection.answers)


def _jsonl(selection: Selection, path: Path) -> None:
    write_jsonl(_rows(selection), path)


def _parquet(selection: Selection, path: Path) -> None:
    write_parquet(_rows(selection), path)


def _verl(selection: Selection, path: Path) -> None:
    write_parquet(map(as_verl_row, _rows(selection), count()), path)


FORMATS: Mapping[str, Format] = {
    "jsonl": Format(_jsonl, _has_single_turn, (".jsonl", ".json")),
    "parquet": Format(_parquet, _has_single_turn, (".parquet",)),
    "verl": Format(_verl, _has_single_turn, (".parquet",)),
    "harbor": Format(write_harbor, has_folder),
}
