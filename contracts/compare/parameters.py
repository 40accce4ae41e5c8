"""Parameters and response headers."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from ..media import within
from ..model import Operation, Parameter, Schema
from ..openapi.routes import variables_of
from ..values import show
from .changes import Change, Finding, Pair
from .judge import Judge, OperationPart
from .levels import deprecation
from .members import Member, find_renames
from .versions import Version, Versions
from .wire import (
    Parameters,
    implied_part_type,
    single_values,
    spread,
    wire_form,
    without_media_type,
)

_Fields = Mapping[str, Parameter]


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


def is_unchanged(judge: Judge, old: Parameter, new: Parameter) -> bool:
    """`False` only means that the two must be compared in full."""
    return not old.fields and (old is new or old == new) and judge.same(old.schema, new.schema)


def parameter_changes(
    judge: Judge, site: OperationPart, noun: str, old: Parameters, new: Parameters
) -> Iterator[Change]:
    def at(parameter: Parameter) -> OperationPart:
        return site.at(parameter.location, site.status, (parameter.name,))

    if old.keys() != new.keys():
        old, new, ruled = spread(old, new, judge.versions[site.role])
        for parameter in ruled:
            detail = f"the rules that {parameter.name} sets for its members together"
            yield judge.change(at(parameter), Finding("undecidable", detail))
    for key, before in old.items():
        if key in new and not is_unchanged(judge, before, new[key]):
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
    judge: Judge, site: OperationPart, roots: Pair, old: _Fields, new: _Fields
) -> Iterator[Change]:
    """How the fields or parts that two forms share are written."""
    versions = judge.versions[site.role]
    for name in sorted({*old, *new}):
        before = _field(name, old, roots[0], versions.old)
        after = _field(name, new, roots[1], versions.new)
        if before is None or after is None:
            continue
        here = site._replace(field=(*site.field, name))
        styled = replace(before, media_type=""), replace(after, media_type="")
        found = [*_findings("parameter", *styled, versions), *_part_types(before, after, versions)]
        yield from (judge.change(here, finding) for finding in found)
        for key, header in {**after.headers, **before.headers}.items():
            at = here._replace(field=(*here.field, header.name))
            if key in before.headers and key in after.headers:
                yield from _kept(judge, at, "header", header, after.headers[key])
            else:
                verb = "removed" if key in before.headers else "added"
                yield judge.change(at, Finding(f"{_member(header).presence}-header-{verb}"))


def _field(name: str, stated: _Fields, form: Schema, version: Version) -> Parameter | None:
    """A field with its encoding and its schema, or None if the form no longer has it."""
    flats = [branch.flat for branch in version.branches(form)]
    schemas = [flat["properties"][name] for flat in flats if name in flat.get("properties", ())]
    if not schemas and any("properties" in flat for flat in flats) and "." not in name:
        return None
    encoding = stated.get(name) or Parameter(name, "body", False, {}, "form", True)
    return replace(encoding, schema=schemas[0] if schemas else {})


def comparable_forms(
    judge: Judge, site: OperationPart, roots: Pair, old: _Fields, new: _Fields
) -> tuple[Pair, list[Change]]:
    """The schemas of two forms in the same terms, and the fields that became lists on the way."""
    versions = judge.versions[site.role]
    flats = versions.old.flat(roots[0]), versions.new.flat(roots[1])
    olds, news = (dict(flat.get("properties", {})) for flat in flats)
    changes = []
    for name in [name for name in olds if name in news and not judge.same(olds[name], news[name])]:
        before = _field(name, old, roots[0], versions.old)
        after = _field(name, new, roots[1], versions.new)
        if before is None or after is None:
            continue
        # One version may state a part's media type in its encoding, and the other in its schema.
        if before.media_type or after.media_type:
            olds[name] = without_media_type(olds[name], versions.old)
            news[name] = without_media_type(news[name], versions.new)
        before, after = (replace(field, media_type="") for field in (before, after))
        if singles := single_values(before, after, versions):
            olds[name], news[name] = singles
            changes.append(judge.change(site._replace(field=(name,)), _list_of_one(site)))
    if (olds, news) == tuple(flat.get("properties", {}) for flat in flats):
        return roots, changes
    return ({**flats[0], "properties": olds}, {**flats[1], "properties": news}), changes


def _list_of_one(site: OperationPart) -> Finding:
    kind = "type-widened" if site.role == "request" else "type-narrowed"
    return Finding(kind, "one value is also a list of one")


def _part_types(old: Parameter, new: Parameter, versions: Versions) -> Iterator[Finding]:
    before, after = old.media_type.split(","), new.media_type.split(",")
    if bool(old.media_type) != bool(new.media_type):
        silent, version = (new, versions.new) if old.media_type else (old, versions.old)
        if (old.media_type or new.media_type) != implied_part_type(silent.schema, version):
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
    yield from encoding_changes(judge, site, roots, old.fields, new.fields)
    if judge.same(*roots):
        return
    if old.media_type or new.media_type:
        yield from judge.schemas(site, roots)
    elif singles := single_values(old, new, versions):
        yield judge.change(site, _list_of_one(site))
        yield from judge.schemas(site, singles, as_text=True)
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
    if any(wire_form(old, family) != wire_form(new, family) for family in shared):
        before, after = (
            p.media_type or f"style {p.style}, explode {show(p.explode)}" for p in (old, new)
        )
        yield Finding("serialisation-changed", f"from {before} to {after}")
