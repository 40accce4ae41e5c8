"""The numbers and strings that a flat schema admits, and guesses at one of them."""

import math
from base64 import b64encode
from collections.abc import Callable, Mapping
from fractions import Fraction
from random import Random
from typing import NamedTuple

from ..errors import NoExample
from ..model import Schema
from ..values import exact, inexact
from . import keywords as kw
from . import patterns
from .formats import NUMBER_RANGES

MAX_LENGTH = 1_100_000

WORDS = ("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "harbor", "indigo", "maple")
_ODD_TEXT = ("", " ", "0", "A", "a b", "Not-1!", "é", "_", "x" * 40)
_BOUNDING = kw.BY_TYPE["number"] | {"format"}
_SIZING = kw.BY_TYPE["string"] | {"allOf"}
_FIXED_LENGTHS = {"uuid": 36, "date": 10}


class Bound(NamedTuple):
    """A lower bound. An upper one is kept negated, so that a greater bound is always tighter."""

    limit: Fraction
    exclusive: bool

    def on_grid(self, step: Fraction | None) -> "Bound":
        """The least multiple of `step` that the bound admits."""
        if step is None:
            return self
        steps = self.limit // step + 1 if self.exclusive else math.ceil(self.limit / step)
        return Bound(steps * step, False)


def stated_bound(flat: Schema, sign: int) -> Bound | None:
    """The lower (`sign` 1) or upper (-1) bound that the keywords give."""
    keys = ("minimum", "exclusiveMinimum") if sign > 0 else ("maximum", "exclusiveMaximum")
    return max(
        (Bound(sign * exact(flat[k]), k == keys[1]) for k in keys if k in flat), default=None
    )


def format_bound(flat: Schema, sign: int) -> Bound | None:
    limits = NUMBER_RANGES.get(flat.get("format", ""))
    return limits and Bound(Fraction(sign * limits[sign < 0]), False)


def bound(flat: Schema, sign: int, step: Fraction | None) -> Bound | None:
    """The tightest bound, from the keywords and the format."""
    found = max(filter(None, (stated_bound(flat, sign), format_bound(flat, sign))), default=None)
    return found and found.on_grid(step)


def step_of(flat: Schema, integer: bool) -> Fraction | None:
    """The distance between neighbouring values, or None if they are dense."""
    if "multipleOf" not in flat:
        return Fraction(1) if integer else None
    step = exact(flat["multipleOf"])
    return Fraction(step.numerator) if integer else step


def patterns_of(flat: Schema) -> tuple[str, ...]:
    if "pattern" not in flat and "allOf" not in flat:
        return ()
    parts = (flat, *flat.get("allOf", ()))
    return tuple(sorted({part["pattern"] for part in parts if "pattern" in part}))


def length_range(flat: Schema) -> tuple[int, float]:
    """Bounds on a string's length, from the keywords, the patterns and the format."""
    if _SIZING.isdisjoint(flat) and flat.get("format") not in _FIXED_LENGTHS:
        return 0, math.inf
    ranges = [(flat.get("minLength", 0), flat.get("maxLength", math.inf))]
    ranges += map(patterns.length_range, patterns_of(flat))
    if fixed := _FIXED_LENGTHS.get(flat.get("format", "")):
        ranges.append((fixed, fixed))
    return max(least for least, _ in ranges), min(greatest for _, greatest in ranges)


def guess_number(flat: Schema, integer: bool, rng: Random, attempt: int) -> float:
    """A number within the bounds: a modest one at first, then the extremes and finer steps."""
    if integer and attempt % 3 < 2 and _BOUNDING.isdisjoint(flat):
        return rng.randint(1, 100)  # as below, without the cost of fractions
    step = step_of(flat, integer)
    lower, upper = bound(flat, 1, step), bound(flat, -1, step)
    if step is None:
        step = Fraction(1, 4 if attempt < 4 else 1000)
        if lower and upper and 0 < (width := -upper.limit - lower.limit) < 2 * step:
            step = width / 4
        if any(edge and abs(edge.limit) > 2**50 for edge in (lower, upper)):
            step = Fraction(1)  # a float that large has no fraction
    # The extremes are tried on some attempts. The others stay as near to zero as they may.
    reach = [abs(e.limit) if attempt % 6 == 5 else e.limit for e in (lower, upper) if e]
    if max(reach, default=0) > 2**53:
        step = Fraction(step.numerator)  # so far out, only an integer can be written exactly
    first = lower.on_grid(step).limit / step if lower else -math.inf
    last = -upper.on_grid(step).limit / step if upper else math.inf
    if first > last:
        raise NoExample("the bounds leave no number")
    start = max(first, min(1, last - 99)) if attempt % 3 < 2 else max(first, min(-50, last - 99))
    steps = rng.randint(int(start), int(min(last, start + 99)))
    if attempt % 6 == 5:
        steps = int(rng.choice([edge for edge in (first, last) if abs(edge) != math.inf] or [0]))
    return inexact(steps * step)


def guess_string(flat: Schema, rng: Random, attempt: int) -> str:
    least, greatest = length_range(flat)
    if least > min(greatest, MAX_LENGTH):
        raise NoExample("no string of a usable length")
    expressions, shape = patterns_of(flat), _FORMATS.get(flat.get("format", ""))
    if shape and (not expressions or attempt % 2 == 0):
        word = rng.choice(WORDS)
        text = shape(rng, word)
        length = int(min(max(len(text), least), greatest))
        resized = (word * (length // len(word) + 1))[: max(1, len(word) + length - len(text))]
        return text if length == len(text) else shape(rng, resized)
    if expressions:
        length = int(min(max(least, rng.randint(0 if attempt else 6, 10 + attempt)), greatest))
        try:
            text = patterns.sample(rng.choice(expressions), rng, length)
        except patterns.Undecidable:
            text = rng.choice(WORDS)
        return text.ljust(least, "x") if attempt % 2 else text.rjust(least, "x")
    text = rng.choice(WORDS if attempt < 2 or attempt % 3 == 0 else _ODD_TEXT)
    return text.ljust(least, "x")[: int(min(greatest, MAX_LENGTH))]


def _uuid(rng: Random) -> str:
    from uuid import UUID  # slow to import, and seldom needed

    return str(UUID(int=rng.getrandbits(128), version=4))


def _date(rng: Random) -> str:
    return f"{rng.randint(2023, 2026)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"


def _time(rng: Random) -> str:
    return f"{rng.randrange(24):02}:{rng.randrange(60):02}:00Z"


_FORMATS: Mapping[str, Callable[[Random, str], str]] = {
    "byte": lambda rng, word: b64encode(word.encode()).decode(),
    "date": lambda rng, word: _date(rng),
    "date-time": lambda rng, word: f"{_date(rng)}T{_time(rng)}",
    "duration": lambda rng, word: f"P{rng.randint(1, 30)}D",
    "ipv4": lambda rng, word: f"192.0.2.{rng.randint(1, 254)}",
    "ipv6": lambda rng, word: f"2001:db8::{rng.randint(1, 0xFFFF):x}",
    "json-pointer": lambda rng, word: f"/{word}",
    "relative-json-pointer": lambda rng, word: f"0/{word}",
    "time": lambda rng, word: _time(rng),
    "uuid": lambda rng, word: _uuid(rng),
    **dict.fromkeys(("email", "idn-email"), lambda rng, word: f"{word}@example.com"),
    **dict.fromkeys(("hostname", "idn-hostname"), lambda rng, word: f"{word}.example.com"),
    **dict.fromkeys(("uri", "url", "iri"), lambda rng, word: f"https://example.com/{word}"),
    **dict.fromkeys(("uri-reference", "iri-reference"), lambda rng, word: f"/{word}"),
}
