"""Unions that are joined by `allOf`. Their branches multiply, so each is compared on its own."""

from collections import Counter
from collections.abc import Iterator

from ..model import Schema
from .changes import Claim, Edge, Finding, Pair, Part, direction
from .equality import SchemaEquality
from .pairing import pair_equal_keys
from .versions import Version, Versions


def is_compared_by_factors(pair: Pair, versions: Versions) -> bool:
    sides = list(zip((versions.old, versions.new), pair, strict=True))
    if not any(version.multiplies(schema) for version, schema in sides):
        return False
    # A lone union, such as `anyOf: [X, null]`, is taken apart first.
    return all(len(version.factors(schema)) not in (0, 2) for version, schema in sides)


def factor_differences(
    wholes: Pair, versions: Versions, same: SchemaEquality
) -> Iterator[Finding | Edge]:
    """A value must satisfy every factor, so the whole narrows only where a factor does."""
    old, new = wholes
    (old_rest, *olds), (new_rest, *news) = versions.old.factors(old), versions.new.factors(new)
    pairs, lost, gained = _pair(olds, news, versions)
    claims = (
        Claim((old,), new, search=True, admitter=old),
        Claim((new,), old, search=True, admitter=new),
    )
    keywords = ("oneOf", "anyOf")
    if lost or gained:
        kind = direction("condition", bool(gained), bool(lost))
        yield Finding(kind, "allOf", lost=claims[0], gained=claims[1], keywords=keywords)
    pairs.insert(0, (old_rest, new_rest))
    # Consumers may already send a property that one factor only now declares, if another has it.
    names = [_declared(a, versions.old) | _declared(b, versions.new) for a, b in pairs]
    uses = Counter(name for found in names for name in found)
    for (before, after), own in zip(pairs, names, strict=True):
        if same(before, after):
            continue
        yield Edge(before, after, conjunction=wholes)
        is_shared = any(uses[name] > 1 for name in own)
        if is_shared or versions.old.hidden(versions.old.flat(before)):
            detail = "a property that another part of the allOf may govern too"
            yield Finding("undecidable", detail, parts=(Part(before, after, "declaring"),))


def _pair(
    olds: list[Schema], news: list[Schema], versions: Versions
) -> tuple[list[Pair], list[Schema], list[Schema]]:
    """The pairs, and the unions that only the base and only the revision have."""
    old_left, new_left = dict(enumerate(olds)), dict(enumerate(news))
    pairs: list[Pair] = []
    for key in (Version.shape, lambda v, union: _declared(union, v), lambda v, union: None):
        before = {i: key(versions.old, union) for i, union in old_left.items()}
        after = {j: key(versions.new, union) for j, union in new_left.items()}
        pairs += [(old_left.pop(i), new_left.pop(j)) for i, j in pair_equal_keys(before, after)]
    return pairs, list(old_left.values()), list(new_left.values())


def _declared(factor: Schema, version: Version) -> frozenset[str]:
    return frozenset(
        name for b in version.branches(factor) for name in b.flat.get("properties", ())
    )
