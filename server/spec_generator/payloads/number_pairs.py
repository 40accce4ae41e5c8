"""Pairs that differ in a number's range, exclusive limit or step.

A higher and a lower maximum would be no pair, because a large value would then be the likelier
fault. So each schema is the stricter one at one end, and each value lies at one end. No floor
lies above the field's own, where it would outlaw ordinary values: the looser schema omits it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ....contracts.model import Schema
from ...domains.declarations import ceilings, plain
from ...domains.templates import Values
from ...randomness import RandomSource
from .pairs import Half, Pair

_LARGEST = 1e12  # a user's limit beyond this stands for "no limit"


@dataclass(frozen=True, slots=True)
class _Scale:
    """A field's values, counted in its smallest unit: a step, or one in the last decimal."""

    type: str
    unit: float
    first: int
    last: int

    def number(self, units: int) -> float:
        return plain(round(units * self.unit, 4))

    def between(self, first: int, last: int, rng: RandomSource) -> float:
        return self.number(rng.randint(first, last))

    def too_low(self, rng: RandomSource) -> float:
        """A little under the floor, and negative only if the floor is not positive."""
        lowest = self.first - (self.last - self.first) // 20 - 1
        return self.between(max(lowest, 0) if self.first > 0 else lowest, self.first - 1, rng)

    def schema(self, **limits: int) -> Schema:
        step = {"multipleOf": self.unit} if self.unit > 1 else {}
        return {"type": self.type, **{key: self.number(n) for key, n in limits.items()}, **step}


def number_pairs(values: Values, rng: RandomSource) -> Iterator[Pair]:
    if scale := _scale(values, rng):
        yield _exclusive_pair(scale, rng)
        if scale.unit > 1:
            yield from _step_pairs(scale, rng)
    for _ in range(0 if values.fixed else 2):
        if scale := _scale(values, rng):
            yield from _range_pairs(scale, rng)


def _scale(values: Values, rng: RandomSource) -> _Scale | None:
    if values.bounds:
        low, high, step = values.bounds[0], rng.choice(ceilings(values)), values.step
    elif "maximum" in values.keywords:
        low, high = values.keywords.get("minimum", 0), values.keywords["maximum"]
        step = values.keywords.get("multipleOf", 1)
    else:
        return None
    if max(abs(low), abs(high), step) > _LARGEST:
        return None
    span = high - low
    unit = step if values.type == "integer" else 0.1 if span > 200 else 0.01 if span > 0.5 else 1e-4
    first, last = math.ceil(round(low / unit, 6)), math.floor(round(high / unit, 6))
    return _Scale(values.type, unit, first, last) if last - first >= 2 else None


def _exclusive_pair(scale: _Scale, rng: RandomSource) -> Pair:
    first, last = scale.first, scale.last
    if first > 0:
        low = Half(scale.schema(minimum=0, exclusiveMaximum=last), 0)
        high = Half(scale.schema(exclusiveMinimum=0, maximum=last), scale.number(last))
    else:
        low = Half(scale.schema(exclusiveMaximum=last), scale.too_low(rng))
        high = Half(scale.schema(minimum=first, maximum=last), scale.number(last))
    return Pair(low, high, tuple(scale.between(first + 1, last - 1, rng) for _ in range(2)))


def _range_pairs(scale: _Scale, rng: RandomSource) -> Iterator[Pair]:
    first, last = scale.first, scale.last
    span = last - first
    grain = 10 ** max(int(math.log10(span / 8)), 0)  # people choose round limits
    ceiling = (math.ceil(last - span * rng.random() * 0.3) - 1) // grain * grain
    if first < ceiling:
        high = scale.between(ceiling + 1, min(last, ceiling + span // 10 + 1), rng)
        yield Pair(
            Half(scale.schema(maximum=ceiling), scale.too_low(rng)),
            Half(scale.schema(minimum=first, maximum=last), high),
            tuple(scale.between(first, ceiling, rng) for _ in range(2)),
        )


def _step_pairs(scale: _Scale, rng: RandomSource) -> Iterator[Pair]:
    """Two steps of which neither divides the other, such as 10 and 15."""
    step = int(scale.unit)
    other = step * 3 // 2 if step % 2 == 0 else 2 * step // next(_odd_factors(step), step)
    low, high = scale.first * step, scale.last * step

    def multiples(of: int) -> range:
        return range(-(-low // of) * of, high + 1, of)

    def half(own: int, rival: int) -> Half | None:
        """Its limits are multiples of its step, and its value is within the rival's limits."""
        allowed, rivals = multiples(own), multiples(rival)
        if not allowed or not rivals:
            return None
        limits = {"type": scale.type, "minimum": allowed[0], "maximum": allowed[-1]}
        drawn = (v for v in rng.choices(allowed, 12) if v % rival and rivals[0] < v < rivals[-1])
        return next((Half({**limits, "multipleOf": own}, value) for value in drawn), None)

    common = multiples(math.lcm(step, other))
    for _ in range(2):
        if (first := half(step, other)) and (second := half(other, step)):
            yield Pair(first, second, tuple(rng.choices(common, 2)) if common else ())


def _odd_factors(number: int) -> Iterator[int]:
    return (factor for factor in (3, 5, 7) if number % factor == 0)
