"""Hold a Pact's example body, under its matching rules, to the schema of a response.

A provider state fixes the data, so a value that must be equal only has to stay possible. Any
other matcher has to pass whatever the schema allows.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...model import Definitions, Json, Schema
from ...paths import ITEMS, FieldPath, format_path
from ...schema.fields import below
from ...schema.schemas import NOTHING, other_properties, types_of, values_of
from ...schema.unions import alternatives, tag_values
from ...schema.visibility import is_hidden
from ...values import identity, show, type_of
from ..causes import MILDER, STATED, UNDOCUMENTED, Fault, absence, is_certain
from ..subtypes import subtype_of
from .matchers import Fit
from .rules import Rule, Rules

Options = tuple[Schema, ...]
PlacedFault = tuple[FieldPath, str, str]

_ALL_VALUES: dict[str, list[Json]] = {"boolean": [True, False], "null": [None]}
_ANY_KEY = "*"


def body_faults(
    example: Json, rules: Rules, options: Options, definitions: Definitions
) -> Iterator[tuple[str, str, str]]:
    """The name of each field that fails, with the cause, and words that follow "which"."""
    for path, cause, reason in dict.fromkeys(
        _Walk(rules, definitions).faults(example, (), options)
    ):
        place = tuple(ITEMS if isinstance(step, int) else step for step in path)
        yield format_path(place) or "$", cause, reason


def value_faults(
    example: Json, rule: Rule, options: Options, definitions: Definitions
) -> list[Fault]:
    """How one value can fail its rule. The parts of an object or array are not looked at."""
    faults: list[Fault] = []
    possible = False
    for flat in options:
        for kind, fit, causes in _cases(example, rule, flat, definitions):
            possible = possible or fit > Fit.NEVER
            exempt = rule.has("equality") and rule.handles(example, kind)
            # A null in one example does not tell which other types the consumer accepts.
            if fit < Fit.ALWAYS and not exempt and (example is not None or rule.either):
                faults.append((MILDER.join(causes), f"may be {causes[-1].removesuffix(STATED)}"))
    if possible:
        return faults
    cause, reason = f"never {show(example, 1000)}", f"cannot be the {show(example)} that it expects"
    kinds = sorted({kind for flat in options for kind in types_of(flat)})
    if kinds and example is not None and not any(rule.handles(example, kind) for kind in kinds):
        reason = f"is of type {' or '.join(kinds)}, where it expects {show(example, 40)}"
    elif not rule.has("equality"):
        reason += f", or anything else that {rule.wanted}"
    return [(cause, reason), *((milder, reason) for milder, _ in faults)]


def _cases(
    example: Json, rule: Rule, flat: Schema, definitions: Definitions
) -> Iterator[tuple[str, Fit, tuple[str, ...]]]:
    """Each type or listed value of a schema, its fit, and its name from general to specific."""
    values = values_of(flat)
    stated = STATED if "type" in flat or values is not None else ""
    for kind in sorted(types_of(flat) if values is None else set(map(type_of, values))):
        listed = _ALL_VALUES.get(kind) if values is None else values
        wider = (f"of type number{stated}",) if kind == "integer" else ()
        of_type = (*wider, ("null" if kind == "null" else f"of type {kind}") + stated)
        other = f"a value other than one that {rule.wanted}"
        if kind == "string":
            other = f"text that does not match its rule (that it {rule.wanted})"
        if not rule.handles(example, kind):
            whole = kind == "number" and values is None
            fit = rule.fit(example, flat, "integer", definitions) if whole else Fit.NEVER
            yield kind, min(fit, Fit.SOMETIMES), of_type
        elif listed is None:
            yield kind, rule.fit(example, flat, kind, definitions), (other,)
        else:
            for value in (value for value in listed if type_of(value) == kind):
                fit = Fit.ALWAYS if rule.accepts(example, value) else Fit.NEVER
                yield kind, fit, (other, show(value, 1000) + STATED)


@dataclass(frozen=True, slots=True)
class _Walk:
    rules: Rules
    definitions: Definitions

    def faults(self, example: Json, path: FieldPath, options: Options) -> Iterator[PlacedFault]:
        rule = self.rules.at(path)
        for cause, reason in value_faults(example, rule, options, self.definitions):
            yield path, cause, reason
        kind = type_of(example)
        if kind not in ("object", "array"):
            return
        holders = tuple({**flat, "type": kind} for flat in options if kind in types_of(flat))
        if holders:
            for cause, reason in _size_faults(example, rule, holders):
                yield path, cause, reason
            parts = self.members if kind == "object" else self.items
            yield from parts(example, path, rule, holders)

    def items(
        self, example: list[Json], path: FieldPath, rule: Rule, arrays: Options
    ) -> Iterator[PlacedFault]:
        if rule.variants is None:
            for index, item in enumerate(example):
                if options := self.item_options(arrays, index):
                    yield from self.faults(item, (*path, index), options)
            return
        longest = max(len(flat.get("prefixItems", ())) for flat in arrays)
        options = tuple(o for index in range(longest + 1) for o in self.item_options(arrays, index))
        for index, rules in rule.variants:
            # One item has to match, and the others may be anything.
            walk = replace(self, rules=rules)
            attempts = [
                [fault for fault in walk.faults(item, (), (option,)) if _rules_out(fault[1])]
                for item in example[index : index + 1]
                for option in options
            ]
            for inner, cause, reason in min(attempts, key=len, default=[]):
                yield (*path, index, *inner), cause, reason

    def item_options(self, arrays: Options, index: int) -> Options:
        schemas = (
            (flat.get("prefixItems", [])[index:] or [flat.get("items", {})])[0] for flat in arrays
        )
        return tuple(flat for held in schemas for flat in alternatives(held, self.definitions))

    def members(
        self, example: dict[str, Json], path: FieldPath, rule: Rule, objects: Options
    ) -> Iterator[PlacedFault]:
        objects = self.meant(example, path, objects)
        if rule.each_key:
            keys = tuple(key for flat in objects for key in self.key_options(flat))
            for key in list(example)[:1] if keys else ():
                for cause, reason in value_faults(key, rule.each_key, keys, self.definitions):
                    general, joint, rest = cause.partition(MILDER)
                    yield path, f"{general} as a key{joint}{rest}", f"has a key that {reason}"
        if rule.any_keys:
            yield from self.map_values(example, path, objects)
            return
        for name, value in example.items():
            found = below(objects, name, self.definitions, "response")
            if not found.always and not rule.each_key:
                undocumented = any(_may_be_unlisted(flat, name) for flat in objects)
                yield (*path, name), *absence(found, undocumented)
            if found.options:
                yield from self.faults(value, (*path, name), found.options)

    def map_values(
        self, example: dict[str, Json], path: FieldPath, objects: Options
    ) -> Iterator[PlacedFault]:
        """Every value is held to the example's of the same key or, failing that, to its first."""
        held = [pair for flat in objects for pair in self.value_schemas(flat)]
        for name, schema in held if example else ():
            key = name if name in example else next(iter(example))
            options = alternatives(schema, self.definitions)
            for inner, cause, reason in self.faults(example[key], (*path, key), options):
                # One declared key that fails is a risk, since the others may be all that is sent.
                cause = f"some value {cause}" if len(held) > 1 and is_certain(cause) else cause
                yield (*path, _ANY_KEY, *inner[len(path) + 1 :]), cause, reason

    def value_schemas(self, flat: Schema) -> Iterator[tuple[str | None, Schema]]:
        for name, schema in flat.get("properties", {}).items():
            if not is_hidden(schema, self.definitions, "response"):
                yield name, schema
        yield from ((None, schema) for schema in flat.get("patternProperties", {}).values())
        if _has_other_keys(flat):
            yield None, other_properties(flat)

    def key_options(self, flat: Schema) -> Iterator[Schema]:
        if names := [name for name, _ in self.value_schemas(flat) if name is not None]:
            yield {"enum": names}
        patterns = [{"pattern": pattern} for pattern in flat.get("patternProperties", ())]
        for more in [*patterns, *([{}] if _has_other_keys(flat) else [])]:
            parts = [{"type": "string"}, more, flat.get("propertyNames", {})]
            yield from alternatives({"allOf": parts}, self.definitions)

    def meant(self, example: dict[str, Json], path: FieldPath, objects: Options) -> Options:
        """The subtype that the example names, or the branches that its fixed values leave."""
        objects = tuple(subtype_of(flat, example, self.definitions) or flat for flat in objects)
        for name, value in example.items():
            if len(objects) > 1 and self.rules.at((*path, name)).has("equality"):
                tags = [tag_values(flat, name, self.definitions) for flat in objects]
                kept = (t is None or identity(value) in map(identity, t) for t in tags)
                objects = tuple(o for o, keep in zip(objects, kept, strict=True) if keep) or objects
        return objects


