"""Which episodes a framework plays."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..agents.errors import EnvironmentFailure
from ..agents.evaluation.config import TaskNames
from ..agents.evaluation.config import task_names as named_tasks
from ..agents.evaluation.sessions import why_no_sandbox
from ..contracts.model import Json
from ..server import catalogue
from ..server.core import options

_MAX_SEEDS = 2**32


class Selection(BaseModel):
    """The options of `inference.py`, under the same names."""

    model_config = ConfigDict(extra="forbid")

    tasks: Annotated[TaskNames, Field(min_length=1)]
    seeds: int = Field(default=1, ge=1, le=_MAX_SEEDS)
    first_seed: int = Field(default=0, ge=0, le=options.MAX_SEED - _MAX_SEEDS)
    difficulty: int = Field(default=options.DEFAULT_DIFFICULTY, ge=1, le=5)
    split: options.Split = "eval"
    mode: options.Mode = "guided"
    reward_mode: options.RewardMode = "dense"

    @model_validator(mode="after")
    def _check_mode(self) -> Self:
        if not self.playable:
            raise ValueError(f"None of these tasks has the mode {self.mode}.")
        return self

    @property
    def playable(self) -> list[str]:
        """The tasks, less those that do not have the mode."""
        names = named_tasks(",".join(self.tasks))
        return [name for name in names if self.mode in catalogue.tasks()[name].modes]

    def resets(self) -> Iterator[dict[str, Json]]:
        """Seed by seed, so that the first few cover every task. A fixed problem comes once."""
        shared = self.model_dump(include={"difficulty", "split", "mode", "reward_mode"})
        names = self.playable
        for seed in range(self.first_seed, self.first_seed + self.seeds):
            yield from ({"task_name": name, "seed": seed, **shared} for name in names)
            names = [name for name in names if catalogue.family_of(name).generated]


def episode_name(reset: dict[str, Json]) -> str:
    return "{task_name}/{mode}/{split}/{difficulty}/{seed}".format(**reset)


def check_gradable(task_name: str) -> None:
    """Refuse before any tokens are spent on work that this machine cannot grade."""
    if catalogue.needs_confinement(task_name) and (reason := why_no_sandbox()):
        raise EnvironmentFailure(f"{task_name} cannot be graded here. {reason}")
