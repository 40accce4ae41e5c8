"""Means over episodes, with an interval only where the episodes are independent draws."""

from collections.abc import Callable, Sequence
from typing import Self

from pydantic import BaseModel, Field

from .details import Detail, by_task
from .intervals import Estimate, mean_alone, mean_of, rate_of

ALL_TASKS = "all"


class Summary(BaseModel, frozen=True, populate_by_name=True):
    """`score` and `success_rate` are None for episodes that were read from a format-1 file."""

    episodes: int
    generated: bool  # False: the episodes are of fixed projects, and there is no interval
    score: Estimate | None
    total_reward: Estimate = Field(alias="return")
    progress: Estimate
    perfect_rate: Estimate
    success_rate: Estimate | None

    @classmethod
    def of(cls, details: Sequence[Detail]) -> Self:
        generated = all(detail.generated for detail in details)
        mean, rate = (mean_of, rate_of) if generated else (mean_alone, mean_alone)
        return cls.model_validate(
            {
                "episodes": len(details),
                "generated": generated,
                "score": _if_known(mean, [detail.score for detail in details]),
                "return": mean([detail.total_reward for detail in details]),
                "progress": mean([detail.progress for detail in details]),
                "perfect_rate": rate([detail.perfect for detail in details]),
                "success_rate": _if_known(rate, [detail.success for detail in details]),
            }
        )


def grouped(details: Sequence[Detail]) -> dict[str, list[Detail]]:
    """The episodes of each task, and then of each total.

    `all` holds the generated tasks alone. Fixed projects are totalled under their family's name,
    because every seed of one is the same problem.
    """
    groups = by_task(details)
    tasks = set(groups)
    for detail in details:
        total = ALL_TASKS if detail.generated else detail.family
        if total not in tasks:  # a family of one task may have that task's name
            groups.setdefault(total, []).append(detail)
    return groups


def summaries(details: Sequence[Detail]) -> dict[str, Summary]:
    return {name: Summary.of(group) for name, group in grouped(details).items()}


def _if_known(
    estimate: Callable[[Sequence[float]], Estimate], values: Sequence[float | None]
) -> Estimate | None:
    known = [value for value in values if value is not None]
    return estimate(known) if len(known) == len(values) else None
