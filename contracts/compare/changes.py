"""A difference as it is found, and as it is reported."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from ..model import Json, Schema, Side
from ..paths import FieldPath, format_path

Verdict: TypeAlias = Literal["breaking", "depends", "safe"]
VersionName: TypeAlias = Literal["base", "revision"]
Pair: TypeAlias = tuple[Schema, Schema]  # a schema of the base, and one of the revision


@dataclass(frozen=True, slots=True)
class Change:
    """One difference between two versions, with its verdict."""

    path: str
    kind: str  # a key of `RULES`
    verdict: Verdict
    message: str
    witness: Json  # a whole body, parameter or header; meaningless unless `accepted_by` is set
    operation: str  # the key in `Api.operations`
    side: Side | None  # the message that changed; None for the operation as a whole
    field: FieldPath  # below the body, or starting with the name of the parameter or header
    location: str = "operation"  # or body, path, query, header, cookie, status, security, server
    renamed_to: str | None = None
    status: str | None = None  # of the response that changed
    accepted_by: VersionName | None = None  # the other version rejects the witness
    # Set when no valid whole could be built around the witness, which is then only this part.
    witness_field: FieldPath | None = None


@dataclass(frozen=True, slots=True)
class Place:
    """Where something is written in one version."""

    file: str  # relative to the main document's folder; empty for the main document itself
    pointer: str  # a JSON Pointer into that file


@dataclass(frozen=True, slots=True)
class Reach:
    """A part of an operation that an edit reaches, by the shortest field path that leads there."""

    operation: str  # the key in `Api.operations`
    name: str  # of the operation, as in `GET /orders/{id}`
    side: Side | None
    location: str
    status: str | None
    field: FieldPath

    @property
    def path(self) -> str:
        return format_path(self.field, self.name)


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit(Change):
    """One edit to a document, however many operations it reaches.

    As a `Change` it is the change at `reaches[0]`, which is where the witness applies. A schema
    that consumers both send and receive gives one edit for each `role`, since the verdicts differ.
    """

    # Twelve hex digits, from the kind, the role, what was edited and its old and new values. It
    # does not depend on the verdict, the witness, positions in lists or the operations reached.
    id: str
    role: Side  # `request` for what consumers send, and `response` for what they receive
    schema: str | None  # the named schema that holds the edit; None if it is written in place
    schema_field: FieldPath  # the edited field, below that schema
    # What was edited or, in the version that lacks it, the nearest thing that would hold it.
    base: Place
    revision: Place
    reaches: tuple[Reach, ...]  # never empty


class Comparison(NamedTuple):
    edits: tuple[Edit, ...]
    warnings: tuple[str, ...] = ()  # what changed, but was not judged


class Claim(NamedTuple):
    """A claim that one version admits a value which the other refuses, and where to look."""

    sources: tuple[Schema, ...]  # of the admitting version
    refuser: Schema  # of the other version
    search: bool = False  # also try to fail each of the refuser's rules in turn
    admitter: Schema | None = None  # must accept the value too, where the sources are only parts
    # The object and the property's name, if the claim is only that this is left out, or sent.
    absent: tuple[Schema, str] | None = None
    present: tuple[Schema, str] | None = None


class Part(NamedTuple):
    """Subschemas that a finding depends on."""

    old: Schema
    new: Schema
    # `monotone`: the whole narrows and widens with them. `either`: any change may do both.
    # `widening` and `declaring` (a property) narrow the whole, and `narrowing` widens it.
    follows: Literal["monotone", "either", "widening", "narrowing", "declaring"] = "either"


@dataclass(frozen=True, slots=True, eq=False)
class Finding:
    """A difference, not yet judged."""

    kind: str
    detail: str = ""
    field: FieldPath = ()  # below the schema in which it was found
    renamed_to: str | None = None
    lost: Claim | None = None  # a value that only the base admits
    gained: Claim | None = None  # a value that only the revision admits
    # With parts, `kind` is only a topic, and there is a difference only if they differ.
    parts: tuple[Part, ...] = ()
    # True if it matters even where no value tells the versions apart.
    structural: bool = False
    keywords: tuple[str, ...] = ()  # that state it, by which its place in a document is found
    values: Json = None  # what changed, for the edit's id, where `detail` may be cut short
    listed: bool = True  # False if it only counts towards the effect on the schemas above


class Edge(NamedTuple):
    """Two subschemas to compare next."""

    old: Schema
    new: Schema
    field: FieldPath = ()
    parents: Pair | None = None  # the objects or arrays that hold them, if they are held
    key: str | int = ""  # under which an example parent holds them
    detached: bool = False  # validating the parent does not reach them
    branch: str = ""  # names the branch, where one schema is compared with each of a union's
    conjunction: Pair | None = None  # the schemas of which these two are factors


class Route(NamedTuple):
    """The way from the root of a body, parameter or header to a pair of schemas in it."""

    edges: tuple[Edge, ...] | None = ()  # None if too many to build a value along
    field: FieldPath = ()


def direction(topic: str, narrows: bool, widens: bool) -> str:
    """The kind of a change to a constraint."""
    return f"{topic}-{'changed' if narrows and widens else 'tightened' if narrows else 'loosened'}"
