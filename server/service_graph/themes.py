"""Which ways of changing a field stand as candidates beside each other, and what mends them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ...contracts.migration import STRATEGIES
from ...contracts.model import Side
from .ways import SORTS, Sort, Way

ALIAS, DUAL_WRITE, DEPRECATION = "field_alias", "dual_write", "deprecation_window"
VERSION_BUMP, CONSUMER_PATCH = "version_bump", "consumer_patch"
# Both give a response its old field back, so only a constraint can tell them apart.
RESTORING = (DUAL_WRITE, DEPRECATION)

OPERATION_REMOVED = Way("operation removed")
_REMOVED, _OPTIONAL, _REQUIRED = Way("removed"), Way("optional"), Way("required")
_NULL, _OBJECT, _RENAMED = Way(value="null"), Way(value="object"), Way(renames=True)
_STRING = Way(value="string")
_RETYPED = (_STRING, _OBJECT)
_ENUM = (Way(value="enum"), Way(value="enum", index=1))
_ABSENT = (_REMOVED, _OPTIONAL)
# These renames change the value too, so whether an alias is enough depends on the consumers.
_RENAMED_NULL = tuple(Way(value="null", renames=True, index=index) for index in (0, 1))
_RENAMED_RETYPED = tuple(
    tuple(Way(value=way.value, renames=True, index=index) for way in _RETYPED) for index in (0, 1)
)


@dataclass(frozen=True, slots=True, eq=False)
class Theme:
    side: Side
    ways: int  # how many each field has. Operations make up the rest of the candidates.
    options: Mapping[Sort, tuple[tuple[Way, ...], ...]]  # a field gets one of those for its sort
    weights: Mapping[str, int]  # by strategy: how much of that strategy's wins this theme has
    contested: tuple[str, ...]  # the strategies that a detail of the consumers can defeat

    @property
    def removes_operation(self) -> bool:
        return (OPERATION_REMOVED,) in self.options.get("other", ())


def _suit(ways: tuple[Way, ...], sort: Sort) -> bool:
    values = {way.value for way in ways}
    # A number more believably becomes text, so it is wrapped only as a second change of type.
    wraps_number = sort == "number" and "object" in values and "string" not in values
    return not wraps_number and all(way.suits(sort) for way in ways)


def _theme(
    side: Side,
    options: list[tuple[Way, ...]],
    weights: tuple[int, int, int, int, int],
    contested: tuple[str, ...] = (),
) -> Theme:
    by_sort = {
        sort: suited
        for sort in SORTS
        if (suited := tuple(ways for ways in options if _suit(ways, sort)))
    }
    by_strategy = dict(zip(STRATEGIES, weights, strict=True))
    return Theme(side, len(options[0]), by_sort, by_strategy, contested)


_VALUED = (*_RETYPED, _ENUM[0])
_ONE_NAME: list[tuple[Way, ...]] = [(way,) for way in (_RENAMED_NULL[0], *_RENAMED_RETYPED[0])]
_EVERY_AMENDMENT = (ALIAS, *RESTORING)

# The weights are those of field_alias, dual_write, deprecation_window, version_bump and
# consumer_patch. From level 3, the generator derives a fix's odds from them.
THEMES = (
    _theme(
        "response",
        [(_RENAMED_NULL[i], way) for i in (0, 1) for way in _RENAMED_RETYPED[1 - i]],
        (12, 12, 1, 10, 3),
        _EVERY_AMENDMENT,
    ),
    _theme("response", _ONE_NAME, (4, 4, 1, 3, 1), _EVERY_AMENDMENT),
    _theme("request", [(_RENAMED_NULL[0],)], (4, 0, 2, 2, 1), (ALIAS,)),
    _theme("response", [(_REMOVED,)], (0, 4, 0, 0, 1)),
    _theme("request", [(_REMOVED,)], (0, 0, 1, 0, 1)),
    _theme("response", [(OPERATION_REMOVED,)], (0, 0, 2, 0, 1)),
    _theme(
        "response",
        [_ENUM, *((gone, way) for gone in _ABSENT for way in (_NULL, *_VALUED))],
        (0, 0, 3, 1, 2),
    ),
    _theme(
        "response",
        [
            *((gone, _NULL, *_ENUM) for gone in _ABSENT),
            *((gone, _NULL, *_RETYPED) for gone in _ABSENT),
        ],
        (0, 0, 5, 1, 3),
    ),
    _theme("request", [_ENUM, *((_NULL, way) for way in _VALUED)], (0, 0, 5, 1, 3)),
    _theme("request", [(_REQUIRED, way) for way in (_NULL, *_VALUED)], (0, 0, 0, 2, 4)),
    # Three ways, for the levels with three candidates.
    _theme(
        "response",
        [(gone, _NULL, way) for gone in (_RENAMED, *_ABSENT) for way in _VALUED],
        (0, 0, 12, 6, 6),
    ),
    _theme("request", [(_NULL, *_ENUM)], (0, 0, 3, 1, 1)),
    _theme("request", [(_REQUIRED, _NULL, way) for way in _VALUED], (0, 0, 0, 3, 3)),
)
# For a document whose only body is one request. Nothing can be forwarded from such calls.
LAST_RESORT = (_theme("request", [(_REQUIRED, _NULL, *_ENUM)], (0, 0, 0, 1, 1)),)
# For fixes at levels 1 and 2: the renames with three candidates, in one operation or in three.
_THREE_NAMES = [
    tuple(Way(value=way.value, renames=True, index=index) for index in range(3))
    for way in (_NULL, *_RETYPED)
]
SMALL_FIXES = (
    _theme("response", _THREE_NAMES, (1, 1, 1, 1, 1), _EVERY_AMENDMENT),
    _theme("response", _ONE_NAME, (1, 1, 1, 1, 1), _EVERY_AMENDMENT),
)


def amendments_for(side: Side, ways: Iterable[Way]) -> list[str]:
    """The strategies that can undo all these changes by amending v2, consumers permitting.

    This only chooses the constraints. A fix is judged by its replay.
    """
    ways = list(ways)
    able = {
        ALIAS: all(way.renames for way in ways),
        DUAL_WRITE: side == "response" and all(way.drops_name for way in ways),
        DEPRECATION: all(way.presence != "required" for way in ways),
    }
    return [strategy for strategy, can in able.items() if can]
