"""Edits to one field, parameter or header between two versions of an API.

Most are one loosening played in either direction on either side. A request breaks when it narrows
and a response when it widens, so every breaking edit has safe twins that read the same in a diff.
`breaks` only steers the draw: the engine's comparison is the answer key.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Literal

from ...contracts.model import Side
from ...contracts.paths import FieldPath
from ..material.drafts import Draft
from ..material.edits import change_type, rename
from ..material.scalars import round_figure
from ..material.templates import Template, pascal_case
from ..material.writing import OperationDraft

Place = Literal["body", "parameter", "header"]

# How many safe twins there are for each breaking edit, in each of its two mirror images.
_TWINS = 3.2


@dataclass(frozen=True, slots=True)
class Version:
    """A field as one version has it."""

    operation: OperationDraft
    holder: Draft | None  # None for a parameter or a header
    siblings: list[Draft]
    field: Draft


@dataclass(frozen=True, slots=True)
class Site:
    side: Side
    place: Place
    path: FieldPath
    old: Version
    new: Version
    composition: bool  # whether the level allows `allOf`, `anyOf` and `oneOf`


@dataclass(frozen=True, slots=True)
class Edit:
    name: str
    breaks: bool
    weight: float
    fits: Callable[[Site], object]
    apply: Callable[[Site, Random], None]


@dataclass(frozen=True, slots=True)
class Loosening:
    name: str
    weight: float
    fits: Callable[[Site], object]
    apply: Callable[[Version, Version, Random], None]  # makes the first narrower than the second
    # Whether a response that is loosened so surely breaks. If that depends, it is never drawn.
    decisive: bool = True

    def edits(self) -> Iterator[Edit]:
        yield self._edit("request", narrows=True, breaks=True)
        yield self._edit("request", narrows=False, breaks=False)
        yield self._edit("response", narrows=True, breaks=False)
        if self.decisive:
            yield self._edit("response", narrows=False, breaks=True)

    def _edit(self, side: Side, *, narrows: bool, breaks: bool) -> Edit:
        def apply(site: Site, rng: Random) -> None:
            self.apply(*((site.new, site.old) if narrows else (site.old, site.new)), rng)

        twins = _TWINS if self.decisive or narrows else _TWINS / 2
        return Edit(
            f"{side} {self.name} {'narrowed' if narrows else 'widened'}",
            breaks,
            self.weight * (1 if breaks else twins),
            lambda site: site.side == side and self.fits(site),
            apply,
        )


def _presence(narrow: Version, wide: Version, rng: Random) -> None:
    narrow.field.required, wide.field.required = True, False


def _presence_by_all_of(narrow: Version, wide: Version, rng: Random) -> None:
    narrow.field.required = wide.field.required = False
    narrow.field.required_apart = True


def _existence(narrow: Version, wide: Version, rng: Random) -> None:
    narrow.field.required = True
    wide.siblings.remove(wide.field)
    if narrow.holder and narrow.field.scalar and rng.random() < 0.3:
        narrow.field.notes["default"] = narrow.field.sample(rng)


def _null(narrow: Version, wide: Version, rng: Random) -> None:
    narrow.field.nullable, wide.field.nullable = False, True


def _fractions(narrow: Version, wide: Version, rng: Random) -> None:
    narrow.field.schema["type"], wide.field.schema["type"] = "integer", "number"


def _map_values(narrow: Version, wide: Version, rng: Random) -> None:
    _fractions(narrow, wide, rng)
    for field in (narrow.field, wide.field):
        field.schema = {"type": "object", "additionalProperties": field.schema}
        field.notes["description"] = "By month, such as 2026-03."


def _second_type(narrow: Version, wide: Version, rng: Random) -> None:
    wide.field.schema["type"] = [wide.field.kind, "string"]


def _integer_width(narrow: Version, wide: Version, rng: Random) -> None:
    narrow.field.schema = {"type": "integer", "format": "int32"}
    wide.field.schema = {"type": "integer", "format": "int64"}


def _without(keyword: str) -> Callable[[Version, Version, Random], None]:
    return lambda narrow, wide, rng: wide.field.schema.pop(keyword)


def _enum_value(narrow: Version, wide: Version, rng: Random) -> None:
    values = narrow.field.schema["enum"]
    dropped = rng.choice(values)
    narrow.field.schema["enum"] = [value for value in values if value != dropped]


def _ceiling(keyword: str) -> Callable[[Version, Version, Random], None]:
    def apply(narrow: Version, wide: Version, rng: Random) -> None:
        schema = narrow.field.schema
        low, step = schema.get("minimum", 0), schema.get("multipleOf", 1)
        lowered = round_figure(low + (schema[keyword] - low) * rng.choice((0.5, 0.6, 0.8)))
        schema[keyword] = min(lowered // step * step, schema[keyword] - step)

    return apply


def _floor(narrow: Version, wide: Version, rng: Random) -> None:
    narrow.field.schema["minimum"] += narrow.field.schema.get("multipleOf", 1)


def _item_count(narrow: Version, wide: Version, rng: Random) -> None:
    limit = rng.choice((5, 10, 20, 25))
    narrow.field.array, wide.field.array = {"maxItems": limit}, {"maxItems": limit * 2}


def _closed(narrow: Version, wide: Version, rng: Random) -> None:
    narrow.field.schema["additionalProperties"] = False
    narrow.field.composed = wide.field.composed = False


def _branch(narrow: Version, wide: Version, rng: Random) -> None:
    del narrow.field.children[rng.randrange(len(narrow.field.children))]


def _scalar(site: Site) -> bool:
    return site.old.field.scalar is not None


def _in_body(site: Site) -> bool:
    return _scalar(site) and site.place == "body"


def _has(keyword: str) -> Callable[[Site], bool]:
    return lambda site: _scalar(site) and keyword in site.old.field.schema


def _has_range(site: Site) -> bool:
    schema = site.old.field.schema
    span = schema.get("maximum", 0) - schema.get("minimum", 0)
    return "maximum" in schema and bool(span > 4 * schema.get("multipleOf", 1))


def _whole(site: Site) -> bool:
    schema = site.old.field.schema
    return schema.get("type") == "integer" and not schema.keys() & {"multipleOf", "format"}


def _is_object(site: Site) -> bool:
    return not _scalar(site) and not site.old.field.tag


def _is_union(site: Site) -> bool:
    return bool(site.old.field.tag)


def _plain_holder(site: Site) -> bool:
    return site.old.holder is not None and not site.old.holder.composed


_LOOSENINGS = (
    Loosening("presence", 1.2, _scalar, _presence),
    Loosening("allOf", 0.4, lambda s: s.composition and _in_body(s), _presence_by_all_of),
    Loosening("null", 1, lambda s: _in_body(s) and not _has("enum")(s), _null),
    Loosening("number", 0.7, _whole, _fractions),
    Loosening("map", 0.2, lambda s: _in_body(s) and _whole(s) and s.old.field.array is None, _map_values),
    Loosening("types", 0.5, lambda s: _in_body(s) and s.old.field.kind != "string", _second_type),
    Loosening("width", 0.3, _whole, _integer_width),
    Loosening("branches", 1.5, lambda s: len(s.old.field.children) > 2 and _is_union(s), _branch),
    Loosening("format", 0.5, lambda s: _has("format")(s) and s.old.field.kind == "string", _without("format"), decisive=False),
    Loosening("enum value", 1, lambda s: len(s.old.field.schema.get("enum", ())) > 2, _enum_value, decisive=False),
    Loosening("enum", 0.4, _has("enum"), _without("enum"), decisive=False),
    Loosening("maximum", 0.6, _has_range, _ceiling("maximum"), decisive=False),
    Loosening("minimum", 0.3, lambda s: _has_range(s) and _has("minimum")(s), _floor, decisive=False),
    Loosening("multipleOf", 0.5, _has("multipleOf"), _without("multipleOf"), decisive=False),
    Loosening("length", 0.6, lambda s: s.old.field.schema.get("maxLength", 0) > 9, _ceiling("maxLength"), decisive=False),
    Loosening("item count", 0.5, lambda s: s.old.field.array is not None, _item_count, decisive=False),
    Loosening("pattern", 0.6, _has("pattern"), _without("pattern"), decisive=False),
    Loosening("closing", 0.8, _is_object, _closed, decisive=False),
)  # fmt: skip


def _add_required(site: Site, rng: Random) -> None:
    _existence(site.new, site.old, rng)


def _add_optional(site: Site, rng: Random) -> None:
    _add_required(site, rng)
    site.new.field.required = False


def _add_read_only(site: Site, rng: Random) -> None:
    _add_required(site, rng)
    site.new.field.notes["readOnly"] = True


def _remove_required(site: Site, rng: Random) -> None:
    _existence(site.old, site.new, rng)


def _remove_hidden(site: Site, rng: Random) -> None:
    _remove_required(site, rng)
    site.old.field.notes["writeOnly" if site.side == "response" else "readOnly"] = True


def _remove_from_closed(site: Site, rng: Random) -> None:
    _remove_required(site, rng)
    for holder in (site.old.holder, site.new.holder):
        assert holder is not None
        holder.schema["additionalProperties"] = False


def _rename(site: Site, rng: Random) -> None:
    site.old.field.required = site.new.field.required = True
    rename(site.old.field, site.new.field)


def _add_successor(site: Site, rng: Random) -> None:
    """A rename done with care: the old name stays."""
    successor = site.new.field.copy()
    rename(site.old.field, successor)
    successor.required = successor.required and site.side == "response"
    site.new.field.notes.update(site.old.field.notes, deprecated=True)
    site.new.siblings.insert(site.new.siblings.index(site.new.field) + 1, successor)


def _hide(site: Site, rng: Random) -> None:
    site.old.field.required = site.new.field.required = True
    site.new.field.notes["writeOnly"] = True


def _nest(site: Site, rng: Random) -> None:
    site.old.field.required = site.new.field.required = True
    name = rng.choice(("attributes", "details", "summary"))
    wrapper = Draft(Template(name), name, {}, children=[site.new.field], required=True)
    site.new.siblings[site.new.siblings.index(site.new.field)] = wrapper


def _change_format(site: Site, rng: Random) -> None:
    site.new.field.schema["format"] = {"date": "date-time", "date-time": "date"}[
        site.old.field.schema["format"]
    ]


def _move_to_header(site: Site, rng: Random) -> None:
    site.old.field.required = site.new.field.required = True
    site.new.field.notes["in"] = "header"


def _move_to_path_item(site: Site, rng: Random) -> None:
    site.old.field.required = site.new.field.required = False
    site.new.siblings.remove(site.new.field)
    site.new.operation.shared_parameters.append(site.new.field)


def _restate_floor(site: Site, rng: Random) -> None:
    site.old.field.schema["exclusiveMinimum"] = site.old.field.schema.pop("minimum") - 1


def _respell_null(site: Site, rng: Random) -> None:
    site.old.field.nullable = site.new.field.nullable = True
    site.new.field.composed = not site.old.field.composed


def _change_example(site: Site, rng: Random) -> None:
    key = "example" if site.place == "parameter" else "examples"
    for field in (site.old.field, site.new.field):
        field.notes[key] = field.sample(rng) if key == "example" else [field.sample(rng)]


def _move_to_component(site: Site, rng: Random) -> None:
    site.old.field.title = ""
    site.new.field.title = site.new.field.template.title or pascal_case(site.new.field.name)


def _rename_components(site: Site, rng: Random) -> None:
    for branch in site.new.field.children:
        branch.title += "Details"


def _change_tag_value(site: Site, rng: Random) -> None:
    branch = rng.choice(site.new.field.children)
    branch.name = branch.name.swapcase()


def _note(**notes: object) -> Callable[[Site, Random], None]:
    return lambda site, rng: site.new.field.notes.update(notes)


def _set(attribute: str, change: Callable[[Draft], object]) -> Callable[[Site, Random], None]:
    return lambda site, rng: setattr(site.new.field, attribute, change(site.new.field))


def _on(side: Side, fits: Callable[[Site], object] = _scalar) -> Callable[[Site], object]:
    return lambda site: site.side == side and fits(site)


def _renamable(site: Site) -> object:
    return _in_body(site) and site.old.field.template.aka


def _list_parameter(site: Site) -> bool:
    return site.place == "parameter" and site.old.field.array is not None


def _dated(site: Site) -> bool:
    return site.old.field.schema.get("format") in ("date", "date-time")


_OTHERS = (
    Edit("required added to request", True, 1.2, _on("request"), _add_required),
    Edit("optional added to request", False, 2.5, _on("request"), _add_optional),
    Edit("readOnly added to request", False, 1.5, _on("request", _in_body), _add_read_only),
    Edit("required added to response", False, 3, _on("response"), _add_required),
    Edit("required removed from response", True, 0.7, _on("response"), _remove_required),
    Edit("removed from closed request", True, 0.3, _on("request", lambda s: _scalar(s) and _plain_holder(s)), _remove_from_closed),
    Edit("hidden field removed", False, 3.5, _in_body, _remove_hidden),
    Edit("renamed", True, 0.6, _renamable, _rename),
    Edit("successor added", False, 2, _renamable, _add_successor),
    Edit("became writeOnly", True, 0.3, _on("response", _in_body), _hide),
    Edit("nested", True, 0.2, _on("response", _in_body), _nest),
    Edit("type changed", True, 0.5, lambda s: _in_body(s) and s.old.field.kind != "string", lambda s, _: change_type(s.new.field)),
    Edit("format changed", True, 0.6, _dated, _change_format),
    Edit("parameter moved", True, 0.3, lambda s: s.place == "parameter" and s.old.field.array is None, _move_to_header),
    Edit("parameter shared", False, 0.8, lambda s: s.place == "parameter", _move_to_path_item),
    Edit("explode changed", True, 0.3, _list_parameter, _note(style="form", explode=False)),
    Edit("style spelled out", False, 1, _list_parameter, _note(style="form", explode=True)),
    Edit("header recased", False, 1.2, lambda s: s.place == "header", _set("name", lambda f: f.name.lower())),
    Edit("floor restated", False, 1, lambda s: _whole(s) and _has("minimum")(s), _restate_floor),
    Edit("null respelled", False, 1, lambda s: s.composition and _in_body(s), _respell_null),
    Edit("example changed", False, 0.4, _scalar, _change_example),
    Edit("deprecated", False, 0.4, _scalar, _note(deprecated=True)),
    Edit("moved to a component", False, 1.5, _is_object, _move_to_component),
    Edit("split into allOf", False, 1.5, lambda s: s.composition and _is_object(s), _set("composed", lambda f: not f.composed)),
    Edit("branches reordered", False, 2, _is_union, _set("children", lambda f: f.children[::-1])),
    Edit("components renamed", False, 2, _is_union, _rename_components),
    Edit("discriminator changed", True, 0.5, _is_union, _set("tag", lambda f: "variant")),
    Edit("mapping changed", True, 0.5, _is_union, _change_tag_value),
)  # fmt: skip

FIELD_EDITS = (*(edit for loosening in _LOOSENINGS for edit in loosening.edits()), *_OTHERS)
