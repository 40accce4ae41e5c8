"""Which episodes an export holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from ..contracts.model import Json


class ExportError(ValueError):
    """The export cannot be made. The message says why."""


@dataclass(frozen=True, slots=True)
class Selection:
    tasks: Sequence[str]
    seeds: range
    difficulties: Sequence[int]
    split: str = "train"
    spec: str | None = None
    instructions: bool = True  # whether a prompt holds the task's description
    answers: bool = False  # whether each episode comes with a worked answer

    def __len__(self) -> int:
        return len(self.tasks) * len(self.seeds) * len(self.difficulties)

    def reset_options(self) -> Iterator[dict[str, Json]]:
        """Seed by seed, so that the first part of an export is as mixed as the whole."""
        same = {"split": self.split, "spec": self.spec}
        for seed in self.seeds:
            for difficulty, task in product(self.difficulties, self.tasks):
                yield {"task_name": task, "seed": seed, "difficulty": difficulty, **same}
