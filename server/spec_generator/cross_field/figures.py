"""Round numbers, which people choose for limits and which keep the arithmetic easy."""

from itertools import pairwise

_ROUND_STEPS = tuple(digit * 10**power for power in range(9) for digit in (1, 2, 5))


def round_step(size: float, steps: tuple[int, ...] = _ROUND_STEPS) -> int:
    """The largest of the steps that is at most `size`, or else the smallest."""
    return max((step for step in steps if step <= size), default=steps[0])


def round_amounts(low: int, high: int) -> range:
    """The amounts within the bounds that have about two significant digits."""
    step = 10 ** max(len(str(high - low)) - 2, 0)
    return range(low + -low % step, high + 1, step)


def neighbouring_limits(usual: int) -> list[tuple[int, int]]:
    """Round limits near the usual one, in pairs of a lower and the next higher."""
    step = round_step(usual / 4)
    limits = (step * (usual // step + shift) for shift in range(-2, 2))
    return list(pairwise(limit for limit in limits if limit > 0))
