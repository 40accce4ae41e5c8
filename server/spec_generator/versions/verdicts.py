"""The engine's verdicts on single edits, each remembered under as little as decides it."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from msgspec import Struct
from pydantic_core import from_json, to_json

from ....contracts.model import Json
from ....contracts.paths import ITEMS, FieldPath, place
from ....contracts.values import show
from ...domains.attempts import UnfitDrawError, require
from ...domains.bodies import Body
from ...domains.declarations import declarations
from ...domains.templates import Endpoint, Template, Values
from ...randomness import RandomSource
from ..scenario import Finding
from .cases import Case
from .edits import ENUM_VALUE, RENAME, Edit, declare_unchanged
from .frames import FrameEdit
from .key import FIRST_ITEM, breaking_key, respellings
from .layout import SIDES, Field, FieldSite, Frame, Operation, Part, add_body
from .writing import write_versions

_PROBE = Endpoint("POST", "/probe")
# These stand for a field's name and its `aka`, and for an enum and the value that it loses.
_OLD_NAME, _NEW_NAME, _ENUM = "old", "new", ["kept", "lost"]
_OLD_PATH, _NEW_PATH = f"{_PROBE.name}.{_OLD_NAME}", f"{_PROBE.name}.{_NEW_NAME}"
_NOTES_THAT_MATTER = ("readOnly", "writeOnly", "maxItems")
# What stands for a limit's value in v1 and in v2, under the name of the edit that tightens it.
_LIMIT_STAND_INS: dict[str, tuple[Json, Json]] = {
    "enum": (None, _ENUM),
    "pattern": (None, "^a$"),
    "multipleOf": (None, 5),
    "maximum": (20, 10),
    "minimum": (10, 20),
    "maxLength": (20, 10),
}
# An operation's name with no dot in it, and fields whose names need no parsing.
_NAME = r"(?:0|[A-Za-z_][\w-]*)"
_ORDINARY_PATH = re.compile(rf"([A-Z]+ /[\w/{{}}:-]*)\.({_NAME}(?:\.{_NAME})*)", re.ASCII)
_REMEMBERED_VERDICTS = 1024
_DRAWS_AHEAD = 4  # A field may be declared optional or nullable, or not.

# Between them, these fields fit every edit.
_EXAMPLES = (
    Template("Count", "total", values=Values("integer", bounds=(0, 100)), about="A count."),
    Template("Cents", values=Values("integer", bounds=(0, 100), step=5)),
    Template("State", values=Values("string", enum=tuple("abcdef")), many=True),
    Template("Code", values=Values("string", code="###")),
    Template("Day", values=Values("string", format="date"), about="A day."),
    Template("Note", values=Values("string", texts=("Hello",))),
)
_UNION = Body(Template("Choice", tag="kind"), tuple(Body(Template(tag), ()) for tag in "abc"))


class Fault(Struct, frozen=True):
    finding: Finding
    other_names: list[str]


_mirrored_verdicts: dict[tuple[object, ...], Fault | None] = {}


@cache
def breaks(case: Case) -> bool:
    """Whether the case is a fault. One field decides it for all the fields that the edit fits."""
    sites = _example_operation(*_EXAMPLES, _UNION).sites
    site = next(site for site in sites if site.side == case.side and case.edit.fits(site))
    site.location = case.location
    site.versions = case.draw(site, RandomSource(0))
    return _judge(_question(site, case.edit)) is not None


def judge_ahead(offered: Iterable[Case], templates: Iterable[Template]) -> None:
    """Ask the engine about each faulty case, on one field of each type and format."""
    shapes = {
        (template.many, schema["type"], schema.get("format"), *schema): (template, declaration)
        for template in templates
        for declaration in declarations(template)
        for schema in (declaration.schema,)
    }
    rng = RandomSource(0)
    for case in filter(breaks, offered):
        for template, declaration in shapes.values():
            site = FieldSite(template, declaration, case.side, case.location, "", "", set())
            if case.edit.fits(site) and (case.location == "body" or not template.many):
                for _ in range(_DRAWS_AHEAD):
                    site.versions = case.draw(site, rng)
                    _verdict(site, case)


def site_fault(site: FieldSite, case: Case) -> Fault:
    """What the engine would find at this site in the whole documents."""
    edit = case.edit
    probed = _verdict(site, case)
    if probed is None:
        raise UnfitDrawError("its fields have limits that rule nothing out")

    finding = probed.finding
    if case.mirrored and site.location != "header" and probed.other_names == [_OLD_PATH]:
        # Most faults have no other name than the field's own path.
        path = site.path
        others = [path.replace(ITEMS, FIRST_ITEM)] if ITEMS in path else []
        return Fault(Finding(path, finding.violation_type, finding.description), others)

    def real(path: str) -> str:
        if path.startswith(_OLD_PATH):
            return site.path + path.removeprefix(_OLD_PATH)
        return f"{site.holder}.{site.template.aka}{path.removeprefix(_NEW_PATH)}"

    description = finding.description
    if edit is RENAME:
        description = description.replace(show(_NEW_NAME), show(site.template.aka))
    elif edit is ENUM_VALUE:
        ((old,), (new,)) = site.versions
        lost = [value for value in old.schema["enum"] if value not in new.schema["enum"]]
        description = description.replace(show(_ENUM[1:]), show(lost))
    elif _tightens_surely(site, edit):
        ((old,), (new,)) = site.versions
        stand_ins = _LIMIT_STAND_INS[edit.name]
        limits = old.schema.get(edit.name), new.schema.get(edit.name)
        description = description.replace(_worded(*stand_ins), _worded(*limits))
    finding = Finding(real(finding.field_path), finding.violation_type, description)
    paths = respellings(map(real, probed.other_names), header=site.location == "header")
    return Fault(finding, [path for path in paths if path != finding.field_path])


def _verdict(site: FieldSite, case: Case) -> Fault | None:
    """Nine faults in ten are mirrored. Their verdicts are found without writing the question."""
    if site.components or not case.mirrored:
        return _judge(_question(site, case.edit))
    ((old,), (new,)) = site.versions
    key: tuple[object, ...] = (case,)
    if old.schema is not new.schema:
        narrow = new.schema if case.backwards else old.schema
        key = case, old.nullable, old.many, narrow["type"], narrow.get("format")
    if key in _mirrored_verdicts:
        return _mirrored_verdicts[key]
    verdict = _judge(_question(site, case.edit))
    if len(_mirrored_verdicts) < _REMEMBERED_VERDICTS:  # A document may name any format.
        _mirrored_verdicts[key] = verdict
    return verdict


def _tightens_surely(site: FieldSite, edit: Edit) -> bool:
    """Whether the edit tightens a limit that rules out some value, whatever its own value is.

    The limits of a user's document may rule out nothing, so the engine sees those as they are.
    """
    keyword, values = edit.name, site.template.values
    if keyword not in _LIMIT_STAND_INS or values is None or values.samples:
        return False
    ((old,), (new,)) = site.versions
    before, after = old.schema.get(keyword), new.schema.get(keyword)
    if before is None or after is None:
        return before is None
    return bool(after > before if keyword == "minimum" else after < before)


def _worded(before: Json, after: Json) -> str:
    return show(after) if before is None else f"from {show(before)} to {show(after)}"


def index_faults(faults: list[Fault]) -> dict[FieldPath, Finding]:
    """What `index_findings` gives, without reading an operation's name for each of its fields."""
    by_place = {_place(fault.finding.field_path): fault.finding for fault in faults}
    for fault in faults:
        for path in fault.other_names:
            by_place.setdefault(_place(path), fault.finding)
    return by_place


