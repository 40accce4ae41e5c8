"""Finding what differs between two schemas, one level at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..model import Json, Schema
from ..schema import keywords as kw
from ..schema.schemas import types_of, values_of
from ..schema.unions import tag_values
from ..values import identity, show
from .changes import Claim, Edge, Finding, Pair, Part
from .conditions import condition_findings
from .containers import array_differences, object_differences
from .equality import SchemaEquality
from .factors import factor_differences, is_compared_by_factors
from .limits import is_integral, limit_findings
from .pairing import Coverage, Pairing
from .table import RULES
from .unions import branch_finding, union_differences
from .versions import Version, Versions, discriminator_of

_NULL = {"type": "null"}
_TYPE = ("type", "anyOf", "oneOf")
_ENUM = ("enum", "const", "oneOf", "anyOf")


def differences(
    pair: Pair, versions: Versions, same: SchemaEquality, coverage: Coverage, renaming: bool
) -> Iterator[Finding | Edge]:
    """What differs in two schemas themselves, and the subschemas to compare next."""
    (old, new), base, revision = pair, versions.old, versions.new
    if is_compared_by_factors(pair, versions):
        yield from factor_differences(pair, versions, same)
        return
    if retyped := _type_finding(old, new, versions):
        yield retyped
        if RULES[retyped.kind].verdict(versions.role) != "safe":
            return  # whatever else differs follows from this
    yield from _note_findings(base.notes(old), revision.notes(new))
    if base.nullable(old) != revision.nullable(new):
        yield _null_finding(old, new, allowed=revision.nullable(new))
    if changed := _discriminator_finding(old, new, versions):
        yield changed
        if changed.kind == "discriminator-changed":
            return
        old, new = _without_discriminator(old, base), _without_discriminator(new, revision)
    yield from _subtype_differences(old, new, versions)
    olds, news = base.cases(old), revision.cases(new)
    is_union = len(base.branches(old)) > 1 or len(revision.branches(new)) > 1
    if not olds and not news and not base.nullable(old) and not revision.nullable(new):
        yield from _unsatisfiable_enum_findings(base.flat(old), revision.flat(new))
    for family in (family for family in olds if family in news):
        if is_union:
            yield from union_differences((old, new), family, versions, same, coverage)
        else:
            flats = olds[family][0].flat, news[family][0].flat
            yield from _case_differences(flats, family, versions, same, renaming)


def _case_differences(
    flats: Pair, family: str, versions: Versions, same: SchemaEquality, renaming: bool
) -> Iterator[Finding | Edge]:
    old, new = flats
    before, after = versions.old.values(old, family), versions.new.values(new, family)
    if before == after == []:
        yield from _unsatisfiable_enum_findings(old, new)
    if before is not None or after is not None:
        yield from _enum_findings(flats, before, after, versions)
        return
    yield from limit_findings(old, new, family)
    yield from condition_findings(old, new, family, versions)
    if family == "array":
        yield from array_differences(old, new)
    elif family == "object":
        yield from object_differences(old, new, versions, same, renaming)


def _type_finding(old: Schema, new: Schema, versions: Versions) -> Finding | None:
    olds, news = versions.old.cases(old), versions.new.cases(new)
    lost = [case.flat for family in olds if family not in news for case in olds[family]]
    gained = [case.flat for family in news if family not in olds for case in news[family]]
    if len(olds.get("number", ())) == len(news.get("number", ())) == 1:
        before, after = olds["number"][0].flat, news["number"][0].flat
        for ours, theirs, only in ((before, after, lost), (after, before, gained)):
            whole = "integer" in types_of(theirs) and values_of(theirs) is None
            if whole and values_of(ours) is None and not is_integral(ours):
                only.append({"allOf": [ours, {"not": {"type": "integer"}}]})
    if not lost and not gained:
        return None
    return Finding(
        "type-changed" if lost and gained else "type-narrowed" if lost else "type-widened",
        f"from {type_names(old, versions.old)} to {type_names(new, versions.new)}",
        lost=Claim(tuple(lost), new),
        gained=Claim(tuple(gained), old),
        keywords=_TYPE,
    )


def type_names(schema: Schema, version: Version) -> str:
    types = {name for branch in version.branches(schema) for name in types_of(branch.flat)}
    return "any" if types >= kw.ALL_TYPES else " or ".join(sorted(types)) or "none"


def _null_finding(old: Schema, new: Schema, allowed: bool) -> Finding:
    if allowed:
        return Finding("null-allowed", gained=Claim((_NULL,), old), keywords=_TYPE)
    return Finding("null-refused", lost=Claim((_NULL,), new), keywords=_TYPE)


def _unsatisfiable_enum_findings(old: Schema, new: Schema) -> Iterator[Finding]:
    """Enums whose own schemas refuse every value. There is no witness, but it is a change."""
    before, after = values_of(old) or [], values_of(new) or []
    for verb, values in (("removed", _missing(before, after)), ("added", _missing(after, before))):
        if values:
            yield _listing(f"enum-value-{verb}", values)


def _enum_findings(
    flats: Pair, before: list[Json] | None, after: list[Json] | None, versions: Versions
) -> Iterator[Finding]:
    old, new = flats
    lost = _refused(before, after, new, versions.new)
    gained = _refused(after, before, old, versions.old)
    losing, gaining = Claim(({"enum": lost[:1]},), new), Claim(({"enum": gained[:1]},), old)
    if before is None and after is not None:
        losing = Claim(({"allOf": [old, {"not": {"enum": after}}]},), new)
    if after is None and before is not None:
        gaining = Claim(({"allOf": [new, {"not": {"enum": before}}]},), old)
    if [] not in (before, after) and (lost == before or gained == after):
        stated = ["other values" if found is None else show(found) for found in (before, after)]
        finding = _listing("enum-replaced", lost + gained, losing, gaining)
        yield replace(finding, detail=f"from {stated[0]} to {stated[1]}")
        return
    if before is None and after is not None:
        yield _listing("enum-added", after, lost=losing)
    if after is None and before is not None:
        yield Finding("enum-removed", gained=gaining, keywords=_ENUM)
    if lost:
        yield _listing("enum-value-removed", lost, lost=losing)
    if gained:
        yield _listing("enum-value-added", gained, gained=gaining)


def _listing(
    kind: str, values: list[Json], lost: Claim | None = None, gained: Claim | None = None
) -> Finding:
    in_order = sorted(values, key=repr)
    return Finding(kind, show(values), lost=lost, gained=gained, keywords=_ENUM, values=in_order)


def _refused(
    values: list[Json] | None, listed: list[Json] | None, flat: Schema, version: Version
) -> list[Json]:
    if listed is None:
        return [value for value in values or () if not version.accepts(flat, value)]
    return _missing(values or (), listed)


def _missing(values: Iterable[Json], others: Iterable[Json]) -> list[Json]:
    known = set(map(identity, others))
    return [value for value in values if identity(value) not in known]


def _note_findings(old: Schema, new: Schema) -> Iterator[Finding]:
    yield from deprecation(old.get("deprecated") is True, new.get("deprecated") is True)
    before, after = old.get("default"), new.get("default")
    if identity(before) != identity(after):
        kind = "added" if before is None else "removed" if after is None else "changed"
        detail = f"from {show(before)} to {show(after)}"
        yield Finding(f"default-{kind}", detail, keywords=("default",), values=(before, after))
    before, after = old.get("x-extensible-enum"), new.get("x-extensible-enum")
    if isinstance(before, list) and isinstance(after, list):
        for kind, values in (
            ("removed", _missing(before, after)),
            ("added", _missing(after, before)),
        ):
            if values:
                yield replace(
                    _listing(f"known-value-{kind}", values), keywords=("x-extensible-enum",)
                )
    for keyword in ("contentEncoding", "contentMediaType"):
        if old.get(keyword) != new.get(keyword):
            detail, stated = f"{keyword}, which validators do not check", new.get(keyword)
            yield Finding("undecidable", detail, keywords=(keyword,), values=(keyword, stated))
    if "contentSchema" in old or "contentSchema" in new:
        part = Part(old.get("contentSchema", {}), new.get("contentSchema", {}))
        yield Finding("undecidable", "contentSchema, which validators do not check", parts=(part,))
    before, after = old.get(kw.UNREADABLE, {}), new.get(kw.UNREADABLE, {})
    for keyword in sorted(before | after):
        if identity(before.get(keyword)) != identity(after.get(keyword)):
            detail = f"{keyword}, whose value could not be read"
            yield Finding("undecidable", detail, values=(keyword, after.get(keyword)))


def deprecation(before: bool, after: bool) -> Iterator[Finding]:
    if before != after:
        yield Finding("deprecated" if after else "undeprecated", keywords=("deprecated",))


def _discriminator_finding(old: Schema, new: Schema, versions: Versions) -> Finding | None:
    before, after = _discriminator(old, versions.old), _discriminator(new, versions.new)
    if before == after:
        return None
    if before and after:
        return Finding(
            "discriminator-changed",
            f"from {show(before)} to {show(after)}",
            lost=Claim((old,), new, search=True, admitter=old),
            gained=Claim((new,), old, search=True, admitter=new),
            structural=True,
            keywords=("discriminator",),
        )
    version, schema = (versions.old, old) if before else (versions.new, new)
    if _selects(schema, version):
        kind = f"discriminator-{'removed' if before else 'added'}"
        return Finding(kind, show(before or after), keywords=("discriminator",))
    return None


def _discriminator(schema: Schema, version: Version) -> str | None:
    objects = version.cases(schema).get("object", ())
    return next(filter(None, (discriminator_of(case.flat) for case in objects)), None)


def _selects(schema: Schema, version: Version) -> bool:
    """Whether the discriminator says more than the branches' own tags do."""
    flat = version.flat(schema)
    bare = version.branches(_without_discriminator(schema, version))
    name = discriminator_of(flat) or ""
    tags = [
        [tag_values(branch.flat, name, version.definitions) for branch in found]
        for found in (bare, version.branches(schema))
    ]
    return tags[0] != tags[1] or bool(version.subtypes(schema))


def _without_discriminator(schema: Schema, version: Version) -> Schema:
    flat = version.flat(schema)
    return version.derive({key: flat[key] for key in flat if key != "discriminator"}, flat)


def _subtype_differences(old: Schema, new: Schema, versions: Versions) -> Iterator[Finding | Edge]:
    """A base with a discriminator and no union stands for whichever subtype the tag names."""
    before, after = versions.old.subtypes(old), versions.new.subtypes(new)
    if not (before or after) or not (
        _discriminator(old, versions.old) and _discriminator(new, versions.new)
    ):
        return
    if len(versions.old.branches(old)) > 1 or len(versions.new.branches(new)) > 1:
        return  # the union lists the subtypes itself
    pairing = Pairing(tagged=True)
    pairing.lost = {show(tag): old for tag in before if tag not in after}
    pairing.gained = {show(tag): new for tag in after if tag not in before}
    if pairing.lost or pairing.gained:
        yield branch_finding(pairing, (old, new), structural=True)
    for tag in (tag for tag in before if tag in after):
        yield Edge(versions.old.target(before[tag]), versions.new.target(after[tag]), detached=True)
