"""Turn the engine's findings about a finished scenario into a puzzle."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from ...contracts.paths import FieldPath, place
from ..detection import Finding, Puzzle
from ..dice import Dice
from ..material.attempts import require
from ..material.templates import Material

PuzzleMaker = Callable[[Material, int, Dice], Puzzle]  # the int is the difficulty


def fewest_look_alikes(planted: int, wanted: int) -> int:
    """A small body makes do with fewer than its level wants, down to three for each fault."""
    return min(wanted, 3 * planted)


def make_puzzle(
    scene: bytes,
    findings: Sequence[Finding],
    candidates: Iterable[str | FieldPath],
    rng: Dice,
    other_names: Mapping[str, Finding] | None = None,
) -> Puzzle:
    by_place = {place(finding.field_path): finding for finding in findings}
    require(len(by_place) == len(findings), "its paths cannot be told apart")
    for path, finding in (other_names or {}).items():
        by_place.setdefault(place(path), finding)
    return Puzzle(scene, tuple(findings), by_place, tuple(candidates), rng.below(2**32))
