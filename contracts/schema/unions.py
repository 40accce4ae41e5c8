"""The branches of `oneOf` and `anyOf`, and the tags that tell them apart."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..model import Definitions, Json, Schema
from ..values import identity
from . import keywords as kw
from .merging import (
    UNEVALUATED,
    flatten,
    merge,
    with_unevaluated,
    without,
)
from .schemas import (
    types_of,
    values_of,
)

# Nested unions multiply. Past this many alternatives, no union is expanded a second time.
_MAX_ALTERNATIVES = 512


class Branch(NamedTuple):
    """One alternative of a union, and how it was reached."""

    flat: Schema
    reference: str = ""  # the `$ref` that named it
    choices: tuple[tuple[int, int], ...] = ()  # for each `oneOf` on the way: its id, and the index
    options: tuple[Schema, ...] = ()  # the branch taken in each union, the innermost first


def alternatives(schema: Schema, definitions: Definitions) -> tuple[Schema, ...]:
    """The flat branches of a `oneOf` or `anyOf`, each merged with the keywords beside the union.

    Nested unions are unfolded, and a plain schema is its own only alternative. That the branches
    of a `oneOf` exclude each other is not carried over.
    """
    flat = flatten(schema, definitions)
    if "oneOf" not in flat and "anyOf" not in flat:
        return (flat,)
    return tuple(branch.flat for branch in unfold(schema, definitions))


def unfold(
    schema: Schema,
    definitions: Definitions,
    flat_of: Callable[[Schema], Schema] | None = None,
    leave: Callable[[Schema], bool] | None = None,
) -> list[Branch]:
    """The `alternatives` of a schema, with what is needed to tell which exclude which.

    `flat_of` stands in for `flatten`. A flat schema for which `leave` is true is not expanded.
    """
    flat_of = flat_of or (lambda part: flatten(part, definitions))
    done: list[Branch] = []
    pending: list[tuple[Branch, tuple[int, ...]]] = [
        (Branch(flat_of(schema), schema.get("$ref", "")), ())
    ]
    owners: dict[int, Schema] = {}  # by a nested union's id: the flat schema that states it
    expanded: set[int] = set()
    while pending:
        branch, entered = pending.pop()
        flat = branch.flat
        key = "oneOf" if "oneOf" in flat else "anyOf"
        union = id(flat.get(key))
        too_many = union in expanded and len(done) + len(pending) > _MAX_ALTERNATIVES
        if key not in flat or (union not in entered and (too_many or (leave and leave(flat)))):
            done.append(branch)
            continue
        expanded.add(union)
        siblings = flatten(without(flat, key, *UNEVALUATED), definitions)
        if union in entered:  # a subtype that extends its own union
            pending.append((branch._replace(flat=with_unevaluated(siblings, flat, True)), entered))
            continue
        # A nested union is selected by its own discriminator, and not by the one around it.
        pinned = branches(owners.get(union, flat), key, definitions)
        for index, option in reversed(list(enumerate(pinned))):
            own, written = flat_of(option), flat[key][index]
            owners |= {id(own[k]): own for k in ("oneOf", "anyOf") if k in own}
            found = Branch(
                with_unevaluated(merge(siblings, own), flat, settle=key == "oneOf"),
                written.get("$ref", branch.reference if len(pinned) == 1 else ""),
                branch.choices + (((union, index),) if key == "oneOf" else ()),
                (written, *branch.options),
            )
            pending.append((found, (*entered, union)))
    return done


def branches(union: Schema, key: str, definitions: Definitions) -> list[Schema]:
    """The branches under `key`, each limited to the tags by which a discriminator selects it."""
    if "discriminator" not in union:
        return list(union[key])
    name = union["discriminator"]["propertyName"]
    mapped: dict[str, list[str]] = {}
    for tag, target in union["discriminator"].get("mapping", {}).items():
        mapped.setdefault(target, []).append(tag)
    pinned = []
    for branch in union[key]:
        reference = branch.get("$ref")
        tags = mapped.get(reference) or [
            tag
            for target, found in ({} if reference else mapped).items()
            if definitions.get(target.removeprefix(kw.DEFS)) == branch
            for tag in found
        ]
        stated = _stated_tags(branch, name, definitions, union[key])
        if stated is None:
            tags = tags or ([reference.removeprefix(kw.DEFS)] if reference else [])
        elif not any(tag in stated for tag in tags):
            tags = []  # The branch's own tags decide, or no value at all would belong to it.
        pin = {"properties": {name: {"enum": tags}}}
        pinned.append({"allOf": [branch, pin]} if tags else branch)
    return pinned


def _stated_tags(
    branch: Schema, name: str, definitions: Definitions, union: list[Schema]
) -> list[Json] | None:
    """The tags that a branch of `union` states, itself or in unions inside it, if it states any."""
    stated: list[Json] | None = None
    pending, entered = [(branch, False)], {id(union)}
    while pending:
        option, is_selected = pending.pop()
        flat = flatten(option, definitions)
        tags = tag_values(flat, name, definitions)
        inner = [flat[k] for k in ("oneOf", "anyOf") if k in flat and id(flat[k]) not in entered]
        if tags is None and inner:
            entered.add(id(inner[0]))
            selects = flat.get("discriminator", {}).get("propertyName") == name
            pending += [(each, selects) for each in inner[0]]
            tags = list(flat["discriminator"].get("mapping", ())) if selects else None
        elif tags is None and is_selected and "$ref" in option:
            tags = [option["$ref"].removeprefix(kw.DEFS)]
        if tags is not None:
            stated = stated or []
            stated += tags
    return stated


def tag_values(branch: Schema, name: str, definitions: Definitions) -> list[Json] | None:
    """The values to which `branch` limits its property `name`, if it lists them."""
    tag = flatten(branch, definitions).get("properties", {}).get(name)
    return None if tag is None else values_of(flatten(tag, definitions))


def tag_name(options: Iterable[Schema], definitions: Definitions) -> str | None:
    """The property whose value alone tells the object branches of a union apart, if any does."""
    flats = [flatten(option, definitions) for option in options]
    objects = [flat for flat in flats if "object" in types_of(flat)]
    for name in sorted(objects[0].get("properties", ())) if objects else ():
        listed = [tag_values(flat, name, definitions) for flat in objects]
        tags = [identity(value) for values in listed for value in values or ()]
        if None not in listed and len(tags) == len(set(tags)):
            return str(name)
    return None
