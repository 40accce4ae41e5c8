"""Pairing the branches of two unions, and noticing where those of a `oneOf` overlap."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import TypeAlias

from ..model import Json, Schema
from ..schema import keywords as kw
from ..schema.scalars import bound, length_range
from ..schema.schemas import (
    Branch,
    common_types,
    hidden_properties,
    merge,
    property_schema,
    tag_name,
    tag_values,
    types_of,
    values_of,
)
from ..values import identity, show
from .changes import Claim, Edge, Finding, Pair, Part
from .versions import Version, Versions

# Whether the second of two scalar schemas admits all of the first's values, and the reverse.
Coverage: TypeAlias = Callable[[Schema, Schema], tuple[bool, bool]]


@dataclass(slots=True)
class Pairing:
    """Which branch of the base became which of the revision, by index."""

    pairs: dict[tuple[int, int], Pair] = field(default_factory=dict)
    lost: dict[str, Schema] = field(default_factory=dict)  # by a name for the message
    gained: dict[str, Schema] = field(default_factory=dict)
    tagged: bool = False


def discriminator_of(flat: Schema) -> str | None:
    name: str | None = flat.get("discriminator", {}).get("propertyName")
    return name


def union_differences(
    unions: Pair, family: str, versions: Versions, coverage: Coverage
) -> Iterator[Finding | Edge]:
    """Compare the branches that admit one JSON type."""
    olds, news = versions.old.cases(unions[0])[family], versions.new.cases(unions[1])[family]
    tag = _common_tag(olds, news, versions) if family == "object" else None
    if tag is not None:
        pairing = _pair_by_tag(tag, olds, news, versions)
    else:
        pairing = _pair_by_similarity(olds, news, family, versions, coverage)
    if pairing.lost or pairing.gained:
        yield branch_finding(pairing, unions, structural=family == "object")
    chosen = pairing.tagged and (len(olds) > 1 or len(news) > 1)
    for old, new in pairing.pairs.values():
        yield Edge(_unmapped(old), _unmapped(new)) if chosen else Edge(old, new)
    yield from _overlap_findings(olds, news, pairing, family, versions)


def _unmapped(branch: Schema) -> Schema:
    """Drop the union's mapping, or the branch would be read as the base of every subtype."""
    name = discriminator_of(branch)
    return {**branch, "discriminator": {"propertyName": name}} if name else branch


def branch_finding(pairing: Pairing, unions: Pair, structural: bool) -> Finding:
    lost, gained = ", ".join(sorted(pairing.lost)), ", ".join(sorted(pairing.gained))
    kind, detail = ("branch-removed", lost) if lost else ("branch-added", gained)
    if lost and gained:
        kind = "discriminator-changed" if pairing.tagged else "branch-replaced"
        detail = f"from {lost} to {gained}"
    old, new = unions
    return Finding(
        kind,
        detail,
        lost=Claim((*pairing.lost.values(), old), new, search=True, admitter=old),
        gained=Claim((*pairing.gained.values(), new), old, search=True, admitter=new),
        structural=structural,
    )


def _common_tag(olds: list[Branch], news: list[Branch], versions: Versions) -> str | None:
    if len(olds) == len(news) == 1 and not discriminator_of(olds[0].flat):
        return None
    sides = (olds, versions.old), (news, versions.new)
    names = [discriminator_of(cases[0].flat) for cases, _ in sides]
    names += [tag_name((c.flat for c in cases), v.definitions) for cases, v in sides if cases[1:]]
    for name in filter(None, names):
        if all(_branches_by_tag(name, cases, version) is not None for cases, version in sides):
            return name
    return None


def _branches_by_tag(
    tag: str, cases: list[Branch], version: Version
) -> dict[str, tuple[int, Json]] | None:
    """The branch that each tag selects, or None if the tags do not tell the branches apart."""
    owners: dict[str, tuple[int, Json]] = {}
    for index, case in enumerate(cases):
        values = tag_values(case.flat, tag, version.definitions)
        for value in values or ():
            if owners.setdefault(show(value, limit=1000), (index, value))[0] != index:
                return None
        if not values:
            return None
    return owners


