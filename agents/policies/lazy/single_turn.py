"""How many guesses a single-turn list should hold, when the number of faults is not told.

A list earns (right - wrong) / faults, but never less than 0. So a long shot costs nothing, and a
list can pay although each of its guesses is more often wrong than right.
"""

from collections.abc import Sequence
from itertools import accumulate

from ....server import rubric
from ....server.families.generation import FAULTLESS_SHARE
from ...oracle import Observation
from .answers import most_faults
from .policy import phases_of

_LEAST_CHANCE = 1e-4


def best_length(chances: Sequence[float], observation: Observation) -> int:
    """How many of the likeliest candidates to name. `chances` is in descending order."""
    most = most_faults(observation["task_name"], observation["difficulty"])
    faultless = 0.0 if "fix_proposal" in phases_of(observation) else FAULTLESS_SHARE
    rewards = expected_rewards(chances, most, faultless)
    return rewards.index(max(rewards))


def expected_rewards(chances: Sequence[float], most: int, faultless: float) -> list[float]:
    """Of each length of list from 0 up, if every number of faults up to `most` is as likely."""
    bounded = (min(max(chance, _LEAST_CHANCE), 1 - _LEAST_CHANCE) for chance in chances)
    odds = [chance / (1 - chance) for chance in bounded]
    most = min(most, len(odds))
    # inside[k][n]: the summed odds of every way to place n faults among the first k candidates.
    # outside[k][n]: the same among the others.
    inside, outside = _ways(odds, most), _ways(odds[::-1], most)[::-1]
    rewards = [faultless]
    # A list of twice as many as there can be faults has no more right guesses than wrong ones.
    for length in range(1, min(len(odds) + 1, 2 * most)):
        earned = sum(
            rubric.net_share(right, length - right, faults)
            * (inside[length][right] * outside[length][faults - right] / outside[0][faults])
            for faults in range(1, most + 1)
            for right in range(length // 2 + 1, min(length, faults) + 1)
        )
        rewards.append(earned * (1 - faultless) / most)
    return rewards


def _ways(odds: Sequence[float], most: int) -> list[list[float]]:
    def with_one_more(ways: list[float], own: float) -> list[float]:
        return [same + own * fewer for same, fewer in zip(ways, [0.0, *ways], strict=False)]

    return list(accumulate(odds, with_one_more, initial=[1.0] + [0.0] * most))
