"""Paired differences between two runs. The unit is a problem, however often it was sampled."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import attrgetter
from statistics import fmean

from pydantic import BaseModel

from ..errors import RunError
from ..evaluation.details import Detail, by_problem
from ..evaluation.intervals import MIN_SAMPLES, Estimate, mean_alone, paired_gain
from ..evaluation.records import Problem
from ..evaluation.sampling import draw_sizes, pass_at
from ..evaluation.scores import Scores
from ..evaluation.summary import grouped
from .command import Measure

Samples = Mapping[Problem, Sequence[Detail]]

_ATTRIBUTES = {"return": "total_reward"}
_TIE = 1e-9  # Means of the same values in another order differ by less.


class Difference(BaseModel, frozen=True):
    a: float
    b: float
    difference: Estimate  # of B minus A
    b_higher: int  # on so many problems
    b_lower: int


class Row(BaseModel, frozen=True):
    problems: int
    generated: bool  # False: the problems are fixed projects, and there is no interval
    measured: Difference
    pass_at: dict[int, Difference]


class Comparison(BaseModel, frozen=True):
    a: str
    b: str
    measure: Measure
    tasks: dict[str, Row]  # and then the totals
    notes: list[str]


def compared(a: Scores, b: Scores, measure: Measure | None = None) -> Comparison:
    """Raises `RunError` if the runs have no problem or no such measure in common."""
    if a.scenario_version != b.scenario_version:
        raise RunError(
            f"A has scenario version {a.scenario_version} and B has {b.scenario_version}, so a "
            "seed means another scenario in each. Score both with one release."
        )
    has_scores = all(one.score is not None for one in (*a.details, *b.details))
    if measure in ("score", "success") and not has_scores:
        raise RunError(f"A file of format 1 has no {measure}. Use --measure progress.")
    measure = measure or ("score" if has_scores else "progress")

    first, second = by_problem(a.details), by_problem(b.details)
    shared = [samples[0] for problem, samples in first.items() if problem in second]
    if not shared:
        raise RunError(
            f"The files have no problem in common. A has {_extent(a)}. B has {_extent(b)}."
        )
    tasks = {name: _row(group, first, second, measure) for name, group in grouped(shared).items()}
    notes = [*_unpaired(first, second), *_other_settings(a, b), *_missing_intervals(tasks)]
    return Comparison(a=a.model, b=b.model, measure=measure, tasks=tasks, notes=notes)


def _row(group: Sequence[Detail], first: Samples, second: Samples, measure: Measure) -> Row:
    problems = list(by_problem(group))
    sides = [[side[problem] for problem in problems] for side in (first, second)]
    generated = all(one.generated for one in group)
    value = attrgetter(_ATTRIBUTES.get(measure, measure))

    def difference(of_samples: Callable[[Sequence[Detail]], float]) -> Difference:
        a, b = ([of_samples(samples) for samples in side] for side in sides)
        gains = [new - old for old, new in zip(a, b, strict=True)]
        return Difference(
            a=mean_alone(a).mean,
            b=mean_alone(b).mean,
            difference=paired_gain(a, b) if generated else mean_alone(gains),
            b_higher=sum(gain > _TIE for gain in gains),
            b_lower=sum(gain < -_TIE for gain in gains),
        )

    sizes = draw_sizes([*sides[0], *sides[1]])
    return Row(
        problems=len(problems),
        generated=generated,
        measured=difference(lambda samples: fmean(map(value, samples))),
        pass_at={k: difference(partial(pass_at, k)) for k in sizes},
    )


def _extent(scores: Scores) -> str:
    if not scores.details:
        return "no episodes"
    seeds = [one.seed for one in scores.details]
    parts = [
        f"{name} {', '.join(dict.fromkeys(str(getattr(one, name)) for one in scores.details))}"
        for name in ("task", "difficulty", "split", "mode")
    ]
    return "; ".join([*parts, f"seeds {min(seeds)} to {max(seeds)}"])


def _unpaired(first: Samples, second: Samples) -> Iterator[str]:
    for name, own, other in (("A", first, second), ("B", second, first)):
        if alone := own.keys() - other.keys():
            yield f"Problems that only {name} played are left out: {len(alone)} of {len(own)}."


def _other_settings(a: Scores, b: Scores) -> Iterator[str]:
    """A policy has no temperature, so only settings that both runs have can differ."""
    for key, value in a.settings.items():
        if b.settings.get(key, value) != value:
            yield f"`{key}` is {json.dumps(value)} in A and {json.dumps(b.settings[key])} in B."


def _missing_intervals(tasks: Mapping[str, Row]) -> Iterator[str]:
    if any(row.generated and row.problems < MIN_SAMPLES for row in tasks.values()):
        yield f"An interval needs {MIN_SAMPLES} problems. Play more seeds."
    if not all(row.generated for row in tasks.values()):
        yield "A fixed project is one problem whatever the seed, so it has no interval."
