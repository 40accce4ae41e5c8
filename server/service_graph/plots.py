"""One change to one operation, with a sibling operation that has the same fields and stays."""

from dataclasses import dataclass
from functools import cache

from ...contracts.model import Side
from ...contracts.paths import FieldPath
from ..dice import Dice
from ..material.attempts import require
from ..material.drafts import Draft, Shape, draft_body
from ..material.edits import body_title
from ..material.templates import Endpoint, Service, Template, capacity
from ..material.writing import OperationDraft
from .changes import Kind, Spot, Stage, Uses

_FEWEST_FIELDS = 2


@dataclass(frozen=True, slots=True)
class Plot:
    kind: Kind | None
    side: Side
    old: OperationDraft
    new: OperationDraft | None  # None: the operation is removed
    sibling: OperationDraft | None
    path: FieldPath  # of the changed field in v1; empty for a removed operation
    uses: Uses

    @property
    def mention(self) -> str:
        """The name that a search of the consumers would look for."""
        return str(self.path[-1]) if self.path else self.old.path


@dataclass(frozen=True, slots=True)
class Twists:
    against_alias: bool
    against_restoring: bool


def _body(endpoint: Endpoint, side: Side) -> Template | None:
    return endpoint.request if side == "request" else endpoint.response


@cache
def endpoints_with(service: Service, side: Side) -> tuple[Endpoint, ...]:
    return tuple(
        endpoint
        for endpoint in service.endpoints
        if (body := _body(endpoint, side)) and capacity(body, 0, False) >= _FEWEST_FIELDS
    )


def draw_plot(
    kind: Kind | None,
    service: Service,
    taken: set[str],
    shape: Shape,
    twists: Twists,
    rng: Dice,
) -> Plot:
    """Stage a change of the kind, or with no kind the removal of an operation."""
    side: Side = kind.side if kind else "response"
    free = [endpoint for endpoint in endpoints_with(service, side) if endpoint.name not in taken]
    if shape.terse:
        free = [endpoint for endpoint in free if side == "request" or not endpoint.request] or free
    require(free, "it has too few operations with JSON bodies")
    endpoint = rng.choice(free)
    template = _body(endpoint, side)
    assert template is not None
    body = draft_body(template, shape, rng)
    for _, _, field in body.walk():
        # Consumers rely on what they read, so a producer worth calling promises it.
        field.required = field.required or side == "response" or not field.scalar
        field.nullable = False

    old = _operation(endpoint, side, body, rng)
    other = None if shape.terse else _sibling_of(endpoint, free, side, same_path=not kind, rng=rng)
    sibling = _operation(other, side, body.copy(), rng) if other else None
    if kind is None:
        return Plot(kind, side, old, None, sibling, (), Uses([{}], [{}]))

    new = old.copy()
    fields = [(path, f) for path, _, f in body.walk() if f.scalar and f.array is None]
    choices = [path for path, field in fields if kind.fits(field) and field.name != "id"]
    require(choices, "its fields do not suit the change")
    path = rng.choice(choices)
    spots = [_spot(getattr(each, side), path[-1]) for each in (old, new)]
    spots.append(_spot(getattr(sibling, side) if sibling else body.copy(), path[-1]))
    stage = Stage(spots[0], spots[1], spots[2], twists.against_alias, twists.against_restoring)
    uses = kind.stage(stage, rng)
    return Plot(kind, side, old, new, sibling, path, uses)


def _sibling_of(
    endpoint: Endpoint, free: list[Endpoint], side: Side, *, same_path: bool, rng: Dice
) -> Endpoint | None:
    def fields(candidate: Endpoint) -> list[str]:
        body = _body(candidate, side)
        return [child.name for child in body.children] if body else []

    alike = [other for other in free if other is not endpoint and fields(other) == fields(endpoint)]
    near = [other for other in alike if same_path and other.path == endpoint.path]
    return rng.choice(near or alike) if alike else None


def _operation(endpoint: Endpoint, side: Side, body: Draft, rng: Dice) -> OperationDraft:
    operation = OperationDraft(endpoint.method, endpoint.path, endpoint.status)
    template = _body(endpoint, side)
    body.array = {} if template and template.many else None
    body.title = body.title and body_title(endpoint, side)
    if side == "response" and endpoint.request:
        operation.request = draft_body(endpoint.request, Shape(1, terse=True), rng)
    setattr(operation, side, body)
    return operation


def _spot(body: Draft, name: str | int) -> Spot:
    spots = [Spot(holder, field) for _, holder, field in body.walk() if field.name == name]
    require(len(spots) == 1, "its fields share their names")
    return spots[0]
