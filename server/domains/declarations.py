"""The believable ways to declare a scalar field, each with a sampler of valid values."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, partial
from itertools import groupby

from ...contracts.model import Json, Schema
from ..randomness import RandomSource
from .templates import Template, Values

Sampler = Callable[[RandomSource], Json]

ALPHABETS = {"#": "0123456789", "@": "ABCDEFGHJKLMNPRSTUVWXYZ", "%": "0123456789abcdef"}
MAX_LENGTHS = (40, 60, 64, 80, 100, 120, 200, 255)

_CLASSES = {"#": "[0-9]", "@": "[A-Z]", "%": "[0-9a-f]"}
_HEADROOM = (0.6, 0.8, 1, 1.25, 1.5, 2)
_ENUM_SUBSETS = 6
_DAYS = tuple(date.fromordinal(date(2025, 1, 1).toordinal() + n).isoformat() for n in range(1000))
_MAILBOXES = ("amara.okafor", "j.lindqvist", "m.tanaka", "priya.nair", "l.moreau", "operations")


@dataclass(frozen=True, slots=True, eq=False)
class Declaration:
    schema: Schema  # of one value, even if the field holds many. It is shared: never edit it.
    sample: Sampler
    spare: tuple[str, ...] = ()  # believable values that this enum leaves out


@cache
def declarations(template: Template) -> tuple[Declaration, ...]:
    """One to eight declarations, always the same ones, so that no limit can be memorised."""
    values = template.values
    assert values is not None
    if values.samples:
        return (Declaration(dict(values.keywords), one_of(values.samples)),)
    if values.texts:
        return _texts(values.texts)
    if values.enum:
        return _enums(values.enum)
    if values.code:
        return tuple(map(declare_code, code_lengths(values.code)))
    if values.bounds:
        return tuple(
            declare_range(values.type, values.bounds[0], top, values.step, values.bounds[1])
            for top in ceilings(values)
        )
    if values.format:
        return (declare_format(values.format, template.name, values.host),)
    return (Declaration({"type": "boolean"}, one_of((True, False))),)


def one_of(values: Sequence[Json]) -> Sampler:
    size = len(values)
    return lambda rng: values[int(rng.random() * size)]


@cache
def _texts(texts: tuple[str, ...]) -> tuple[Declaration, ...]:
    limits = dict.fromkeys(max(limit, *map(len, texts)) for limit in MAX_LENGTHS)
    return tuple(Declaration({"type": "string", "maxLength": n}, one_of(texts)) for n in limits)


@cache
def _enums(values: tuple[str, ...]) -> tuple[Declaration, ...]:
    """Subsets of three to five values in their natural order, which leave some value spare."""
    rng = RandomSource(values[0])
    subsets: dict[tuple[str, ...], tuple[str, ...]] = {}
    for _ in range(_ENUM_SUBSETS):
        count = min(len(values), max(2, min(rng.randint(3, 5), len(values) - 1)))
        chosen = set(rng.sample(values, count))
        kept = tuple(value for value in values if value in chosen)
        subsets[kept] = tuple(value for value in values if value not in chosen)
    return tuple(
        Declaration({"type": "string", "enum": list(kept)}, one_of(kept), spare)
        for kept, spare in subsets.items()
    )


def code_lengths(code: str) -> tuple[str, ...]:
    """A house's own serial numbers, which have a prefix, vary in length. A standard's do not."""
    stretches = (0, -1, 1, 2) if code[0].isalpha() else (0,)
    return tuple(
        dict.fromkeys(
            "".join(
                m * (n + extra if m in ALPHABETS and 6 <= n <= 12 else n) for m, n in _runs(code)
            )
            for extra in stretches
        )
    )


def _runs(code: str) -> list[tuple[str, int]]:
    return [(mark, len(list(run))) for mark, run in groupby(code)]


@cache
def declare_code(code: str) -> Declaration:
    pattern = "".join(
        _CLASSES[mark] + (f"{{{size}}}" if size > 1 else "")
        if mark in _CLASSES
        else re.sub(r"[.^$*+?()[\]{}|\\]", r"\\\g<0>", mark * size)
        for mark, size in _runs(code)
    )
    alphabets = [ALPHABETS.get(mark, mark) for mark in code]

    def sample(rng: RandomSource) -> str:
        random = rng.random
        return "".join([letters[int(random() * len(letters))] for letters in alphabets])

    return Declaration({"type": "string", "pattern": f"^{pattern}$"}, sample)


def round_figure(value: float) -> int:
    """The value to two significant digits, as people choose limits."""
    return int(float(f"{value:.2g}"))


def ceilings(values: Values) -> list[float]:
    """The maximums that a team might give a number, in rising order."""
    assert values.bounds is not None
    (low, high), step = values.bounds, values.step
    if values.fixed:
        return [high]
    drawn = (round_figure(low + (high - low) * share) // step * step for share in _HEADROOM)
    return sorted({top if top > low + 2 * step else high for top in drawn})


def declare_range(kind: str, low: float, ceiling: float, step: int, usual: float) -> Declaration:
    """A number from `low` to `ceiling`, whose samples stay at or below `usual`."""
    schema: Schema = {"type": kind, "minimum": plain(low), "maximum": plain(ceiling)}
    top = min(ceiling, usual)
    if kind == "integer":
        if step > 1:
            schema["multipleOf"] = step
        return Declaration(schema, one_of(range(int(low), int(top) + 1, step)))
    span = top - low
    digits = 1 if span > 200 else 2 if span > 0.5 else 4
    return Declaration(
        schema, lambda rng: min(max(round(low + span * rng.random(), digits), low), top)
    )


def plain(number: float) -> float:
    """A whole number without its `.0`."""
    return int(number) if number == int(number) else number


def declare_format(format_name: str, field_name: str, host: str) -> Declaration:
    topic = re.sub(r"(_ur[il]|_link|Ur[il]|Link)s?$", "", field_name)
    topic = re.sub(r"_|(?<=[a-z])(?=[A-Z])", "-", topic).lower()
    samplers: dict[str, Sampler] = {
        "email": one_of([f"{mailbox}@{host}" for mailbox in _MAILBOXES]),
        "uuid": _uuid,
        "date": one_of(_DAYS),
        "date-time": _instant,
        "uri": partial(_numbered, f"https://{host}/{topic}/", 1000, 99998),
        "ipv4": partial(_numbered, "203.0.113.", 1, 254),
    }
    return Declaration({"type": "string", "format": format_name}, samplers[format_name])


def _numbered(prefix: str, low: int, high: int, rng: RandomSource) -> str:
    return f"{prefix}{rng.randint(low, high)}"


def _instant(rng: RandomSource) -> str:
    return f"{rng.choice(_DAYS)}T{rng.randint(6, 21):02}:{rng.below(60):02}:00Z"


def _uuid(rng: RandomSource) -> str:
    a, b, c = (f"{rng.below(16**12):012x}" for _ in range(3))
    return f"{a[:8]}-{a[8:]}-4{b[:3]}-{rng.choice('89ab')}{b[3:6]}-{c}"
