"""`oneOf` refuses a value that two branches admit, so widening a branch can narrow the union."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import combinations, islice, pairwise

from ..model import Schema
from ..schema.schemas import common_types, other_properties, property_schema, types_of, values_of
from ..schema.unions import Branch, tag_values
from ..values import identity
from .changes import Claim, Finding, Part
from .limits import lies_below
from .pairing import Pairing
from .versions import Version, Versions, discriminator_of

_PAIRS_FOR_EACH_BRANCH = 12  # With more pairs to test, all are taken to overlap.
_MAX_SEARCHED = 16  # branches and overlaps in which a witness is looked for


def overlap_findings(
    olds: list[Branch], news: list[Branch], pairing: Pairing, family: str, versions: Versions
) -> Iterator[Finding]:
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
        # An overlap grows only where a branch widens, and shrinks only where one narrows.
        parts = [
            Part(*pair, "widening" if is_new else "narrowing")
            for key, pair in pairing.pairs.items()
            if key[is_new] in involved
        ]
        # Where both versions overlap, the author does not mean the branches to exclude each
        # other, so a value that matches two branches says nothing about real consumers.
        sources = () if before and after else tuple(c.flat for c in others[:_MAX_SEARCHED])
        twice = [{"allOf": [cases[i].flat, cases[j].flat]} for i, j in overlaps[:_MAX_SEARCHED]]
        claim = Claim(sources, {"not": {"anyOf": twice}})
        yield Finding(
            "overlap-refused" if is_new else "overlap-allowed",
            lost=claim if is_new else None,
            gained=None if is_new else claim,
            parts=tuple(parts) if as_before else (),
            keywords=("oneOf",),
            # It is harmless, and caused by a change that is listed itself.
            listed=is_new == request or not (as_before or pairing.lost or pairing.gained),
        )


def _are_exclusive(first: Branch, second: Branch) -> bool:
    chosen = dict(first.choices)
    return any(chosen.get(union, index) != index for union, index in second.choices)


def _overlaps(cases: list[Branch], family: str, version: Version) -> list[tuple[int, int]]:
    chosen = {index: case.flat for index, case in enumerate(cases) if case.choices}
    if len(chosen) < 2:
        return []
    limit = _PAIRS_FOR_EACH_BRANCH * len(chosen)
    suspects = _object_suspects(chosen, version) if family == "object" else combinations(chosen, 2)
    pairs = list(islice(suspects, limit + 1))
    if len(pairs) > limit:
        return list(pairwise(chosen))
    return [
        (i, j)
        for i, j in sorted(set(pairs))
        if _are_exclusive(cases[i], cases[j])
        and not _disjoint(chosen[i], chosen[j], family, version)
    ]


def _object_suspects(flats: dict[int, Schema], version: Version) -> Iterator[tuple[int, int]]:
    """Each pair of branches, less those that a tag or a property of their own plainly separates."""
    demanded = {index: _demanded(flat, version) for index, flat in flats.items()}
    mentions = Counter(name for flat in flats.values() for name in _mentioned(flat))
    tags: dict[str, dict[int, list[Hashable]]] = defaultdict(dict)
    for index, flat in flats.items():
        for name in sorted(demanded[index]):
            if values := tag_values(flat, name, version.definitions):
                tags[name][index] = [identity(value) for value in values]
    marked: dict[int, list[Hashable]] = {
        index: [index]
        for index, flat in flats.items()
        if not _is_map(flat) and any(mentions[n] == 1 for n in _own(flat, demanded[index]))
    }
    # Two branches that both have labels can only overlap if they share one.
    labels = max((marked, *tags.values()), key=lambda found: len({v[0] for v in found.values()}))
    sharing = defaultdict(list)
    for index, found in labels.items():
        for each in found:
            sharing[each].append(index)
    for group in sharing.values():
        yield from combinations(group, 2)
    for i in (index for index in flats if index not in labels):
        yield from ((min(i, j), max(i, j)) for j in flats if j in labels or j > i)


def _demanded(flat: Schema, version: Version) -> set[str]:
    names = {*flat.get("required", ()), *filter(None, [discriminator_of(flat)])}
    return names - version.hidden(flat)


def _mentioned(flat: Schema) -> set[str]:
    return {*flat.get("properties", ()), *flat.get("required", ())}


def _own(flat: Schema, demanded: set[str]) -> set[str]:
    return demanded.intersection(flat.get("properties", ()), flat.get("required", ()))


def _is_map(flat: Schema) -> bool:
    return "patternProperties" in flat or bool(other_properties(flat).keys() - {"not"})


def _disjoint(first: Schema, second: Schema, family: str, version: Version) -> bool:
    """Whether no value of this type is meant for one of them, and satisfies the other too."""
    for ours, theirs in ((first, second), (second, first)):
        values = version.values(ours, family)
        if values is not None:
            return not any(version.accepts(theirs, value) for value in values)
        if lies_below(ours, theirs, family):
            return True
    if family != "object":
        return False
    # Nobody sends a property that their branch does not declare, so the other's demand fails.
    if all(
        not _is_map(theirs) and _own(ours, _demanded(ours, version)) - _mentioned(theirs)
        for ours, theirs in ((first, second), (second, first))
    ):
        return True
    names = _demanded(first, version) | _demanded(second, version)
    return any(
        _share_no_value(*(version.flat(property_schema(flat, name)) for flat in (first, second)))
        for name in names - version.hidden(first) - version.hidden(second)
    )


def _share_no_value(first: Schema, second: Schema) -> bool:
    if not common_types(types_of(first), types_of(second)):
        return True
    ours, theirs = values_of(first), values_of(second)
    if ours is None or theirs is None:
        return False
    return set(map(identity, ours)).isdisjoint(map(identity, theirs))
