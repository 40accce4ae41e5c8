"""The subtype that a discriminator selects, where subtypes extend a base with `allOf`."""

from ..model import Definitions, Json, Schema
from ..schema import keywords as kw
from ..schema.merging import flatten, merge
from ..schema.unions import tag_values


def subtype_of(flat: Schema, value: Json, definitions: Definitions) -> Schema | None:
    """What the value is held to, or None if it names no subtype of this schema."""
    found, seen = None, set()
    while (name := _named(found or flat, value, definitions)) and name not in seen:
        seen.add(name)  # a subtype may have a discriminator of its own
        found = merge(flatten(definitions[name], definitions), found or flat)
    return found


def unknown_tag(flat: Schema, value: Json, definitions: Definitions) -> str | None:
    """The discriminator's property, if its value is free text that names no schema."""
    name = _property(flat, value)
    free = name is not None and tag_values(flat, name, definitions) is None
    return name if free and _named(flat, value, definitions) is None else None


def _property(flat: Schema, value: Json) -> str | None:
    name = flat["discriminator"]["propertyName"] if "discriminator" in flat else None
    return name if isinstance(value, dict) and isinstance(value.get(name), str) else None


def _named(flat: Schema, value: Json, definitions: Definitions) -> str | None:
    if (name := _property(flat, value)) is None:
        return None
    tag, listed = value[name], tag_values(flat, name, definitions)
    target: str = flat["discriminator"].get("mapping", {}).get(tag, tag).removeprefix(kw.DEFS)
    # The branch of a union keeps the discriminator, and lists the tags that select it.
    return target if target in definitions and (listed is None or tag in listed) else None
