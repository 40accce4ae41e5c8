"""Every edit to one field, parameter or header between two versions of an API."""

from collections.abc import Callable

from ...contracts.model import Side
from ..dice import Dice
from ..material.drafts import Draft
from ..material.edits import change_type, rename
from ..material.templates import Template, pascal_case
from .edit_sites import Edit, Site, Version, has, in_body, is_object, is_scalar, is_union, is_whole
from .loosenings import MIRRORED_EDITS


def _existence(narrow: Version, wide: Version, rng: Dice) -> None:
    narrow.field.required = True
    wide.siblings.remove(wide.field)
    if narrow.holder and narrow.field.scalar and rng.random() < 0.3:
        narrow.field.notes["default"] = narrow.field.sample(rng)


def _add_required(site: Site, rng: Dice) -> None:
    _existence(site.new, site.old, rng)


def _add_optional(site: Site, rng: Dice) -> None:
    _add_required(site, rng)
    site.new.field.required = False


def _add_read_only(site: Site, rng: Dice) -> None:
    _add_required(site, rng)
    site.new.field.notes["readOnly"] = True


def _remove_required(site: Site, rng: Dice) -> None:
    _existence(site.old, site.new, rng)


def _remove_hidden(site: Site, rng: Dice) -> None:
    _remove_required(site, rng)
    site.old.field.notes["writeOnly" if site.side == "response" else "readOnly"] = True


def _remove_from_closed(site: Site, rng: Dice) -> None:
    _remove_required(site, rng)
    for holder in (site.old.holder, site.new.holder):
        assert holder is not None
        holder.schema["additionalProperties"] = False


def _rename(site: Site, rng: Dice) -> None:
    site.old.field.required = site.new.field.required = True
    rename(site.old.field, site.new.field)


def _add_successor(site: Site, rng: Dice) -> None:
    """A rename done with care: the old name stays."""
    successor = site.new.field.copy()
    rename(site.old.field, successor)
    successor.required = successor.required and site.side == "response"
    site.new.field.notes.update(site.old.field.notes, deprecated=True)
    site.new.siblings.insert(site.new.siblings.index(site.new.field) + 1, successor)


def _hide(site: Site, rng: Dice) -> None:
    site.old.field.required = site.new.field.required = True
    site.new.field.notes["writeOnly"] = True


def _nest(site: Site, rng: Dice) -> None:
    site.old.field.required = site.new.field.required = True
    name = rng.choice(("attributes", "details", "summary"))
    wrapper = Draft(Template(name), name, {}, children=[site.new.field], required=True)
    site.new.siblings[site.new.siblings.index(site.new.field)] = wrapper


def _change_format(site: Site, rng: Dice) -> None:
    site.new.field.schema["format"] = {"date": "date-time", "date-time": "date"}[
        site.old.field.schema["format"]
    ]


def _move_to_header(site: Site, rng: Dice) -> None:
    site.old.field.required = site.new.field.required = True
    site.new.field.notes["in"] = "header"


def _move_to_path_item(site: Site, rng: Dice) -> None:
    site.old.field.required = site.new.field.required = False
    site.new.siblings.remove(site.new.field)
    site.new.operation.shared_parameters.append(site.new.field)


def _restate_floor(site: Site, rng: Dice) -> None:
    site.old.field.schema["exclusiveMinimum"] = site.old.field.schema.pop("minimum") - 1


def _respell_null(site: Site, rng: Dice) -> None:
    site.old.field.nullable = site.new.field.nullable = True
    site.new.field.composed = not site.old.field.composed


def _change_example(site: Site, rng: Dice) -> None:
    key = "example" if site.place == "parameter" else "examples"
    for field in (site.old.field, site.new.field):
        field.notes[key] = field.sample(rng) if key == "example" else [field.sample(rng)]


def _move_to_component(site: Site, rng: Dice) -> None:
    site.old.field.title = ""
    site.new.field.title = site.new.field.template.title or pascal_case(site.new.field.name)


def _rename_components(site: Site, rng: Dice) -> None:
    for branch in site.new.field.children:
        branch.title += "Details"


