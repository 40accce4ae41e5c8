"""Declare a domain's field anew for each scenario, so that no constraint can be memorised."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import cache, lru_cache, partial
from itertools import groupby

from ...contracts.model import Json, Schema
from ..dice import Dice
from .domain_files import FieldEntry
from .templates import Scalar

_ALPHABETS = {"#": "0123456789", "@": "ABCDEFGHJKLMNPRSTUVWXYZ", "%": "0123456789abcdef"}
_CLASSES = {"#": "[0-9]", "@": "[A-Z]", "%": "[0-9a-f]"}
_FIRST_DAY = date(2025, 1, 1).toordinal()
_MAILBOXES = ("amara.okafor", "j.lindqvist", "m.tanaka", "priya.nair", "l.moreau", "operations")
_MAX_LENGTHS = (40, 60, 64, 80, 100, 120, 200, 255)
_HEADROOM = (0.6, 0.8, 1, 1, 1.25, 1.5, 2)


def declarer(name: str, entry: FieldEntry, host: str) -> Callable[[Dice], Scalar]:
    if entry.text:
        return partial(_text, entry.text)
    if entry.enum:
        return partial(enumeration, entry.enum)
    if entry.code:
        return partial(code, entry.code)
    if entry.integer:
        return partial(_integer, *entry.integer, entry.step or 1, entry.fixed)
    if entry.number:
        return partial(_number, *entry.number, entry.fixed)
    if entry.format:
        return formatted(name, entry.format, host)
    return lambda _: Scalar({"type": "boolean"}, lambda rng: rng.random() < 0.5)


def formatted(name: str, format_name: str, host: str) -> Callable[[Dice], Scalar]:
    sample = partial(FORMATS[format_name], name, host)
    return lambda _: Scalar({"type": "string", "format": format_name}, sample)


def one_of(values: Sequence[Json]) -> Callable[[Dice], Json]:
    return lambda rng: rng.choice(values)


def _text(values: Sequence[str], rng: Dice) -> Scalar:
    limit = max(rng.choice(_MAX_LENGTHS), *map(len, values))
    return Scalar({"type": "string", "maxLength": limit}, one_of(values))


def enumeration(values: Sequence[str], rng: Dice) -> Scalar:
    """Some of the values, in their natural order. The others make believable faults."""
    count = min(len(values), max(2, min(rng.randint(3, 5), len(values) - 1)))
    chosen = rng.sample(values, count)
    kept = [value for value in values if value in chosen]
    spare = tuple(value for value in values if value not in chosen)
    return Scalar({"type": "string", "enum": kept}, one_of(tuple(kept)), spare)


def code(template: str, rng: Dice) -> Scalar:
    pattern, sample = _code_shape(template, rng.choice((-1, 0, 0, 1, 2)))
    return Scalar({"type": "string", "pattern": pattern}, sample)


@cache
def _code_shape(template: str, stretch: int) -> tuple[str, Callable[[Dice], str]]:
    """A house's own serial numbers, which have a prefix, vary in length. A standard's do not."""
    stretch = stretch if template[0].isalpha() else 0
    runs = [(mark, len(list(run))) for mark, run in groupby(template)]
    runs = [(m, n + stretch if m in _ALPHABETS and 6 <= n <= 12 else n) for m, n in runs]
    pattern = "".join(
        _CLASSES[mark] + (f"{{{size}}}" if size > 1 else "")
        if mark in _CLASSES
        else re.sub(r"[.^$*+?()[\]{}|\\]", r"\\\g<0>", mark * size)
        for mark, size in runs
    )

    def sample(rng: Dice) -> str:
        return "".join(
            "".join(rng.choices(_ALPHABETS[mark], size)) if mark in _ALPHABETS else mark * size
            for mark, size in runs
        )

    return f"^{pattern}$", sample


@lru_cache(maxsize=4096)
def round_figure(value: float) -> int:
    """The value to two significant digits, as people choose limits."""
    return int(float(f"{value:.2g}"))


def _ceiling(low: float, high: float, step: int, rng: Dice) -> float:
    ceiling = round_figure(low + (high - low) * rng.choice(_HEADROOM)) // step * step
    return ceiling if ceiling > low + 2 * step else high


def _integer(low: int, high: int, step: int, fixed: bool, rng: Dice) -> Scalar:
    ceiling = high if fixed else int(_ceiling(low, high, step, rng))
    schema: Schema = {"type": "integer", "minimum": low, "maximum": ceiling}
    if step > 1:
        schema["multipleOf"] = step
    steps = (min(high, ceiling) - low) // step
    return Scalar(schema, lambda rng: low + step * rng.randint(0, steps))


def _number(low: float, high: float, fixed: bool, rng: Dice) -> Scalar:
    ceiling = high if fixed else _ceiling(low, high, 1, rng)
    top = min(high, ceiling)
    digits = 1 if top - low > 200 else 2 if top - low > 0.5 else 4

    def sample(rng: Dice) -> float:
        return min(max(round(low + (top - low) * rng.random(), digits), low), top)

    return Scalar({"type": "number", "minimum": _plain(low), "maximum": _plain(ceiling)}, sample)


def _plain(number: float) -> float:
    return int(number) if number == int(number) else number


def any_day(rng: Dice) -> date:
    return date.fromordinal(_FIRST_DAY + rng.below(1000))


def _instant(rng: Dice) -> str:
    return f"{any_day(rng)}T{rng.randint(6, 21):02}:{rng.below(60):02}:00Z"


def _uuid(rng: Dice) -> str:
    a, b, c = (f"{rng.below(16**12):012x}" for _ in range(3))
    return f"{a[:8]}-{a[8:]}-4{b[:3]}-{rng.choice('89ab')}{b[3:6]}-{c}"


def _link(name: str, host: str, rng: Dice) -> str:
    topic = re.sub(r"_(ur[il]|link)s?$", "", name).replace("_", "-")
    return f"https://{host}/{topic}/{rng.randint(1000, 99998)}"


FORMATS: dict[str, Callable[[str, str, Dice], str]] = {
    "email": lambda name, host, rng: f"{rng.choice(_MAILBOXES)}@{host}",
    "uuid": lambda name, host, rng: _uuid(rng),
    "date": lambda name, host, rng: any_day(rng).isoformat(),
    "date-time": lambda name, host, rng: _instant(rng),
    "uri": _link,
    "ipv4": lambda name, host, rng: f"203.0.113.{rng.randint(1, 254)}",
}
