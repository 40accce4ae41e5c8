"""The operations and fields that a pair of versions has, chosen before any edit is."""

from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Literal, NamedTuple

from msgspec import Struct

from ....contracts.model import Json, Schema, Side
from ....contracts.paths import ITEMS
from ...domains.bodies import Body, choose_body
from ...domains.declarations import Declaration, declarations, one_of
from ...domains.templates import Endpoint, Service, Template
from ...randomness import RandomSource

Location = Literal["body", "parameter", "header"]
SIDES: tuple[Side, Side] = ("request", "response")
COMPONENTS = "#/components/schemas/"

STYLES = 2**20  # see `Operation.style`
UNDECLARED = ((), ())

_ENOUGH_SHARED_MEMBERS = 12
_SMALL_BODY = 2
_BRANCH_FIELDS = 1
_UNION_SHARE = 0.6  # of bodies. A union takes many tokens.


class Size(NamedTuple):
    side: int  # editable body fields of all the requests together, and of all the responses
    body: int  # the most fields of one body
    depth: int = 0
    extras: int = 0  # query parameters, and as many response headers
    composition: bool = False  # `$ref`, `allOf`, `anyOf` and `oneOf`


# A scenario builds hundreds of these, and a `Struct` is built several times as fast as a dataclass.
class Field(Struct, gc=False):
    """A property, parameter or header as one version declares it.

    An edit may set its attributes, but its dicts are shared and never edited.
    """

    name: str
    schema: Schema  # of one value, even if the field holds many
    required: bool
    nullable: bool
    many: bool
    notes: Schema  # keywords of the field as a whole, such as `readOnly` and `maxItems`
    null_by_any_of: bool = False


class FieldSite(Struct, eq=False, gc=False):
    """A place where the versions may differ. An edit fills in `versions`."""

    template: Template
    declaration: Declaration
    side: Side
    location: Location
    holder: str  # the path of the object or operation that holds it
    plain_path: str  # without the marks of arrays
    neighbours: set[str]  # the path of every field of its operation, on either side
    components: dict[str, Schema] | None = None  # the branches of a union
    # What v1 and v2 have here: one field each, unless an edit adds or removes one.
    versions: tuple[tuple[Field, ...], tuple[Field, ...]] = UNDECLARED

    @property
    def path(self) -> str:
        return f"{self.holder}.{self.template.name}"


class Part(Struct):
    """An object: a whole body, or one nested in it."""

    template: Template
    members: list["FieldSite | Part"]
    required: bool = True
    component: str = ""  # its name behind a `$ref`
    # Ways to write the same object, for v1 and for v2.
    referenced: tuple[bool, bool] = (False, False)
    split_by_all_of: tuple[bool, bool] = (False, False)


class Frame(NamedTuple):
    """An operation as one version declares it, apart from its fields."""

    path: str
    status: str
    keywords: dict[str, Json]  # such as `security`
    body_required: bool = True
    also_csv: Side | None = None
    answers: bool = True  # with a body, if the operation has one
    envelope: str = ""


class Operation(Struct, eq=False):
    endpoint: Endpoint
    frames: tuple[Frame | None, Frame | None]  # None in a version that lacks the operation
    # It picks each field's declaration. A scenario has one, so a field's limits agree everywhere.
    style: int
    bodies: dict[Side, Part]
    sites: list[FieldSite]
    paths: set[str]

    @classmethod
    def of(cls, endpoint: Endpoint, style: int = 0) -> "Operation":
        return cls(endpoint, _plain_frames(endpoint), style, {}, [], set())


@cache
def _plain_frames(endpoint: Endpoint) -> tuple[Frame, Frame]:
    frame = Frame(endpoint.path, endpoint.status, {})
    return frame, frame


@cache
def endpoints_of(service: Service) -> tuple[Endpoint, ...]:
    """The endpoints, without fields such as `etag` whose mere name would tell the side."""
    sent, received = (
        {
            member.name
            for endpoint in service.endpoints
            if (body := body_template(endpoint, side))
            for member in body.children
        }
        for side in SIDES
    )

    @cache
    def shared(body: Template | None) -> Template | None:
        members = (
            [m for m in body.children if m.name in sent and m.name in received] if body else []
        )
        enough = len(members) >= _ENOUGH_SHARED_MEMBERS
        return replace(body, children=tuple(members)) if body and enough else body

    return tuple(
        replace(e, request=shared(e.request), response=shared(e.response))
        for e in service.endpoints
    )


def scalars_of(service: Service) -> list[Template]:
    """Every scalar field, parameter and header that a layout of the service may have."""
    left = [
        template
        for e in endpoints_of(service)
        for template in (e.request, e.response, *e.parameters, *e.headers)
        if template
    ]
    found: dict[Template, None] = {}
    while left:
        template = left.pop()
        if template not in found:
            found[template] = None
            left += template.children
    return [template for template in found if template.values]


def body_template(endpoint: Endpoint, side: Side) -> Template | None:
    return endpoint.request if side == "request" else endpoint.response