def _change_tag_value(site: Site, rng: Dice) -> None:
    branch = rng.choice(site.new.field.children)
    branch.name = branch.name.swapcase()


def _note(**notes: object) -> Callable[[Site, Dice], None]:
    return lambda site, rng: site.new.field.notes.update(notes)


def _set(attribute: str, change: Callable[[Draft], object]) -> Callable[[Site, Dice], None]:
    return lambda site, rng: setattr(site.new.field, attribute, change(site.new.field))


def _on(side: Side, fits: Callable[[Site], object] = is_scalar) -> Callable[[Site], object]:
    return lambda site: site.side == side and fits(site)


def _plain_holder(site: Site) -> bool:
    return site.old.holder is not None and not site.old.holder.composed


def _renamable(site: Site) -> object:
    return in_body(site) and site.old.field.template.aka


def _list_parameter(site: Site) -> bool:
    return site.place == "parameter" and site.old.field.array is not None


def _dated(site: Site) -> bool:
    return site.old.field.schema.get("format") in ("date", "date-time")


_OTHERS = (
    Edit("required added to request", True, 1.2, _on("request"), _add_required),
    Edit("optional added to request", False, 2.5, _on("request"), _add_optional),
    Edit("readOnly added to request", False, 1.5, _on("request", in_body), _add_read_only),
    Edit("required added to response", False, 3, _on("response"), _add_required),
    Edit("required removed from response", True, 0.7, _on("response"), _remove_required),
    Edit(
        "removed from closed request",
        True,
        0.3,
        _on("request", lambda s: is_scalar(s) and _plain_holder(s)),
        _remove_from_closed,
    ),
    Edit("hidden field removed", False, 3.5, in_body, _remove_hidden),
    Edit("renamed", True, 0.4, _renamable, _rename),
    Edit("successor added", False, 2, _renamable, _add_successor),
    Edit("became writeOnly", True, 0.2, _on("response", in_body), _hide),
    Edit("writeOnly in request", False, 0.9, _on("request", in_body), _hide),
    Edit("nested", True, 0.15, _on("response", in_body), _nest),
    Edit(
        "type changed",
        True,
        0.3,
        lambda s: in_body(s) and s.old.field.kind != "string",
        lambda s, _: change_type(s.new.field),
    ),
    Edit("format changed", True, 0.2, _dated, _change_format),
    Edit(
        "parameter moved",
        True,
        0.15,
        lambda s: s.place == "parameter" and s.old.field.array is None,
        _move_to_header,
    ),
    Edit("parameter shared", False, 0.8, lambda s: s.place == "parameter", _move_to_path_item),
    Edit("explode changed", True, 0.2, _list_parameter, _note(style="form", explode=False)),
    Edit("style spelled out", False, 1, _list_parameter, _note(style="form", explode=True)),
    Edit(
        "header recased",
        False,
        1.2,
        lambda s: s.place == "header",
        _set("name", lambda f: f.name.lower()),
    ),
    Edit("floor restated", False, 1, lambda s: is_whole(s) and has("minimum")(s), _restate_floor),
    Edit("null respelled", False, 1, lambda s: s.composition and in_body(s), _respell_null),
    Edit("example changed", False, 0.4, is_scalar, _change_example),
    Edit("deprecated", False, 0.4, is_scalar, _note(deprecated=True)),
    Edit("moved to a component", False, 1.5, is_object, _move_to_component),
    Edit(
        "split into allOf",
        False,
        1.5,
        lambda s: s.composition and is_object(s),
        _set("composed", lambda f: not f.composed),
    ),
    Edit("branches reordered", False, 2, is_union, _set("children", lambda f: f.children[::-1])),
    Edit("components renamed", False, 2, is_union, _rename_components),
    Edit("discriminator changed", True, 0.5, is_union, _set("tag", lambda f: "variant")),
    Edit("mapping changed", True, 0.5, is_union, _change_tag_value),
)

FIELD_EDITS = (*MIRRORED_EDITS, *_OTHERS)