def _rules_out(cause: str) -> bool:
    return is_certain(cause) or cause == UNDOCUMENTED


def _has_other_keys(flat: Schema) -> bool:
    """An object that lists its properties is taken to send no others, unless it says so."""
    lists = flat.get("properties") or flat.get("patternProperties")
    says_so = "additionalProperties" in flat or "propertyNames" in flat
    return other_properties(flat) is not NOTHING and (says_so or not lists)


def _may_be_unlisted(flat: Schema, name: str) -> bool:
    return name not in flat.get("properties", ()) and _has_other_keys(flat)


def _size_faults(example: Json, rule: Rule, holders: Options) -> Iterator[Fault]:
    is_array = isinstance(example, list)
    unit, suffix = ("items", "Items") if is_array else ("keys", "Properties")
    exact = is_array and rule.has("equality") and rule.variants is None
    least, greatest = (len(example),) * 2 if exact else (rule.least, rule.greatest)
    ranges = [_size_range(flat, suffix) for flat in holders]
    needed = max(least, 1) if rule.variants else least
    if all(high < needed for _, high in ranges):
        yield f"never {needed} {unit} or more", f"cannot have the {needed} {unit} that it needs"
    elif all(low > greatest for low, _ in ranges):
        yield f"never {greatest} {unit} or fewer", f"always has more than {greatest} {unit}"
    for flat, (low, high) in zip(holders, () if exact else ranges, strict=False):
        for fails, words, keyword in (
            (low < least, f"fewer than {least} {unit}", f"min{suffix}"),
            (high > greatest, f"more than {greatest} {unit}", f"max{suffix}"),
        ):
            if fails:
                yield words + STATED * (keyword in flat), f"may have {words}"


def _size_range(flat: Schema, suffix: str) -> tuple[int, float]:
    least, greatest = flat.get(f"min{suffix}", 0), flat.get(f"max{suffix}", math.inf)
    if suffix == "Properties":
        return max(least, len(flat.get("required", ()))), greatest
    closed = flat.get("items") == NOTHING
    return least, min(greatest, len(flat.get("prefixItems", ())) if closed else math.inf)
