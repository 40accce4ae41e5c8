"""Which ways of changing a field stand as candidates beside each other, and what mends them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

from ...contracts.migration import STRATEGIES
from ...contracts.model import Side
from .ways import SORTS, Sort, Way

ALIAS, DUAL_WRITE, DEPRECATION = "field_alias", "dual_write", "deprecation_window"
VERSION_BUMP, CONSUMER_PATCH = "version_bump", "consumer_patch"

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
    weight: int  # how often it is drawn

    @property
    def removes_operation(self) -> bool:
        return (OPERATION_REMOVED,) in self.options.get("other", ())


def _suit(ways: tuple[Way, ...], sort: Sort) -> bool:
    values = {way.value for way in ways}
    # A number more believably becomes text, so it is wrapped only as a second change of type.
    wraps_number = sort == "number" and "object" in values and "string" not in values
    return not wraps_number and all(way.suits(sort) for way in ways)


def _theme(side: Side, weight: int, options: list[tuple[Way, ...]]) -> Theme:
    by_sort = {
        sort: suited
        for sort in SORTS
        if (suited := tuple(ways for ways in options if _suit(ways, sort)))
    }
    return Theme(side, len(options[0]), by_sort, weight)


_VALUED = (*_RETYPED, _ENUM[0])

# Only after these can every strategy pass, so they are the themes of fixes.
ONE_RENAME = _theme("response", 1, [(way,) for way in (_RENAMED_NULL[0], *_RENAMED_RETYPED[0])])
TWO_RENAMES = _theme(
    "response", 5, [(_RENAMED_NULL[i], way) for i in (0, 1) for way in _RENAMED_RETYPED[1 - i]]
)
# For layouts in which only one field keeps the null. Every consumer is ready for it.
NULLABLE_RENAME = _theme("response", 1, [_RENAMED_NULL[:1]])
NULLABLE_RENAMES = _theme("response", 1, [_RENAMED_NULL])
THEMES = (
    ONE_RENAME,
    TWO_RENAMES,
    _theme("request", 1, [(_RENAMED_NULL[0],)]),
    _theme("response", 1, [(_REMOVED,)]),
    _theme("request", 1, [(_REMOVED,)]),
    _theme("response", 1, [(OPERATION_REMOVED,)]),
    _theme("response", 5, [_ENUM, *((gone, way) for gone in _ABSENT for way in (_NULL, *_VALUED))]),
    _theme("response", 7, [(gone, _NULL, *pair) for gone in _ABSENT for pair in (_ENUM, _RETYPED)]),
    _theme("request", 4, [_ENUM, *((_NULL, way) for way in _VALUED)]),
    _theme("request", 3, [(_REQUIRED, way) for way in (_NULL, *_VALUED)]),
    _theme("response", 4, [(gone, _NULL, way) for gone in (_RENAMED, *_ABSENT) for way in _VALUED]),
    _theme("request", 1, [(_NULL, *_ENUM)]),
    # With a new type as the third, no request could be safe under all three.
    _theme("request", 2, [(_REQUIRED, _NULL, _ENUM[0])]),
)
# For a document whose only body is one request. Nothing can be forwarded from such calls.
LAST_RESORT = (_theme("request", 1, [(_REQUIRED, _NULL, *_ENUM)]),)


@cache
def with_null(way: Way, nullable: bool) -> Way:
    """The way's rename, if it has one, and no other change but the null."""
    return replace(way, value="null" if nullable else "") if way.renames or nullable else way


@cache
def may_mend(strategy: str, side: Side, way: Way) -> bool:
    """Whether the strategy can undo such a change, consumers and constraints permitting.

    This only shapes the incident. A fix is judged by its replay.
    """
    return {
        ALIAS: way.renames,
        DUAL_WRITE: side == "response" and way.drops_name,
        DEPRECATION: way.presence != "required",
    }.get(strategy, True)


@cache
def strategies_for(side: Side, ways: frozenset[Way]) -> list[str]:
    """Those that can undo every one of these changes."""
    return [name for name in STRATEGIES if all(may_mend(name, side, way) for way in ways)]
