"""The result of one finished episode."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from pydantic import BaseModel, Field, FiniteFloat, computed_field

from ...server import catalogue
from ...server.core.options import Mode
from ...server.rubric import tidy
from ..policies.players import Usage
from .records import EpisodeRecord, Problem


@dataclass(frozen=True, slots=True)
class Tally:
    """Of a single-turn list of faults or consumers."""

    right: int
    wrong: int
    faults: int  # how many there were to name


class Detail(BaseModel, frozen=True):
    """`score` and `success` are None only for an episode that was read from a format-1 file."""

    task: str
    family: str
    generated: bool  # False: the task is one fixed project, whatever the seed
    seed: int
    difficulty: int
    split: str
    mode: Mode = "guided"
    sample: int = 0
    score: FiniteFloat | None
    progress: FiniteFloat
    perfect: bool
    steps: int
    success: bool | None
    rewards: list[FiniteFloat]
    unparsed_replies: int = 0
    cut_off_replies: int = 0
    usage: Usage = Usage()
    # Only a training run's evaluation counts it.
    tally: Tally | None = Field(default=None, exclude_if=lambda tally: tally is None)

    @classmethod
    def of(cls, record: EpisodeRecord, threshold: float) -> Self:
        problem, steps = record.problem, record.steps
        family = catalogue.family_of(problem.task_name)
        return cls(
            task=problem.task_name,
            family=family.name,
            generated=family.generated,
            seed=problem.seed,
            difficulty=problem.difficulty,
            split=problem.split,
            mode=problem.mode,
            sample=record.sample,
            score=record.score,
            progress=steps[-1].progress,
            perfect=steps[-1].perfect,
            steps=len(steps),
            success=record.succeeded(threshold),
            rewards=[step.reward for step in steps],
            unparsed_replies=sum(not step.parsed for step in steps),
            cut_off_replies=sum(step.truncated for step in steps),
            usage=sum((step.usage for step in steps), Usage()),
        )

    @property
    def problem(self) -> Problem:
        return Problem(self.task, self.seed, self.difficulty, self.split, self.mode)

    @computed_field(alias="return")  # type: ignore[prop-decorator]
    @property
    def total_reward(self) -> float:
        return tidy(sum(self.rewards))


def by_task(details: Iterable[Detail]) -> dict[str, list[Detail]]:
    groups: dict[str, list[Detail]] = {}
    for detail in details:
        groups.setdefault(detail.task, []).append(detail)
    return groups


def by_problem(details: Iterable[Detail]) -> dict[Problem, list[Detail]]:
    """The samples of each problem. Every episode of a fixed project is a sample of one problem."""
    groups: dict[Problem, list[Detail]] = {}
    for detail in details:
        problem = detail.problem
        if not detail.generated:
            problem = replace(problem, seed=0, difficulty=0, split="")
        groups.setdefault(problem, []).append(detail)
    return groups
