"""The answer key of any two versions: what the engine finds, under every fair name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ....contracts.compare import Change, compare
from ....contracts.model import Api, Json, Operation, Schema, Side
from ....contracts.openapi.normalise import normalise
from ....contracts.paths import ITEMS, FieldPath, format_path, place
from ....contracts.schema.merging import flatten
from ....contracts.schema.unions import alternatives, tag_values
from ..scenario import Finding

FIRST_ITEM = "[0]"

_MAX_DEPTH = 8  # A schema may be recursive.
# After these changes, nothing inside the place is where a client left it.
_REPLACING = (
    "operation-removed", "body-removed", "body-wrapped", "body-unwrapped", "type-changed",
    "property-removed", "property-forbidden", "property-hidden", "property-renamed",
    "property-added", "property-admitted", "property-revealed",
)  # fmt: skip
_OF_UNIONS = ("branch-", "discriminator-")
_INNER_KEYWORDS = {"properties", "required", "items"}


class _Member(NamedTuple):
    """A field, parameter or header of one version of an operation."""

    side: Side
    location: str
    field: FieldPath
    declared: Json  # all that is said of it, apart from what is inside it
    # The union that it lies in, and the tag's name and value in its branch.
    union: FieldPath | None = None
    tag: str = ""
    branch: str = ""


def breaking_key(spec: Mapping[str, Json]) -> tuple[list[Finding], dict[str, Finding]]:
    """One finding for each place that breaks, and the other paths that a reader could give."""
    old, new = normalise(spec["v1"]), normalise(spec["v2"])
    changes = compare(old, new)
    findings: dict[FieldPath, Finding] = {}
    other_names: dict[str, Finding] = {}
    for change in changes:
        if change.verdict == "breaking":
            finding = Finding(change.path, "breaking_change", change.message)
            finding = findings.setdefault(place(change.path), finding)
            paths = [change.path, *_other_paths(change, old, new)]
            for path in respellings(paths, header=change.location == "header"):
                other_names.setdefault(path, finding)
    return list(findings.values()), other_names


def respellings(paths: Iterable[str], *, header: bool) -> Iterator[str]:
    """Each path, also with an array's first item for all of them, and a header in lower case."""
    for path in paths:
        yield path
        if ITEMS in path:
            yield path.replace(ITEMS, FIRST_ITEM)
        if header:
            operation, dot, name = path.rpartition(".")
            yield operation + dot + name.lower()


def _other_paths(change: Change, old: Api, new: Api) -> Iterator[str]:
    operation = old.operations[change.operation]
    successor = new.operations.get(change.operation) or _moved_to(operation, old, new)
    before = list(_members(operation, old))
    after = list(_members(successor, new)) if successor else []
    if change.kind == "operation-removed":
        yield from (format_path(member.field, operation.name) for member in before)
        for field in ((), *(member.field for member in after)) if successor else ():
            yield format_path(field, successor.name if successor else "")
        return

    def in_same_message(member: _Member) -> bool:
        return (member.side, member.location) == (change.side, change.location)

    # A request and its response may share a name. An edit over there is not this fault.
    edited_elsewhere = _differing(
        *([m for m in members if not in_same_message(m)] for members in (before, after))
    )
    before, after = ([*filter(in_same_message, members)] for members in (before, after))
    for field in _other_fields(change, before, after):
        if _names(field) not in edited_elsewhere:
            yield format_path(field, operation.name)


def _other_fields(change: Change, before: list[_Member], after: list[_Member]) -> list[FieldPath]:
    here = change.field
    roots = [here, (*here[:-1], change.renamed_to)] if change.renamed_to else [here]
    if change.kind.endswith("property-removed"):
        roots += _new_wrappers(here, before, after)
    fields = list(roots)
    inside = [m for m in (*before, *after) if any(_is_inside(m.field, root) for root in roots)]
    if change.kind.endswith(_REPLACING):
        fields += [member.field for member in inside]
    elif change.kind.startswith(_OF_UNIONS):
        fields += _changed_branches(here, before, after)
    # A field of a union, with its branch named after all.
    for member in (*before, *after):
        if member.union is not None and member.field in fields:
            fields.append((*member.union, member.branch, *member.field[len(member.union) :]))
    if here[-1:] == (ITEMS,):
        fields.append((*here[:-1], "*"))  # the values of a map
    return fields


