"""The scores file."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError

from ..server.options import SCENARIO_VERSION
from ..server.rubric import tidy
from .errors import RunError
from .records import Playthrough, Problem

BENCHMARK = "api_contract_validator"


class Detail(BaseModel, frozen=True):
    """One finished episode."""

    task: str
    seed: int
    difficulty: int
    split: str
    score: float
    perfect: bool
    steps: int
    success: bool
    rewards: list[float]
    unparsed_replies: int = 0

    @classmethod
    def of(cls, playthrough: Playthrough, threshold: float) -> Self:
        problem, steps = playthrough.problem, playthrough.steps
        return cls(
            task=problem.task_name,
            seed=problem.seed,
            difficulty=problem.difficulty,
            split=problem.split,
            score=playthrough.score,
            perfect=steps[-1].perfect,
            steps=len(steps),
            success=playthrough.succeeded(threshold),
            rewards=[step.reward for step in steps],
            unparsed_replies=sum(not step.parsed for step in steps),
        )

    @property
    def problem(self) -> Problem:
        return Problem(self.task, self.seed, self.difficulty, self.split)

    @property
    def total_reward(self) -> float:
        return tidy(sum(self.rewards))


class Scores(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    scenario_version: int
    model: str
    benchmark: str = BENCHMARK
    date: str
    settings: dict[str, Any]
    scores: dict[str, float]
    details: list[Detail]

    @classmethod
    def of(cls, model: str, settings: Mapping[str, Any], details: Sequence[Detail]) -> Self:
        return cls(
            scenario_version=SCENARIO_VERSION,
            model=model,
            date=datetime.now(UTC).isoformat(timespec="seconds"),
            settings=dict(settings),
            scores={
                task: round(fmean(detail.score for detail in group), 4)
                for task, group in by_task(details).items()
            },
            details=list(details),
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig"))
        except (OSError, UnicodeError, ValidationError) as error:
            raise RunError(f"{path} is not a scores file that can be read: {error}") from error

    def write(self, path: Path) -> None:
        """An episode takes one line, so that two files can be compared with `diff`."""
        head = self.model_dump_json(indent=2, exclude={"details"}).removesuffix("\n}")
        rows = ",\n".join(f"    {detail.model_dump_json()}" for detail in self.details)
        path.write_text(f'{head},\n  "details": [\n{rows}\n  ]\n}}\n', encoding="utf-8")


def by_task(details: Iterable[Detail]) -> dict[str, list[Detail]]:
    groups: dict[str, list[Detail]] = {}
    for detail in details:
        groups.setdefault(detail.task, []).append(detail)
    return groups
