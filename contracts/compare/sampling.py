"""Values for witnesses. The plainest value of each schema is drawn once, and then shared."""

from collections.abc import Sequence
from itertools import islice
from random import Random
from typing import TypeAlias

from ..errors import NoExample
from ..model import Json, Schema
from ..schema.examples import Sampler
from ..schema.schemas import property_schema, types_of
from .changes import Edge
from .versions import Version

_NOT_PLAIN = frozenset({"object", "array", "null"})

# By a schema's id and the kind of attempt: the first, one that may give null, or any other.
_Options: TypeAlias = dict[tuple[int, int], tuple[Schema, Sequence[Schema]]]


class Values:
    """Draws from one version. Each method raises `NoExample` if it finds nothing."""

    def __init__(self, version: Version) -> None:
        self.version = version
        # Each entry holds the objects whose ids are in its key, so that no id is reused.
        self._drawn: dict[int, tuple[Schema, Json]] = {}  # parts of values, not yet validated
        self._options: _Options = {}
        self._plain: dict[int, tuple[Schema, list[Json]]] = {}
        self._wholes: dict[tuple[int, ...], tuple[list[Edge], Json]] = {}

    def sampler(self, seed: int = 0) -> Sampler:
        return _VersionSampler(self.version, Random(seed), self._drawn, self._options)

    def plain(self, schema: Schema) -> Json:
        if id(schema) not in self._plain:
            self._plain[id(schema)] = schema, [*islice(self.sampler().values(schema), 1)]
        for value in self._plain[id(schema)][1]:
            return value
        raise NoExample("found no value that the schema admits")

    def lacking(self, flat: Schema, name: str) -> Json:
        value = self.plain(flat)
        if not isinstance(value, dict) or name in value:
            raise NoExample("the plainest object has that property")
        return value

    def holding(self, flat: Schema, name: str) -> Json:
        value = {**self._plain_object(flat), name: self.plain(property_schema(flat, name))}
        if not self.version.accepts(flat, value):
            raise NoExample("the plainest object cannot take that property")
        return value

    def around(self, route: Sequence[Edge], side: int, part: Json, attempt: int) -> Json:
        """An unchecked guess at a whole value that holds `part` at the end of `route`."""
        holders = [edge for edge in route if edge.parents]
        # The first two attempts use what earlier ones drew, and some holders depend on the part.
        if attempt < 2 or any(
            edge.conjunction or (edge.parents and edge.parents[side].get("uniqueItems"))
            for edge in route
        ):
            return self._draw_around(route, side, part, attempt)
        # Otherwise the rest of the whole is the same for every edit at the end of one route.
        if (key := (attempt, *map(id, holders))) not in self._wholes:
            self._wholes[key] = holders, self._draw_around(route, side, part, attempt)
        return _with_part(self._wholes[key][1], holders, part)

    def _draw_around(self, route: Sequence[Edge], side: int, part: Json, attempt: int) -> Json:
        sampler = self.sampler(attempt) if attempt else None
        for edge in reversed(route):
            if edge.conjunction and isinstance(part, dict):
                factors = self.version.factors(edge.conjunction[side])
                others = (f for f in factors if f is not (edge.old, edge.new)[side])
                part = {k: v for f in others for k, v in self._plain_object(f).items()} | part
            elif edge.parents and isinstance(edge.key, str) and not attempt:
                part = {**self._plain_object(edge.parents[side]), edge.key: part}
            elif edge.parents:
                sampler = sampler or self.sampler()
                part = sampler.around(edge.parents[side], edge.key, part, max(0, attempt - 1))
        return part

    def _plain_object(self, schema: Schema) -> dict[str, Json]:
        value = self.plain(schema)
        return value if isinstance(value, dict) else {}


def _with_part(whole: Json, holders: Sequence[Edge], part: Json) -> Json:
    if not holders:
        return part
    copy, key = whole.copy(), holders[0].key
    copy[key] = _with_part(whole[key], holders[1:], part)
    return copy


class _VersionSampler(Sampler):
    def __init__(
        self,
        version: Version,
        rng: Random,
        drawn: dict[int, tuple[Schema, Json]],
        options: _Options,
    ) -> None:
        super().__init__(version.definitions, rng, version.role, optional=0)
        self._version = version
        self._drawn = drawn
        self._chosen_from = options
        self._open: set[int] = set()

    def accepts(self, schema: Schema, value: Json) -> bool:
        return self._version.accepts(schema, value)

    def _flat(self, schema: Schema) -> Schema:
        return self._version.flat(schema)

    def _hidden(self, flat: Schema) -> frozenset[str]:
        return self._version.hidden(flat)

    def _options(self, schema: Schema, attempt: int) -> Sequence[Schema]:
        key = id(schema), attempt and 1 + (attempt % 4 == 3)
        if key in self._chosen_from:
            return self._chosen_from[key][1]
        options = super()._options(schema, attempt)
        if not any(self._version.multiplies(b.flat) for b in self._version.branches(schema)):
            self._chosen_from[key] = schema, options  # nothing was left to chance
        return options

    def _alternatives(self, schema: Schema, attempt: int) -> Sequence[Schema]:
        version = self._version
        flats = [branch.flat for branch in version.branches(schema)]
        if not attempt and len(flats) > 1:
            flats = [
                f for f in flats if types_of(f) and _NOT_PLAIN.isdisjoint(types_of(f))
            ] or flats
        return [self._one_combination(f) if version.multiplies(f) else f for f in flats]

    def _one_combination(self, flat: Schema) -> Schema:
        version = self._version
        chosen = [self._rng.choice(version.branches(f)).flat for f in version.factors(flat)]
        return version.flat({"allOf": chosen})

    def _draw(self, schema: Schema, depth: int, attempt: int) -> Json:
        if attempt:
            return super()._draw(schema, depth, attempt)
        if id(schema) not in self._drawn:
            if id(schema) in self._open:
                raise NoExample("the plainest value would have to hold itself")
            self._open.add(id(schema))
            try:
                self._drawn[id(schema)] = schema, super()._draw(schema, depth, attempt)
            finally:
                self._open.remove(id(schema))
        return self._drawn[id(schema)][1]
