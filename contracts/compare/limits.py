"""Bounds, lengths, patterns and formats: which of one schema's rule out values of another."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import TypeAlias

from ..model import Schema
from ..schema import formats, patterns
from ..schema.scalars import (
    Bound,
    bound,
    format_bound,
    length_range,
    patterns_of,
    stated_bound,
    step_of,
)
from ..schema.schemas import NOTHING, other_properties, types_of
from ..values import exact, inexact, show
from .changes import Claim, Finding, direction

# A topic, and a schema for values that break its rule: None if no validator checks the rule.
ExtraLimit: TypeAlias = tuple[str, Schema | None]

_KEYWORDS = {
    "minimum": ("minimum", "exclusiveMinimum"),
    "maximum": ("maximum", "exclusiveMaximum"),
    "multiple-of": ("multipleOf",),
    "min-length": ("minLength",),
    "max-length": ("maxLength",),
    "pattern": ("pattern",),
    "format": ("format",),
    "min-items": ("minItems",),
    "max-items": ("maxItems",),
    "unique-items": ("uniqueItems",),
    "min-properties": ("minProperties",),
    "max-properties": ("maxProperties",),
    "dependent-required": ("dependentRequired",),
}
_RANGE_ENDS = ("minimum", "maximum", "min-length", "max-length", "min-items", "max-items")
_ALL_KEYWORDS = ("allOf", *(keyword for keywords in _KEYWORDS.values() for keyword in keywords))


def limit_findings(old: Schema, new: Schema, family: str) -> Iterator[Finding]:
    if all(old.get(key) == new.get(key) for key in _ALL_KEYWORDS):
        return
    lost, gained = list(extra_limits(old, new, family)), list(extra_limits(new, old, family))
    topics = dict.fromkeys(topic for topic, _ in lost + gained)
    if lies_below(old, new, family) or lies_below(new, old, family):
        ends = [topic for topic in topics if topic in _RANGE_ENDS]
        # A format or a pattern can separate the ranges too, and is then reported as itself.
        if any(topic in ends for topic, _ in lost) and any(topic in ends for topic, _ in gained):
            yield _range_finding(old, new, ends)
            topics = dict.fromkeys(topic for topic in topics if topic not in ends)
    for topic in topics:
        narrowing, widening = _claim(topic, lost, old, new), _claim(topic, gained, new, old)
        yield Finding(
            direction(topic, narrowing is not None, widening is not None),
            f"from {_stated(old, topic)} to {_stated(new, topic)}",
            lost=narrowing,
            gained=widening,
            keywords=_KEYWORDS[topic],
            values=[[flat.get(key) for key in _KEYWORDS[topic]] for flat in (old, new)],
        )


def lies_below(first: Schema, second: Schema, family: str) -> bool:
    """Whether every number, length or item count of one schema is less than all of the other's."""
    if family == "string":
        return length_range(first)[1] < length_range(second)[0]
    if family == "array":
        return bool(first.get("maxItems", math.inf) < second.get("minItems", 0))
    upper, lower = bound(first, -1, None), bound(second, 1, None)
    if family != "number" or not upper or not lower:
        return False
    gap = lower.limit + upper.limit
    return gap > 0 or (gap == 0 and (lower.exclusive or upper.exclusive))


def _range_finding(old: Schema, new: Schema, topics: list[str]) -> Finding:
    keywords = tuple(key for topic in sorted(topics, reverse=True) for key in _KEYWORDS[topic])
    stated = [{key: flat[key] for key in keywords if key in flat} for flat in (old, new)]
    return Finding(
        "range-replaced",
        f"from {show(stated[0])} to {show(stated[1])}",
        lost=Claim((old,), new),
        gained=Claim((new,), old),
        keywords=keywords,
        values=stated,
    )


def _claim(topic: str, found: list[ExtraLimit], ours: Schema, theirs: Schema) -> Claim | None:
    probes = [probe for name, probe in found if name == topic]
    sources = tuple({"allOf": [ours, probe]} for probe in probes if probe is not None)
    return Claim(sources, theirs) if probes else None


def _stated(flat: Schema, topic: str) -> str:
    stated = [
        show(flat[key]) + (" (exclusive)" if key.startswith("exclusive") else "")
        for key in _KEYWORDS[topic]
        if key in flat
    ]
    return " and ".join(stated) or "none"


