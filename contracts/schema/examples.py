"""Values that a schema admits. Each is drawn from the caller's `Random`, and then validated."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from random import Random

from ..errors import NoExample
from ..model import Definitions, Json, Schema, Side
from ..values import identity
from . import keywords as kw
from . import patterns
from .merging import flatten
from .scalars import WORDS, guess_number, guess_string
from .schemas import NOTHING, other_properties, property_schema, types_of, values_of
from .unions import alternatives
from .visibility import hidden_properties

_ATTEMPTS = 24
_MAX_DEPTH = 24
_MAX_ITEMS = 10_001
_WIDE = 200  # required properties
_BUDGET = 3_000  # values drawn for one example, failed attempts included
_BULK = 50_000  # further values, for arrays that must be long and objects that must be wide

_TYPE_ORDER = ("string", "integer", "number", "boolean", "object", "array", "null")
# A guess may break these keywords, so it is validated at once, while a retry is cheap.
_CHECKED = frozenset(
    {"pattern", "not", "if", "allOf", "anyOf", "oneOf", "contains", "dependentSchemas"}
    | {"propertyNames", "patternProperties", "unevaluatedProperties", "unevaluatedItems"}
    | {"enum", "examples", "example", "default"}
)


def example(schema: Schema, definitions: Definitions, rng: Random, side: Side = "request") -> Json:
    """A valid value with most of its optional properties, and none that is hidden on `side`.

    Raises `NoExample` if none is found.
    """
    for value in Sampler(definitions, rng, side, optional=0.7).values(schema):
        return copy.deepcopy(value)
    raise NoExample("found no value that the schema admits")


class Sampler:
    """Draws values. `optional` is the chance that a top-level optional property is included."""

    def __init__(self, definitions: Definitions, rng: Random, side: Side, optional: float) -> None:
        self._definitions = definitions
        self._rng = rng
        self._side: Side = side
        self._optional = optional
        self._budget = _BUDGET
        self._bulk = _BULK
        self._checks: dict[int, tuple[Schema, Callable[[Json], bool]]] = {}

    def accepts(self, schema: Schema, value: Json) -> bool:
        if id(schema) not in self._checks:  # holding the schema keeps its id from being reused
            from .validation import validator_for  # slow to import, and not always needed

            self._checks[id(schema)] = schema, validator_for(schema, self._definitions, self._side)
        return self._checks[id(schema)][1](value)

    # A subclass that draws many values may remember the answers of these three.
    def _flat(self, schema: Schema) -> Schema:
        return flatten(schema, self._definitions)

    def _alternatives(self, schema: Schema, attempt: int) -> Sequence[Schema]:
        return alternatives(schema, self._definitions)

    def _hidden(self, flat: Schema) -> frozenset[str]:
        return hidden_properties(flat, self._definitions, self._side)

    def values(self, schema: Schema, attempts: int = _ATTEMPTS) -> Iterator[Json]:
        """A few valid values, the plainest first. They may share parts with the schema."""
        budget = _BUDGET
        for attempt in range(attempts):
            self._budget, found = budget, []
            with suppress(NoExample):
                found.append(self._guess(schema, 0, attempt))
            budget = self._budget
            yield from (value for value in found if self.accepts(schema, value))

    def around(self, flat: Schema, key: str | int, value: Json, attempt: int) -> Json:
        """An unchecked guess at an object or array that holds `value` under `key`."""
        self._budget = _BUDGET
        if isinstance(key, int):
            return self._array(flat, 0, attempt, {key: value})
        return self._object(flat, 0, attempt, {key: value})

    def _draw(self, schema: Schema, depth: int, attempt: int) -> Json:
        flat = self._flat(schema)
        if not _needs_check(flat):
            return self._guess(flat, depth, attempt)
        for retry in range(_ATTEMPTS):
            try:
                value = self._guess(flat, depth, attempt + retry)
            except NoExample:
                continue
            if self.accepts(schema, value):
                return value
        raise NoExample("found no value for a part of the schema")

    def _options(self, schema: Schema, attempt: int) -> Sequence[Schema]:
        """The alternatives that admit a value. Null is the last resort in most attempts."""
        options = [flat for flat in self._alternatives(schema, attempt) if types_of(flat)]
        if attempt % 4 < 3 and len(options) > 1:
            return [flat for flat in options if types_of(flat) != {"null"}] or options
        return options

    def _guess(self, schema: Schema, depth: int, attempt: int) -> Json:
        self._budget -= 1
        if self._budget < 0 or depth > _MAX_DEPTH:
            raise NoExample("the schema needs too large a value")
        options = self._options(schema, attempt)
        if not options:
            raise NoExample("the schema admits nothing")
        flat = self._rng.choice(options)
        if "if" in flat and attempt % 2:
            met = {k: v for k, v in flat.items() if k not in ("if", "then", "else")}
            return self._guess({"allOf": [met, flat["if"], flat.get("then", {})]}, depth, attempt)
        if listed := values_of(flat):
            return self._rng.choice([v for v in listed if v is not None or attempt] or listed)
        if attempt == 0 and (given := _given_examples(flat)):
            return self._rng.choice(given)
        return self._of_type(flat, self._choose_type(flat, attempt), depth, attempt)

    def _choose_type(self, flat: Schema, attempt: int) -> str:
        types = types_of(flat)
        if len(types) == 1 and attempt % 4 != 3:
            return min(types)
        names = [name for name in _TYPE_ORDER if name in types]
        if attempt % 4 == 3:
            return self._rng.choice(names)
        hinted = [name for name in names if not kw.BY_TYPE.get(name, frozenset()).isdisjoint(flat)]
        return (hinted or names)[0]

    def _of_type(self, flat: Schema, name: str, depth: int, attempt: int) -> Json:
        match name:
            case "object":
                return self._object(flat, depth, attempt, {})
            case "array":
                return self._array(flat, depth, attempt, {})
            case "string":
                return guess_string(flat, self._rng, attempt)
            case "integer" | "number":
                return guess_number(flat, name == "integer", self._rng, attempt)
        return self._rng.random() < 0.5 if name == "boolean" else None

    def _array(self, flat: Schema, depth: int, attempt: int, fixed: Mapping[int, Json]) -> Json:
        prefix, rest = flat.get("prefixItems", []), flat.get("items", {})
        matches = flat.get("minContains", 1) if "contains" in flat else 0
        least = max(flat.get("minItems", 0), matches, max(fixed, default=-1) + 1)
        if least > _MAX_ITEMS:
            raise NoExample("the array would be too long")
        if least > _ATTEMPTS:
            self._grant(5 * least)
        wanted = max(len(prefix), self._rng.randint(1, 2)) if self._optional and depth < 4 else 0
        if attempt:
            wanted = self._rng.randint(0, len(prefix) + 2) if depth < 3 else 0
        items: list[Json] = []
        seen = {identity(value) for value in fixed.values()} if flat.get("uniqueItems") else None
        for index in range(max(least, min(wanted, flat.get("maxItems", wanted)))):
            schema = prefix[index] if index < len(prefix) else rest
            if index not in fixed and matches > 0:
                schema, matches = {"allOf": [schema, flat["contains"]]}, matches - 1
            try:
                items.append(
                    fixed[index] if index in fixed else self._item(schema, depth, attempt, seen)
                )
            except NoExample:
                if index < least:
                    raise
                break
        return items

    def _grant(self, values: int) -> None:
        granted = min(self._bulk, values)
        self._bulk, self._budget = self._bulk - granted, self._budget + granted

    def _item(self, schema: Schema, depth: int, attempt: int, seen: set[Json] | None) -> Json:
        for retry in range(_ATTEMPTS):
            item = self._draw(schema, depth + 1, attempt + retry)
            if seen is None:
                return item
            if retry > 3 and isinstance(item, str):  # there are too few distinct words
                numbered = f"{item}{len(seen)}"
                item = numbered if self.accepts(schema, numbered) else item
            if identity(item) not in seen:
                seen.add(identity(item))
                return item
        raise NoExample("found too few distinct items")

    def _object(self, flat: Schema, depth: int, attempt: int, fixed: Mapping[str, Json]) -> Json:
        hidden = self._hidden(flat)
        needed = [name for name in flat.get("required", ()) if name not in hidden]
        if len(needed) > _WIDE:
            self._grant(5 * len(needed))
        if "discriminator" in flat:
            needed += {flat["discriminator"]["propertyName"]} & flat.get("properties", {}).keys()
        declared = [name for name in flat.get("properties", ()) if name not in hidden]
        chance = (self._rng.choice((0, 0.5, 1)) if attempt else self._optional) / (1 + depth) ** 2
        value = dict(fixed)
        for name in needed:
            self._add(value, name, flat, depth, attempt)
        most = flat.get("maxProperties", math.inf)
        for name in declared if depth < 4 else ():
            if len(value) < most and self._rng.random() < chance:
                self._try_add(value, name, flat, depth, attempt)
        least = min(flat.get("minProperties", 0), _MAX_ITEMS)
        if not declared and other_properties(flat) and depth < 4 and self._rng.random() < chance:
            least = max(least, min(1, flat.get("maxProperties", 1)))
        for index in range(len(declared) + 2 * least + 4 if least else 0):
            if len(value) >= least:
                break
            name = declared[index] if index < len(declared) else self._name(flat, index, attempt)
            self._try_add(value, name, flat, depth, attempt)
        for name in fixed:
            self._add_dependants(value, name, flat, depth, attempt)
        return {name: value[name] for name in (*declared, *value) if name in value}

    def _add(self, value: Json, name: str, flat: Schema, depth: int, attempt: int) -> None:
        if name not in value:
            value[name] = self._draw(property_schema(flat, name), depth + 1, attempt)
            if "dependentRequired" in flat:
                self._add_dependants(value, name, flat, depth, attempt)

    def _add_dependants(
        self, value: Json, name: str, flat: Schema, depth: int, attempt: int
    ) -> None:
        for other in flat.get("dependentRequired", {}).get(name, ()):
            self._add(value, other, flat, depth, attempt)

    def _try_add(self, value: Json, name: str, flat: Schema, depth: int, attempt: int) -> None:
        if property_schema(flat, name) is not NOTHING:
            with suppress(NoExample):
                self._add(value, name, flat, depth, attempt)

    def _name(self, flat: Schema, index: int, attempt: int) -> str:
        """A name for a property that the object does not declare."""
        if "propertyNames" in flat:
            return str(self._draw({"type": "string", "allOf": [flat["propertyNames"]]}, 0, attempt))
        if flat.get("patternProperties"):
            pattern = self._rng.choice(sorted(flat["patternProperties"]))
            with suppress(patterns.Undecidable):
                return patterns.sample(pattern, self._rng, self._rng.randint(3, 8))
        return f"{self._rng.choice(WORDS)}{index or ''}"


def _given_examples(flat: Schema) -> list[Json]:
    """The document's own examples, except objects: those may hold hidden properties."""
    given = list(flat["examples"]) if isinstance(flat.get("examples"), list) else []
    given += [flat["example"]] if "example" in flat else []
    return [
        value
        for value in given or [flat.get("default")]
        if value is not None
        and not any(isinstance(v, dict) for v in (value if isinstance(value, list) else [value]))
    ]


def _needs_check(flat: Schema) -> bool:
    return not _CHECKED.isdisjoint(flat) or (
        "format" in flat and ("minLength" in flat or "maxLength" in flat)
    )
