"""The four tasks that hold a payload against its schema."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ...contracts.documents import payload_violations, plain_payload_violations
from ...contracts.model import Json, Side
from ...contracts.paths import FieldPath, format_path
from .. import briefings
from ..detection import Finding, Puzzle
from ..dice import Dice
from ..material.attempts import UnfitDrawError, UnsupportedError, first_fit, require
from ..material.drafts import Draft, Shape, draft_body
from ..material.templates import Endpoint, Material, Template, capacity
from ..material.writing import OperationDraft, draw_version, write_document
from ..phase import encode_scene
from .oddities import ODDITIES, STRANGER, Oddity, Site
from .puzzles import fewest_look_alikes, make_puzzle


@dataclass(frozen=True, slots=True)
class Level:
    planted: int
    look_alikes: int
    shape: Shape


@dataclass(frozen=True, slots=True)
class PayloadTask:
    goal: str
    side: Side
    levels: tuple[Level, ...]
    structural_weight: float = 1.0  # scales the odds of faults in presence and type
    extra_fields: bool = False
    about_auth: bool = False

    def __call__(self, material: Material, difficulty: int, rng: Dice) -> Puzzle:
        level = self.levels[difficulty - 1]
        bodies = _bodies(self, material, level)
        if not bodies:
            kind = "OAuth or API-key request" if self.about_auth else f"JSON {self.side} body"
            depth = "top-level fields" if level.shape.depth == 0 else "fields, some of them nested"
            raise UnsupportedError(f"it has no {kind} with {_fields_needed(level)} {depth}")
        return first_fit(lambda: _draw(self, level, *rng.choice(bodies), rng))


class _Holder(NamedTuple):
    """One object in a payload."""

    owner: Draft
    row: dict[str, Json]
    path: FieldPath
    repeated: bool  # other objects in the payload answer to the same schema


_Places = dict[Draft, list[_Holder]]  # each scalar field, and the objects that have it

TYPE_MISMATCHES = PayloadTask(
    "Find the wrong types, missing fields, bad enum values and bad formats in a flat request body.",
    "request",
    (
        Level(1, 1, Shape(4, terse=True)),
        Level(2, 4, Shape(9)),
        Level(4, 17, Shape(22)),
        Level(5, 20, Shape(26, references=True, composition=True)),
        Level(6, 24, Shape(30, references=True, composition=True)),
    ),
    structural_weight=1.6,
)
NESTED_OBJECTS = PayloadTask(
    "Find the faults in a request body, through its nested objects and arrays.",
    "request",
    (
        Level(1, 1, Shape(4, 1, terse=True)),
        Level(4, 6, Shape(14, 1)),
        Level(7, 21, Shape(30, 2, references=True)),
        Level(9, 27, Shape(42, 2, references=True, composition=True)),
        Level(11, 33, Shape(56, 3, references=True, composition=True)),
    ),
    structural_weight=1.3,
    extra_fields=True,
)
RESPONSE_SCHEMA = PayloadTask(
    "Find the subtle faults in a response body: formats, patterns, ranges, enums and more.",
    "response",
    (
        Level(2, 1, Shape(4, terse=True)),
        Level(5, 8, Shape(16, 1)),
        Level(10, 30, Shape(44, 2, references=True)),
        Level(12, 36, Shape(54, 2, references=True, composition=True)),
        Level(14, 42, Shape(64, 3, references=True, composition=True)),
    ),
    structural_weight=0.25,
)
AUTH_REQUEST = PayloadTask(
    "Check an OAuth or API-key request against its schema: grants, scopes, patterns and limits.",
    "request",
    (
        Level(1, 1, Shape(4, terse=True)),
        Level(3, 5, Shape(10)),
        Level(6, 18, Shape(26, 1, references=True)),
        Level(8, 24, Shape(36, 2, references=True, composition=True)),
        Level(10, 30, Shape(46, 2, references=True, composition=True)),
    ),
    structural_weight=0.7,
    extra_fields=True,
    about_auth=True,
)

_MAX_TRIES = 40
_MAX_BYTES = 31_000  # of the scene, which bounds the prompt
_FEWEST_FIELDS = 4  # a hint names this many places


def _fields_needed(level: Level) -> int:
    return max(level.planted + fewest_look_alikes(level.planted, level.look_alikes), _FEWEST_FIELDS)


@cache
def _bodies(
    task: PayloadTask, material: Material, level: Level
) -> list[tuple[str, Endpoint, Template]]:
    """The bodies that are big enough, and where the task is about nesting, nested."""

    def suits(body: Template) -> bool:
        room = capacity(body, level.shape.depth, level.shape.composition)
        nested = room > capacity(body, 0, False)
        return room >= _fields_needed(level) and (nested or task is not NESTED_OBJECTS)

    found = [
        (service.name, endpoint, body)
        for service in (material.auth_services if task.about_auth else material.services)
        for endpoint in service.endpoints
        if (body := endpoint.request if task.side == "request" else endpoint.response)
        and suits(body)
    ]
    single = [entry for entry in found if not entry[2].many]
    return single or found


def _draw(
    task: PayloadTask, level: Level, service: str, endpoint: Endpoint, body: Template, rng: Dice
) -> Puzzle:
    draft = draft_body(body, level.shape, rng)
    payload = draft.sample(rng)
    places: _Places = {}
    _find_places(draft, payload, (), False, places)
    require(len(places) >= _fields_needed(level), "its bodies have too few fields")
    _make_odd(places, task, level, rng)

    operation = OperationDraft(endpoint.method, endpoint.path, endpoint.status)
    setattr(operation, task.side, draft)
    document = write_document(service, draw_version(rng), [operation])
    scene = encode_scene(
        task_description=briefings.payload(task.goal, task.side), api_spec=document, payload=payload
    )
    require(len(scene) <= _MAX_BYTES, "its schemas are too long")

    # Only a discriminator makes one of these documents mean more than its JSON Schema does.
    judge = payload_violations if level.shape.composition else plain_payload_violations
    violations = judge(document, payload)
    require(len(violations) == level.planted, "its fields offer too little to get wrong")
    findings = [Finding(format_path(v.path), v.violation_type, v.description) for v in violations]
    return make_puzzle(scene, findings, _candidates(places, rng), rng)


def _find_places(draft: Draft, value: Json, path: FieldPath, repeated: bool, into: _Places) -> None:
    rows = [(path, value)]
    if draft.array is not None:
        rows, repeated = [((*path, index), row) for index, row in enumerate(value)], True
    for row_path, row in rows:
        owner = draft
        if draft.tag:
            owner = next(branch for branch in draft.children if branch.name == row[draft.tag])
        holder = _Holder(owner, row, row_path, repeated)
        for child in owner.children:
            if child.scalar:
                into.setdefault(child, []).append(holder)
            else:
                _find_places(child, row[child.name], (*row_path, child.name), repeated, into)


def _make_odd(places: _Places, task: PayloadTask, level: Level, rng: Dice) -> None:
    """Choose the odd fields first and the faulty ones among them blindly, so no look tells."""
    fields = rng.sample(list(places), min(level.planted + level.look_alikes, len(places)))
    faulty = rng.sample(fields, level.planted)
    for field in fields:
        # One occurrence for each field: an edit to its schema touches them all.
        owner, row, path, repeated = rng.choice(places[field])
        site = Site(field, owner, row, (*path, field.name), repeated or field.array is not None)
        _choose_oddity(site, task, rng).apply(site, rng, field in faulty)


def _choose_oddity(site: Site, task: PayloadTask, rng: Dice) -> Oddity:
    # Whether an object is closed is settled once, by the first stranger in it.
    open_to_strangers = task.extra_fields and not site.owner.schema and not site.owner.composed
    if open_to_strangers and rng.random() < 0.08 and STRANGER.fits(site):
        return STRANGER
    deck = _deck(task.structural_weight, site.draft.array is not None, *site.draft.schema)
    for _ in range(_MAX_TRIES):
        if (oddity := rng.choice(deck)).fits(site):
            return oddity
    raise UnfitDrawError("its fields offer too little to get wrong")


@cache
def _deck(structural_weight: float, is_list: bool, *keywords: str) -> list[Oddity]:
    """The oddities that a field with these keywords might take, each as often as it weighs."""
    return [
        oddity
        for oddity in ODDITIES
        if oddity.keyword in keywords or (is_list and oddity.keyword == "items")
        for _ in range(round(20 * oddity.weight * (structural_weight if oddity.structural else 1)))
    ]


def _candidates(places: _Places, rng: Dice) -> Iterator[FieldPath]:
    """Sound places in the forms that faulty ones take: fields, array items, undeclared fields."""
    for field, holders in places.items():
        owner, row, path, _ = rng.choice(holders)
        items = row.get(field.name) if field.array is not None and rng.random() < 0.6 else None
        yield (*path, field.name, rng.below(len(items))) if items else (*path, field.name)
        if owner.schema and field is owner.children[0]:
            declared = {child.name for child in owner.children}
            yield from ((*h.path, name) for h in holders for name in h.row if name not in declared)
