"""The outline of an incident: how many consumers each candidate change breaks, and what mends them.

A release changes several fields. Each field has a few candidates, and each candidate a slot: the
consumers that it alone breaks. A release takes one slot of each field. So knowing that one consumer
broke says little about the others, and the slots are small.

The numbers 0 to 4 stand for the five strategies, in an order that is drawn for each incident. A
strategy passes if it mends every slot of the release.

In the guided cascade, tracing tells the player which slots broke, so those must not settle the fix.
There the release also makes one of the first three fields nullable. That breaks nobody, so no trace
shows which it was, and the constraints turn on it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

ANY = frozenset(range(5))
_ONE_EACH = tuple(frozenset({label}) for label in range(5))
_THIRDS = (frozenset({0, 1}), frozenset({2, 3}), frozenset({4}))
# Every row shares exactly one strategy with every column, and each strategy gets three or four of
# the sixteen pairs:
#   0 0 0 1
#   3 4 4 1
#   3 4 4 1
#   3 2 2 2
_ROWS = ({0, 1}, {3, 4, 1}, {3, 4, 1}, {3, 2})
_COLUMNS = ({0, 3}, {0, 4, 2}, {0, 4, 2}, {1, 2})
# Each shares exactly one strategy with each of the thirds.
_ACROSS_THIRDS = ({0, 2, 4}, {0, 3, 4}, {1, 2, 4}, {1, 3, 4})

Picks = tuple[int, ...]  # a release: the index of a slot for each of the layout's `choices`


class Slot(NamedTuple):
    size: int
    mended_by: frozenset[int] = ANY
    changes: bool = True  # False: the field stays as it is


_NULLABLE = tuple(Slot(0, third) for third in _THIRDS)


@dataclass(frozen=True, slots=True, eq=False)
class Layout:
    fields: tuple[tuple[Slot, ...], ...]  # dependants are among the first one's consumers
    outcomes: tuple[frozenset[int], ...] = (ANY,)  # what may pass. Each is as likely as another.
    idle: int = 0  # consumers that no candidate breaks
    nullable: tuple[Slot, ...] = ()  # for each of the first fields, if it is the nullable one
    affected: int | None = None  # given: no release breaks any other number

    @property
    def choices(self) -> tuple[tuple[Slot, ...], ...]:
        return (*self.fields, self.nullable) if self.nullable else self.fields

    @property
    def candidates(self) -> int:
        """How many each field needs."""
        return max(sum(slot.changes for slot in slots) for slots in self.fields)

    @property
    def consumers(self) -> int:
        return self.idle + sum(slot.size for slots in self.fields for slot in slots)


@cache
def releases(layout: Layout) -> Mapping[int, Sequence[Sequence[Picks]]]:
    """By the number of consumers that break, the releases of each outcome."""
    found: dict[int, dict[frozenset[int], list[Picks]]] = {}
    for picks in product(*(range(len(slots)) for slots in layout.choices)):
        slots = [slots[pick] for slots, pick in zip(layout.choices, picks, strict=True)]
        passing = ANY.intersection(*(slot.mended_by for slot in slots))
        count = sum(slot.size for slot in slots)
        possible = any(slot.changes for slot in slots) and layout.affected in (None, count)
        if possible and (passing in layout.outcomes or not count):
            found.setdefault(count, {}).setdefault(passing, []).append(picks)
    return {count: list(by_outcome.values()) for count, by_outcome in found.items()}


def _slots(*sizes: int) -> tuple[Slot, ...]:
    return tuple(map(Slot, sizes))


def _one_each(outcomes: Sequence[frozenset[int]]) -> tuple[Slot, ...]:
    return tuple(Slot(1, outcome) for outcome in outcomes)


def even(sizes: Sequence[int], candidates: int = 4) -> Layout:
    """For tracing. Every release breaks so many consumers of each field."""
    return Layout(tuple(_slots(size) * candidates for size in sizes))


def even_fix(sizes: Sequence[int]) -> Layout:
    """The same for a fix, which the first two fields decide together."""
    deciding = (
        tuple(Slot(size, frozenset(labels)) for labels in lines)
        for size, lines in zip(sizes, (_ROWS, _COLUMNS), strict=False)
    )
    return Layout((*deciding, *even(sizes[2:]).fields), _ONE_EACH)


def even_cascade(sizes: Sequence[int]) -> Layout:
    """The same for a fix after a trace, which the first field and the nullable one decide."""
    first = tuple(Slot(sizes[0], frozenset(labels)) for labels in _ACROSS_THIRDS)
    return Layout((first, *even(sizes[1:]).fields), _ONE_EACH, nullable=_NULLABLE)


def small_cascade(affected: int) -> Layout:
    """Below difficulty 3. So many of three fields break a consumer, and that decides nothing."""
    slots = (*_slots(1) * affected, Slot(0, changes=False))
    return Layout((slots,) * 3, _THIRDS, nullable=_NULLABLE, affected=affected)


def uneven(*fields: Sequence[int]) -> Layout:
    """For tracing, with a release for every count. Each field also gets a harmless candidate."""
    return Layout(tuple(_slots(0, *sizes) for sizes in fields))


def uneven_fix(*fields: Sequence[int]) -> Layout:
    """The same for a fix. A lone consumer must be able to decide it, so one more field does."""
    return Layout((*uneven(*fields).fields, (Slot(0), *_one_each(_ONE_EACH))), _ONE_EACH)


# Below difficulty 3, each strategy passes a third of the time, and some pass together.
ONE_OF_THREE_FIELDS = Layout(
    tuple((slot, Slot(0, changes=False)) for slot in _one_each(_THIRDS)), _THIRDS
)
THIRDS = Layout((_one_each(_THIRDS), _slots(1, 1, 1)), _THIRDS)
UNEVEN_THIRDS = Layout(((Slot(0), *_one_each(_THIRDS)),) * 2, _THIRDS)


@cache
def plain(fields: int, candidates: int, affected: int, most: int, for_fix: bool) -> Layout:
    """For a user's document that has too little for its level's layout. It is easier to guess."""
    first, *others = (len(range(index, affected, fields)) for index in range(fields))
    outcomes = _ONE_EACH[:candidates] if for_fix else (ANY,) * candidates
    deciding = tuple(Slot(first, outcome) for outcome in outcomes)
    idle = candidates * (most - affected)
    return Layout((deciding, *even(others, candidates).fields), outcomes, idle)
