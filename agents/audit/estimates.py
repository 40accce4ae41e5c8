"""Means over the seeds, with the margin beyond which they are more than chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from ..policies.learned.features import rank


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean over the seeds."""

    mean: float
    error: float | None  # its standard error, unless there are too few seeds to tell

    def clearly_over(self, bar: float) -> bool:
        return self.error is not None and self.mean > bar + STANDARD_ERRORS * self.error + 1e-9


# An audit makes about a hundred comparisons. Chance takes one in 4,000 over this margin.
STANDARD_ERRORS = 3.5
FEWEST_SEEDS = 20


def estimate(samples: Sequence[float]) -> Estimate:
    enough = len(samples) >= FEWEST_SEEDS
    return Estimate(fmean(samples), stdev(samples) / math.sqrt(len(samples)) if enough else None)


def area_under_curve(chances: Sequence[float | None], right: Sequence[bool]) -> float | None:
    """How often a right guess is ranked above a wrong one. None unless the view sees both."""
    pairs = [(c, answer) for c, answer in zip(chances, right, strict=True) if c is not None]
    wrong = [chance for chance, answer in pairs if not answer]
    ranks = [rank(chance, wrong) for chance, answer in pairs if answer]
    return fmean(ranks) if ranks and wrong else None
