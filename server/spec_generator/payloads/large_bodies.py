"""Choose a large body from whole nested parts, which is faster than choosing among their fields."""

from functools import cache

from ...domains.bodies import Body, choose_body
from ...domains.templates import Template, capacity, nested_members, scalar_members
from ...randomness import RandomSource
from .levels import Level


def choose_large_body(
    template: Template, fields: int, top_share: float, level: Level, rng: RandomSource
) -> Body:
    """Parts until at most `top_share` of the fields are left, and the rest at the top level."""
    essential, others = scalar_members(template)
    scalars = len(essential) + len(others)
    room = nested_members(template, level.depth, level.composition) if level.depth else {}
    parts = rng.shuffled(list(room))
    if level.composition:
        parts.sort(key=lambda part: not part.tag)  # a body that may have a union shows one
    chosen: dict[Template, Body] = {}
    left = fields
    for part in parts:
        if left <= min(scalars, fields * top_share):
            break
        size = min(room[part], left - len(essential))
        if part.tag or size < room[part]:
            chosen[part] = choose_body(part, size, level.depth - 1, rng, unions=level.composition)
        else:
            chosen[part] = whole_part(part, level.depth - 1, level.composition)
        left -= size
    left_out = set(rng.sample(others, max(scalars - left, 0)))
    members = [
        chosen.get(child, child)
        for child in template.children
        if child in chosen or (child.values and child not in left_out)
    ]
    return Body(template, tuple(members))


@cache
def whole_part(part: Template, depth: int, unions: bool) -> Body:
    return choose_body(part, capacity(part, depth, unions), depth, RandomSource(0), unions=unions)
