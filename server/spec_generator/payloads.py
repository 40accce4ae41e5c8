"""The four tasks that hold a payload against its schema."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from random import Random

from pydantic_core import to_json

from ...contracts.documents import payload_violations
from ...contracts.model import Json, Side
from ...contracts.paths import FieldPath, format_path
from .. import briefings
from ..detection import Finding, Puzzle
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

    def __call__(self, material: Material, difficulty: int, rng: Random) -> Puzzle:
        level = self.levels[difficulty - 1]
        bodies = _bodies(self, material, level)
        if not bodies:
            kind = "OAuth or API-key request" if self.about_auth else f"JSON {self.side} body"
            depth = "top-level fields" if level.shape.depth == 0 else "fields, some of them nested"
            raise UnsupportedError(f"it has no {kind} with {_fields_needed(level)} {depth}")
        return first_fit(lambda: _draw(self, level, *rng.choice(bodies), rng))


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
    "Find the subtle faults in a response body: mostly formats, patterns, ranges and enums.",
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

_MAX_BYTES = 30_000  # of the document and the payload, which bounds the prompt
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
    task: PayloadTask, level: Level, service: str, endpoint: Endpoint, body: Template, rng: Random
) -> Puzzle:
    draft = draft_body(body, level.shape, rng)
    payload = draft.sample(rng)
    sites = list(_sites(draft, payload, (), repeated=False))
    _make_odd(sites, task, level, rng)

    operation = OperationDraft(endpoint.method, endpoint.path, endpoint.status)
    setattr(operation, task.side, draft)
    document = write_document(service, draw_version(rng), [operation])
    require(len(to_json([document, payload])) <= _MAX_BYTES, "its schemas are too long")

    violations = payload_violations(document, payload)
    require(len(violations) == level.planted, "its fields offer too little to get wrong")
    findings = [Finding(format_path(v.path), v.violation_type, v.description) for v in violations]
    scene = encode_scene(
        task_description=briefings.payload(task.goal, task.side), api_spec=document, payload=payload
    )
    return make_puzzle(scene, findings, _candidates(sites, rng), rng)


def _sites(draft: Draft, value: Json, path: FieldPath, *, repeated: bool) -> Iterator[Site]:
    rows = [(path, value)]
    if draft.array is not None:
        rows, repeated = [((*path, index), row) for index, row in enumerate(value)], True
    for row_path, row in rows:
        owner = draft
        if draft.tag:
            owner = next(branch for branch in draft.children if branch.name == row[draft.tag])
        for child in owner.children:
            child_path = (*row_path, child.name)
            if child.scalar:
                yield Site(child, owner, row, child_path, repeated or child.array is not None)
            else:
                yield from _sites(child, row[child.name], child_path, repeated=repeated)


def _make_odd(sites: list[Site], task: PayloadTask, level: Level, rng: Random) -> None:
    """Choose the odd fields first and the faulty ones among them blindly, so no look tells."""
    # One occurrence for each field: an edit to its schema touches them all.
    by_field = {site.draft: site for site in rng.sample(sites, len(sites))}
    require(len(by_field) >= _fields_needed(level), "its bodies have too few fields")
    count = min(level.planted + level.look_alikes, len(by_field))
    faulty = rng.sample(range(count), level.planted)
    for index, site in enumerate(rng.sample(list(by_field.values()), count)):
        oddity = _choose_oddity(site, task, rng)
        oddity.apply(site, rng, index in faulty)


def _choose_oddity(site: Site, task: PayloadTask, rng: Random) -> Oddity:
    # Whether an object is closed is settled once, by the first stranger in it.
    open_to_strangers = task.extra_fields and not site.owner.schema and not site.owner.composed
    if open_to_strangers and rng.random() < 0.08 and STRANGER.fits(site):
        return STRANGER
    # The first that fits, in a draw without replacement, has the odds of a draw among all that fit.
    offered = _offered(task.structural_weight, tuple(site.schema))
    oddities, weights = offered[0].copy(), offered[1].copy()
    while oddities:
        (index,) = rng.choices(range(len(oddities)), weights)
        if oddities[index].fits(site):
            return oddities[index]
        del oddities[index], weights[index]
    raise UnfitDrawError("its fields offer too little to get wrong")


@cache
def _offered(
    structural_weight: float, keywords: tuple[str, ...]
) -> tuple[list[Oddity], list[float]]:
    oddities = [oddity for oddity in ODDITIES if oddity.keyword in keywords]
    return oddities, [o.weight * (structural_weight if o.structural else 1) for o in oddities]


def _candidates(sites: list[Site], rng: Random) -> Iterator[FieldPath]:
    """Sound places in the forms that faulty ones take: fields, array items, undeclared fields."""
    for site in sites:
        value = site.holder.get(site.draft.name)
        by_item = isinstance(value, list) and rng.random() < 0.6
        yield (*site.path, rng.randrange(len(value))) if by_item and value else site.path
    for site in {site.path[:-1]: site for site in sites if site.owner.schema}.values():
        declared = {child.name for child in site.owner.children}
        yield from ((*site.path[:-1], name) for name in site.holder if name not in declared)
