"""The changes that a producer makes to one field, and the ways in which consumers use it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ...contracts.model import Json, Side
from ..dice import Dice
from ..material.drafts import Draft
from ..material.edits import change_type, rename

# How a call uses the field: by name, a read (in a response) or a value (in a request).
Use = dict[str, Json]

# Of renames that an alias can mend, those that change the value too, as all the others do.
_REVALUED_SHARE = 0.85


@dataclass(frozen=True, slots=True)
class Spot:
    """A field and the object that holds it."""

    holder: Draft
    field: Draft


@dataclass(frozen=True, slots=True)
class Stage:
    """One field in v1, in v2, and in a sibling operation that the release leaves alone."""

    old: Spot
    new: Spot
    sibling: Spot
    # Whether to add the twist that defeats an alias, or that defeats bringing v1's field back.
    against_alias: bool
    against_restoring: bool


@dataclass(frozen=True, slots=True)
class Uses:
    """Only a recipe for the cast: the engine's replay decides who really breaks."""

    fragile: list[Use]
    tolerant: list[Use]  # work with both versions
    migrated: Sequence[Use] = ()  # work with v2 alone
    strict_migrant: bool = False  # someone knows exactly v2's fields
    decoys: Sequence[Use] = ()  # would defeat an alias, but are only ever made of the sibling


@dataclass(frozen=True, slots=True)
class Kind:
    side: Side
    fits: Callable[[Draft], object]
    stage: Callable[[Stage, Dice], Uses]


def _types(field: Draft) -> list[Json]:
    return [field.kind if field.array is None else "array", *["null"] * field.nullable]


def json_type(*fields: Draft) -> Json:
    """What a read must handle to cope with each of the fields."""
    types = list(dict.fromkeys(kind for field in fields for kind in _types(field)))
    return types if len(types) > 1 else types[0]


def _read(field: Draft, **details: Json) -> Use:
    return {field.name: {"type": json_type(field), **details}}


def _fragile_reads(stage: Stage) -> list[Use]:
    """Tolerant-looking reads too: a fallback to a name that no version has, or room for null."""
    old = stage.old.field
    joint = "_" if old.name.islower() else ""
    legacy = f"legacy_{old.name}" if joint else f"legacy{old.name[0].upper()}{old.name[1:]}"
    return [
        _read(old),
        _read(old),
        _read(old, fallback=legacy),
        _read(old, type=[old.kind, "null"]),
    ]


def _response_renamed(stage: Stage, rng: Dice) -> Uses:
    old, new = stage.old.field, stage.new.field
    rename(old, new)
    if stage.against_alias or rng.random() < _REVALUED_SHARE:
        if new.kind == "string" and rng.random() < 0.7:
            new.nullable = True
        else:
            change_type(new)
    either = json_type(old, new)
    tolerant = [
        _read(old, optional=True),
        _read(old, type=either, fallback=new.name),
        _read(new, type=either, fallback=old.name),
    ]
    lenient = [_read(old, type=either)]
    picky = [use for use in _fragile_reads(stage) if use not in lenient] or lenient
    fragile, decoys = (picky * 2 + lenient, []) if stage.against_alias else (lenient, picky)
    return Uses(fragile, tolerant, [_read(new)], stage.against_restoring, decoys)


def _response_removed(stage: Stage, rng: Dice) -> Uses:
    stage.new.holder.children.remove(stage.new.field)
    tolerant = [_read(stage.old.field, optional=True)]
    return Uses(_fragile_reads(stage), tolerant, strict_migrant=stage.against_restoring)


def _response_retyped(stage: Stage, rng: Dice) -> Uses:
    old, new = stage.old.field, stage.new.field
    change_type(new)
    fragile = [_read(old), _read(old, optional=True), _read(old, type=[old.kind, "null"])]
    migrated = [_read(new)] if stage.against_restoring else []
    return Uses(fragile, [_read(old, type=json_type(old, new))], migrated)


def _response_enum_widened(stage: Stage, rng: Dice) -> Uses:
    old, new = stage.old.field, stage.new.field
    assert old.scalar is not None
    values = old.schema["enum"]
    added, *unused = rng.shuffled(old.scalar.spare)
    kept = values[1:] if stage.against_restoring else values
    new.schema["enum"] = [*kept, added]

    def knowing(*listed: Json) -> Use:
        return _read(old, enum=rng.shuffled(listed))

    fragile = [knowing(*values), knowing(*values, *unused[:1])]
    tolerant = [knowing(*values, added), knowing(*values, added), _read(old)]
    return Uses(fragile, tolerant, [knowing(*kept, added)] if stage.against_restoring else [])


