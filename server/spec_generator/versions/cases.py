"""How often each edit is drawn in each direction and on each side.

The weights are per 100 faults. They say nothing of which cases break: the engine sorts them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ....contracts.model import Side
from ...randomness import RandomSource
from . import edits
from .edits import Edit, Pair
from .layout import SIDES, FieldSite, Location

Access = Literal["", "readOnly", "writeOnly"]

# Safe cases for each fault, among those that share its edit and direction, or its edit and side.
_TWINS = 4.5
# Cases outside the mirrored ones have more, so that no sum of two models ranks them first.
_MORE_TWINS = 5
# Fields with only a new or lost description for each mirrored fault that needs a scarce sort of
# field. In one version alone they look like the faults that are most suspect: see `edits.declare`.
# For the edits that fit any field, the untouched fields do that.
_DESCRIBED = 2.6


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    edit: Edit
    side: Side
    weight: float
    backwards: bool = False  # v1 has the second of the edit's pair, so the field narrows
    access: Access = ""  # in both versions
    location: Location = "body"
    mirrored: bool = False

    def draw(self, site: FieldSite, rng: RandomSource) -> Pair:
        """What v1 and v2 have at the site."""
        field = edits.declare(site, rng, self.mirrored)
        if self.access:
            field.notes = {**field.notes, self.access: True}
        pair = self.edit.apply(field, site, rng)
        return pair[::-1] if self.backwards else pair


def _mirrored(edit: Edit, weight: float, *, in_body: bool = True) -> Iterator[Case]:
    """Each direction is rare on one side and common on the other, in equal measure."""
    for side in SIDES:
        location: Location = "body" if in_body else "parameter" if side == "request" else "header"
        for narrows in (True, False):
            times = 1 if narrows == (side == "request") else _TWINS
            yield Case(edit, side, weight / 2 * times, narrows, "", location, mirrored=True)


def _limit(edit: Edit, weight: float) -> Iterator[Case]:
    """A limit is never loosened in a response, where the verdict depends on the client."""
    yield Case(edit, "request", weight, backwards=True)
    yield Case(edit, "request", weight * _MORE_TWINS)
    yield Case(edit, "response", weight * _MORE_TWINS, backwards=True)
    yield Case(edit, "request", weight * _MORE_TWINS, backwards=True, access="readOnly")


def _added(weight: float) -> Iterator[Case]:
    required, optional, twins = edits.REQUIRED_FIELD, edits.OPTIONAL_FIELD, weight * _MORE_TWINS
    yield Case(required, "request", weight * 0.8, backwards=True)
    yield Case(optional, "request", twins * 0.8, backwards=True)
    yield Case(required, "response", twins * 0.8, backwards=True)
    yield Case(required, "request", twins * 0.8, backwards=True, access="readOnly")
    yield Case(required, "request", weight * 0.2, backwards=True, location="parameter")
    yield Case(optional, "request", twins * 0.2, backwards=True, location="parameter")
    yield Case(required, "response", twins * 0.2, backwards=True, location="header")


def _removed(weight: float) -> Iterator[Case]:
    """Removing a field that clients send depends on the server, so a removed field is marked."""
    required, twins = edits.REQUIRED_FIELD, weight * _MORE_TWINS
    yield Case(required, "response", weight, access="readOnly")
    yield Case(required, "request", twins, access="readOnly")
    yield Case(required, "response", twins, access="writeOnly")
    yield Case(required, "response", twins, backwards=True, access="readOnly")


def _replaced(edit: Edit, look_alike: Edit, weight: float) -> Iterator[Case]:
    """An edit with no direction breaks either side, so the field is marked as travelling on one."""
    marks: dict[Side, Access] = {"request": "writeOnly", "response": "readOnly"}
    for travels, access in marks.items():
        yield Case(look_alike, travels, weight / 2 * _MORE_TWINS, access=access)
        for side in SIDES:
            times = 1 if side == travels else _MORE_TWINS
            yield Case(edit, side, weight / 2 * times, access=access)


def _rewritten(edit: Edit, weight: float) -> Iterator[Case]:
    return (Case(edit, side, weight / 4, back) for side in SIDES for back in (False, True))


_MIRRORED_WEIGHTS = {
    edits.PRESENCE: 30,
    edits.NULL: 29,
    edits.FRACTIONS: 8,
    edits.FORMAT: 8,
    edits.SECOND_TYPE: 7,
    edits.WIDTH: 4,
}

# Of these alone, neither the edit nor the side tells anything, however many are faulty.
MIRRORED = tuple(case for entry in _MIRRORED_WEIGHTS.items() for case in _mirrored(*entry))

VARIED = (
    *MIRRORED,
    *_mirrored(edits.PRESENCE, 3, in_body=False),
    *_mirrored(edits.FRACTIONS, 1, in_body=False),
    *_mirrored(edits.WIDTH, 0.5, in_body=False),
    *_limit(edits.ENUM_VALUE, 1.2),
    *(case for edit in edits.LIMITS for case in _limit(edit, 0.25)),
    *_added(1.6),
    *_removed(1.3),
    *_replaced(edits.RENAME, edits.SUCCESSOR, 1.2),
    *_replaced(edits.RETYPE, edits.DEPRECATE, 0.7),
    *_replaced(edits.REFORMAT, edits.DEPRECATE, 0.25),
    *_rewritten(edits.DEPRECATE, 8),
    *(
        case
        for edit, weight in _MIRRORED_WEIGHTS.items()
        if edit.scarce
        for case in _rewritten(edits.described_where(edit), weight * _DESCRIBED)
    ),
    *_rewritten(edits.EXAMPLE, 8),
    *_rewritten(edits.REORDER_ENUM, 10),
    *_rewritten(edits.RESTATE_MINIMUM, 3),
    *_rewritten(edits.RESTATE_MAXIMUM, 3),
    Case(edits.RECASE, "response", 4, location="header"),
)

COMPOSED = (
    *VARIED,
    *_mirrored(edits.BRANCH, 4),
    *_rewritten(edits.RESPELL_NULL, 8),
    *_rewritten(edits.REORDER_BRANCHES, 4),
)
