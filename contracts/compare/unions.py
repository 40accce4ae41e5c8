"""Comparing two unions, branch by branch."""

from collections.abc import Iterator

from ..model import Schema
from ..schema.unions import Branch
from .changes import Claim, Edge, Finding, Pair
from .equality import SchemaEquality
from .overlaps import overlap_findings
from .pairing import Coverage, Pairing, common_tag, label, pair_by_similarity, pair_by_tag
from .versions import Version, Versions, discriminator_of

_MAX_NAMED = 12  # branches in one message


def union_differences(
    unions: Pair, family: str, versions: Versions, same: SchemaEquality, coverage: Coverage
) -> Iterator[Finding | Edge]:
    """Compare the branches that admit one JSON type."""
    olds, news = versions.old.cases(unions[0])[family], versions.new.cases(unions[1])[family]
    tag = common_tag(olds, news, versions) if family == "object" else None
    if tag is not None:
        pairing = pair_by_tag(tag, olds, news, versions)
    else:
        pairing = pair_by_similarity(olds, news, family, versions, same, coverage)
    if pairing.lost or pairing.gained:
        yield branch_finding(pairing, unions, structural=family == "object")
    for (i, j), (old, new) in sorted(pairing.pairs.items()):
        if len(olds) > 1 or len(news) > 1:
            old, new = _unmapped(old, versions.old), _unmapped(new, versions.new)
        branch = label(olds[i] if len(olds) > 1 else news[j], "the branch") if pairing.split else ""
        yield Edge(old, new, branch=branch)
    # What is written beside a union holds for all of its branches, and so makes none overlap.
    kept = all(_is_written_alike(olds[i], news[j], same) for i, j in pairing.pairs)
    if not (kept and len(olds) == len(news) == len(pairing.pairs)):
        yield from overlap_findings(olds, news, pairing, family, versions)


def _is_written_alike(old: Branch, new: Branch, same: SchemaEquality) -> bool:
    alike = (len(old.choices), len(old.options)) == (len(new.choices), len(new.options))
    return alike and all(map(same, old.options, new.options))


def _unmapped(branch: Schema, version: Version) -> Schema:
    """Drop the union's mapping, or the branch would be read as the base of every subtype."""
    name = discriminator_of(branch)
    if not name or len(branch["discriminator"]) == 1:
        return branch
    return version.derive({**branch, "discriminator": {"propertyName": name}}, branch)


def branch_finding(pairing: Pairing, unions: Pair, structural: bool) -> Finding:
    lost, gained = _listed(pairing.lost), _listed(pairing.gained)
    kind, detail = ("branch-removed", lost) if lost else ("branch-added", gained)
    if lost and gained:
        kind = "discriminator-changed" if pairing.tagged else "branch-replaced"
        detail = f"from {lost} to {gained}"
    old, new = unions
    return Finding(
        kind,
        detail,
        lost=Claim((*[*pairing.lost.values()][:_MAX_NAMED], old), new, search=True, admitter=old),
        gained=Claim(
            (*[*pairing.gained.values()][:_MAX_NAMED], new), old, search=True, admitter=new
        ),
        structural=structural,
        keywords=("oneOf", "anyOf", "discriminator"),
        values=(sorted(pairing.lost), sorted(pairing.gained)),
    )


def _listed(branches: dict[str, Schema]) -> str:
    names = sorted(branches)
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(names[:_MAX_NAMED]) + more
