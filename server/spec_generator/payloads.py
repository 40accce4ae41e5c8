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
from ..material.attempts import UnsupportedError, first_fit, require
from ..material.drafts import Draft, Shape, draft_body
from ..material.templates import Endpoint, Material, Template, capacity
from ..material.writing import OperationDraft, draw_version, write_document
from ..phase import encode_scene
from .oddities import ODDITIES, STRANGER, Oddity, Site
from .puzzles import make_puzzle


@dataclass(frozen=True, slots=True)
class Level:
    planted: int
    look_alikes: int
    shape: Shape
    max_bytes: int = 30_000  # of the document and the payload, which bounds the prompt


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


_TINY = 800
TYPE_MISMATCHES = PayloadTask(
    "Find the wrong types, missing fields, bad enum values and bad formats in a flat request body.",
    "request",
    (
        Level(1, 1, Shape(4, terse=True), _TINY),
        Level(2, 4, Shape(9)),
        Level(4, 12, Shape(19)),
        Level(5, 15, Shape(23, references=True, composition=True)),
        Level(6, 18, Shape(27, references=True, composition=True)),
    ),
    structural_weight=1.6,
)
NESTED_OBJECTS = PayloadTask(
    "Find the faults in a request body, through its nested objects and arrays.",
    "request",
    (
        Level(1, 1, Shape(4, 1, terse=True), _TINY + 100),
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
        Level(2, 1, Shape(4, terse=True), _TINY),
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
        Level(1, 1, Shape(4, terse=True), _TINY),
        Level(3, 5, Shape(10)),
        Level(6, 18, Shape(26, 1, references=True)),
        Level(8, 24, Shape(36, 2, references=True, composition=True)),
        Level(10, 30, Shape(46, 2, references=True, composition=True)),
    ),
    structural_weight=0.7,
    extra_fields=True,
    about_auth=True,
)

_FEWEST_FIELDS = 4  # a hint names this many places


def _fields_needed(level: Level) -> int:
    return max(level.planted + level.look_alikes, _FEWEST_FIELDS)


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
    require(len(sites) >= _fields_needed(level), "its bodies have too few fields")
    _make_odd(sites, task, level, rng)

    operation = OperationDraft(endpoint.method, endpoint.path, endpoint.status)
    setattr(operation, task.side, draft)
    document = write_document(service, draw_version(rng), [operation])
    require(len(to_json([document, payload])) <= level.max_bytes, "its schemas are too long")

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
    count = level.planted + level.look_alikes
    require(len(by_field) >= count, "its bodies have too few fields")
    faulty = rng.sample(range(count), level.planted)
    for index, site in enumerate(rng.sample(list(by_field.values()), count)):
        oddity = _choose_oddity(site, task, rng)
        oddity.apply(site, rng, index in faulty)


def _choose_oddity(site: Site, task: PayloadTask, rng: Random) -> Oddity:
    # Whether an object is closed is settled once, by the first stranger in it.
    open_to_strangers = task.extra_fields and not site.owner.schema and not site.owner.composed
    if open_to_strangers and rng.random() < 0.08 and STRANGER.fits(site):
        return STRANGER
    fitting = [oddity for oddity in ODDITIES if oddity.fits(site)]
    require(fitting, "its fields offer too little to get wrong")
    weights = [o.weight * (task.structural_weight if o.structural else 1) for o in fitting]
    return rng.choices(fitting, weights)[0]


def _candidates(sites: list[Site], rng: Random) -> Iterator[str]:
    """Sound places in the forms that faulty ones take: fields, array items, undeclared fields."""
    for site in sites:
        value = site.holder.get(site.draft.name)
        by_item = isinstance(value, list) and rng.random() < 0.6
        yield format_path(
            (*site.path, rng.randrange(len(value))) if by_item and value else site.path
        )
        if site.owner.schema:
            declared = {child.name for child in site.owner.children}
            strangers = (name for name in site.holder if name not in declared)
            yield from (format_path((*site.path[:-1], name)) for name in strangers)
