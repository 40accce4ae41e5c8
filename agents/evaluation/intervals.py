"""Means with 95% confidence intervals. SciPy is slow to import, so it is loaded on first use."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist, fmean

# With fewer values a bootstrap interval is far too narrow to be worth showing.
MIN_SAMPLES = 10

_DIGITS = 6
# Resamples are drawn in batches of at most this many values, which bounds the memory.
_VALUES_PER_BATCH = 2_000_000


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
    """A percentile bootstrap, seeded so that the same values always give the same interval."""
    if len(values) < MIN_SAMPLES:
        return mean_alone(values)
    import numpy as np
    from scipy.stats import bootstrap

    batch = max(1, _VALUES_PER_BATCH // len(values))
    result = bootstrap((np.sort(values),), np.mean, batch=batch, method="percentile", rng=0)
    return _estimate(values, *map(float, result.confidence_interval))


def paired_gain(before: Sequence[float], after: Sequence[float]) -> Estimate:
    """The mean of `after - before`, where both lists are over the same episodes."""
    return mean_of([new - old for old, new in zip(before, after, strict=True)])


def rate_of(outcomes: Sequence[float]) -> Estimate:
    """Unlike a bootstrap, Wilson's interval has width at 0% and 100%.

    An outcome between 0 and 1 varies less than one that is either, so the interval then errs wide.
    """
    if len(outcomes) < MIN_SAMPLES:
        return mean_alone(outcomes)
    # SciPy's `binomtest` takes only whole counts.
    rate, weight = fmean(outcomes), NormalDist().inv_cdf(0.975) ** 2 / len(outcomes)
    centre, margin = rate + weight / 2, sqrt(weight * (rate * (1 - rate) + weight / 4))
    return _estimate(outcomes, (centre - margin) / (1 + weight), (centre + margin) / (1 + weight))


def mean_alone(values: Sequence[float]) -> Estimate:
    """For values that are not independent draws, so that any interval would be false."""
    return Estimate(_rounded(fmean(values)), None)


def _estimate(values: Sequence[float], low: float, high: float) -> Estimate:
    return Estimate(_rounded(fmean(values)), (_rounded(low), _rounded(high)))


def _rounded(value: float) -> float:
    return round(value, _DIGITS) + 0.0  # adding zero turns -0.0 into 0.0