def _place(path: str) -> FieldPath:
    """Below an operation's name, a place is the names of the fields without their arrays."""
    match = _ORDINARY_PATH.fullmatch(path.replace(ITEMS, "").replace(FIRST_ITEM, ".0"))
    if match is None or not path.startswith(match[1]):  # The route itself may have brackets.
        return place(path)
    names = match[2].split(".")
    indexed = [0 if name == "0" else name for name in names] if "0" in names else names
    return (*_place_of_operation(match[1]), *indexed)


_place_of_operation = lru_cache(maxsize=4096)(place)


def frame_edit_breaks(edit: FrameEdit) -> bool:
    return _judge_frame_edit(edit, _PROBE.status) is not None


def operation_fault(operation: Operation, edit: FrameEdit) -> Fault:
    if not edit.displaces_fields:
        probed = _judge_frame_edit(edit, operation.endpoint.status)
        assert probed is not None
        return Fault(probed.finding._replace(field_path=operation.endpoint.name), [])
    # Each of its fields is another name for the fault. It is rare and small, so it is not kept.
    findings, other_names = breaking_key(write_versions([operation]))
    require(len(findings) == 1, "a change to an operation runs into its fields")
    return Fault(findings[0], list(other_names))


def _example_operation(*members: Template | Body) -> Operation:
    operation = Operation.of(_PROBE)
    for side in SIDES:
        add_body(operation, side, Body(Template(""), members), side, RandomSource(0))
    return operation


