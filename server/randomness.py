"""The random source of every scenario."""

from bisect import bisect
from collections.abc import Callable, MutableSequence, Sequence
from itertools import accumulate
from math import floor
from random import Random
from typing import TypeVar

T = TypeVar("T")


class RandomSource:
    """Draws that rest on `random()` alone, the one method that Python keeps across versions.

    They also take a third of the time of `Random`'s own, which pay for exactly even odds.
    """

    __slots__ = ("random",)

    def __init__(self, seed: int | str) -> None:
        self.random: Callable[[], float] = Random(seed).random

    def randint(self, low: int, high: int) -> int:
        return low + floor(self.random() * (high - low + 1))

    def below(self, limit: int) -> int:
        return floor(self.random() * limit)

    def choice(self, options: Sequence[T]) -> T:
        return options[floor(self.random() * len(options))]

    def choices(self, options: Sequence[T], count: int) -> list[T]:
        random, size = self.random, len(options)
        return [options[floor(random() * size)] for _ in range(count)]

    def weighted(self, options: Sequence[T], weights: Sequence[float]) -> T:
        steps = list(accumulate(weights))
        return options[bisect(steps, self.random() * steps[-1])]

    def sample(self, options: Sequence[T], count: int) -> list[T]:
        random, left, size = self.random, list(options), len(options)
        return [left.pop(floor(random() * n)) for n in range(size, size - count, -1)]

    def shuffled(self, options: Sequence[T]) -> list[T]:
        return self.sample(options, len(options))

    def shuffle(self, items: MutableSequence[T]) -> None:
        items[:] = self.sample(items, len(items))
