"""Pairs that differ in a string's enum, length, pattern or format."""

import re
from collections.abc import Iterator, Sequence

from ....contracts.model import Schema
from ...domains.declarations import (
    MAX_LENGTHS,
    Sampler,
    code_lengths,
    declare_code,
    declare_format,
)
from ...domains.templates import Values
from ...randomness import RandomSource
from .pairs import Half, Pair

_PAIRED_ENUM_VALUES = 8
_WORDS_OF_PROSE = 6
_LENGTH_LIMITS = (3, 4, 5, 6, 8, 10, 12, 15, 16, 20, 24, 25, 30, 32, 40, 50, 60)
_LONG_RUN = re.compile(r"\{(9|\d\d+)\}")


def enum_pairs(values: Sequence[str], rng: RandomSource) -> Iterator[Pair]:
    """Two enums that differ in one value each, and one enum in two letter cases."""
    if len(values) < 2:
        return
    paired = [values[i] for i in _some_indexes(len(values), _PAIRED_ENUM_VALUES, rng)]
    # Neighbours in a ring, so that every value is in as many of these pairs as any other.
    for start in range(0, len(paired), 1 if len(paired) % 2 else 2):
        one, other, *rest = paired[start:] + paired[:start]
        shared = rest[: rng.randint(2, 3)]
        halves = (
            Half(_string(enum=[value for value in values if value in (own, *shared)]), own)
            for own in (one, other)
        )
        yield Pair(next(halves), next(halves), tuple(shared))
    listed = list(values[:4])
    if all(value.islower() and value.isidentifier() for value in listed):
        value = rng.choice(listed)
        capitals = _string(enum=[text.upper() for text in listed])
        yield Pair(Half(_string(enum=listed), value), Half(capitals, value.upper()))


def _some_indexes(size: int, count: int, rng: RandomSource) -> list[int]:
    """Up to `count` distinct indexes, without copying an enum that may be very long."""
    chosen: dict[int, None] = {}
    while len(chosen) < min(count, size):
        chosen[rng.below(size)] = None
    return list(chosen)


def is_clearly_under(length: int, limit: int) -> bool:
    """Whether a reader sees that the one is less than the other, without counting characters."""
    return length + 4 <= limit and length * 1.5 <= limit


def roomy_text(texts: Sequence[str], rng: RandomSource) -> Schema:
    longest = max(map(len, texts))
    limits = [limit for limit in MAX_LENGTHS if is_clearly_under(longest, limit)]
    return _string(maxLength=rng.choice(limits)) if limits else _string()


def length_pairs(texts: Sequence[str], rng: RandomSource) -> Iterator[Pair]:
    """A short text under a low `maxLength`, and a long one over a `minLength`.

    Only of prose would anyone demand several characters. A name or a label just cannot be empty.
    """
    longest = max(texts, key=len)
    prose = len(longest.split()) >= _WORDS_OF_PROSE
    for short in sorted(texts, key=len)[:2]:
        limits = [
            limit
            for limit in _LENGTH_LIMITS
            if is_clearly_under(len(short), limit) and is_clearly_under(limit, len(longest))
        ]
        if limits:
            least, most = limits[0] if prose else 1, limits[-1]
            between = (
                text
                for text in texts
                if is_clearly_under(least, len(text)) and is_clearly_under(len(text), most)
            )
            yield Pair(
                Half(_string(maxLength=most), short if prose else ""),
                Half({**_string(minLength=least), **roomy_text(texts, rng)}, longest),
                tuple(between),
            )


def code_half(code: str, rng: RandomSource) -> Half:
    """A long run has no stated length, so that nobody needs to count its characters."""
    declared = declare_code(code)
    pattern = _LONG_RUN.sub("+", declared.schema["pattern"])
    return Half(_string(pattern=pattern), declared.sample(rng))


def code_pairs(template: str, rng: RandomSource) -> Iterator[Pair]:
    """One code in two letter cases, with two separators, and with two optional suffixes."""
    code = rng.choice(code_lengths(template))
    usual = code_half(code, rng)
    pattern: str = usual.schema["pattern"]
    one, other, *neutral = (declare_code(code).sample(rng) for _ in range(4))
    yield Pair(usual, Half(_string(pattern=pattern.swapcase()), one.swapcase()))
    yield Pair(code_half(code, rng), code_half(_with_another_separator(code), rng))
    if "-" in code:
        first, second = (
            Half(
                _string(pattern=re.sub(r"-(?![^[]*\])", f"[{mark}-]", pattern)),
                value.replace("-", mark),
            )
            for mark, value in (("_", one), ("/", other))
        )
        yield Pair(first, second, tuple(neutral))
    else:
        yield Pair(
            Half(_string(pattern=f"{pattern[:-1]}(-[A-Z])?$"), f"{one}-{rng.choice('ABCD')}"),
            Half(_string(pattern=f"{pattern[:-1]}(-[0-9])?$"), f"{other}-{rng.randint(1, 4)}"),
            tuple(neutral),
        )


def _with_another_separator(code: str) -> str:
    if "-" in code:
        return code.replace("-", "")
    if re.search("[ _/.:]", code):
        return re.sub("[ _/.:]", "-", code)
    changes = (index for index in range(1, len(code)) if code[index - 1] != code[index] == "#")
    split = next(changes, min(len(code) // 2, 4))
    return f"{code[:split]}-{code[split:]}"


def format_pairs(values: Values, sample: Sampler, rng: RandomSource) -> Iterator[Pair]:
    """The format against another way to write such a value, and two patterns beside it."""
    name = values.format

    def against(schema: Schema, value: str) -> Pair:
        return Pair(Half(_string(format=name), sample(rng)), Half(schema, value))

    def narrowed(pattern: str, value: str) -> Half:
        return Half(_string(format=name, pattern=pattern), value)

    if name in ("date", "date-time"):
        other = "date" if name == "date-time" else "date-time"
        yield against(_string(format=other), declare_format(other, "", "").sample(rng))
        if name == "date":
            year, month, day = sample(rng).split("-")
            yield against(_string(pattern="^[0-9]{2}/[0-9]{2}/[0-9]{4}$"), f"{day}/{month}/{year}")
        early, late, *middle = (sample(rng)[4:] for _ in range(4))
        yield Pair(
            narrowed("^202[56]-", f"2025{early}"),
            narrowed("^202[67]-", f"2027{late}"),
            tuple(f"2026{rest}" for rest in middle),
        )
    elif name in ("email", "uri"):
        host = values.host
        frame = "@{}$" if name == "email" else "^https://{}/"
        first, second = (
            narrowed(
                frame.format(rf"({region}\.)?" + host.replace(".", r"\.")),
                sample(rng).replace(host, f"{region}.{host}"),
            )
            for region in rng.sample(("eu", "us", "uk", "ca"), 2)
        )
        yield Pair(first, second, (sample(rng), sample(rng)))
        if name == "uri":
            yield against(_string(pattern="^/"), sample(rng).partition(host)[2])
    elif name == "uuid":
        for _ in range(2):
            yield against(_string(pattern="^[0-9a-f]{8}$"), sample(rng)[:8])
    elif name == "ipv4":
        for _ in range(2):
            yield against(_string(format="ipv6"), f"2001:db8::{rng.randint(16, 0xFFFF):x}")


def _string(**keywords: object) -> Schema:
    return {"type": "string", **keywords}
