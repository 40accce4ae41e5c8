"""Pairs for a field that holds a list of scalars."""

from collections.abc import Iterator, Sequence

from ....contracts.model import Json, Schema
from ...randomness import RandomSource
from .pairs import Half, Pair


def list_of(item: Schema, **keywords: Json) -> Schema:
    return {"type": "array", "items": item, **keywords}


def among_items(pair: Pair, rng: RandomSource) -> Pair:
    """The pair's value at one place in a list whose other items fit both schemas."""
    others = list(dict.fromkeys(pair.neutral))[: rng.randint(1, 2)]
    at = rng.randint(0, len(others))
    first, second = (
        Half(list_of(half.schema), [*others[:at], half.value, *others[at:]])
        for half in (pair.first, pair.second)
    )
    return Pair(first, second, (others,), (at,))


def count_pairs(item: Schema, distinct: Sequence[Json], rng: RandomSource) -> Iterator[Pair]:
    """Few items against many, and many distinct items against a few with a repeat."""
    if len(distinct) < 3:
        return
    for repeats in (False, True):
        a, b, c = rng.sample(distinct, 3)
        most = rng.choice((3, 4, 5, 10))
        if repeats:
            few = Half(list_of(item, maxItems=2), [c, c])
            many = Half(list_of(item, maxItems=most, uniqueItems=True), [a, b, c])
        else:
            few = Half(list_of(item, minItems=1, maxItems=2), [c])
            many = Half(list_of(item, minItems=2, maxItems=most), [a, b, c])
        yield Pair(few, many, ([b, a],))


def list_or_joined(item: Schema, distinct: Sequence[Json]) -> Pair:
    """A list, and the same as one string with commas."""
    joined = Half({"type": "string"}, ",".join(map(str, distinct[-2:])))
    return Pair(Half(list_of(item), list(distinct[:2])), joined)
