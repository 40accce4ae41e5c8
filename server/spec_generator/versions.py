"""The task that compares two versions of an API."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic_core import to_json

from ...contracts.compare import Change, compare
from ...contracts.model import Json, Side
from ...contracts.normalise import normalise
from ...contracts.paths import format_path, place
from .. import briefings
from ..detection import Finding, Puzzle
from ..dice import Dice
from ..material.attempts import UnfitDrawError, first_fit, require
from ..material.drafts import Draft, Shape, draft_body, draft_scalar
from ..material.edits import body_title
from ..material.templates import Endpoint, Material, Service, Template
from ..material.writing import OperationDraft, draw_version, next_major, write_document
from ..phase import encode_scene
from .edit_sites import Edit, Place, Site, Version
from .field_edits import FIELD_EDITS
from .operation_edits import OPERATION_EDITS, Pair, security_schemes
from .puzzles import fewest_look_alikes, make_puzzle


@dataclass(frozen=True, slots=True)
class Level:
    planted: int
    look_alikes: int
    operations: int
    request: Shape
    response: Shape
    parameters: int = 0
    headers: int = 0


_NESTED = Shape(11, 1), Shape(8, 1)
_COMPOSED = Shape(12, 1, True, True), Shape(7, 1, True)
_DEEP = Shape(13, 2, True, True), Shape(7, 1, True, True)
LEVELS = (
    Level(1, 1, 1, Shape(4, terse=True), Shape(4, terse=True)),
    Level(4, 5, 3, Shape(5), Shape(4), parameters=3),
    Level(9, 42, 6, *_NESTED, parameters=6, headers=1),
    Level(10, 46, 6, *_COMPOSED, parameters=7, headers=1),
    Level(11, 50, 6, *_DEEP, parameters=8, headers=2),
)

_MAX_BYTES = 45_000  # of both documents, which bounds the prompt
_BREAKING_OPERATION_SHARE = 0.13


def generate(material: Material, difficulty: int, rng: Dice) -> Puzzle:
    level = LEVELS[difficulty - 1]
    return first_fit(lambda: _draw(rng.choice(material.services), level, rng))


def _draw(service: Service, level: Level, rng: Dice) -> Puzzle:
    pairs = draft_operations(service, level, rng)
    edited = [] if level.request.terse else pairs
    planted = sum(_edit_operation(pair, rng) for pair in edited)
    require(planted < level.planted, "it has too few fields")

    sites = edit_sites(pairs, level)
    untouched = list(sites)
    breaking = [True] * (level.planted - planted)
    # Edits get in each other's way, so some sites are left spare.
    spare = 0 if level.request.terse else len(sites) // 8
    safe_operations = len(edited) - planted
    look_alikes = min(level.look_alikes, len(sites) - spare - len(breaking) + safe_operations)
    enough = look_alikes >= fewest_look_alikes(level.planted, level.look_alikes)
    require(enough, "it has too few operations with JSON bodies")
    safe = [False] * (look_alikes - safe_operations)
    # Shuffled, so that neither sort gets the pick of the fields.
    verdicts = rng.sample(breaking + safe, len(breaking + safe))
    candidates = [_edit_field(untouched, breaks, rng) for breaks in verdicts]
    candidates += [pair.old.name for pair in edited]
    if level.request.terse:
        candidates += map(_path_of, untouched)

    documents = _write(service, pairs, rng)
    require(len(to_json(documents)) <= _MAX_BYTES, "its schemas are too long")
    changes = compare(normalise(documents["v1"]), normalise(documents["v2"]))
    require(all(c.verdict != "depends" for c in changes), "its changes leave room for argument")
    findings, other_names = breaking_findings(changes)
    known = {place(candidate) for candidate in candidates}
    as_drawn = len(findings) == level.planted and all(
        place(f.field_path) in known for f in findings
    )
    require(as_drawn, "its changes run into each other")
    scene = encode_scene(task_description=briefings.BREAKING_CHANGES, api_spec=documents)
    return make_puzzle(scene, findings, candidates, rng, other_names)


def breaking_findings(changes: Sequence[Change]) -> tuple[list[Finding], dict[str, Finding]]:
    """One finding for each place that breaks, and the other fair names for those places."""
    findings: dict[object, Finding] = {}
    other_names = {}
    for change in changes:
        if change.verdict == "breaking":
            # A map's values have no name of their own, so a change to them is the map's.
            path = change.path.removesuffix(".*")
            finding = Finding(path, "breaking_change", change.message)
            finding = findings.setdefault(place(path), finding)
            other_names[change.path] = finding
            if change.renamed_to:
                other_names[path.removesuffix(str(change.field[-1])) + change.renamed_to] = finding
    return list(findings.values()), other_names


def draft_operations(service: Service, level: Level, rng: Dice) -> list[Pair]:
    shuffled = rng.shuffled(service.endpoints)
    # Requests and parameters are scarcer than responses, and half of the edits need them.
    wanted = [e for e in shuffled if e.parameters][:1] if level.parameters else []
    wanted += [e for e in shuffled if e.request][: level.operations // 2]
    chosen = list(dict.fromkeys([*wanted, *shuffled]))[: level.operations]
    paths = Counter(endpoint.path for endpoint in chosen)
    pairs = []
    for endpoint in sorted(chosen, key=service.endpoints.index):
        old = _draft_operation(endpoint, level, rng)
        pairs.append(Pair(old, old.copy(), service.scope, paths[endpoint.path] == 1))
    return pairs


def _draft_operation(endpoint: Endpoint, level: Level, rng: Dice) -> OperationDraft:
    def body(template: Template | None, shape: Shape, side: Side) -> Draft | None:
        draft = draft_body(template, shape, rng) if template else None
        if draft and draft.title:
            draft.title = body_title(endpoint, side)
        return draft

    def some(templates: Sequence[Template], count: int) -> list[Draft]:
        return [draft_scalar(t, rng) for t in rng.sample(templates, min(count, len(templates)))]

    parameters = some(endpoint.parameters, level.parameters)
    for parameter in parameters:
        parameter.required = rng.random() < 0.2
    one_body = level.request.terse and endpoint.request
    return OperationDraft(
        endpoint.method,
        endpoint.path,
        endpoint.status,
        body(endpoint.request, level.request, "request"),
        None if one_body else body(endpoint.response, level.response, "response"),
        parameters,
        some(endpoint.headers, rng.randint(0, level.headers)),
    )


def _edit_operation(pair: Pair, rng: Dice) -> bool:
    breaks = rng.random() < _BREAKING_OPERATION_SHARE
    fitting = [edit for edit in OPERATION_EDITS if edit.breaks == breaks and edit.fits(pair)]
    rng.weighted(fitting, [edit.weight for edit in fitting]).apply(pair, rng)
    return breaks


def edit_sites(pairs: Sequence[Pair], level: Level) -> list[Site]:
    """One site for each path, though a request and its response may share a field's name."""
    sites = [
        site
        for pair in pairs
        for site in _sites_of(pair, level.request.composition)
        if site.side not in pair.spent
    ]
    counts = Counter(place(_path_of(site)) for site in sites)
    return [site for site in sites if counts[place(_path_of(site))] == 1]