def _pair_by_tag(tag: str, olds: list[Branch], news: list[Branch], versions: Versions) -> Pairing:
    before, after = (
        _branches_by_tag(tag, olds, versions.old) or {},
        _branches_by_tag(tag, news, versions.new) or {},
    )
    pairing = Pairing(tagged=True)
    shared: dict[tuple[int, int], list[Json]] = {}
    for label, (index, value) in before.items():
        if label in after:
            shared.setdefault((index, after[label][0]), []).append(value)
    old_names, new_names = ({case.reference for case in cases} - {""} for cases in (olds, news))
    for (i, j), values in shared.items():
        old, new = olds[i], news[j]
        swapped = old.reference != new.reference and old.reference in new_names
        if swapped and new.reference in old_names and _differ(old, new, versions):
            pairing.lost[_label(old)], pairing.gained[_label(new)] = old.flat, new.flat
        else:
            pin: Schema = {"properties": {tag: {"enum": values}}}
            pairing.pairs[i, j] = merge(old.flat, pin), merge(new.flat, pin)
    for ours, theirs, cases, only in (
        (before, after, olds, pairing.lost),
        (after, before, news, pairing.gained),
    ):
        for label, (index, value) in ours.items():
            if label not in theirs:
                pin = {"required": [tag], "properties": {tag: {"const": value}}}
                only[label] = merge(cases[index].flat, pin)
    return pairing


def _differ(old: Branch, new: Branch, versions: Versions) -> bool:
    return versions.old.shape(old.flat) != versions.new.shape(new.flat)


def _label(case: Branch) -> str:
    names = sorted(case.flat.get("properties", ())) or sorted(kw.ASSERTIONS & case.flat.keys())
    name = case.reference.removeprefix(kw.DEFS) or case.flat.get("title")
    return show(name) if name else f"the one with {show(names)}"


def _pair_by_similarity(
    olds: list[Branch], news: list[Branch], family: str, versions: Versions, coverage: Coverage
) -> Pairing:
    scores = {
        (i, j): _similarity(old, new, versions)
        for i, old in enumerate(olds)
        for j, new in enumerate(news)
    }
    receivers = news if versions.role == "request" else olds
    if len(receivers) == 1 and not any(score[0] or score[1] for score in scores.values()):
        # One schema takes the place of every branch.
        return Pairing({(i, j): (olds[i].flat, news[j].flat) for i, j in scores})
    pairing, old_left, new_left = Pairing(), dict(enumerate(olds)), dict(enumerate(news))
    for i, j in sorted(scores, key=scores.__getitem__, reverse=True):
        same, named, overlap = scores[i, j]
        alike = same or named or overlap >= 0.5 or family != "object" or len(scores) == 1
        if alike and i in old_left and j in new_left:
            pairing.pairs[i, j] = old_left.pop(i).flat, new_left.pop(j).flat
    scalar = family not in ("object", "array")
    for index, old in old_left.items():
        if not (scalar and any(coverage(old.flat, new.flat)[0] for new in news)):
            _note(pairing.lost, old, index)
    for index, new in new_left.items():
        if not (scalar and any(coverage(old.flat, new.flat)[1] for old in olds)):
            _note(pairing.gained, new, index)
    return pairing


def _note(labelled: dict[str, Schema], case: Branch, index: int) -> None:
    label = _label(case)
    labelled[f"{label} (branch {index + 1})" if label in labelled else label] = case.flat


