"""Choose which of a template's fields a body has."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ..randomness import RandomSource
from .templates import Template, nested_members, scalar_members

_BRANCHES = 3
_FIELDS_FOR_A_UNION = 12
_FIELDS_FOR_NESTING = 4


class Body(NamedTuple):
    """An object, or a union if its template has a tag. Members keep the template's order."""

    template: Template
    members: tuple["Template | Body", ...]  # scalar fields, nested parts, or a union's branches

    def scalars(self) -> Iterator[Template]:
        """The scalar fields at every depth."""
        for member in self.members:
            if isinstance(member, Body):
                yield from member.scalars()
            else:
                yield member


def choose_body(
    template: Template, fields: int, depth: int, rng: RandomSource, *, unions: bool = False
) -> Body:
    """About `fields` scalar fields in all, with objects nested up to `depth` levels below."""
    if template.tag:
        branches = rng.sample(template.children, min(len(template.children), _BRANCHES))
        kept = (branch for branch in template.children if branch in branches)
        return Body(template, tuple(choose_body(branch, fields, 0, rng) for branch in kept))
    essential, others = scalar_members(template)
    scalars = len(essential) + len(others)
    nests = depth > 0 and fields >= _FIELDS_FOR_NESTING
    shares = _share_out(template, scalars, fields, depth, unions, rng) if nests else None
    if shares:
        fields -= sum(shares.values())
    elif fields >= scalars:
        return _with_every_scalar(template)
    count = min(scalars, max(fields, 0))
    chosen = [*essential[:count], *(shares or ())]
    if count > len(essential):
        chosen += rng.sample(others, count - len(essential))
    chosen.sort(key=_positions(template).__getitem__)
    if not shares:
        return Body(template, tuple(chosen))
    members = [
        choose_body(child, shares[child], depth - 1, rng, unions=unions)
        if child in shares
        else child
        for child in chosen
    ]
    return Body(template, tuple(members))


@cache
def _positions(template: Template) -> dict[Template, int]:
    return {child: position for position, child in enumerate(template.children)}


@cache
def _with_every_scalar(template: Template) -> Body:
    return Body(template, tuple(child for child in template.children if child.values))


def _share_out(
    template: Template, scalars: int, fields: int, depth: int, unions: bool, rng: RandomSource
) -> dict[Template, int]:
    """Which nested parts to include, and how many fields each gets."""
    room = nested_members(template, depth, unions)
    if not room:
        return {}
    parts = rng.shuffled(list(room))
    if unions:
        with_union = fields >= _FIELDS_FOR_A_UNION or rng.random() < 0.3
        parts.sort(key=lambda part: bool(part.tag) != with_union)
    # Most of a large body is nested, as it is in real APIs.
    available = own = min(scalars, max(fields // 3, 2))
    chosen: list[Template] = []
    for part in parts:
        if available >= fields and chosen:
            break
        chosen.append(part)
        available += room[part]
    ratio = min((fields - own) / max(available - own, 1), 1)
    return {part: max(round(room[part] * ratio), min(room[part], 2)) for part in chosen}