def lay_out(
    endpoints: list[Endpoint], size: Size, style: int, rng: RandomSource
) -> tuple[list[Operation], list[FieldSite]]:
    """Take endpoints in turn until both sides have their fields. Returns the editable sites too."""
    with_query = next((e for e in endpoints if e.parameters and size.extras), None)
    # An endpoint that fills both sides goes before one that fills only the responses.
    endpoints = sorted(endpoints, key=lambda e: (e is not with_query, e.request is None))
    requests = responses = size.side  # how many fields each side still lacks
    operations: list[Operation] = []
    sites: list[FieldSite] = []
    for endpoint in endpoints:
        if (requests > 0 and endpoint.request) or (responses > 0 and endpoint.response):
            counts: dict[Side, int] = {
                "request": min(max(requests, 0) + _SMALL_BODY, size.body),
                "response": min(max(responses, 0) + _SMALL_BODY, size.body),
            }
            operation = Operation.of(endpoint, style)
            lay_out_bodies(operation, counts, size, rng, len(operations))
            if not operations:
                _add_extras(operation, "request", size.extras, rng)
                _add_extras(operation, "response", size.extras, rng)
            editable = editable_sites(operation, rng)
            sides = [site.side for site in editable if site.location == "body"]
            requests -= sides.count("request")
            responses -= sides.count("response")
            sites += editable
            operations.append(operation)
    return operations, sites


def lay_out_bodies(
    operation: Operation, counts: dict[Side, int], size: Size, rng: RandomSource, number: int = 0
) -> None:
    """`number` keeps the names of this operation's components apart from another's."""
    for side, count in counts.items():
        if template := body_template(operation.endpoint, side):
            unions = size.composition and rng.random() < _UNION_SHARE
            body = choose_body(template, count, size.depth, rng, unions=unions)
            component = ""
            if size.composition:
                component = f"{template.title.removesuffix('Input')}{side.title()}{number + 1}"
            add_body(operation, side, body, component, rng)


def add_body(
    operation: Operation, side: Side, body: Body, component: str, rng: RandomSource
) -> None:
    """Without a `component` name, the body uses neither `$ref` nor `allOf`."""
    operation.bodies[side] = _part(body, operation, side, operation.endpoint.name, component, rng)


def _part(
    body: Body, operation: Operation, side: Side, path: str, component: str, rng: RandomSource
) -> Part:
    holder = path + ITEMS if body.template.many else path
    members: list[FieldSite | Part] = []
    style, paths, sites = operation.style, operation.paths, operation.sites
    prefix = holder + "."
    plain_prefix = prefix.replace(ITEMS, "")
    for member in body.members:
        if isinstance(member, Template):
            offered, name = declarations(member), member.name
            declaration = offered[style // (len(name) + 1) % len(offered)]
            site = FieldSite(member, declaration, side, "body", holder, plain_prefix + name, paths)
            sites.append(site)
            members.append(site)
            continue
        name = member.template.name
        inner = component and f"{component}.{name}"
        if member.template.tag:
            members.append(_add_union(operation, member, side, holder, inner, rng))
        else:
            paths.add(plain_prefix + name)
            members.append(_part(member, operation, side, prefix + name, inner, rng))
    required = rng.random() < 0.5
    if not component:
        return Part(body.template, members, required)
    return Part(body.template, members, required, component, _habit(0.3, rng), _habit(0.2, rng))


def _habit(share: float, rng: RandomSource) -> tuple[bool, bool]:
    """Whether each version writes something a certain way. They mostly agree."""
    first = rng.random() < share
    return first, first != (rng.random() < 0.1)


def _add_extras(operation: Operation, side: Side, count: int, rng: RandomSource) -> None:
    endpoint, holder = operation.endpoint, operation.endpoint.name
    location: Location = "parameter" if side == "request" else "header"
    extras = endpoint.parameters if side == "request" else endpoint.headers
    for template in rng.sample(extras, min(count, len(extras))):
        offered, name = declarations(template), template.name
        declaration = offered[operation.style // (len(name) + 1) % len(offered)]
        plain = f"{holder}.{name}".replace(ITEMS, "")
        site = FieldSite(template, declaration, side, location, holder, plain, operation.paths)
        operation.sites.append(site)


def _add_union(
    operation: Operation, union: Body, side: Side, holder: str, component: str, rng: RandomSource
) -> FieldSite:
    """A union is one site. The fields of its branches are the same in both versions."""
    tag, mapping, components = union.template.tag, {}, {}
    for branch in union.members:
        assert isinstance(branch, Body)
        value = branch.template.name
        properties: dict[str, Schema] = {tag: {"const": value}}
        for template in islice(branch.scalars(), _BRANCH_FIELDS):
            schema = rng.choice(declarations(template)).schema
            properties[template.name] = (
                {"type": "array", "items": schema} if template.many else schema
            )
        name = f"{component}.{value}"
        components[name] = {"type": "object", "required": [tag], "properties": properties}
        mapping[value] = COMPONENTS + name
    declaration = Declaration(union_schema(tag, mapping), one_of((None,)))
    plain = f"{holder}.{union.template.name}".replace(ITEMS, "")
    site = FieldSite(
        union.template, declaration, side, "body", holder, plain, operation.paths, components
    )
    operation.sites.append(site)
    return site


def union_schema(tag: str, mapping: dict[str, str]) -> Schema:
    branches = [{"$ref": reference} for reference in mapping.values()]
    return {"oneOf": branches, "discriminator": {"propertyName": tag, "mapping": mapping}}


def editable_sites(operation: Operation, rng: RandomSource) -> list[FieldSite]:
    """One site for each path. Where a request and its response share a name, a coin decides."""
    by_path: dict[str, FieldSite] = {}
    objects, random = operation.paths, rng.random
    for site in operation.sites:
        path = site.plain_path
        if path not in objects and (path not in by_path or random() < 0.5):
            by_path[path] = site
    operation.paths.update(by_path)
    return list(by_path.values())
