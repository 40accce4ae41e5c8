"""Each kind of cross-field rule: its CEL, its fields, and values that keep or break it.

Kept rules are often kept narrowly, and broken ones broken narrowly, so that only working the rule
out tells them apart.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, timezone
from math import prod

from ...contracts.model import Json, Schema
from ..dice import Dice
from ..material.domain_files import RuleEntry
from ..material.scalars import any_day, code, round_figure


@dataclass(frozen=True, slots=True)
class Rule:
    field: str
    condition: str
    wording: str
    schemas: Mapping[str, Schema]
    # Values for the rule's fields; the flag says whether they are to break it.
    values: Callable[[Dice, bool], dict[str, Json]]
    optional: bool = False  # whether `field` may be absent


@dataclass(frozen=True, slots=True)
class Request:
    """A data file's rule, with its names in the house style."""

    entry: RuleEntry
    field: str
    others: tuple[str, ...]
    time_zones: bool

    def amounts(self, rng: Dice) -> dict[str, int]:
        ranges = zip(self.others, self.entry.ranges, strict=True)
        return {name: rng.randint(low, high) for name, (low, high) in ranges}

    def amount_schemas(self, rng: Dice) -> dict[str, Schema]:
        ranges = zip(self.others, self.entry.ranges, strict=True)
        bounded = {name: _whole(high, rng) for name, (_, high) in ranges}
        return {**bounded, self.field: {"type": "integer"}}


def _whole(high: int, rng: Dice) -> Schema:
    return {"type": "integer", "maximum": round_figure(high * rng.choice((2, 3, 4, 5, 8, 10)))}


def slip(amount: int, rng: Dice) -> int:
    """A wrong figure of the size that a typo or a forgotten item makes."""
    size = rng.choice(
        [step for step in (1, 2, 9, 10, 90, 100, 1000) if step == 1 or step * 8 < amount]
    )
    return amount + size if amount <= size or rng.random() < 0.5 else amount - size


def _arithmetic(sign: str, work_out: Callable[[list[int]], int]) -> Callable[..., Rule]:
    def build(request: Request, rng: Dice) -> Rule:
        def values(rng: Dice, broken: bool) -> dict[str, Json]:
            amounts = request.amounts(rng)
            result = work_out(list(amounts.values()))
            return {**amounts, request.field: slip(result, rng) if broken else result}

        formula = f" {sign} ".join(request.others)
        condition = f" {sign} ".join(f"self.{name}" for name in request.others)
        return Rule(
            request.field,
            f"self.{request.field} == {condition}",
            f"Equals {formula}.",
            request.amount_schemas(rng),
            values,
        )

    return build


