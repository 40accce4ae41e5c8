"""Draw one module of a consumer's service, from the idioms that a level and a split allow."""

from bisect import bisect
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, fields, replace
from itertools import accumulate
from typing import Any, TypeVar

from .idioms.guard import GUARD_IDIOMS
from .idioms.idiom import CALLS, LISTS, MESSAGES, Idiom, Style
from .idioms.parse import CLEANUP_IDIOMS, PARSE_IDIOMS, SEND_IDIOMS
from .idioms.reach import (
    ADDRESSINGS,
    ARRANGEMENTS,
    CALL_IDIOMS,
    CLIENT_LIBRARY,
    HOP_IDIOMS,
    PARSING_LIBRARY,
    WITH_A_SIBLING,
    Between,
    HopIdiom,
    Passing,
)
from .idioms.use import GATHER_IDIOMS, USE_IDIOMS
from .model import Consumer, Hop, Module, Reader, Reading, Source, Writer
from .vocabulary import Draws, Subject, Vocabulary, chance

IdiomT = TypeVar("IdiomT", bound=Idiom)

ALL_IDIOMS: tuple[Idiom, ...] = (
    *ARRANGEMENTS,
    *CALL_IDIOMS,
    *HOP_IDIOMS,
    *PARSE_IDIOMS,
    *CLEANUP_IDIOMS,
    *SEND_IDIOMS,
    *USE_IDIOMS,
    *GATHER_IDIOMS,
    *GUARD_IDIOMS,
)

_CLEANUP_CHANCE = 0.25
# A service has at most one module for each candidate, and so never more than five of a sort.
_FEATURES = {
    Style.ITEM: ("preview", "lookup", "card", "receipt", "notice", "certificate"),
    Style.LIST: ("digest", "overview", "report", "board", "briefing", "roundup"),
    Style.PAGED: ("digest", "overview", "report", "board", "briefing", "roundup"),
    Style.EVENT: ("intake", "alerts", "postings", "reminders", "tracking", "followups"),
    Style.HOOK: ("intake", "alerts", "postings", "reminders", "tracking", "followups"),
    Style.WRITE: ("adjustments", "requests", "revisions", "edits", "submissions", "updates"),
    Between.GATEWAY: ("proxy", "facade", "bridge", "portal", "frontend", "access"),
    Between.RELAY: ("feed", "fanout", "broadcast", "stream", "bulletin", "dispatch"),
    Between.MIRROR: ("cache", "mirror", "replica", "index", "copies", "directory"),
}
_LIBRARY_OWNERS = (
    *("finance", "ops", "growth", "platform", "support", "data"),
    *("backoffice", "mobile", "partner", "reporting", "web", "batch"),
)
_LIBRARY_WORDS = {
    CLIENT_LIBRARY: ("client", "sdk", "api", "connector", "calls", "remote", "queries"),
    PARSING_LIBRARY: ("models", "fields", "schema", "helpers", "parsing", "types", "values"),
}


