"""A company as the generator draws it: operations, the services between, and the consumers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..changes import Change, Edge, Kind, Part, find
from .idioms.guard import Guard
from .idioms.idiom import Idiom, Style
from .idioms.parse import Cleanup, Parse, Send
from .idioms.reach import Between, Call, HopIdiom, Passing
from .idioms.use import Gather, Use
from .vocabulary import Subject, Vocabulary


@dataclass(frozen=True, slots=True)
class Operation:
    """One of the producer's routes, topics or webhooks, with its candidate changes."""

    style: Style
    feature: str  # the name of its module
    address: str  # a topic, or a path in which `{id}` stands for a record's id
    changes: tuple[Change, ...]

    @property
    def part(self) -> Part:
        if self.style is Style.WRITE and not find(self.changes, Kind.STATUS):
            return Part.REQUEST
        return {Style.EVENT: Part.MESSAGE, Style.HOOK: Part.WEBHOOK}.get(self.style, Part.RESPONSE)


@dataclass(frozen=True, slots=True)
class Reading:
    """How the field is taken out of a record."""

    parse: Parse
    cleanup: Cleanup | None
    alias: str  # the other name that some parses try


@dataclass(frozen=True, slots=True, eq=False)
class Source:
    """Where a service gets records from: the producer, or the last of the hops after it."""

    operation: Operation
    service: str
    style: Style
    address: str
    key: str  # the field's name here
    hops: tuple["Hop", ...] = ()

    @property
    def is_untouched(self) -> bool:
        """Whether its records are the producer's own."""
        return all(hop.idiom.passing is Passing.UNTOUCHED for hop in self.hops)

    @property
    def is_stored(self) -> bool:
        return any(hop.idiom.between is Between.MIRROR for hop in self.hops)

    @property
    def edge(self) -> Edge:
        """As a ticket names it. Only an untouched source carries the operation's changes."""
        part = self.operation.part
        if self.hops:
            part = Part.MESSAGE if self.style is Style.EVENT else Part.RESPONSE
        method = {Style.EVENT: "", Style.HOOK: "POST ", Style.WRITE: "POST "}.get(
            self.style, "GET "
        )
        return Edge(self.service, part, method + self.address, self.operation.changes)


@dataclass(frozen=True, slots=True, eq=False)
class Hop:
    """A module that passes records on to other services."""

    service: str
    feature: str
    source: Source  # what it reads
    idiom: HopIdiom
    arrangement: Idiom
    address: str  # where it offers them
    key: str  # and under which name
    reading: Reading | None  # if it renames the field
    keeps_version: bool

    @property
    def offers(self) -> Source:
        style = self.idiom.offered_style(self.source.style)
        hops = (*self.source.hops, self)
        return Source(self.source.operation, self.service, style, self.address, self.key, hops)


@dataclass(frozen=True, slots=True, eq=False)
class Reader:
    """A module that makes outcomes from records."""

    service: str
    feature: str
    source: Source
    arrangement: Idiom
    library: str | None
    call: Call | None
    gather: Gather | None
    reading: Reading
    guard: Guard
    use: Use
    watched: str  # the status that some uses test for
    effect: str | None  # the function of `infra.effects` that it calls, if it does not respond


@dataclass(frozen=True, slots=True, eq=False)
class Writer:
    """A module that sends the producer a request, and makes an outcome of the receipt."""

    service: str
    feature: str
    source: Source
    arrangement: Idiom
    call: Call
    send: Send
    guard: Guard
    signs: bool  # It already sends the field that a change may come to require.


Consumer = Reader | Writer
Module = Hop | Reader | Writer


@dataclass(frozen=True, slots=True)
class Candidate:
    """A change that may be the episode's, and whom the generator means it to break."""

    operations: tuple[Operation, ...]
    victims: tuple[Consumer, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Company:
    vocabulary: Vocabulary
    subject: Subject
    services: tuple[str, ...]  # all but the producer
    frozen: tuple[str, ...]
    modules: tuple[Module, ...]
    candidates: tuple[Candidate, ...]
    # Operations that write their records with another's function, so an edit to it changes both.
    borrows_view_from: Mapping[Operation, Operation] = field(default_factory=dict)

    @property
    def operations(self) -> list[Operation]:
        """In an order that says nothing of the candidates."""
        every = (each for candidate in self.candidates for each in candidate.operations)
        return sorted(every, key=lambda operation: operation.feature)
