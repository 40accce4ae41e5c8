"""Which branch of a union in the base became which in the revision."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import TypeAlias

from ..model import Json, Schema
from ..schema import keywords as kw
from ..schema.merging import merge
from ..schema.schemas import types_of
from ..schema.unions import Branch, tag_name, tag_values
from ..values import show
from .changes import Pair
from .equality import SchemaEquality
from .versions import Version, Versions, discriminator_of

# Whether the second of two scalar schemas admits all of the first's values, and the reverse.
Coverage: TypeAlias = Callable[[Schema, Schema], tuple[bool, bool]]

_FEW_PAIRS = 16  # Up to this many, every pair is tried.
_MAX_COVERS = 16  # scalar branches that are asked whether they cover one without a partner


@dataclass(slots=True)
class Pairing:
    """Which branch of the base became which of the revision, by index."""

    pairs: dict[tuple[int, int], Pair] = field(default_factory=dict)
    lost: dict[str, Schema] = field(default_factory=dict)  # by a name for the message
    gained: dict[str, Schema] = field(default_factory=dict)
    tagged: bool = False
    split: bool = False  # one schema stands against each branch of the other version


def pair_equal_keys(
    olds: Mapping[int, Hashable], news: Mapping[int, Hashable]
) -> Iterator[tuple[int, int]]:
    """The indexes whose keys are equal, each used once, in order."""
    waiting = defaultdict(list)
    for j in reversed(list(news)):
        waiting[news[j]].append(j)
    return ((i, waiting[key].pop()) for i, key in olds.items() if waiting[key])


def related_pairs(
    olds: Mapping[int, Iterable[Hashable]], news: Mapping[int, Iterable[Hashable]]
) -> list[tuple[int, int]]:
    """The pairs worth a closer look: all of a few, or else those that share a rare feature."""
    if len(olds) * len(news) <= _FEW_PAIRS:
        return list(product(olds, news))
    holders: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, features in enumerate((olds, news)):
        for index, found in features.items():
            for feature in set(found):
                holders[feature][side].append(index)
    rare = (sides for sides in holders.values() if len(sides[0]) * len(sides[1]) <= _FEW_PAIRS)
    return sorted({pair for sides in rare for pair in product(*sides)})


def label(case: Branch, noun: str = "the one") -> str:
    names = sorted(case.flat.get("properties", ())) or sorted(kw.ASSERTIONS & case.flat.keys())
    name = case.reference.removeprefix(kw.DEFS) or case.flat.get("title")
    if name:
        return show(name) if noun == "the one" else f"{noun} {show(name)}"
    return f"{noun} with {show(names)}"


def common_tag(olds: list[Branch], news: list[Branch], versions: Versions) -> str | None:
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


def pair_by_tag(tag: str, olds: list[Branch], news: list[Branch], versions: Versions) -> Pairing:
    before, after = (
        _branches_by_tag(tag, olds, versions.old) or {},
        _branches_by_tag(tag, news, versions.new) or {},
    )
    pairing = Pairing(tagged=True)
    shared: dict[tuple[int, int], list[Json]] = {}
    for text, (index, value) in before.items():
        if text in after:
            shared.setdefault((index, after[text][0]), []).append(value)
    old_names, new_names = ({case.reference for case in cases} - {""} for cases in (olds, news))
    for (i, j), values in shared.items():
        old, new = olds[i], news[j]
        swapped = old.reference != new.reference and old.reference in new_names
        if swapped and new.reference in old_names and _differ(old, new, versions):
            pairing.lost[label(old)], pairing.gained[label(new)] = old.flat, new.flat
        else:
            pairing.pairs[i, j] = (
                _limited_to(old.flat, tag, values, versions.old),
                _limited_to(new.flat, tag, values, versions.new),
            )
    for ours, theirs, cases, only in (
        (before, after, olds, pairing.lost),
        (after, before, news, pairing.gained),
    ):
        for text, (index, value) in ours.items():
            if text not in theirs:
                pin = {"required": [tag], "properties": {tag: {"const": value}}}
                only[text] = merge(cases[index].flat, pin)
    return pairing


def _limited_to(flat: Schema, tag: str, values: list[Json], version: Version) -> Schema:
    if len(tag_values(flat, tag, version.definitions) or ()) == len(values):
        return flat
    return version.derive(merge(flat, {"properties": {tag: {"enum": values}}}), flat)


def _differ(old: Branch, new: Branch, versions: Versions) -> bool:
    return versions.old.shape(old.flat) != versions.new.shape(new.flat)


def pair_by_similarity(
    olds: list[Branch],
    news: list[Branch],
    family: str,
    versions: Versions,
    same: SchemaEquality,
    coverage: Coverage,
) -> Pairing:
    pairing, old_left, new_left = Pairing(), dict(enumerate(olds)), dict(enumerate(news))
    old_traits, new_traits = ([_traits(case.flat) for case in cases] for cases in (olds, news))

    def take(pairs: Iterable[tuple[int, int]]) -> None:
        for i, j in pairs:
            if i in old_left and j in new_left:
                pairing.pairs[i, j] = old_left.pop(i).flat, new_left.pop(j).flat

    def take_equal(key: Callable[[Branch, Version], Hashable]) -> list[tuple[int, int]]:
        before = {i: key(case, versions.old) for i, case in old_left.items()}
        after = {j: key(case, versions.new) for j, case in new_left.items()}
        return list(pair_equal_keys(before, after))

    def overlap(i: int, j: int) -> float:
        return len(old_traits[i] & new_traits[j]) / (len(old_traits[i] | new_traits[j]) or 1)

    if len(olds) == len(news) == 1:
        take([(0, 0)])
        return pairing
    by_name = take_equal(lambda case, _: case.reference)
    take((i, j) for i, j in by_name if olds[i].reference and overlap(i, j) >= 0.5)
    take(
        (i, j)
        for i, j in take_equal(lambda case, _: _traits(case.flat))
        if same(olds[i].flat, news[j].flat)
    )
    take(take_equal(lambda case, version: version.shape(case.flat)))
    take((i, j) for i, j in take_equal(lambda case, _: _name(case)) if _name(olds[i]))
    if not pairing.pairs and len(news if versions.role == "request" else olds) == 1:
        every = product(old_left, new_left)
        return Pairing({(i, j): (olds[i].flat, news[j].flat) for i, j in every}, split=True)
    related = related_pairs(
        {i: old_traits[i] for i in old_left}, {j: new_traits[j] for j in new_left}
    )
    related.sort(key=lambda pair: overlap(*pair), reverse=True)
    take(pair for pair in related if overlap(*pair) >= 0.5 or family != "object")
    take(take_equal(lambda case, _: _traits(case.flat) if family == "object" else None))
    scalar = family not in ("object", "array")
    for index, old in old_left.items():
        if not (scalar and any(coverage(old.flat, new.flat)[0] for new in news[:_MAX_COVERS])):
            _note(pairing.lost, old, index)
    for index, new in new_left.items():
        if not (scalar and any(coverage(old.flat, new.flat)[1] for old in olds[:_MAX_COVERS])):
            _note(pairing.gained, new, index)
    return pairing


def _name(case: Branch) -> str:
    return case.reference or str(case.flat.get("title") or "")


def _traits(flat: Schema) -> frozenset[Hashable]:
    if flat.get("properties"):
        return frozenset(flat["properties"])
    required = (("required", name) for name in flat.get("required", ()))
    return frozenset((*kw.ASSERTIONS & flat.keys(), *types_of(flat), *required))


def _note(labelled: dict[str, Schema], case: Branch, index: int) -> None:
    name = label(case)
    labelled[f"{name} (branch {index + 1})" if name in labelled else name] = case.flat
