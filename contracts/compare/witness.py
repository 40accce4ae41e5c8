"""Proving a claim with a value that one version accepts and the other rejects."""

import copy
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, tee
from random import Random
from typing import NamedTuple

from ..errors import NoExample
from ..model import Json, Schema
from ..schema import patterns
from ..schema.examples import example
from ..schema.schemas import NOTHING, other_properties, types_of, values_of
from .changes import Claim, Edge, Pair, VersionName
from .containers import unused_name
from .limits import extra_limits
from .sampling import Values
from .versions import FAMILIES, Version, Versions

_TRIES = 9  # at building a valid whole around a value
# Some bodies admit no value at all, as when one branch of a `oneOf` matches everything. Once so
# many searches in a body have found no valid whole, each later one tries only the plainest.
_MAX_FRUITLESS = 2
_MAX_PROBES = 60
_WIDE = 100  # required properties
_FACTOR_WIDTH = 4  # A union costs about as much to satisfy as this many properties.
_MAX_REPEATED = 4_000  # properties of one wide object, over all the witnesses that hold it


class Witness(NamedTuple):
    value: Json
    accepted_by: VersionName
    whole: bool  # False if it is only the part in which the change lies


class Prover:
    def __init__(self, versions: Versions) -> None:
        self._values = Values(versions.old), Values(versions.new)
        self._found: dict[int, tuple[Claim, Iterator[Json]]] = {}
        # Both are by a side and an id, since the two versions may hold the same object.
        self._spent: Counter[tuple[int, int]] = Counter()  # of a wide schema
        self._fruitless: Counter[tuple[int, int]] = Counter()  # of a root

    def prove(
        self, claim: Claim, accepted_by: VersionName, roots: Pair, route: Sequence[Edge] | None
    ) -> Witness | None:
        """A witness for a claim about the schemas that `route` reaches from `roots`."""
        side = int(accepted_by == "revision")
        values = self._values[side]
        ours, theirs = values.version, self._values[1 - side].version
        if id(claim) not in self._found:
            self._found[id(claim)] = claim, tee(_separating_values(claim, values, theirs), 1)[0]
        parts = copy.copy(self._found[id(claim)][1])  # replays what was already found
        part = next(parts, NoExample)
        if part is NoExample:
            return None
        fallback: Witness | None = Witness(part, accepted_by, whole=False)
        if route is None or any(edge.detached for edge in route) or self._is_costly(route, side):
            return fallback
        root = side, id(roots[side])
        for attempt in range(_TRIES if self._fruitless[root] < _MAX_FRUITLESS else 1):
            part = next(parts, part) if attempt else part
            with suppress(NoExample):
                whole = values.around(route, side, part, attempt)
                if ours.accepts(roots[side], whole):
                    if not theirs.accepts(roots[1 - side], whole):
                        return Witness(whole, accepted_by, whole=True)
                    fallback = None  # another branch of a union on the way admits it
        self._fruitless[root] += fallback is not None
        return fallback

    def _is_costly(self, route: Sequence[Edge], side: int) -> bool:
        """A whole repeats all that its objects require, so a wide one is built only so often."""
        for edge in route:
            if edge.conjunction:
                holder = edge.conjunction[side]
                width = _FACTOR_WIDTH * len(self._values[side].version.factors(holder))
            elif edge.parents:
                holder = edge.parents[side]
                width = len(holder.get("required", ()))
            else:
                continue
            if width > _WIDE:
                if self._spent[side, id(holder)] > _MAX_REPEATED:
                    return True
                self._spent[side, id(holder)] += width
        return False


def _separating_values(claim: Claim, values: Values, theirs: Version) -> Iterator[Json]:
    for value in _candidates(claim, values, theirs):
        admitted = claim.admitter is None or values.version.accepts(claim.admitter, value)
        if admitted and not theirs.accepts(claim.refuser, value):
            yield value