@cache
def _judge_frame_edit(edit: FrameEdit, status: str) -> Fault | None:
    operation = _example_operation(_EXAMPLES[0])
    for site in operation.sites:
        declare_unchanged([site], RandomSource(0))
    operation.frames = edit.apply(Frame(_PROBE.path, status, {}))
    return _fault_of(operation)


def _question(site: FieldSite, edit: Edit) -> bytes:
    """The site without its names, and without the keywords that the edit has nothing to do with."""
    kept = ("type", "oneOf", "discriminator", *edit.keywords)

    limit = _tightens_surely(site, edit)
    words_name_null = not (limit or edit.changes_names or "format" in edit.keywords)

    def essence(field: Field, version: int) -> tuple[Json, ...]:
        """The arguments of a `Field`."""
        name = _NEW_NAME if field.name == site.template.aka != site.template.name else _OLD_NAME
        schema = {key: value for key, value in field.schema.items() if key in kept}
        if edit is ENUM_VALUE:
            longest = max(len(f.schema["enum"]) for fields in site.versions for f in fields)
            schema["enum"] = _ENUM if len(schema["enum"]) == longest else _ENUM[:1]
        elif limit:
            stand_in = _LIMIT_STAND_INS[edit.name][version]
            schema = {"type": schema["type"]} | ({edit.name: stand_in} if stand_in else {})
        elif edit.changes_names:
            schema = {"type": "string"}
        notes = {key: value for key, value in field.notes.items() if key in _NOTES_THAT_MATTER}
        if edit is RENAME:
            # The real field's description or name shows a rename, and the stand-in names do not.
            notes["description"] = "The same."
        required = field.required and not edit.keywords  # It has no bearing on a limit or a format.
        nullable = field.nullable and words_name_null
        return name, schema, required, nullable, field.many, notes, field.null_by_any_of

    versions = [[essence(field, version) for field in site.versions[version]] for version in (0, 1)]
    return to_json((site.side, site.location, versions, site.components))


@lru_cache(maxsize=_REMEMBERED_VERDICTS)
def _judge(question: bytes) -> Fault | None:
    """Compare two documents that have just the one field."""
    side, location, versions, components = from_json(question)
    old, new = (tuple(Field(*field) for field in fields) for fields in versions)
    unread = declarations(_EXAMPLES[0])[0]  # Only edits read a site's declaration.
    site = FieldSite(Template(_OLD_NAME), unread, side, location, "", "", set(), components)
    site.versions = old, new
    operation = Operation.of(_PROBE)
    operation.sites.append(site)
    if location == "body":
        operation.bodies[side] = Part(Template(""), [site])
    return _fault_of(operation)


def _fault_of(operation: Operation) -> Fault | None:
    findings, other_names = breaking_key(write_versions([operation]))
    # Only a whole path can be respelled, since the arrays around the field count too.
    paths = [path for path in other_names if FIRST_ITEM not in path]
    return Fault(findings[0], paths) if findings else None