def _response_nullable(stage: Stage, rng: Dice) -> Uses:
    old = stage.old.field
    stage.new.field.nullable = True
    return Uses([_read(old), _read(old, optional=True)], [_read(old, type=[old.kind, "null"])])


def _response_optional(stage: Stage, rng: Dice) -> Uses:
    stage.new.field.required = False
    return Uses(_fragile_reads(stage), [_read(stage.old.field, optional=True)])


def _sendings(field: Draft, rng: Dice) -> list[Use]:
    return [{field.name: field.sample(rng)} for _ in range(4)]


def _set_required(stage: Stage, required: bool) -> None:
    stage.old.field.required = stage.new.field.required = required
    stage.sibling.field.required = False


def _close(stage: Stage) -> None:
    """An open object would ignore the old field, and engineers differ on whether that breaks."""
    for spot in (stage.old, stage.new):
        spot.holder.schema["additionalProperties"] = False


def _request_renamed(stage: Stage, rng: Dice) -> Uses:
    old, new = stage.old.field, stage.new.field
    _close(stage)
    _set_required(stage, stage.against_restoring)
    rename(old, new)
    fragile, nulls = _sendings(old, rng), []
    if stage.against_alias or rng.random() < _REVALUED_SHARE:
        old.nullable = stage.sibling.field.nullable = True
        nulls = [{old.name: None}] * 4
    fragile, decoys = (fragile[:1] + nulls, []) if stage.against_alias else (fragile, nulls)
    return Uses(fragile, [] if new.required else [{}], _sendings(new, rng), decoys=decoys)


def _request_removed(stage: Stage, rng: Dice) -> Uses:
    _close(stage)
    _set_required(stage, False)
    stage.new.holder.children.remove(stage.new.field)
    return Uses(_sendings(stage.old.field, rng), [{}])


def _request_retyped(stage: Stage, rng: Dice) -> Uses:
    old, new = stage.old.field, stage.new.field
    _set_required(stage, False)
    change_type(new)
    migrated = _sendings(new, rng) if stage.against_restoring else []
    return Uses(_sendings(old, rng), [{}], migrated)


def _request_enum_narrowed(stage: Stage, rng: Dice) -> Uses:
    old, new = stage.old.field, stage.new.field
    values = old.schema["enum"]
    dropped = rng.sample(values, rng.randint(1, len(values) // 2))
    new.schema["enum"] = kept = [value for value in values if value not in dropped]
    return Uses([{old.name: v} for v in dropped], [{old.name: v} for v in kept])


def _request_now_requires(stage: Stage, rng: Dice) -> Uses:
    _set_required(stage, False)
    stage.new.field.required = True
    return Uses([{}], _sendings(stage.new.field, rng))


def _request_gains_required(stage: Stage, rng: Dice) -> Uses:
    uses = _request_now_requires(stage, rng)
    stage.old.holder.children.remove(stage.old.field)
    return replace(uses, tolerant=[], migrated=uses.tolerant)


def _request_refuses_null(stage: Stage, rng: Dice) -> Uses:
    old = stage.old.field
    old.nullable = stage.sibling.field.nullable = True
    return Uses([{old.name: None}], _sendings(stage.new.field, rng))


def _any(field: Draft) -> bool:
    return True


def _unlisted(field: Draft) -> bool:
    return "enum" not in field.schema


def _is_number(field: Draft) -> bool:
    return field.kind in ("integer", "number")


RESPONSE_RENAMED = Kind("response", lambda f: f.template.aka and _unlisted(f), _response_renamed)
RESPONSE_REMOVED = Kind("response", _any, _response_removed)
REQUEST_RENAMED = Kind("request", lambda f: f.template.aka and _unlisted(f), _request_renamed)
# Bringing v1's field back can be made to fail for these, by a consumer that has moved on.
CONTESTED = (
    RESPONSE_RENAMED,
    RESPONSE_REMOVED,
    REQUEST_RENAMED,
    Kind("response", _is_number, _response_retyped),
    Kind("response", lambda f: f.scalar and f.scalar.spare, _response_enum_widened),
    Kind("request", _is_number, _request_retyped),
)
# For these it always works, so only a constraint can stand in its way.
UNCONTESTED = (
    Kind("response", _unlisted, _response_nullable),
    Kind("response", _any, _response_optional),
    Kind("request", _any, _request_removed),
    Kind("request", lambda f: len(f.schema.get("enum", ())) > 2, _request_enum_narrowed),
    Kind("request", _unlisted, _request_refuses_null),
)
NEW_REQUIREMENTS = (
    Kind("request", _any, _request_now_requires),
    Kind("request", _any, _request_gains_required),
)