def _around(limit: int, rng: Dice, above: bool) -> int:
    gap = rng.randint(1, max(limit // 8, 1))
    return limit + gap if above else max(limit - rng.choice((0, gap, gap, 2 * gap)), min(limit, 1))


def _either_way(left: str, sign: str, right: str, rng: Dice) -> str:
    """The same condition is written from both ends, so that its order says nothing."""
    mirrored = sign.translate(str.maketrans("<>", "><"))
    return rng.choice((f"{left} {sign} {right}", f"{right} {mirrored} {left}"))


def _at_most(request: Request, rng: Dice) -> Rule:
    (other,), field = request.others, request.field

    def values(rng: Dice, broken: bool) -> dict[str, Json]:
        amounts = request.amounts(rng)
        return {**amounts, field: _around(amounts[other], rng, broken)}

    condition = _either_way(f"self.{field}", "<=", f"self.{other}", rng)
    return Rule(field, condition, f"At most {other}.", request.amount_schemas(rng), values)


def _varied_limit(request: Request, rng: Dice) -> int:
    return max(round_figure((request.entry.limit or 1) * rng.choice((0.6, 0.75, 0.8, 0.9, 1))), 1)


def _share(request: Request, rng: Dice) -> Rule:
    (other,), field = request.others, request.field
    percent = _varied_limit(request, rng)

    def values(rng: Dice, broken: bool) -> dict[str, Json]:
        amounts = request.amounts(rng)
        return {**amounts, field: _around(amounts[other] * percent // 100, rng, broken)}

    condition = f"self.{field} * 100 <= self.{other} * {percent}"
    wording = f"At most {percent}% of {other}."
    return Rule(field, condition, wording, request.amount_schemas(rng), values)


def _after(request: Request, rng: Dice) -> Rule:
    (other,), field = request.others, request.field
    by_day = request.entry.format == "date"
    strictly = rng.random() < 0.5
    low, high = request.entry.ranges[0]

    def write(moment: datetime, rng: Dice) -> str:
        if by_day:
            return moment.date().isoformat()
        hours = rng.choice((-5, 0, 0, 1, 2)) if request.time_zones else 0
        local = moment.astimezone(timezone(timedelta(hours=hours)))
        return local.isoformat().replace("+00:00", "Z")

    def values(rng: Dice, broken: bool) -> dict[str, Json]:
        start = datetime.combine(any_day(rng), time(rng.randint(6, 19), rng.below(60)), UTC)
        gap = rng.randint(low, high) * (-1 if broken else 1)
        if broken == strictly and rng.random() < (0.4 if broken else 0.15):
            gap = 0
        end = start + (timedelta(days=gap) if by_day else timedelta(minutes=gap))
        return {other: write(start, rng), field: write(end, rng)}

    later, earlier = (f"self.{n}" if by_day else f"timestamp(self.{n})" for n in (field, other))
    return Rule(
        field,
        _either_way(later, ">" if strictly else ">=", earlier, rng),
        f"Later than {other}." if strictly else f"Not earlier than {other}.",
        {name: {"type": "string", "format": request.entry.format} for name in (other, field)},
        values,
    )


def _list_schema(rng: Dice) -> Schema:
    return {"type": "array", "items": {"type": "string"}, "maxItems": rng.randint(6, 25)}


def _text_schema(request: Request, rng: Dice) -> Schema:
    longest = max(map(len, request.entry.values))
    return {"type": "string", "maxLength": longest + rng.randint(4, 60) // 4 * 4}


def miscount(count: int, rng: Dice) -> int:
    return count + rng.choice((-1, 1))


def _count(request: Request, rng: Dice) -> Rule:
    (other,), field = request.others, request.field

    def values(rng: Dice, broken: bool) -> dict[str, Json]:
        stated = rng.randint(2, 5)
        listed = miscount(stated, rng) if broken else stated
        return {other: rng.sample(request.entry.values, listed), field: stated}

    schemas = {other: _list_schema(rng), field: {"type": "integer"}}
    return Rule(field, f"self.{field} == size(self.{other})", f"Counts {other}.", schemas, values)


def _member(request: Request, rng: Dice) -> Rule:
    (other,), field = request.others, request.field

    def values(rng: Dice, broken: bool) -> dict[str, Json]:
        outsider, *listed = rng.sample(request.entry.values, rng.randint(3, 5))
        return {other: listed, field: outsider if broken else rng.choice(listed)}

    schemas = {other: _list_schema(rng), field: _text_schema(request, rng)}
    return Rule(field, f"self.{field} in self.{other}", f"One of {other}.", schemas, values)


def _differs(request: Request, rng: Dice) -> Rule:
    (other,), field = request.others, request.field

    def values(rng: Dice, broken: bool) -> dict[str, Json]:
        first, second = rng.sample(request.entry.values, 2)
        return {other: first, field: first if broken else second}

    schemas = dict.fromkeys((other, field), _text_schema(request, rng))
    return Rule(field, f"self.{field} != self.{other}", f"Differs from {other}.", schemas, values)


def _case(request: Request, rng: Dice, broken: bool) -> tuple[str, bool]:
    """The value of a conditional rule's trigger, and whether its demand is ignored."""
    trigger, *others = request.entry.values
    if broken or rng.random() < 0.45:
        return trigger, broken
    return rng.choice(others), True


def _trigger_schema(request: Request, rng: Dice) -> Schema:
    return {"type": "string", "enum": rng.shuffled(request.entry.values)}


def _needed_when(request: Request, rng: Dice) -> Rule:
    (other,), field = request.others, request.field
    trigger = request.entry.values[0]
    needed = code(request.entry.code or "", rng)

    def values(rng: Dice, broken: bool) -> dict[str, Json]:
        case, ignored = _case(request, rng, broken)
        return {other: case} if ignored else {other: case, field: needed.sample(rng)}

    return Rule(
        field,
        _either_way(f"self.{other} != '{trigger}'", "||", f"has(self.{field})", rng),
        f"Required when {other} is {trigger}.",
        {other: _trigger_schema(request, rng), field: needed.schema},
        values,
        optional=True,
    )


def _capped_when(request: Request, rng: Dice) -> Rule:
    (other,), field = request.others, request.field
    trigger = request.entry.values[0]
    limit = _varied_limit(request, rng)

    def values(rng: Dice, broken: bool) -> dict[str, Json]:
        case, ignored = _case(request, rng, broken)
        return {other: case, field: _around(limit, rng, ignored)}

    return Rule(
        field,
        f"self.{other} != '{trigger}' || self.{field} <= {limit}",
        f"At most {limit} when {other} is {trigger}.",
        {other: _trigger_schema(request, rng), field: _whole(request.entry.ranges[0][1], rng)},
        values,
    )


RULE_KINDS: Mapping[str, Callable[[Request, Dice], Rule]] = {
    "after": _after,
    "sum": _arithmetic("+", sum),
    "difference": _arithmetic("-", lambda amounts: amounts[0] - amounts[1]),
    "product": _arithmetic("*", prod),
    "at_most": _at_most,
    "share": _share,
    "count": _count,
    "member": _member,
    "differs": _differs,
    "needed_when": _needed_when,
    "capped_when": _capped_when,
}
