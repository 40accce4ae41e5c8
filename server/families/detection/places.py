"""The places in a payload that could be reported, each with what the two documents say there."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ....contracts.model import Definitions, Json, Schema
from ....contracts.openapi.normalise import normalise
from ....contracts.openapi.payloads import payload_schema
from ....contracts.paths import FieldPath
from ....contracts.schema.rules import RULES_KEY, rule_targets
from ....contracts.schema.unions import alternatives
from ...core.family import Observation

ABSENT = object()
_ARRAY_LIMITS = ("minItems", "maxItems", "uniqueItems")


@dataclass(frozen=True, slots=True)
class Field:
    path: FieldPath
    options: tuple[Schema, ...]  # the schema's alternatives; none if the field is undeclared
    parent: Schema  # the schema of the object or array that holds it
    value: Json  # or ABSENT

    @property
    def schema(self) -> Schema:
        return self.options[0] if self.options else {}

    @property
    def has_nothing_to_check(self) -> bool:
        """Whether it is an array of which only the items are limited."""
        is_array = isinstance(self.value, list) and "items" in self.schema
        return is_array and not any(limit in self.schema for limit in _ARRAY_LIMITS)


@dataclass(frozen=True, slots=True)
class RuleTarget:
    path: FieldPath
    rule: Mapping[str, str]
    position: int  # of the rule, among the rules


def name_in(path: FieldPath) -> str:
    return next((segment for segment in reversed(path) if isinstance(segment, str)), "")


def value_at(value: Json, path: FieldPath) -> Json:
    """ABSENT if there is none."""
    for segment in path:
        in_object = isinstance(value, dict) and segment in value
        in_array = isinstance(value, list) and isinstance(segment, int) and segment < len(value)
        if not (in_object or in_array):
            return ABSENT
        value = value[segment]
    return value


def fields(observation: Observation) -> list[Field]:
    """Every field that is declared or present, except objects and arrays that only hold others."""
    api = normalise(observation["api_spec"])
    options = alternatives(payload_schema(api)[1], api.definitions)
    return list(_walk(Field((), options, {}, observation["payload"]), api.definitions))


def _walk(field: Field, definitions: Definitions) -> Iterator[Field]:
    def child(parent: Schema, key: str | int, schema: Schema | None, value: Json) -> Field:
        options = () if schema is None else alternatives(schema, definitions)
        return Field((*field.path, key), options, parent, value)

    value = field.value
    if isinstance(value, dict) and any("properties" in option for option in field.options):
        parent = max(field.options, key=lambda option: _likeness(option, value))
        declared = parent.get("properties", {})
        for name in {**value, **declared}:
            inner = child(parent, name, declared.get(name), value.get(name, ABSENT))
            yield from _walk(inner, definitions)
    elif isinstance(value, list) and (arrays := [o for o in field.options if "items" in o]):
        parent = arrays[0]
        for index, item in enumerate(value):
            yield from _walk(child(parent, index, parent["items"], item), definitions)
        holds_objects = any(isinstance(item, dict) for item in value)
        if field.path and (not holds_objects or any(limit in parent for limit in _ARRAY_LIMITS)):
            yield replace(field, options=tuple(arrays))
    elif field.path:
        yield field


def _likeness(branch: Schema, value: Mapping[str, Json]) -> tuple[int, int]:
    """The branch of a union that an object belongs to has its tag, or else most of its names."""
    declared = branch.get("properties", {})
    shared = value.keys() & declared
    tags = sum(declared[name].get("const", ABSENT) == value[name] for name in shared)
    return tags, len(shared)


def targets(observation: Observation) -> list[RuleTarget]:
    """Every place that a cross-field rule names."""
    _, schema = payload_schema(normalise(observation["api_spec"]))
    return [
        RuleTarget(path, rule, position)
        for position, rule in enumerate(schema[RULES_KEY])
        for path in rule_targets([rule], observation["payload"])
    ]
