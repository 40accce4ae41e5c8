"""The ways in which a producer can change one field, and the uses that suffer from each."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from ...contracts.model import Json, Schema, Side
from ..domains.declarations import Sampler
from ..randomness import RandomSource

# What a field holds, as far as that decides which changes suit it. A `number` may be a flag.
Sort: TypeAlias = Literal["text", "number", "enum", "other"]
SORTS: tuple[Sort, ...] = ("text", "number", "enum", "other")

_NEW_TYPES = ("string", "object")
_SUITS: dict[str, tuple[Sort, ...]] = {
    "string": ("number",),
    "object": ("text", "number"),
    "enum": ("enum",),
}


@dataclass(frozen=True, slots=True, eq=False)
class Way:
    """A response gains the null or the enum value, and a request loses it."""

    presence: Literal["", "removed", "optional", "required", "operation removed"] = ""
    value: Literal["", "null", "enum", "string", "object"] = ""
    renames: bool = False
    index: int = 0  # which of the field's new names, or which of its moved enum values

    def suits(self, sort: Sort) -> bool:
        return sort in _SUITS.get(self.value, SORTS)

    @property
    def drops_name(self) -> bool:
        return self.renames or self.presence == "removed"


class Subject(NamedTuple):
    """A field that the release changes, in one of `ways`. Consumers do not know which."""

    side: Side
    ways: tuple[Way, ...]
    name: str
    schema: Schema
    sample: Sampler  # never gives a moved value
    new_names: tuple[str, str]
    moved: tuple[str, ...]  # enum values that a response may gain, or a request may lose


class Property(NamedTuple):
    name: str
    schema: Schema
    required: bool


class Habit(NamedTuple):
    """How one call uses a subject."""

    fragile: Way | None = None  # the one way that it cannot stand
    minds_value: bool = False  # a rename's new value would trouble it even under the old name
    # It rejects unknown fields, and knows every new name, or all but that of its fragile way.
    strict: Literal["", "informed", "uninformed"] = ""


UNCHANGED = Way()
TOLERANT, INFORMED = Habit(), Habit(strict="informed")


def in_v1(subject: Subject) -> Property:
    if subject.side == "response":
        return Property(subject.name, subject.schema, True)
    nullable = any(way.value == "null" for way in subject.ways) or _only_null_is_safe(subject)
    return Property(subject.name, _or_null(subject.schema) if nullable else subject.schema, False)


def in_v2(subject: Subject, way: Way) -> Property | None:
    if way.presence == "removed":
        return None
    name, schema, required = in_v1(subject)
    if way.value == "null":
        schema = _or_null(schema) if subject.side == "response" else subject.schema
    elif way.value == "enum":
        moved = subject.moved[way.index]
        others = [value for value in schema["enum"] if value != moved]
        schema = {**schema, "enum": [*others, moved] if subject.side == "response" else others}
    elif way.value:
        retyped = _retyped(subject.schema, way.value)
        schema = retyped if schema is subject.schema else _or_null(retyped)
    return Property(
        subject.new_names[way.index] if way.renames else name,
        schema,
        way.presence == "required" if way.presence else required,
    )


def _or_null(schema: Schema) -> Schema:
    nullable = {**schema, "type": [schema["type"], "null"]}
    return {**nullable, "enum": [*schema["enum"], None]} if "enum" in schema else nullable


def _retyped(schema: Schema, kind: str) -> Schema:
    value = {key: item for key, item in schema.items() if key != "description"}
    notes = {key: item for key, item in schema.items() if key == "description"}
    if kind == "object":
        return {"type": kind, "required": ["value"], "properties": {"value": value}, **notes}
    return {"type": kind, **notes}


def read_of(subject: Subject, habit: Habit, prefix: str, places: int) -> dict[str, Json]:
    """A read that copes with every way but the fragile one.

    `prefix` leads to the field, and `places` says how many operations have it.
    """
    fragile = habit.fragile
    handled = [way for way in subject.ways if way is not fragile]
    valued = subject.ways if fragile and fragile.renames and not habit.minds_value else handled
    new_types = dict.fromkeys([way.value for way in valued if way.value not in ("", "enum")])
    types = [subject.schema["type"], *new_types]
    read: dict[str, Json] = {"type": types if len(types) > 1 else types[0]}
    if subject.moved:
        gained = (subject.moved[way.index] for way in handled if way.value == "enum")
        read["enum"] = sorted([*subject.schema["enum"], *gained])
    absences = [way for way in handled if way.drops_name or way.presence == "optional"]
    if len(absences) == 1 and absences[0].renames:
        read["fallback"] = prefix + subject.new_names[absences[0].index]
    elif absences:
        read["optional"] = True
    elif fragile and fragile.renames and len(subject.ways) == 1 and places > 1:
        # It prepared for the wrong name, so that having a fallback does not mark a call as safe.
        read["fallback"] = prefix + subject.new_names[1 - fragile.index]
    return read


def names_known(subject: Subject, habit: Habit) -> list[str]:
    """The subject's names that a strict call knows."""
    missed = habit.fragile if habit.strict == "uninformed" else None
    renames = (way for way in subject.ways if way.renames and way is not missed)
    return [subject.name, *(subject.new_names[way.index] for way in renames)]


def sent_of(subject: Subject, habit: Habit, rng: RandomSource) -> dict[str, Json]:
    """The subject's part of a request, which every way but the fragile one accepts."""
    fragile, name = habit.fragile, subject.name
    if fragile is None:
        if not _refuses_every_value(subject):
            return {name: subject.sample(rng)}
        return {name: None} if _only_null_is_safe(subject) else {}
    if fragile.presence == "required":
        return {}
    if fragile.value == "enum":
        return {name: subject.moved[fragile.index]}
    if fragile.value == "null" and (habit.minds_value or not fragile.renames):
        return {name: None}
    return {name: subject.sample(rng)}


def _refuses_every_value(subject: Subject) -> bool:
    return any(way.drops_name or way.value in _NEW_TYPES for way in subject.ways)


def _only_null_is_safe(subject: Subject) -> bool:
    may_be_required = any(way.presence == "required" for way in subject.ways)
    return may_be_required and _refuses_every_value(subject)
