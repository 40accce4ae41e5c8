"""Validating many values against parts of one large document, at a cost that follows the value.

`validator_for` first compiles all that a schema refers to, which in some APIs is the whole
document. Here only the descent into properties, items and branches is done in Python. Every other
keyword goes to that validator, when a value first meets it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeAlias

from ..model import Definitions, Json, Schema, Side
from ..values import identity, type_of
from . import keywords as kw
from .merging import flatten, has_unevaluated, parts_of
from .schemas import other_properties, values_of
from .unions import branches, tag_values
from .visibility import is_hidden

_Names: TypeAlias = frozenset[str]
_NONE: _Names = frozenset()
_FOLLOWED = frozenset(
    {"$ref", "allOf", "anyOf", "oneOf", "not", "type", "required", "enum", "const"}
)
_HELD = frozenset({"properties", "additionalProperties", "items"})
_FEW_BRANCHES = 8


class _Union:
    """The branches of a union, indexed by what an object must hold to match each."""

    def __init__(self, options: list[Schema], marks: list[list[list[Hashable]]]) -> None:
        self.options = options
        counts = Counter(mark for found in marks for either in found for mark in either)
        self._by_mark: dict[Hashable, list[int]] = defaultdict(list)
        for index, found in enumerate(marks):
            rarest = min(found, key=lambda either: sum(counts[m] for m in either), default=[None])
            for mark in rarest:
                self._by_mark[mark].append(index)

    def candidates(self, value: Json) -> Iterable[Schema]:
        if not self._by_mark or not isinstance(value, dict):
            return self.options
        tags = ((name, identity(v)) for name, v in value.items() if not isinstance(v, dict | list))
        found = {i for mark in (None, *value, *tags) for i in self._by_mark.get(mark, ())}
        return [self.options[index] for index in sorted(found)]


class _Rules(NamedTuple):
    """What one part of a schema demands, apart from the parts that it includes."""

    followed: Schema  # the keywords that are followed here
    types: _Names | None
    values: frozenset[Hashable] | None
    required: _Names
    unions: dict[str, _Union]
    rest: Callable[[Json], bool] | None


class LazyValidator:
    """Agrees with `validator_for`. A value must not be changed once it has been checked."""

    def __init__(self, definitions: Definitions, side: Side) -> None:
        self._definitions = definitions
        self._side: Side = side
        # Each entry holds the objects whose ids are in its key, so that no id is reused.
        self._plans: dict[tuple[int, _Names], tuple[Schema, _Names, list[_Rules]]] = {}
        self._rules: dict[tuple[int, _Names], tuple[Schema, _Rules]] = {}
        self._hidden: dict[int, tuple[Schema, _Names]] = {}
        self._hiding: dict[int | str, tuple[Schema, bool]] = {}
        self._verdicts: dict[tuple[int, int], tuple[Json, bool]] = {}
        self._compiled: dict[str, Callable[[Json], bool]] = {}

    def accepts(self, schema: Schema, value: Json) -> bool:
        if not isinstance(value, (dict, list)):
            return self._accepts(schema, value, _NONE, ())
        key = id(schema), id(value)
        if key not in self._verdicts:
            self._verdicts[key] = value, self._accepts(schema, value, _NONE, ())
        return self._verdicts[key][1]

    def hidden(self, schema: Schema) -> _Names:
        """The `hidden_properties` among those that `schema` itself declares."""
        if "properties" not in schema:
            return _NONE
        key = id(schema["properties"])  # which the schemas derived from one object share
        if key not in self._hidden:
            self._hidden[key] = (
                schema,
                frozenset(
                    name for name, held in schema["properties"].items() if self.is_hidden(held)
                ),
            )
        return self._hidden[key][1]

    def is_hidden(self, schema: Schema) -> bool:
        key = schema["$ref"] if len(schema) == 1 and "$ref" in schema else id(schema)
        if key not in self._hiding:
            self._hiding[key] = schema, is_hidden(schema, self._definitions, self._side)
        return self._hiding[key][1]

    def _accepts(self, schema: Schema, value: Json, hidden: _Names, above: tuple[int, ...]) -> bool:
        """`above` holds the ids of the parts that are being applied to this same value."""
        _, hidden, plan = self._plans.get((id(schema), hidden)) or self._plan(schema, hidden)
        kind = type_of(value)
        # Loops, here and in `_holds`, since `all` with a generator doubles the cost.
        for rules in plan:
            if not self._meets(rules, value, kind):
                return False
        for rules in plan:
            has_branches = rules.unions or "not" in rules.followed
            if has_branches and not self._fits_branches(rules, value, hidden, above):
                return False
        return True

    def _meets(self, rules: _Rules, value: Json, kind: str) -> bool:
        if rules.types is not None and kind not in rules.types:
            return False
        if rules.values is not None and identity(value) not in rules.values:
            return False
        if kind == "object" and not self._holds(rules, value):
            return False
        items = rules.followed.get("items") if kind == "array" else None
        if items and not all(self.accepts(items, item) for item in value):
            return False
        return rules.rest is None or rules.rest(value)

    def _fits_branches(
        self, rules: _Rules, value: Json, hidden: _Names, above: tuple[int, ...]
    ) -> bool:
        for key, union in rules.unions.items():
            if id(rules.followed[key]) in above:
                continue  # a subtype that extends its own union
            inside, matches = (*above, id(rules.followed[key])), 0
            for option in union.candidates(value):
                matches += self._accepts(option, value, hidden, inside)
                if matches > (key == "oneOf"):
                    break
            if matches != 1:
                return False
        negated = rules.followed.get("not")
        if negated is None or id(negated) in above:
            return True
        return not self._accepts(negated, value, _NONE, (*above, id(negated)))

    def _holds(self, rules: _Rules, value: dict[str, Json]) -> bool:
        if not rules.required <= value.keys():
            return False
        declared, rest = rules.followed.get("properties", {}), other_properties(rules.followed)
        names = value if rest or len(value) < len(declared) else declared
        for name in names:
            schema = name in value and declared.get(name, rest)
            if schema and not self.accepts(schema, value[name]):
                return False
        return True

    def _plan(self, schema: Schema, inherited: _Names) -> tuple[Schema, _Names, list[_Rules]]:
        parts = [schema] if has_unevaluated(schema) else parts_of(schema, self._definitions)
        flats = (flatten(p, self._definitions) if has_unevaluated(p) else p for p in parts)
        hidden = inherited.union(*(self.hidden(flat) for flat in flats if "properties" in flat))
        plan = []
        for part in parts:
            if not kw.ASSERTIONS.isdisjoint(part.keys() - {"$ref", "allOf"}):
                if (id(part), hidden) not in self._rules:
                    self._rules[id(part), hidden] = part, self._rules_of(part, hidden)
                plan.append(self._rules[id(part), hidden][1])
        self._plans[id(schema), inherited] = schema, hidden, plan
        return schema, hidden, plan

    def _rules_of(self, part: Schema, hidden: _Names) -> _Rules:
        if has_unevaluated(part):
            return _Rules({}, None, None, _NONE, {}, self._compile(part, hidden))
        is_plain = "patternProperties" not in part and "prefixItems" not in part
        keys = _FOLLOWED | _HELD if is_plain else _FOLLOWED
        rest = {key: part[key] for key in part if key in kw.ASSERTIONS and key not in keys}
        types = None
        if "type" in part:
            types = frozenset([part["type"]] if isinstance(part["type"], str) else part["type"])
            types |= {"integer"} if "number" in types else _NONE
        listed = values_of(part)
        return _Rules(
            {key: part[key] for key in part if key in keys},
            types,
            None if listed is None else frozenset(map(identity, listed)),
            frozenset(part.get("required", ())) - hidden,
            {key: self._union(part, key, hidden) for key in ("oneOf", "anyOf") if key in part},
            self._compile(rest, hidden) if rest else None,
        )

    def _compile(self, schema: Schema, hidden: _Names) -> Callable[[Json], bool]:
        if hidden:
            flag = {"readOnly": True, "writeOnly": True}
            schema = {"allOf": [schema], "properties": dict.fromkeys(sorted(hidden), flag)}
        text = repr(schema)
        if text not in self._compiled:
            from .validation import validator_for  # slow to import, and not always needed

            self._compiled[text] = validator_for(schema, self._definitions, self._side)
        return self._compiled[text]

    def _union(self, part: Schema, key: str, hidden: _Names) -> _Union:
        options = branches(part, key, self._definitions)
        indexed = options if len(options) > _FEW_BRANCHES else []
        return _Union(options, [self._marks(option, hidden) for option in indexed])

    def _marks(self, option: Schema, hidden: _Names) -> list[list[Hashable]]:
        """Lists of marks. An object that `option` accepts bears one mark from each list."""
        flat = flatten(option, self._definitions)
        marks: list[list[Hashable]] = []
        for name in flat.get("required", ()):
            if name not in hidden and name not in self.hidden(flat):
                tags = tag_values(flat, name, self._definitions)
                is_plain = tags and not any(isinstance(tag, dict | list) for tag in tags)
                marks.append([(name, identity(tag)) for tag in tags or ()] if is_plain else [name])
        return marks
