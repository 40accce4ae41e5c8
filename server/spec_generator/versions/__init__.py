"""The task that compares two versions of an API.

Why neither half of the comparison tells
----------------------------------------
The halves are the edit (its kind and direction) and the side. The operations and fields are laid
out first. Then cases (`cases`) are drawn and dealt to the fields by rules that see only what an
edit needs, so names, positions and declarations are alike for faults and for safe edits.

Nine faults in ten, and all below level 3, are mirrored. Such an edit has these weights:

                narrows   widens
    request     1         4.5
    response    4.5       1

Each row and each column has the same share of faults, 2 in 11. So a model of the edit is
constant, as is a model of the side, and no sum of an edit term and a side term fits better than
that constant, since swapping both the direction and the side leaves the table as it is.

The other faults cannot fill that table. A limit that is loosened in a response is `depends`, and a
rename has no direction. Their twins stand on the other side, in the other direction, or on
`readOnly` and `writeOnly` fields, five for each fault. So each model rates them below the mirrored
cases, and a sum of the two does not rank them first. A model fitted on both halves together can
single them out without knowing the rule, which is why they are only 8% of the faults. Another
1.5% are changes to a whole operation (`frames`), which have no twin.

One version alone hints at the direction, since what was widened ends up wide. So the fields that
no mirrored edit touches are declared to look like the most suspect ones (`edits.declare`).

The edits of one body mostly go in its side's safe direction, since most edits are safe. So they
show the side too. That is no shortcut: it takes the direction of each edit, which is the hard half.
"""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate
from operator import attrgetter

from ....contracts.model import Side
from ...core.options import DEFAULT_DIFFICULTY
from ...core.phase import encode_scene
from ...domains.attempts import first_fit, require
from ...domains.business import materials
from ...domains.templates import Material, Service
from ...randomness import RandomSource
from ..scenario import Puzzle, fault_count, shuffled_later
from . import cases, edits
from .cases import Case
from .frames import FRAME_EDITS, FrameEdit
from .layout import (
    SIDES,
    STYLES,
    FieldSite,
    Frame,
    Location,
    Operation,
    Size,
    body_template,
    editable_sites,
    endpoints_of,
    lay_out,
    lay_out_bodies,
    scalars_of,
)
from .verdicts import (
    Fault,
    breaks,
    frame_edit_breaks,
    index_faults,
    judge_ahead,
    operation_fault,
    site_fault,
)
from .writing import write_versions


@dataclass(frozen=True, slots=True)
class Level:
    faults: int
    edits: int  # faulty and safe together, in the proportion that the cases' weights have
    size: Size
    cases: tuple[Case, ...]


LEVELS = (
    Level(1, 2, Size(4, 4), cases.MIRRORED),
    Level(4, 8, Size(7, 5), cases.MIRRORED),
    Level(9, 65, Size(33, 18, 1, extras=4), cases.VARIED),
    Level(10, 73, Size(38, 20, 1, extras=4, composition=True), cases.COMPOSED),
    Level(11, 80, Size(42, 22, 2, extras=5, composition=True), cases.COMPOSED),
)

_OPERATION_FAULT_SHARE = 0.015
_EDITS_PER_FAULT_AT_LEAST = 5  # from level 3
_ENDPOINTS_TO_SPARE_ONE = 7
_WARM_UP_ROUNDS = 5
_MAX_BYTES = 48_000  # of a scene, which bounds the prompt


@dataclass(frozen=True, slots=True)
class _Pool:
    """Cases to draw by their weights."""

    cases: tuple[Case, ...]
    steps: tuple[float, ...]

    def draw(self, count: int, rng: RandomSource) -> list[Case]:
        offered, steps, total, random = self.cases, self.steps, self.steps[-1], rng.random
        return [offered[bisect(steps, random() * total)] for _ in range(count)]


@cache
def _pool(offered: tuple[Case, ...], *, faulty: bool, side: Side | None = None) -> _Pool:
    chosen = [c for c in offered if side in (None, c.side) and breaks(c) == faulty]
    return _Pool(tuple(chosen), tuple(accumulate(case.weight for case in chosen)))


def warm_up() -> None:
    for case in cases.COMPOSED:
        breaks(case)
    for edit in FRAME_EDITS:
        frame_edit_breaks(edit)
    # A fault's wording depends on its field's type.
    services = [service for material in materials("train") for service in material.services]
    scalars = [template for service in services for template in scalars_of(service)]
    judge_ahead(LEVELS[DEFAULT_DIFFICULTY - 1].cases, scalars)
    rng = RandomSource(0)
    for material in materials("train") * _WARM_UP_ROUNDS:
        first_fit(partial(generate, material, DEFAULT_DIFFICULTY, rng, ""))


def generate(
    material: Material, difficulty: int, rng: RandomSource, briefing: str, faults: int | None = None
) -> Puzzle:
    """`faults` may be lower than the level's own. Safe edits then take their places."""
    level = LEVELS[difficulty - 1]
    faults = fault_count(faults, level.faults)
    service = rng.choice(material.services)
    require(service.endpoints, "it has no operation with a JSON body")
    if difficulty == 1:
        operations, candidates, found = _one_body(service, level, faults, rng)
    else:
        operations, candidates, found = _many_bodies(service, level, faults, rng)

    major = rng.randint(1, 6)
    numbers = f"{major}.{rng.below(13)}.0", f"{major + 1}.0.0"
    spec = write_versions(operations, service.name, numbers)
    scene = encode_scene(task_description=briefing, api_spec=spec)
    require(len(scene) <= _MAX_BYTES, "its schemas are too long")
    findings = tuple(fault.finding for fault in found)
    # A candidate is spelled the same whether it is faulty or not, so the findings are not listed.
    hint_order = shuffled_later(candidates, rng)
    return Puzzle(scene, findings, index_faults(found), hint_order)


