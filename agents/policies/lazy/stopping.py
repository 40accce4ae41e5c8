"""How many guesses pay, given each candidate's chance and the number of faults that are left.

Candidates are tried from the likeliest down. A miss makes the rest likelier and a hit makes them
less likely, so a guess that loses on its own can still be worth making for what follows it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

_LEAST_CHANCE = 1e-4


@dataclass(frozen=True, slots=True)
class Stakes:
    hit: float
    miss: float
    finish: float = 0.0  # what finding the last one is worth, beyond the hit


class Plan:
    """Tables by a candidate's rank, and by how many faults lie at that rank or after it."""

    def __init__(self, chances: Sequence[float], faults: int, guesses: int, stakes: Stakes) -> None:
        """`chances` is in descending order, and only the first `guesses` of them can be tried."""
        self._faults = faults = min(faults, len(chances))
        self._guesses = min(guesses, len(chances))
        self._hit_chance = _hit_chances(chances, faults, self._guesses)
        self._worth = [[stakes.finish] + [0.0] * faults for _ in range(self._guesses + 1)]
        for rank in reversed(range(self._guesses)):
            later = self._worth[rank + 1]
            for left in range(1, faults + 1):
                hit = self._hit_chance[rank][left]
                gain = hit * (stakes.hit + later[left - 1]) + (1 - hit) * (
                    stakes.miss + later[left]
                )
                self._worth[rank][left] = max(gain, 0.0)

    def pays(self, rank: int, left: int) -> bool:
        return rank < self._guesses and left > 0 and self._worth[rank][min(left, self._faults)] > 0

    def best_opening(self, stakes: Stakes) -> int:
        """How many to guess at once, at these stakes, before going on one at a time."""
        left_chance = [0.0] * self._faults + [1.0]
        earned, totals = 0.0, []
        for rank in range(self._guesses):
            hits = [p * h for p, h in zip(left_chance, self._hit_chance[rank], strict=True)]
            earned += sum(hits) * stakes.hit + (1 - sum(hits)) * stakes.miss
            moved = zip(left_chance, hits, [*hits[1:], 0.0], strict=True)
            left_chance = [chance - leaving + arriving for chance, leaving, arriving in moved]
            later = zip(left_chance, self._worth[rank + 1], strict=True)
            totals.append(earned + sum(chance * worth for chance, worth in later))
        return 1 + totals.index(max(totals))


def _hit_chances(chances: Sequence[float], faults: int, ranks: int) -> list[list[float]]:
    """The chance of a fault at each rank, given that exactly so many lie there or after it."""
    bounded = [min(max(chance, _LEAST_CHANCE), 1 - _LEAST_CHANCE) for chance in chances]
    # ways[n]: the summed odds of every way to place n faults among the ranks seen so far.
    ways = [1.0] + [0.0] * faults
    table = []
    for rank in reversed(range(len(bounded))):
        odds = bounded[rank] / (1 - bounded[rank])
        here = [0.0] + [odds * fewer for fewer in ways[:-1]]
        ways = [with_it + without for with_it, without in zip(here, ways, strict=True)]
        if rank < ranks:
            table.append([h / w if w else 1.0 for h, w in zip(here, ways, strict=True)])
    return table[::-1]
