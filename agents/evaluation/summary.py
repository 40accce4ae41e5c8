"""Means over problems, with an interval only where the problems are independent draws."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Self

from pydantic import BaseModel, Field

from .details import Detail, by_problem, by_task
from .intervals import Estimate, mean_alone, mean_of, rate_of
from .sampling import draw_sizes, pass_at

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
    pass_at: dict[int, Estimate] = {}

    @classmethod
    def of(cls, details: Sequence[Detail]) -> Self:
        generated = all(detail.generated for detail in details)
        mean, rate = (mean_of, rate_of) if generated else (mean_alone, mean_alone)
        problems = list(by_problem(details).values())
        return cls.model_validate(
            {
                "episodes": len(details),
                "generated": generated,
                "score": _over(problems, mean, "score"),
                "return": _over(problems, mean, "total_reward"),
                "progress": _over(problems, mean, "progress"),
                "perfect_rate": _over(problems, rate, "perfect"),
                "success_rate": _over(problems, rate, "success"),
                "pass_at": {
                    k: rate([pass_at(k, samples) for samples in problems])
                    for k in draw_sizes(problems)
                },
            }
        )


class BaselineSummary(BaseModel, frozen=True):
    oracle: Summary
    no_reasoning: Summary | None
    no_reasoning_policy: str | None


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


def _over(
    problems: Sequence[Sequence[Detail]],
    estimate: Callable[[Sequence[float]], Estimate],
    measure: str,
) -> Estimate | None:
    """The samples of a problem are not independent, so they are averaged first."""
    values = [[getattr(sample, measure) for sample in samples] for samples in problems]
    return None if any(None in one for one in values) else estimate(list(map(fmean, values)))