def _new_wrappers(field: FieldPath, before: list[_Member], after: list[_Member]) -> list[FieldPath]:
    """The new objects beside a removed field, into which it was moved."""
    known = {member.field for member in before}
    moved = (m.field for m in after if (*m.field[:-2], *m.field[-1:]) == field != m.field)
    return [path[:-1] for path in moved if path[:-1] not in known]


def _changed_branches(
    union: FieldPath, before: list[_Member], after: list[_Member]
) -> Iterator[FieldPath]:
    """The tag of a union, and the name and fields of each branch that only one version has."""
    olds, news = ([m for m in members if m.union == union] for members in (before, after))
    kept = {m.branch for m in olds} & {m.branch for m in news}
    edited = _differing(*([m for m in members if m.branch in kept] for members in (olds, news)))
    for member in (*olds, *news):
        yield (*union, member.tag)
        if member.branch not in kept:
            yield (*union, member.branch)
            if _names(member.field) not in edited:
                yield member.field


def _moved_to(operation: Operation, old: Api, new: Api) -> Operation | None:
    """The one new operation with the same method that has its path's end, or all its fields."""
    fields = {member.field for member in _members(operation, old)}
    successors = [
        other
        for key, other in new.operations.items()
        if key not in old.operations and other.method == operation.method
        if other.path.endswith(operation.path)
        or (fields and fields == {member.field for member in _members(other, new)})
    ]
    return successors[0] if len(successors) == 1 else None


def _differing(before: list[_Member], after: list[_Member]) -> set[FieldPath]:
    """The places that the two versions do not write alike, whether or not the meaning changed."""
    written: dict[FieldPath, tuple[list[Json], list[Json]]] = defaultdict(lambda: ([], []))
    for version, members in enumerate((before, after)):
        for member in members:
            written[_names(member.field)][version].append((member.location, member.declared))
    return {field for field, (old, new) in written.items() if old != new}


def _names(field: FieldPath) -> FieldPath:
    return tuple(segment for segment in field if segment != ITEMS)


def _is_inside(field: FieldPath, root: FieldPath) -> bool:
    return _names(field)[: len(_names(root))] == _names(root)


def _members(operation: Operation, api: Api) -> Iterator[_Member]:
    for parameter in operation.parameters:
        yield _Member("request", parameter.location, (parameter.name,), parameter)
    for schema in operation.content.values():
        yield from _members_inside(_Member("request", "body", (), None), schema, api)
    for response in operation.responses.values():
        for header in response.headers.values():
            yield _Member("response", "header", (header.name,), header)
        for schema in response.content.values():
            yield from _members_inside(_Member("response", "body", (), None), schema, api)


def _members_inside(holder: _Member, schema: Schema, api: Api) -> Iterator[_Member]:
    if len(holder.field) > _MAX_DEPTH:
        return
    definitions = api.definitions
    tag = flatten(schema, definitions).get("discriminator", {}).get("propertyName")
    for option in alternatives(schema, definitions):
        if tag and (values := tag_values(option, tag, definitions)):
            holder = holder._replace(union=holder.field, tag=tag, branch=str(values[0]))
        inner = [(ITEMS, option["items"])] if "items" in option else []
        for name, child in (*inner, *option.get("properties", {}).items()):
            flat = flatten(child, definitions)
            own = {key: value for key, value in flat.items() if key not in _INNER_KEYWORDS}
            declared = (name in option.get("required", ()), own, "$ref" in child, "allOf" in child)
            member = holder._replace(field=(*holder.field, name), declared=declared)
            yield member
            yield from _members_inside(member, child, api)