# The operations, the paths that a hint may name, and the faults.
_Draw = tuple[list[Operation], list[str], list[Fault]]


def _one_body(service: Service, level: Level, faults: int, rng: RandomSource) -> _Draw:
    """Level 1. With one fault, one field narrows and one widens, and the side decides."""
    endpoints = endpoints_of(service)
    side = rng.choice([side for side in SIDES if any(body_template(e, side) for e in endpoints)])
    endpoint = rng.choice([e for e in endpoints if body_template(e, side)])
    operation = Operation.of(endpoint, rng.below(STYLES))
    lay_out_bodies(operation, {side: level.size.body}, level.size, rng)
    require(len(operation.sites) >= level.edits, "it has too few fields")
    drawn = [
        *_pool(level.cases, faulty=True, side=side).draw(faults, rng),
        *_pool(level.cases, faulty=False, side=side).draw(level.edits - faults, rng),
    ]
    _, found = _deal(drawn, editable_sites(operation, rng), rng)
    _declare_the_rest([operation], rng)
    return [operation], [site.path for site in operation.sites], found


def _many_bodies(service: Service, level: Level, faults: int, rng: RandomSource) -> _Draw:
    in_order = endpoints_of(service)
    endpoints = rng.shuffled(in_order)
    varied = level.cases is not cases.MIRRORED
    spare = endpoints.pop() if varied and len(endpoints) >= _ENDPOINTS_TO_SPARE_ONE else None
    style = rng.below(STYLES)
    operations, sites = lay_out(endpoints, level.size, style, rng)
    offered, count = level.cases, level.edits
    requests = [site.side for site in sites].count("request")
    if varied and min(requests, len(sites) - requests) < count // 2:
        # A small document has no room for the twins of the other cases.
        offered, count = cases.MIRRORED, level.faults * _EDITS_PER_FAULT_AT_LEAST

    candidates, found = [], []
    if spare:
        faulty = rng.random() < faults * _OPERATION_FAULT_SHARE
        sides = tuple(side for side in SIDES if body_template(spare, side))
        edit = rng.choice(_frame_edits(sides, faulty=faulty))
        operation = Operation.of(spare, style)
        lay_out_bodies(operation, dict.fromkeys(SIDES, 2), Size(2, 2), rng)
        operation.frames = edit.apply(Frame(spare.path, spare.status, {}))
        _declare_the_rest([operation], rng)
        operations.append(operation)
        candidates.append(spare.name)
        found += [operation_fault(operation, edit)] if faulty else []
    drawn = _pool(offered, faulty=True).draw(faults - len(found), rng)
    # Each side has half of the edits, however many of them are faults.
    left = count - len(candidates)
    for side, share in zip(rng.shuffled(SIDES), (left // 2, left - left // 2), strict=True):
        safe = share - [case.side for case in drawn].count(side)
        drawn += _pool(offered, faulty=False, side=side).draw(safe, rng)
    edited, field_faults = _deal(drawn, sites, rng)
    _declare_the_rest(operations, rng)
    operations.sort(key=lambda operation: in_order.index(operation.endpoint))
    return operations, candidates + [site.path for site in edited], found + field_faults


@cache
def _frame_edits(sides: tuple[Side, ...], *, faulty: bool) -> list[FrameEdit]:
    """The edits to an operation that has a body on these sides."""
    return [e for e in FRAME_EDITS if e.needs in (None, *sides) and frame_edit_breaks(e) == faulty]


def _deal(
    drawn: list[Case], sites: list[FieldSite], rng: RandomSource
) -> tuple[list[FieldSite], list[Fault]]:
    """Give each case the first free site that fits it. Returns the edited sites, and the faults."""
    free: dict[Side, dict[Location, list[FieldSite]]] = {side: defaultdict(list) for side in SIDES}
    for site in rng.shuffled(sites):
        free[site.side][site.location].append(site)
    renaming: set[tuple[Side, str]] = set()  # the objects in which a name was added or removed
    # Edits that fit nearly any field go last, so that they leave the scarce fields to the others.
    queue = sorted(rng.shuffled(drawn), key=attrgetter("edit.scarce"), reverse=True)
    edited, found = [], []
    for case in queue:
        offered = free[case.side][case.location]
        fits, changes_names = case.edit.fits, case.edit.changes_names
        for site in offered:
            if fits(site) and not (changes_names and (site.side, site.holder) in renaming):
                break
        else:
            stand_in = _stand_in(case.side, faulty=breaks(case))
            require(case is not stand_in, f"its {case.side}s have too few fields")
            queue.append(stand_in)
            continue
        offered.remove(site)
        if changes_names:
            renaming.add((site.side, site.holder))
        site.versions = case.draw(site, rng)
        edited.append(site)
        if breaks(case):
            found.append(site_fault(site, case))
    return edited, found


@cache
def _stand_in(side: Side, *, faulty: bool) -> Case:
    """A case that fits any field of a body, for one that found no site."""
    pool = _pool(cases.MIRRORED, faulty=faulty, side=side)
    return next(case for case in pool.cases if case.edit is edits.PRESENCE)


def _declare_the_rest(operations: list[Operation], rng: RandomSource) -> None:
    for operation in operations:
        edits.declare_unchanged(operation.sites, rng)
