"""What a schema lets a body hold at a path."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..model import Definitions, Schema, Side
from ..paths import ITEMS, FieldPath
from .schemas import NOTHING, property_schema, types_of
from .unions import alternatives
from .visibility import is_hidden


@dataclass(frozen=True, slots=True)
class Located:
    """What a body may hold at one path."""

    options: tuple[Schema, ...]  # flat; none if the field is never there
    always: bool
    promised: bool = False  # by at least one of the objects that may hold it


def locate(schema: Schema | None, path: FieldPath, definitions: Definitions, side: Side) -> Located:
    options = () if schema is None else alternatives(schema, definitions)
    always = promised = True
    for segment in path:
        found = below(options, segment, definitions, side)
        options, always, promised = found.options, always and found.always, found.promised
    return Located(options, always and bool(options), promised)


def below(
    options: Iterable[Schema], segment: str | int, definitions: Definitions, side: Side
) -> Located:
    """One step down from the flat alternatives of a parent."""
    found: list[Schema] = []
    always, promised = True, False
    for option in options:
        child, required = _child(option, segment, definitions, side)
        certain = required and ("type" not in option or "null" not in types_of(option))
        always, promised = always and certain, promised or required
        found += () if child is None else alternatives(child, definitions)
    return Located(tuple(found), always, promised)


def _child(
    flat: Schema, segment: str | int, definitions: Definitions, side: Side
) -> tuple[Schema | None, bool]:
    if segment == ITEMS or isinstance(segment, int):
        return flat.get("items"), "items" in flat
    child = flat.get("properties", {}).get(segment)
    if child is None:
        values = property_schema(flat, segment)
        return values if values and values is not NOTHING else None, False
    if is_hidden(child, definitions, side):
        return None, False
    return child, segment in flat.get("required", ())
