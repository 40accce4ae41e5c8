"""Each kind of rule: its CEL, its wording, its fields, and how its twins are drawn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from functools import partial
from itertools import permutations
from math import prod
from typing import NamedTuple

from ....contracts.model import Json, Schema
from ...domains.declarations import declare_code
from ...domains.domain_files import RuleEntry
from ...randomness import RandomSource
from .figures import neighbouring_limits, round_amounts, round_step

TERM = "$"  # where a condition or a wording takes its term
INTEGER: Schema = {"type": "integer"}
_TEXT: Schema = {"type": "string"}
_TEXTS: Schema = {"type": "array", "items": _TEXT}


class Twins(NamedTuple):
    """Values, the term with which they keep the rule, and the term with which they break it."""

    values: tuple[Json, ...]  # one for each field; None leaves the field out
    keeping: Json  # a number, a boolean, or a piece of CEL
    breaking: Json


@dataclass(frozen=True, slots=True, eq=False)
class Pattern:
    """A rule that lacks its term. `{0}` is the field to report, and `{1}` on are the others."""

    condition: str
    wording: str
    schemas: tuple[Schema, ...]
    draw: Callable[[RandomSource], list[Twins]]
    # If False, one term may be shown alone, and `draw` must give values for each of its two terms.
    needs_selector: bool = True
    describe: Callable[[Json], str] = str  # a term that is shown alone, in words
    optional: bool = False  # whether the field to report may be absent


class Setting(NamedTuple):
    in_table: bool
    time_zones: bool


# Sums, differences and products, each with a fixed extra such as a fee.

_OPERATIONS: Mapping[str, tuple[str, Callable[[Sequence[int]], int]]] = {
    "sum": (" + ", sum),
    "difference": (" - ", lambda amounts: amounts[0] - amounts[1]),
    "product": (" * ", prod),
}


class Extra(NamedTuple):
    sign: int
    sizes: range
    condition: str
    wording: str


def fixed_extra(entry: RuleEntry) -> Extra:
    """A few per cent of a small result, which is taken off a difference and added to the rest."""
    work_out = _OPERATIONS[entry.kind][1]
    small = work_out([low + (high - low) // 8 for low, high in entry.ranges])
    step = min(round_step(small / 80), 2000)
    sizes = range(step, step * (3 if small < 20 else 6) + 1, step)
    purpose = entry.extra or "administration"
    if entry.kind == "difference":
        return Extra(-1, sizes, " - $", f"less $ for {purpose}")
    return Extra(1, sizes, " + $", f"plus $ for {purpose}")


def _arithmetic(entry: RuleEntry, setting: Setting) -> Pattern:
    operator, work_out = _OPERATIONS[entry.kind]
    extra = fixed_extra(entry)
    choices = [round_amounts(*bounds) for bounds in entry.ranges]
    operands = [f"{{{index + 1}}}" for index in range(len(choices))]

    def values(size: int, rng: RandomSource) -> tuple[int, ...]:
        amounts = [rng.choice(options) for options in choices]
        return (work_out(amounts) + extra.sign * size, *amounts)

    def draw(rng: RandomSource) -> list[Twins]:
        sizes = permutations(rng.sample(extra.sizes, 2))
        return [Twins(values(keeping, rng), keeping, breaking) for keeping, breaking in sizes]

    return Pattern(
        f"self.{{0}} == {operator.join(f'self.{name}' for name in operands)}{extra.condition}",
        f"Equals {operator.join(operands)}, {extra.wording}.",
        (INTEGER,) * (len(choices) + 1),
        draw,
        needs_selector=False,
    )


# The time from one field to another.

_FIRST_DAY = date(2025, 1, 1).toordinal()
_FIRST_MORNING = datetime(2025, 1, 1, 6, tzinfo=UTC)
_ZONES = tuple(timezone(timedelta(hours=hours)) for hours in (-5, 0, 0, 1, 2))
_DAY_STEPS = (1, 2, 5, 10, 30, 60)
_MINUTE_STEPS = (5, 10, 15, 30, 60, 120, 360, 720, 1440)


def _dates(gap: int, rng: RandomSource) -> tuple[str, str]:
    start = _FIRST_DAY + rng.below(1000)
    return date.fromordinal(start + gap).isoformat(), date.fromordinal(start).isoformat()


def _instants(zones: Sequence[timezone], gap: int, rng: RandomSource) -> tuple[str, ...]:
    start = _FIRST_MORNING + timedelta(rng.below(1000), 300 * rng.below(150))
    return tuple(
        moment.astimezone(rng.choice(zones)).isoformat().replace("+00:00", "Z")
        for moment in (start + timedelta(minutes=gap), start)
    )


def _after(entry: RuleEntry, setting: Setting) -> Pattern:
    low, high = entry.ranges[0]
    steps: tuple[int, ...]
    write: Callable[[int, RandomSource], tuple[str, ...]]
    if entry.format == "date":
        unit, steps, write = "days", _DAY_STEPS, _dates
        later, earlier = (f"timestamp(self.{{{n}}} + 'T00:00:00Z')" for n in (0, 1))
        elapsed = f"({later} - {earlier}).getHours() / 24"
    else:
        unit, steps = "minutes", _MINUTE_STEPS
        write = partial(_instants, _ZONES if setting.time_zones else (UTC,))
        elapsed = "(timestamp(self.{0}) - timestamp(self.{1})).getMinutes()"
    step = round_step((high - low) / 6, steps)
    first = max(low + -low % step, 2 * step)
    limits = range(first, first + 4 * step, step)
    # Half a step from a limit, so that a long gap need not be counted to the day.
    margin = (step + 1) // 2
    schemas = ({"type": "string", "format": entry.format},) * 2

    def draw_minimums(rng: RandomSource) -> list[Twins]:
        limit = rng.choice(limits)
        return [Twins(write(limit - margin, rng), limit - step, limit)]

    def draw_directions(rng: RandomSource) -> list[Twins]:
        limit = rng.choice(limits)
        return [
            Twins(write(limit + margin, rng), f">= {limit}", f"<= {limit}"),
            Twins(write(limit - margin, rng), f"<= {limit}", f">= {limit}"),
        ]

    if setting.in_table:
        wording = f"The {unit} since {{1}} are at least $."
        return Pattern(f"{elapsed} >= $", wording, schemas, draw_minimums)
    return Pattern(
        f"{elapsed} $",
        f"$ {unit} after {{1}}.",
        schemas,
        draw_directions,
        needs_selector=False,
        describe=lambda term: term.replace(">=", "At least").replace("<=", "At most"),
    )


# Caps. The value is over the lower of two, and within the higher.


def _at_most(entry: RuleEntry, setting: Setting) -> Pattern:
    capacities = round_amounts(*entry.ranges[0])
    step = round_step(capacities[0] / 10)

    def draw(rng: RandomSource) -> list[Twins]:
        capacity, reserve = rng.choice(capacities), step * rng.below(3)
        return [Twins((capacity - reserve - rng.below(step), capacity), reserve, reserve + step)]

    wording = "Stays under {1} by at least $."
    return Pattern("self.{0} <= self.{1} - $", wording, (INTEGER, INTEGER), draw)


def _share(entry: RuleEntry, setting: Setting) -> Pattern:
    wholes = round_amounts(*entry.ranges[0])
    percentages = neighbouring_limits(entry.limit or 0)

    def draw(rng: RandomSource) -> list[Twins]:
        whole, (lower, higher) = rng.choice(wholes), rng.choice(percentages)
        part = rng.randint(whole * lower // 100 + 1, whole * higher // 100)
        return [Twins((part, whole), higher, lower)]

    wording = "As a percentage of {1}, at most $."
    return Pattern("self.{0} * 100 <= self.{1} * $", wording, (INTEGER, INTEGER), draw)


def _capped_when(entry: RuleEntry, setting: Setting) -> Pattern:
    trigger = entry.values[0]
    limits = neighbouring_limits(entry.limit or 0)

    def draw(rng: RandomSource) -> list[Twins]:
        lower, higher = rng.choice(limits)
        return [Twins((rng.randint(lower + 1, higher), trigger), higher, lower)]

    return Pattern(
        f"self.{{1}} != '{trigger}' || self.{{0}} <= $",
        f"When {{1}} is {trigger}, at most $.",
        (INTEGER, {"type": "string", "enum": sorted(entry.values)}),
        draw,
    )


def _short_list(entry: RuleEntry, setting: Setting) -> Pattern:
    def draw(rng: RandomSource) -> list[Twins]:
        length = rng.randint(3, 6)
        return [Twins((rng.sample(entry.values, length),), length, length - 1)]

    return Pattern("size(self.{0}) <= $", "Its length is at most $.", (_TEXTS,), draw)


# Rules on text. A boolean term is shown as the list of the selector's keys for which it is true.


def _member(entry: RuleEntry, setting: Setting) -> Pattern:
    first, last = "0", "size(self.{1}) - 1"

    def draw(rng: RandomSource) -> list[Twins]:
        listed = rng.sample(entry.values, rng.randint(2, 4))
        return [Twins((listed[0], listed), first, last), Twins((listed[-1], listed), last, first)]

    return Pattern(
        "self.{0} == self.{1}[$]",
        "Comes $ in {1}.",
        (_TEXT, {**_TEXTS, "minItems": 1}),
        draw,
        needs_selector=False,
        describe={first: "first", last: "last"}.__getitem__,
    )


def _differs(entry: RuleEntry, setting: Setting) -> Pattern:
    def draw(rng: RandomSource) -> list[Twins]:
        return [Twins((rng.choice(entry.values),) * 2, True, False)]

    wording = "Differs from {1}, unless $."
    return Pattern("self.{0} != self.{1} || $", wording, (_TEXT, _TEXT), draw)


def _needed_when(entry: RuleEntry, setting: Setting) -> Pattern:
    trigger, code = entry.values[0], declare_code(entry.code or "")

    def draw(rng: RandomSource) -> list[Twins]:
        return [
            Twins((None, trigger), False, True),
            Twins((code.sample(rng), trigger), True, False),
        ]

    return Pattern(
        f"has(self.{{0}}) == (self.{{1}} == '{trigger}' && $)",
        f"Required when {{1}} is {trigger} and $, and otherwise left out.",
        (code.schema, {"type": "string", "enum": sorted(entry.values)}),
        draw,
        optional=True,
    )


KINDS: Mapping[str, Callable[[RuleEntry, Setting], Pattern]] = {
    **dict.fromkeys(_OPERATIONS, _arithmetic),
    "after": _after,
    "at_most": _at_most,
    "share": _share,
    "capped_when": _capped_when,
    "short_list": _short_list,
    "member": _member,
    "differs": _differs,
    "needed_when": _needed_when,
}