def _candidates(claim: Claim, values: Values, theirs: Version) -> Iterator[Json]:
    with suppress(NoExample):
        if claim.absent:
            yield values.lacking(*claim.absent)
        if claim.present:
            yield values.holding(*claim.present)
    sampler = values.sampler()
    for source in claim.sources:
        yield from sampler.values(source)
    if claim.search:
        probes = _failures(claim.refuser, theirs, depth=3)
        if claim.admitter:  # failing one branch of a `oneOf` can be what makes a value valid
            probes = chain(probes, _failures(claim.admitter, values.version, depth=1))
        aimed = ({"allOf": [source, probe]} for probe in probes for source in claim.sources)
        for target in islice(aimed, _MAX_PROBES):
            yield from sampler.values(target, attempts=4)


def _failures(schema: Schema, version: Version, depth: int) -> Iterator[Schema]:
    """Schemas whose values tend to fail `schema`. They hold no `$ref`, so suit either version."""
    if depth < 0:
        return
    cases = version.cases(schema)
    for family, found in cases.items():
        for case in found:
            for probe in _case_failures(case.flat, family, version, depth):
                yield {"type": family, "allOf": [probe]}
    yield from ({"type": family} for family in FAMILIES if family not in cases)


def _case_failures(flat: Schema, family: str, version: Version, depth: int) -> Iterator[Schema]:
    if (listed := values_of(flat)) is not None:
        yield {"not": {"enum": listed}}
    if "integer" in types_of(flat):
        yield {"not": {"type": "integer"}}
    yield from (probe for _, probe in extra_limits({}, flat, family) if probe is not None)
    if "not" in flat:
        yield _without_references(flat["not"], version)
    if "if" in flat:
        for probe in _failures(flat.get("then", {}), version, depth - 1):
            yield {"allOf": [_without_references(flat["if"], version), probe]}
        yield from _failures(flat.get("else", {}), version, depth - 1)
    for part in flat.get("allOf", ()):
        yield from _failures(part, version, depth - 1)
    if family == "array":
        yield from _array_failures(flat, version, depth - 1)
    elif family == "object":
        yield from _object_failures(flat, version, depth - 1)


def _array_failures(flat: Schema, version: Version, depth: int) -> Iterator[Schema]:
    for keyword in ("items", "contains"):
        for probe in _failures(flat.get(keyword, {}), version, depth):
            yield {"minItems": 1, "items": probe}
    if "maxContains" in flat and "contains" in flat:
        matching = _without_references(flat["contains"], version)
        yield {"minItems": flat["maxContains"] + 1, "items": matching}
    if "unevaluatedItems" in flat:
        yield {"minItems": len(flat.get("prefixItems", ())) + 1}


def _object_failures(flat: Schema, version: Version, depth: int) -> Iterator[Schema]:
    yield from ({"properties": {name: NOTHING}} for name in flat.get("required", ()))
    held = dict(flat.get("properties", {}))
    for pattern, schema in flat.get("patternProperties", {}).items():
        with suppress(patterns.Undecidable):
            held[patterns.sample(pattern, Random(0), 4)] = schema
    held[unused_name(flat)] = NOTHING if "unevaluatedProperties" in flat else other_properties(flat)
    for name, schema in held.items():
        for probe in _failures(schema, version, depth):
            yield {"required": [name], "properties": {name: probe}}
    for name, schema in flat.get("dependentSchemas", {}).items():
        yield from ({"required": [name], "allOf": [p]} for p in _failures(schema, version, depth))
    for probe in _failures(flat.get("propertyNames", {}), version, depth):
        with suppress(NoExample):
            name = example({"type": "string", "allOf": [probe]}, {}, Random(0))
            yield {"required": [name]}


def _without_references(schema: Schema, version: Version) -> Schema:
    flat = version.flat(schema)
    return {key: value for key, value in flat.items() if "'$ref'" not in repr(value)}
