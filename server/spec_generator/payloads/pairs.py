"""What a pair is: two schemas for one field, and two values that each fit one of them only."""

from typing import NamedTuple

from ....contracts.model import Json, Schema


class Half(NamedTuple):
    schema: Schema
    value: Json  # meant to fit this schema, and to break the other half's


class Pair(NamedTuple):
    first: Half
    second: Half
    # Values that fit both schemas. The other items of an array hold these, so that the array
    # looks the same whichever schema is shown. A pair with none is never used in an array.
    neutral: tuple[Json, ...] = ()
    item: tuple[int, ...] = ()  # if the values are lists: the index at which they differ
