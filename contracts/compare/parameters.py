"""Parameters and response headers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeAlias

from ..media import FORMS, within
from ..model import Operation, Parameter, Schema
from ..openapi.routes import variables_of
from ..schema import keywords as kw
from ..values import show
from .changes import Change, Finding
from .judge import Judge, OperationPart
from .members import Member, find_renames
from .nodes import deprecation
from .versions import Versions

# By location, and by what identifies one there: a name or, in the path, a position.
Parameters: TypeAlias = dict[tuple[str, str | int], Parameter]

_SCALARS = {"string", "number", "boolean"}


def by_identity(parameters: Iterable[Parameter]) -> Parameters:
    return {
        (p.location, p.name.lower() if p.location == "header" else p.name): p for p in parameters
    }


def parameters_of(operation: Operation) -> Parameters:
    found = by_identity(operation.parameters)
    variables = [] if operation.outbound else variables_of(operation.path)
    for position, name in enumerate(variables):
        # A variable that is not declared is still sent.
        implied = Parameter(name, "path", True, {"type": "string"}, "simple", False)
        found["path", position] = found.pop(("path", name), implied)
    return found


def parameter_changes(
    judge: Judge, site: OperationPart, noun: str, old: Parameters, new: Parameters
) -> Iterator[Change]:
    def at(parameter: Parameter) -> OperationPart:
        return replace(site, location=parameter.location, field=(parameter.name,))

    for key, before in old.items():
        if key in new:
            yield from _kept(judge, at(before), noun, before, new[key])
    gone = [parameter for key, parameter in old.items() if key not in new]
    arrived = [parameter for key, parameter in new.items() if key not in old]
    for before in gone:
        after, finding = _successor(before, gone, arrived, noun, judge.versions[site.role])
        arrived = [parameter for parameter in arrived if parameter is not after]
        yield judge.change(at(before), finding)
    for after in arrived:
        yield judge.change(at(after), Finding(f"{_member(after).presence}-{noun}-added"))


def encoding_changes(
    judge: Judge, site: OperationPart, old: Operation, new: Operation
) -> Iterator[Change]:
    """How the fields that two form bodies share are written."""
    versions = judge.versions[site.role]
    forms = [name for name in FORMS if name in old.content and name in new.content]
    for name in sorted({*old.encodings, *new.encodings}) if forms else ():
        schemas = [
            version.notes(operation.content[forms[0]]).get("properties", {}).get(name)
            for operation, version in ((old, versions.old), (new, versions.new))
        ]
        if None in schemas:
            continue
        before, after = old.encoding_of(name), new.encoding_of(name)
        styled = (
            replace(field, schema=schema, media_type="")
            for field, schema in zip((before, after), schemas, strict=True)
        )
        found = [*_serialisation(next(styled), next(styled), versions), *_part_types(before, after)]
        yield from (judge.change(replace(site, field=(name,)), finding) for finding in found)


def _part_types(old: Parameter, new: Parameter) -> Iterator[Finding]:
    before, after = old.media_type.split(","), new.media_type.split(",")
    if bool(old.media_type) != bool(new.media_type):
        yield Finding("undecidable", "contentType, which only one version states")
    elif lost := [name for name in before if not _covered(name, after)]:
        yield Finding("media-type-removed", ", ".join(lost))
    elif gained := [name for name in after if not _covered(name, before)]:
        yield Finding("media-type-added", ", ".join(gained))


def _covered(media_type: str, listed: list[str]) -> bool:
    return any(name == media_type or within(media_type, name) for name in listed)


def _member(parameter: Parameter) -> Member:
    description = parameter.description or str(parameter.schema.get("description") or "")
    return Member(parameter.name, parameter.required, parameter.schema, description)


def _successor(
    before: Parameter,
    gone: list[Parameter],
    arrived: list[Parameter],
    noun: str,
    versions: Versions,
) -> tuple[Parameter | None, Finding]:
    """What became of a parameter that is gone."""
    for after in arrived:
        if after.name.lower() == before.name.lower() and after.location != before.location:
            return after, Finding("parameter-moved", f"from {before.location} to {after.location}")
    olds, news = ([p for p in ps if p.location == before.location] for ps in (gone, arrived))
    renames = find_renames([*map(_member, olds)], [*map(_member, news)], versions)
    for after in news if before.name in renames else ():
        if after.name == renames[before.name].name:
            awaited = _member(after if versions.role == "request" else before)
            kind = f"{awaited.presence}-{noun}-renamed"
            return after, Finding(kind, f"it is now {show(after.name)}", renamed_to=after.name)
    return None, Finding(f"{_member(before).presence}-{noun}-removed")


def _kept(
    judge: Judge, site: OperationPart, noun: str, old: Parameter, new: Parameter
) -> Iterator[Change]:
    versions, roots = judge.versions[site.role], (old.schema, new.schema)
    if old != new:
        yield from (judge.change(site, found) for found in _findings(noun, old, new, versions))
    if judge.same(*roots):
        return
    if old.media_type or new.media_type:
        yield from judge.schemas(site, roots)
    elif site.role == "request" and (items := _items_for_scalar(old, new, versions)) is not None:
        yield judge.change(site, Finding("type-widened", "one value is also a list of one"))
        yield from judge.schemas(site, (old.schema, items), as_text=True)
    else:
        yield from judge.schemas(site, roots, as_text=True)


def _findings(noun: str, old: Parameter, new: Parameter, versions: Versions) -> Iterator[Finding]:
    if old.required != new.required:
        yield Finding(f"{noun}-became-{_member(new).presence}")
    yield from deprecation(old.deprecated, new.deprecated)
    for name in sorted(old.allowances ^ new.allowances):
        yield Finding(f"allowance-{'added' if name in new.allowances else 'removed'}", name)
    yield from _serialisation(old, new, versions)


def _serialisation(old: Parameter, new: Parameter, versions: Versions) -> Iterator[Finding]:
    shared = versions.old.cases(old.schema).keys() & versions.new.cases(new.schema).keys()
    if any(_wire_form(old, family) != _wire_form(new, family) for family in shared):
        before, after = (
            p.media_type or f"style {p.style}, explode {show(p.explode)}" for p in (old, new)
        )
        yield Finding("serialisation-changed", f"from {before} to {after}")


def _wire_form(parameter: Parameter, family: str) -> tuple[str, bool]:
    """Equal when values of that type are written alike. Most styles differ only for lists."""
    style, explode = parameter.style, parameter.explode
    if parameter.media_type:
        return parameter.media_type, False
    delimited = style.endswith("Delimited")
    if family in _SCALARS:
        return "form" if delimited or style == "deepObject" else style, False
    if style == "deepObject" or (style == "simple" and family == "array"):
        return style, False
    return "form" if delimited and explode else style, explode


def _items_for_scalar(old: Parameter, new: Parameter, versions: Versions) -> Schema | None:
    """The item schema, if a single value became a list that a single value still satisfies."""
    flat = versions.new.flat(new.schema)
    plain = kw.ASSERTIONS & flat.keys() <= {"type", "items", "minItems", "maxItems", "uniqueItems"}
    if (
        versions.old.cases(old.schema).keys() <= _SCALARS
        and flat.get("type") == "array"
        and plain
        and flat.get("minItems", 0) <= 1 <= flat.get("maxItems", 1)
        and _wire_form(old, "string") == _wire_form(new, "string")
    ):
        items: Schema = flat.get("items", {})
        return items
    return None
