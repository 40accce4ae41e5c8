"""Edits that are one loosening, played in either direction on either side.

A request breaks when it narrows and a response when it widens, so every breaking edit here has
safe twins that read the same in a diff.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ...contracts.model import Side
from ..dice import Dice
from ..material.scalars import round_figure
from .edit_sites import Edit, Site, Version, has, in_body, is_object, is_scalar, is_union, is_whole

# How many safe twins there are for each breaking edit, in each of its two mirror images.
_TWINS = 4


@dataclass(frozen=True, slots=True)
class Loosening:
    name: str
    weight: float
    fits: Callable[[Site], object]
    apply: Callable[[Version, Version, Dice], None]  # makes the first narrower than the second
    # Whether a response that is loosened so surely breaks. If that depends, it is never drawn.
    decisive: bool = True

    def edits(self) -> Iterator[Edit]:
        yield self._edit("request", narrows=True, breaks=True)
        yield self._edit("request", narrows=False, breaks=False)
        yield self._edit("response", narrows=True, breaks=False)
        if self.decisive:
            yield self._edit("response", narrows=False, breaks=True)

    def _edit(self, side: Side, *, narrows: bool, breaks: bool) -> Edit:
        def apply(site: Site, rng: Dice) -> None:
            self.apply(*((site.new, site.old) if narrows else (site.old, site.new)), rng)

        return Edit(
            f"{side} {self.name} {'narrowed' if narrows else 'widened'}",
            breaks,
            self.weight * (1 if breaks else _TWINS),
            lambda site: site.side == side and self.fits(site),
            apply,
        )


def _presence(narrow: Version, wide: Version, rng: Dice) -> None:
    narrow.field.required, wide.field.required = True, False


def _presence_by_all_of(narrow: Version, wide: Version, rng: Dice) -> None:
    narrow.field.required = wide.field.required = False
    narrow.field.required_apart = True


def _null(narrow: Version, wide: Version, rng: Dice) -> None:
    narrow.field.nullable, wide.field.nullable = False, True


def _fractions(narrow: Version, wide: Version, rng: Dice) -> None:
    narrow.field.schema["type"], wide.field.schema["type"] = "integer", "number"


def _map_values(narrow: Version, wide: Version, rng: Dice) -> None:
    _fractions(narrow, wide, rng)
    for field in (narrow.field, wide.field):
        field.schema = {"type": "object", "additionalProperties": field.schema}
        field.notes["description"] = "By month, such as 2026-03."


def _second_type(narrow: Version, wide: Version, rng: Dice) -> None:
    wide.field.schema["type"] = [wide.field.kind, "string"]


def _integer_width(narrow: Version, wide: Version, rng: Dice) -> None:
    narrow.field.schema = {"type": "integer", "format": "int32"}
    wide.field.schema = {"type": "integer", "format": "int64"}


def _without(keyword: str) -> Callable[[Version, Version, Dice], None]:
    return lambda narrow, wide, rng: wide.field.schema.pop(keyword)


def _enum_value(narrow: Version, wide: Version, rng: Dice) -> None:
    values = narrow.field.schema["enum"]
    dropped = rng.choice(values)
    narrow.field.schema["enum"] = [value for value in values if value != dropped]


def _ceiling(keyword: str) -> Callable[[Version, Version, Dice], None]:
    def apply(narrow: Version, wide: Version, rng: Dice) -> None:
        schema = narrow.field.schema
        low, step = schema.get("minimum", 0), schema.get("multipleOf", 1)
        lowered = round_figure(low + (schema[keyword] - low) * rng.choice((0.5, 0.6, 0.8)))
        schema[keyword] = min(lowered // step * step, schema[keyword] - step)

    return apply


def _floor(narrow: Version, wide: Version, rng: Dice) -> None:
    narrow.field.schema["minimum"] += narrow.field.schema.get("multipleOf", 1)


def _item_count(narrow: Version, wide: Version, rng: Dice) -> None:
    limit = rng.choice((5, 10, 20, 25))
    narrow.field.array, wide.field.array = {"maxItems": limit}, {"maxItems": limit * 2}


def _closed(narrow: Version, wide: Version, rng: Dice) -> None:
    narrow.field.schema["additionalProperties"] = False
    narrow.field.composed = wide.field.composed = False


def _branch(narrow: Version, wide: Version, rng: Dice) -> None:
    del narrow.field.children[rng.below(len(narrow.field.children))]


def _has_range(site: Site) -> bool:
    schema = site.old.field.schema
    span = schema.get("maximum", 0) - schema.get("minimum", 0)
    return "maximum" in schema and bool(span > 4 * schema.get("multipleOf", 1))


_LOOSENINGS = (
    Loosening("presence", 1.2, is_scalar, _presence),
    Loosening("allOf", 0.4, lambda s: s.composition and in_body(s), _presence_by_all_of),
    Loosening("null", 1, lambda s: in_body(s) and not has("enum")(s), _null),
    Loosening("number", 0.7, is_whole, _fractions),
    Loosening(
        "map", 0.2, lambda s: in_body(s) and is_whole(s) and s.old.field.array is None, _map_values
    ),
    Loosening("types", 0.5, lambda s: in_body(s) and s.old.field.kind != "string", _second_type),
    Loosening("width", 0.3, is_whole, _integer_width),
    Loosening("branches", 1.5, lambda s: len(s.old.field.children) > 2 and is_union(s), _branch),
    Loosening(
        "format",
        0.5,
        lambda s: has("format")(s) and s.old.field.kind == "string",
        _without("format"),
        decisive=False,
    ),
    Loosening(
        "enum value",
        1,
        lambda s: len(s.old.field.schema.get("enum", ())) > 2,
        _enum_value,
        decisive=False,
    ),
    Loosening("enum", 0.4, has("enum"), _without("enum"), decisive=False),
    Loosening("maximum", 0.6, _has_range, _ceiling("maximum"), decisive=False),
    Loosening(
        "minimum", 0.3, lambda s: _has_range(s) and has("minimum")(s), _floor, decisive=False
    ),
    Loosening("multipleOf", 0.5, has("multipleOf"), _without("multipleOf"), decisive=False),
    Loosening(
        "length",
        0.6,
        lambda s: s.old.field.schema.get("maxLength", 0) > 9,
        _ceiling("maxLength"),
        decisive=False,
    ),
    Loosening(
        "item count", 0.5, lambda s: s.old.field.array is not None, _item_count, decisive=False
    ),
    Loosening("pattern", 0.6, has("pattern"), _without("pattern"), decisive=False),
    Loosening("closing", 0.8, is_object, _closed, decisive=False),
)

MIRRORED_EDITS = tuple(edit for loosening in _LOOSENINGS for edit in loosening.edits())
