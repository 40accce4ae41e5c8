"""A schema while a generator is still working on it.

Drafts are the one mutable thing in a scenario's making. They never leave their generator: it
writes them out as an OpenAPI document, and the engine judges that.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...contracts.model import Json, Schema
from ...contracts.paths import ITEMS, FieldPath
from ..dice import Dice
from .templates import Scalar, Template, nested_members, scalar_members

_REQUIRED_SHARE = 0.6
_NULLABLE_SHARE = 0.08
_FIELDS_FOR_A_UNION = 12


class Shape(NamedTuple):
    """How big and how intricate a body is."""

    fields: int  # scalar fields, at every depth together
    depth: int = 0
    references: bool = False  # nested objects sit behind `$ref`
    composition: bool = False  # `allOf`, `anyOf` and discriminated `oneOf`
    terse: bool = False  # fields that take few words, for models with a short reach


@dataclass(slots=True, eq=False)
class Draft:
    template: Template
    name: str
    schema: Schema  # of a scalar, or the keywords of an object beside its properties
    scalar: Scalar | None = None
    children: list["Draft"] = field(default_factory=list)
    array: Schema | None = None  # the array's keywords, when the field holds many
    required: bool = False
    nullable: bool = False
    notes: Schema = field(default_factory=dict)  # keywords of the property, such as `readOnly`
    tag: str = ""
    title: str = ""  # its component's name; without one it is written inline
    composed: bool = False  # an object is split over `allOf`; null is allowed by `anyOf`
    required_apart: bool = False  # by a branch of its parent's `allOf`

    @property
    def kind(self) -> Json:
        return self.schema.get("type")

    def copy(self) -> "Draft":
        """Keyword values are shared, so edits replace them rather than change them in place."""
        return replace(
            self,
            schema=dict(self.schema),
            children=[child.copy() for child in self.children],
            array=None if self.array is None else dict(self.array),
            notes=dict(self.notes),
        )

    def walk(self, path: FieldPath = ()) -> Iterator[tuple[FieldPath, "Draft", "Draft"]]:
        """Every field below this one: its path in the schema, its object, and itself."""
        inside = path if self.array is None else (*path, ITEMS)
        for child in self.children:
            if self.tag:
                yield from child.walk(inside)
            else:
                yield (*inside, child.name), self, child
                yield from child.walk((*inside, child.name))

    def unused(self) -> list[Template]:
        """Scalar fields that would suit this object, and that it lacks under either name."""
        taken = {name for child in self.children for name in (child.name, child.template.name)}
        return [t for t in self.template.children if t.declare and not taken & {t.name, t.aka}]

    def sample(self, rng: Dice) -> Json:
        """A valid value, with every field present."""
        if self.array is None:
            return self.scalar.sample(rng) if self.scalar else self._sample_one(rng)
        count = 2 + (rng.random() < (0.5 if self.scalar else 0.15))
        rows = [self._sample_one(rng) for _ in range(count)]
        return list(dict.fromkeys(rows)) if self.scalar else rows

    def _sample_one(self, rng: Dice) -> Json:
        if self.scalar:
            return self.scalar.sample(rng)
        if self.tag:
            branch = rng.choice(self.children)
            return {self.tag: branch.name, **branch.sample(rng)}
        return {child.name: child.sample(rng) for child in self.children}


def draft_scalar(template: Template, rng: Dice) -> Draft:
    assert template.declare is not None
    scalar = template.declare(rng)
    return Draft(
        template,
        template.name,
        scalar.schema,
        scalar,
        array={} if template.many else None,
        required=template.essential or rng.random() < _REQUIRED_SHARE,
    )


def draft_body(template: Template, shape: Shape, rng: Dice) -> Draft:
    """Choose about `shape.fields` of the template's fields, keeping their order."""
    if template.tag:
        count = min(len(template.children), 3)
        chosen = rng.sample(template.children, count)
        flat = shape._replace(depth=0, references=True, composition=False)
        children = [draft_body(t, flat, rng) for t in template.children if t in chosen]
    else:
        children = _draft_members(template, shape, rng)
    return Draft(
        template,
        template.name,
        {},
        children=children,
        array={} if template.many else None,
        required=rng.random() < _REQUIRED_SHARE,
        tag=template.tag,
        title=template.title if shape.references else "",
        composed=shape.composition and len(children) > 3 and rng.random() < 0.5,
    )


def _draft_members(template: Template, shape: Shape, rng: Dice) -> list[Draft]:
    scalars = sum(map(len, scalar_members(template)))
    shares = _share_out(template, scalars, shape, rng)
    count = min(scalars, max(shape.fields - sum(shares.values()), 0))
    chosen = _choose_scalars(template, count, shape, rng)
    members = []
    for child in template.children:
        if child in shares:
            inner = Shape(shares[child], shape.depth - 1, *shape[2:])
            members.append(draft_body(child, inner, rng))
        elif member := chosen.get(child):
            member.nullable = not child.essential and rng.random() < _NULLABLE_SHARE
            member.composed = shape.composition and rng.random() < 0.5
            members.append(member)
    return members


def _choose_scalars(holder: Template, count: int, shape: Shape, rng: Dice) -> dict[Template, Draft]:
    essential, others = scalar_members(holder)
    if shape.terse:
        drafts = [draft_scalar(t, rng) for t in rng.shuffled(essential + others)[: 2 * count]]
        drafts.sort(key=lambda draft: _wordiness(draft, rng))
        return {draft.template: draft for draft in drafts[:count]}
    chosen = (*essential[:count], *rng.sample(others, count - len(essential)))
    return {template: draft_scalar(template, rng) for template in chosen}


def _wordiness(draft: Draft, rng: Dice) -> int:
    value = str(draft.sample(rng))
    # A tokeniser spends far more on digits than on letters.
    return len(draft.name + str(draft.schema.get("enum", "")) + value) + 2 * sum(
        map(str.isdigit, value)
    )


def _share_out(template: Template, scalars: int, shape: Shape, rng: Dice) -> dict[Template, int]:
    """Which nested parts to include, and how many fields each gets."""
    if shape.depth == 0 or shape.fields < 4:
        return {}
    room = nested_members(template, shape.depth, shape.composition)
    parts = rng.shuffled(list(room))
    # A large body shows a union if its level allows them, and a terse one has no room for rows.
    with_union = shape.fields >= _FIELDS_FOR_A_UNION or rng.random() < 0.3
    parts.sort(key=lambda part: (bool(part.tag) != with_union, shape.terse and part.many))
    # Most of a large body is nested, as it is in real APIs.
    available = own = min(scalars, max(shape.fields // 3, 2))
    chosen: list[Template] = []
    for part in parts:
        if available >= shape.fields and chosen:
            break
        chosen.append(part)
        available += room[part]
    ratio = min((shape.fields - own) / max(available - own, 1), 1)
    return {part: max(round(room[part] * ratio), min(room[part], 2)) for part in chosen}