def _sites_of(pair: Pair, composition: bool) -> Iterator[Site]:
    old, new = pair.old, pair.new
    lists: tuple[tuple[Side, Place, list[Draft], list[Draft]], ...] = (
        ("request", "parameter", old.parameters, new.parameters),
        ("response", "header", old.headers, new.headers),
    )
    for side, where, olds, news in lists:
        for before, after in zip(olds, news, strict=True):
            versions = Version(old, None, olds, before), Version(new, None, news, after)
            yield Site(side, where, (before.name,), *versions, composition)
    bodies: tuple[tuple[Side, Draft | None, Draft | None], ...] = (
        ("request", old.request, new.request),
        ("response", old.response, new.response),
    )
    for side, old_body, new_body in bodies:
        if old_body and new_body and side not in pair.spent:
            for (path, *was), (_, *now) in zip(old_body.walk(), new_body.walk(), strict=True):
                versions = (
                    Version(old, was[0], was[0].children, was[1]),
                    Version(new, now[0], now[0].children, now[1]),
                )
                yield Site(side, "body", path, *versions, composition)


def _path_of(site: Site) -> str:
    return format_path(site.path, site.old.operation.name)


def _edit_field(free: list[Site], breaks: bool, rng: Dice) -> str:
    """Draw an edit and then a free site for it, and take the site out of `free`."""
    edits: list[Edit] = [edit for edit in FIELD_EDITS if edit.breaks == breaks]
    while edits:
        edit = rng.weighted(edits, [edit.weight for edit in edits])
        if fitting := [index for index, site in enumerate(free) if edit.fits(site)]:
            site = free.pop(rng.choice(fitting))
            edit.apply(site, rng)
            # Whatever happens to a union's branches would hide a change inside one of them.
            free[:] = [s for s in free if not (_is_inside(s, site) or _is_inside(site, s))]
            return _path_of(site)
        edits.remove(edit)
    raise UnfitDrawError("it has too few fields")


def _is_inside(inner: Site, outer: Site) -> bool:
    return bool(outer.old.field.tag) and inner.old.holder in outer.old.field.children


def _write(service: Service, pairs: Sequence[Pair], rng: Dice) -> dict[str, Json]:
    secured = any("security" in pair.old.keywords for pair in pairs)
    schemes = security_schemes(service.scope) if secured else None
    version = draw_version(rng)
    for pair in pairs:
        if rng.random() < 0.3:
            pair.new.parameters.reverse()
    kept = (pair.new for pair in pairs if not pair.removed)
    return {
        "v1": write_document(service.name, version, (pair.old for pair in pairs), schemes),
        "v2": write_document(service.name, next_major(version), kept, schemes),
    }