def extra_limits(ours: Schema, theirs: Schema, family: str) -> Iterator[ExtraLimit]:
    """Each limit of `theirs` that a value of `ours` may break."""
    if family == "number":
        yield from _number_limits(ours, theirs)
    elif family == "string":
        yield from _string_limits(ours, theirs)
    elif family == "array":
        yield from _array_limits(ours, theirs)
    elif family == "object":
        yield from _object_limits(ours, theirs)


def _number_limits(ours: Schema, theirs: Schema) -> Iterator[ExtraLimit]:
    # If either takes only integers, other numbers are reported as a change of type instead.
    step = step_of(ours, "integer" in types_of(ours) | types_of(theirs))
    for sign, side in ((1, "minimum"), (-1, "maximum")):
        own = bound(ours, sign, step)
        for topic, limit in (
            (side, stated_bound(theirs, sign)),
            ("format", format_bound(theirs, sign)),
        ):
            if (
                limit
                and (own is None or limit.on_grid(step) > own)
                and not _is_irrelevant(theirs, topic, ours)
            ):
                yield topic, _beyond(limit, sign)
    if "multipleOf" in theirs and (step is None or step % exact(theirs["multipleOf"])):
        yield "multiple-of", {"not": {"multipleOf": theirs["multipleOf"]}}
    name = theirs.get("format")
    if name not in (None, ours.get("format"), *formats.HINTS, *formats.NUMBER_RANGES):
        yield "format", None


def _is_irrelevant(theirs: Schema, topic: str, ours: Schema) -> bool:
    """An integer with no stated width is not taken to overflow a float."""
    return topic == "format" and theirs["format"] == "float" and "integer" in types_of(ours)


def is_integral(flat: Schema) -> bool:
    step = step_of(flat, "integer" in types_of(flat))
    return step is not None and step % Fraction(1) == 0


def _beyond(limit: Bound, sign: int) -> Schema:
    keywords = _KEYWORDS["maximum" if sign > 0 else "minimum"]
    return {keywords[not limit.exclusive]: inexact(sign * limit.limit)}


def _count_limits(noun: str, least: int, greatest: float, theirs: Schema) -> Iterator[ExtraLimit]:
    minimum, maximum = f"min{noun}", f"max{noun}"
    if theirs.get(minimum, 0) > least:
        yield f"min-{noun.lower()}", {maximum: theirs[minimum] - 1}
    if theirs.get(maximum, math.inf) < greatest:
        yield f"max-{noun.lower()}", {minimum: theirs[maximum] + 1}


def _string_limits(ours: Schema, theirs: Schema) -> Iterator[ExtraLimit]:
    least, greatest = length_range(ours)
    yield from _count_limits("Length", least, greatest, theirs)
    own = patterns_of(ours)
    for pattern in patterns_of(theirs):
        if pattern in own:
            continue
        try:
            text = patterns.counterexample(own, pattern, least, greatest)
        except patterns.Undecidable:
            yield "pattern", {"not": {"pattern": pattern}}
            continue
        if text is not None:
            yield "pattern", {"const": text}
            yield "pattern", {"not": {"pattern": pattern}}
    name, own_format = theirs.get("format"), ours.get("format", "")
    if name not in (None, own_format, *formats.HINTS, *formats.WIDER.get(own_format, ())):
        yield "format", {"not": {"format": name}} if name in formats.string_formats() else None


def _array_limits(ours: Schema, theirs: Schema) -> Iterator[ExtraLimit]:
    greatest = ours.get("maxItems", math.inf)
    if ours.get("items") == NOTHING:
        greatest = min(greatest, len(ours.get("prefixItems", ())))
    yield from _count_limits("Items", ours.get("minItems", 0), greatest, theirs)
    if theirs.get("uniqueItems") and not ours.get("uniqueItems") and greatest > 1:
        yield "unique-items", {"minItems": 2, "not": {"uniqueItems": True}}


def _object_limits(ours: Schema, theirs: Schema) -> Iterator[ExtraLimit]:
    required = ours.get("required", ())
    greatest = ours.get("maxProperties", math.inf)
    if other_properties(ours) is NOTHING and "patternProperties" not in ours:
        greatest = min(greatest, len(ours.get("properties", ())))
    least = max(ours.get("minProperties", 0), len(required))
    yield from _count_limits("Properties", least, greatest, theirs)
    for name, needs in theirs.get("dependentRequired", {}).items():
        known = (name, *required, *ours.get("dependentRequired", {}).get(name, ()))
        for need in needs:
            if need not in known:
                yield "dependent-required", {"required": [name], "properties": {need: NOTHING}}
