"""Means with 95% confidence intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

import numpy as np

# With fewer values a bootstrap interval is far too narrow to be worth showing.
MIN_SAMPLES = 10

_RESAMPLES = 10_000
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class Estimate:
    mean: float
    interval: tuple[float, float] | None

    def format(self, spec: str = ".2f") -> str:
        if self.interval is None:
            return f"{self.mean:{spec}}"
        low, high = self.interval
        return f"{self.mean:{spec}} [{low:{spec}}, {high:{spec}}]"


def mean_of(values: Sequence[float]) -> Estimate:
    """A percentile bootstrap, seeded so that a table can be made again."""
    if len(values) < MIN_SAMPLES:
        return Estimate(fmean(values), None)
    # Returns take few distinct values, so resampling their counts keeps large runs cheap.
    distinct, counts = np.unique(values, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(values), counts / len(values), _RESAMPLES)
    low, high = np.quantile(draws @ distinct / len(values), [0.025, 0.975])
    return Estimate(fmean(values), (float(low), float(high)))


def paired_gain(before: Sequence[float], after: Sequence[float]) -> Estimate:
    """The mean of after less before, over the same episodes."""
    return mean_of([round(new - old, 9) for old, new in zip(before, after, strict=True)])


def rate_of(outcomes: Sequence[bool]) -> Estimate:
    """Wilson's interval, which stays honest at 0% and 100%."""
    count, rate = len(outcomes), fmean(outcomes)
    if count < MIN_SAMPLES:
        return Estimate(rate, None)
    pull = _Z**2 / count
    centre = (rate + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return Estimate(rate, (max(centre - reach, 0.0), min(centre + reach, 1.0)))
