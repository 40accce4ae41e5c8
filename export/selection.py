"""Which episodes an export holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from ..contracts.model import Json
from ..server import catalogue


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
    grader_image: str = ""  # for a format whose tasks are graded in a container

    def __len__(self) -> int:
        each = len(self.seeds) * len(self.difficulties)
        return sum(each if catalogue.family_of(task).generated else 1 for task in self.tasks)

    def reset_options(self) -> Iterator[dict[str, Json]]:
        """Seed by seed, so that any first part is as mixed as the whole. A fixed task is one."""
        same = {"split": self.split, "spec": self.spec}
        for seed in self.seeds:
            for difficulty, task in product(self.difficulties, self.tasks):
                is_first = (seed, difficulty) == (self.seeds[0], self.difficulties[0])
                if is_first or catalogue.family_of(task).generated:
                    yield {"task_name": task, "seed": seed, "difficulty": difficulty, **same}