def _similarity(old: Branch, new: Branch, versions: Versions) -> tuple[bool, bool, float]:
    names = [case.reference or case.flat.get("title") for case in (old, new)]
    first, second = (
        set(flat.get("properties") or (*kw.ASSERTIONS & flat.keys(), *types_of(flat)))
        | {("required", name) for name in flat.get("required", ()) if "properties" not in flat}
        for flat in (old.flat, new.flat)
    )
    return (
        not _differ(old, new, versions),
        bool(names[0]) and names[0] == names[1],
        len(first & second) / len(first | second),
    )


def _overlap_findings(
    olds: list[Branch], news: list[Branch], pairing: Pairing, family: str, versions: Versions
) -> Iterator[Finding]:
    """`oneOf` refuses a value that two branches admit, so widening a branch can narrow it."""
    request = versions.role == "request"
    if pairing.lost if request else pairing.gained:
        return  # the union is already reported as broken
    before, after = _overlaps(olds, family, versions.old), _overlaps(news, family, versions.new)
    for is_new, cases, overlaps, others in ((1, news, after, olds), (0, olds, before, news)):
        if not overlaps:
            continue
        involved = {index for pair in overlaps for index in pair}
        partners = {key[is_new]: others[key[1 - is_new]] for key in pairing.pairs}
        as_before = all(
            i in partners and len(cases[i].choices) == len(partners[i].choices) for i in involved
        ) and all(_are_exclusive(partners[i], partners[j]) for i, j in overlaps)
        parts = [Part(*pair) for key, pair in pairing.pairs.items() if key[is_new] in involved]
        if is_new != request and (as_before or pairing.lost or pairing.gained):
            continue  # harmless, and caused by a change that is already listed
        # Where both versions overlap, the author does not mean the branches to exclude each
        # other, so a value that matches two branches says nothing about real consumers.
        sources = () if before and after else tuple(case.flat for case in others)
        twice = [{"allOf": [cases[i].flat, cases[j].flat]} for i, j in overlaps]
        claim = Claim(sources, {"not": {"anyOf": twice}})
        yield Finding(
            "overlap-refused" if is_new else "overlap-allowed",
            lost=claim if is_new else None,
            gained=None if is_new else claim,
            parts=tuple(parts) if as_before else (),
        )


def _are_exclusive(first: Branch, second: Branch) -> bool:
    chosen = dict(first.choices)
    return any(chosen.get(union, index) != index for union, index in second.choices)


def _overlaps(cases: list[Branch], family: str, version: Version) -> list[tuple[int, int]]:
    return [
        (i, j)
        for (i, first), (j, second) in combinations(enumerate(cases), 2)
        if _are_exclusive(first, second) and not _disjoint(first.flat, second.flat, family, version)
    ]


def _disjoint(first: Schema, second: Schema, family: str, version: Version) -> bool:
    """Whether it is certain that no value of this type satisfies both."""
    for ours, theirs in ((first, second), (second, first)):
        values = version.values(ours, family)
        if values is not None:
            return not any(version.accepts(theirs, value) for value in values)
        if _lies_below(ours, theirs, family):
            return True
    if family != "object":
        return False
    names = {*first.get("required", ()), *second.get("required", ()), discriminator_of(first)}
    for flat in (first, second):
        names -= hidden_properties(flat, version.definitions, version.role)
    return any(
        _share_no_value(*(version.flat(property_schema(flat, name)) for flat in (first, second)))
        for name in names
        if name is not None
    )


def _lies_below(first: Schema, second: Schema, family: str) -> bool:
    if family == "string":
        return length_range(first)[1] < length_range(second)[0]
    upper, lower = bound(first, -1, None), bound(second, 1, None)
    if family != "number" or not upper or not lower:
        return False
    gap = lower.limit + upper.limit
    return gap > 0 or (gap == 0 and (lower.exclusive or upper.exclusive))


def _share_no_value(first: Schema, second: Schema) -> bool:
    if not common_types(types_of(first), types_of(second)):
        return True
    ours, theirs = values_of(first), values_of(second)
    if ours is None or theirs is None:
        return False
    return set(map(identity, ours)).isdisjoint(map(identity, theirs))
