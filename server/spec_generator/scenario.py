"""A detection scenario together with its answer key."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ...contracts.paths import FieldPath, format_path, place
from ..domains.attempts import require
from ..domains.templates import Material
from ..randomness import RandomSource


class Finding(NamedTuple):
    field_path: str
    violation_type: str
    description: str


@dataclass(frozen=True, slots=True)
class Puzzle:
    scene: bytes
    findings: tuple[Finding, ...]
    by_place: Mapping[FieldPath, Finding]  # under every path that a careful reader could give
    # Every candidate, faulty or not, in a random order. Few episodes buy a hint, so this waits.
    hint_order: Callable[[], Sequence[str]]


# From the material, the difficulty, the random source, the briefing and the number of faults.
PuzzleMaker = Callable[[Material, int, RandomSource, str, int], Puzzle]


def fault_count(asked: int | None, most: int) -> int:
    """A generator's `faults` argument: from 0 up to the level's own, which is the default."""
    if asked is None:
        return most
    if not 0 <= asked <= most:
        raise ValueError(f"the level has from 0 to {most} faults, not {asked}")
    return asked


def index_findings(
    findings: Sequence[Finding], other_names: Mapping[str, Finding] | None = None
) -> dict[FieldPath, Finding]:
    by_place = {place(finding.field_path): finding for finding in findings}
    for path, finding in (other_names or {}).items():
        by_place.setdefault(place(path), finding)
    return by_place


def make_puzzle(
    scene: bytes,
    findings: Sequence[Finding],
    candidates: Iterable[str | FieldPath],
    rng: RandomSource,
    other_names: Mapping[str, Finding] | None = None,
) -> Puzzle:
    by_place = index_findings(findings)
    require(len(by_place) == len(findings), "its paths cannot be told apart")
    for path, finding in (other_names or {}).items():
        by_place.setdefault(place(path), finding)
    paths = (*candidates, *(finding.field_path for finding in findings))
    return Puzzle(scene, tuple(findings), by_place, shuffled_later(paths, rng))


def shuffled_later(
    paths: Sequence[str | FieldPath], rng: RandomSource
) -> Callable[[], Sequence[str]]:
    """A puzzle's `hint_order`."""
    return partial(_shuffled_paths, paths, rng.below(2**32))


def _shuffled_paths(paths: Iterable[str | FieldPath], seed: int) -> list[str]:
    spelled = (path if isinstance(path, str) else format_path(path) for path in paths)
    return RandomSource(seed).shuffled(list(dict.fromkeys(spelled)))