@dataclass(slots=True)
class ModuleDrawer:
    vocabulary: Vocabulary
    subject: Subject
    level: int
    with_held_out: bool
    rng: Draws
    libraries: set[str | None] = field(default_factory=set)  # the names that are taken
    # The idioms that are allowed of each table, and the running sum of their weights.
    _choices: dict[tuple[int, Style], tuple[list[Any], list[float]]] = field(default_factory=dict)

    def consumer(self, service: str, source: Source, taken: Collection[str]) -> Consumer:
        """`taken` are the names of the service's other modules."""
        style, rng = source.style, self.rng
        feature = self._feature(style, taken)
        arrangement, guard = self._idiom(ARRANGEMENTS, style), self._idiom(GUARD_IDIOMS, style)
        if style is Style.WRITE:
            call, send = self._idiom(CALL_IDIOMS, style), self._idiom(SEND_IDIOMS, style)
            return Writer(
                service, feature, source, arrangement, call, send, guard, chance(rng, 0.5)
            )
        while arrangement in WITH_A_SIBLING and (guard.wiring or guard.other_handler):
            guard = self._idiom(GUARD_IDIOMS, style)
        use = self._idiom(USE_IDIOMS, style)
        reading = self._reading(style, may_miss_a_cent=use.may_miss_a_cent)
        while arrangement is PARSING_LIBRARY and not _suits_a_library(reading):
            reading = self._reading(style, may_miss_a_cent=True)
        responds = style not in MESSAGES and chance(rng, 0.6)
        return Reader(
            service,
            feature,
            source,
            arrangement,
            library=self._library(arrangement),
            call=self._idiom(CALL_IDIOMS, style) if style in CALLS else None,
            gather=self._idiom(GATHER_IDIOMS, style) if style in LISTS else None,
            reading=reading,
            guard=guard,
            use=use,
            watched=rng.choice(self.vocabulary.shape.statuses),
            effect=None if responds else rng.choice(("email", "export", "export", "charge")),
        )

    def hop(self, service: str, source: Source, taken: Collection[str]) -> Hop:
        return self._hop(service, source, taken, self._idiom(HOP_IDIOMS, source.style))

    def renaming_hops(
        self, source: Source, taken: Mapping[str, Collection[str]]
    ) -> list[Hop] | None:
        """A chain with one `hop` in each service of `taken`, if all happen to rename the field.

        Most chains are refused, so the numbers are drawn first, and hops are built from them later.
        """
        idioms, numbers, style = [], [], source.style
        for _ in taken:
            idioms.append(idiom := self._idiom(HOP_IDIOMS, style))
            numbers += self._numbers_for_a_hop(idiom)
            style = idiom.offered_style(style)
        if any(idiom.passing is not Passing.RENAMED for idiom in idioms):
            return None
        drawer = replace(self, rng=copy(self.rng))
        drawer.rng.random = iter(numbers).__next__
        hops: list[Hop] = []
        for (service, features), idiom in zip(taken.items(), idioms, strict=True):
            hops.append(drawer._hop(service, hops[-1].offers if hops else source, features, idiom))
        return hops

    def _numbers_for_a_hop(self, idiom: HopIdiom) -> list[float]:
        """As many random numbers as `_hop` takes."""
        draw, passing = self.rng.random, idiom.passing
        if passing is not Passing.RENAMED:
            return [draw(), draw(), draw()] if passing is Passing.UNTOUCHED else [draw(), draw()]
        numbers = [draw(), draw(), for_cleanup := draw(), draw(), draw(), draw()]
        return [*numbers, draw()] if for_cleanup < _CLEANUP_CHANCE else numbers

    def _hop(self, service: str, source: Source, taken: Collection[str], idiom: HopIdiom) -> Hop:
        feature = self._feature(idiom.between, taken)
        if idiom.between is Between.RELAY:
            address = f"{service}.{feature}"
        else:
            address = f"/{feature}/{self.vocabulary.plural}" + "/{id}" * (source.style not in LISTS)
        key, reading = source.key, None
        if idiom.passing is Passing.RENAMED:
            key = self.rng.choice([name for name in self.subject.passed_on_as if name != key])
            reading = self._reading(source.style, may_miss_a_cent=True)
        keeps_version = idiom.passing is Passing.UNTOUCHED and chance(self.rng, 0.5)
        arrangement = self._idiom(ADDRESSINGS, source.style)
        return Hop(
            service, feature, source, idiom, arrangement, address, key, reading, keeps_version
        )

    def _reading(self, style: Style, *, may_miss_a_cent: bool) -> Reading:
        """A fault must show in every draw of traffic, so it is left out where it might not."""
        cleanup = self._idiom(CLEANUP_IDIOMS, style) if chance(self.rng, _CLEANUP_CHANCE) else None
        if cleanup and cleanup.is_a_cent_short and may_miss_a_cent:
            cleanup = None
        alias = self.rng.choice(self.subject.new_names)
        return Reading(self._idiom(PARSE_IDIOMS, style), cleanup, alias)

    def _library(self, arrangement: Idiom) -> str | None:
        """Its name says nothing of the operation that its records come from."""
        while arrangement in _LIBRARY_WORDS:
            words = (_LIBRARY_OWNERS, (self.vocabulary.resource, "shared", "core"))
            name = "_".join(map(self.rng.choice, (*words, _LIBRARY_WORDS[arrangement])))
            if name not in self.libraries:
                return name
        return None

    def _feature(self, sort: Style | Between, taken: Collection[str]) -> str:
        return self.rng.choice([name for name in _FEATURES[sort] if name not in taken])

    def _idiom(self, idioms: Sequence[IdiomT], style: Style) -> IdiomT:
        if (choices := self._choices.get((id(idioms), style))) is None:
            allowed = [
                idiom
                for idiom in idioms
                if style in idiom.styles
                and self.subject.type in idiom.types
                and idiom.level <= self.level
                and (self.with_held_out or not idiom.held_out)
            ]
            steps = list(accumulate(idiom.weight for idiom in allowed))
            choices = self._choices[id(idioms), style] = allowed, steps
        allowed, steps = choices
        idiom: IdiomT = allowed[bisect(steps, self.rng.random() * steps[-1])]
        return idiom


def _suits_a_library(reading: Reading) -> bool:
    """A library has no settings, and does not know what its users do with the value."""
    return not reading.parse.settings and not (reading.cleanup and reading.cleanup.is_a_cent_short)


def idioms_of(module: Module) -> list[Idiom]:
    """Those that the module is written with."""
    reading = getattr(module, "reading", None)
    parts = [
        getattr(each, f.name) for each in filter(None, (module, reading)) for f in fields(each)
    ]
    return [part for part in parts if isinstance(part, Idiom)]
