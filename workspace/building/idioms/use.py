"""What a consumer does with the value, and with a list of records."""

import re
from dataclasses import dataclass

from ...changes import Kind
from ..vocabulary import AMOUNTS, FieldType
from .idiom import LISTS, Idiom, Style


@dataclass(frozen=True, kw_only=True, eq=False)
class Use(Idiom):
    """It adds to `row`, which becomes an outcome."""

    survives: frozenset[Kind] = frozenset()
    # It tests for the status `$watched`, so a change to another status leaves it alone.
    watches_one_status: bool = False
    adds_only_for_watched: bool = False  # Other records get nothing, not even a `False`.
    reaches_outcome: bool = True
    may_miss_a_cent: bool = False
    adds_a_constant: bool = False  # The value reaches no outcome, but skipping the use shows.
    raises_on: frozenset[Kind] = frozenset()  # This matters even where the row is thrown away.

    @property
    def column(self) -> str:
        """The key that it adds to the row, if it adds one."""
        assigned = re.search(r'row\["(.+?)"\] =', self.code)
        return assigned[1] if assigned else "$key"


_TIME, _STATUS = frozenset({FieldType.TIME}), frozenset({FieldType.STATUS})
_DIGITS, _ZONE = frozenset({Kind.DIGITS}), frozenset({Kind.ZONE})
_NULL, _EPOCH = frozenset({Kind.NULL}), frozenset({Kind.EPOCH})

USE_IDIOMS = (
    Use(name="forwards", code='row["$value"] = $value'),
    Use(
        name="only_logs",
        reaches_outcome=False,
        code='log.info("$Noun %s has $value %s", $record["id"], $value)',
    ),
    Use(
        name="only_counts",
        reaches_outcome=False,
        weight=0.5,
        top="seen = Counter()",
        code="seen[$value] += 1",
    ),
    Use(
        name="overwrites_it",
        reaches_outcome=False,
        adds_a_constant=True,
        level=3,
        weight=0.5,
        settings=(("${feature}_overrides", "{$key: $default}"),),
        code='row |= {"$key": $value, **settings["${feature}_overrides"]}',
    ),
    Use(
        name="overrides_a_default",
        level=3,
        weight=0.5,
        settings=(("${feature}_overrides", "{$key: $default}"),),
        code='row |= {**settings["${feature}_overrides"], "$key": $value}',
    ),
    Use(
        name="takes_a_share",
        raises_on=_DIGITS | _NULL,
        may_miss_a_cent=True,
        types=AMOUNTS,
        code='row["fee"] = $value * 3 // 100',
    ),
    Use(
        name="formats_dollars",
        raises_on=_DIGITS | _NULL,
        types=AMOUNTS,
        code='row["total"] = f"{$value / 100:.2f} USD"',
    ),
    Use(
        name="puts_it_in_text",
        types=AMOUNTS,
        survives=_DIGITS,
        code='row["memo"] = f"{$value} cents on record"',
    ),
    Use(
        name="compares_to_a_limit",
        raises_on=_DIGITS | _NULL,
        may_miss_a_cent=True,
        types=AMOUNTS,
        code='row["needs_review"] = $value >= 20_000',
    ),
    Use(
        name="tests_for_zero",
        types=AMOUNTS,
        survives=frozenset({Kind.DIGITS, Kind.UNIT, Kind.MICROS, Kind.NULL}),
        code='row["billable"] = bool($value)',
    ),
    Use(
        name="makes_a_decimal",
        raises_on=_NULL,
        types=AMOUNTS,
        survives=_DIGITS,
        held_out=True,
        code='row["total"] = str(Decimal($value) / 100)',
    ),
    Use(
        name="branches_on_a_status",
        types=_STATUS,
        watches_one_status=True,
        adds_only_for_watched=True,
        weight=2,
        code="""
            if $value == "$watched":
                row["follow_up"] = True
        """,
    ),
    Use(
        name="tests_a_prefix",
        types=_STATUS,
        watches_one_status=True,
        survives=frozenset({Kind.SPLIT}),
        code='row["on_hold"] = not $value.startswith("$watched")',
    ),
    Use(
        name="tests_a_substring",
        types=_STATUS,
        watches_one_status=True,
        survives=frozenset({Kind.SPLIT, Kind.ADDED}),
        held_out=True,
        code='row["highlight"] = "$watched" in $value',
    ),
    Use(
        name="looks_up_a_label",
        types=_STATUS,
        top="LANES = {status: lane for lane, status in enumerate([$statuses], 1)}",
        code='row["lane"] = LANES.get($value, 0)',
    ),
    Use(name="slices_the_date", raises_on=_EPOCH, types=_TIME, code='row["day"] = $value[:10]'),
    Use(
        name="takes_the_utc_date",
        raises_on=_EPOCH,
        types=_TIME,
        survives=_ZONE,
        code='row["day"] = datetime.fromisoformat($value).astimezone(UTC).strftime("%d %b")',
    ),
    Use(
        name="formats_the_time",
        raises_on=_EPOCH,
        types=_TIME,
        code='row["shown_as"] = datetime.fromisoformat($value).strftime("%d %b, %H:%M UTC")',
    ),
    Use(
        name="measures_the_age",
        raises_on=_EPOCH,
        types=_TIME,
        survives=_ZONE,
        code="""
            age = clock.now() - datetime.fromisoformat($value)
            row["age_hours"] = age // timedelta(hours=1)
        """,
    ),
    Use(
        name="relabels_the_zone",
        raises_on=_EPOCH,
        types=_TIME,
        held_out=True,
        code="""
            age = clock.now() - datetime.fromisoformat($value).replace(tzinfo=UTC)
            row["age_hours"] = age // timedelta(hours=1)
        """,
    ),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Gather(Idiom):
    """It makes a `result` of the list `found`."""

    styles: frozenset[Style] = LISTS
    needs_order: bool = False
    needs_all: bool = True


# The first record of a list is not of every status, so these would miss some changes to one.
_NOT_STATUS = frozenset(FieldType) - _STATUS

GATHER_IDIOMS = (
    Gather(
        name="rows_as_listed",
        needs_order=True,
        code='result = {"rows": [await _row($record) for $record in found]}',
    ),
    Gather(
        name="rows_sorted",
        code="""
            found.sort(key=lambda $record: $record["id"])
            result = {"rows": [await _row($record) for $record in found]}
        """,
    ),
    Gather(
        name="rows_by_id",
        held_out=True,
        code='result = {$record["id"]: await _row($record) for $record in found}',
    ),
    Gather(
        name="first_of_the_list",
        types=_NOT_STATUS,
        needs_order=True,
        needs_all=False,
        code="result = await _row(found[0]) if found else {}",
    ),
    Gather(
        name="lowest_id",
        types=_NOT_STATUS,
        needs_all=False,
        code="""
            oldest = min(found, key=lambda $record: $record["id"], default=None)
            result = await _row(oldest) if oldest else {}
        """,
    ),
)
