"""Judge a drawn incident from what the engine said about its parts.

The engine judges each way of changing a field, and each habit against it, once, on a stand-in
field whose names are placeholders. A fix that amends v2 is replayed in full, unless it is the
strategy's own patch and the same verdicts show that it passes.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import product
from typing import NamedTuple

from pydantic import TypeAdapter

from ...contracts.compare import Change, compare
from ...contracts.consumers.declarations import Call, Consumer
from ...contracts.consumers.release import Release
from ...contracts.consumers.replay import Failure, broken_consumers, replay_call
from ...contracts.migration import STRATEGIES, PatchFaultError, read_patch
from ...contracts.model import Api, Json, Schema, Side
from ...contracts.openapi.normalise import normalise
from ...contracts.paths import format_path, operation_key
from ..domains.declarations import one_of
from ..domains.templates import Endpoint
from ..randomness import RandomSource
from .calls import CallWriter
from .consumers import Member
from .generator import Draw
from .incident import Incident, Replays, release_of
from .producer import Bystander, Candidate, Producer, write_versions
from .sites import Place
from .themes import NULLABLE_RENAMES, THEMES, TWO_RENAMES, with_null
from .ways import TOLERANT, Habit, Subject, Way

_CONSUMERS = TypeAdapter(tuple[Consumer, ...])
_ENDPOINT = Endpoint("POST", "/stand-in")
_PLACE = Place(_ENDPOINT, _ENDPOINT.name, operation_key("POST", _ENDPOINT.path), (), "", None, ())
_NEW_NAMES, _MOVED = ("NAME0", "NAME1"), ("MOVED0", "MOVED1")
_PLACEHOLDER = re.compile("|".join(("FIELD", *_NEW_NAMES, *_MOVED)))
_SAMPLES = {"string": "stable", "integer": 1, "number": 1.5, "boolean": True}
_TYPES = {"number": ("integer", "number", "boolean")}  # by sort; the others hold strings

_Fault = tuple[str | None, str, str]  # as `replay_call` gives it


class _Case(NamedTuple):
    """All that decides the engine's verdicts on one changed field."""

    side: Side
    ways: tuple[Way, ...]
    way: Way
    type: str


class _Trial(NamedTuple):
    producer: Producer
    base: Api
    revision: Api
    changes: tuple[Change, ...]


@cache
def _trial(case: _Case) -> _Trial:
    side, ways, way, kind = case
    schema: Schema = {"type": kind, "description": "The field that changes."}
    moved = _MOVED if any(each.value == "enum" for each in ways) else ()
    if moved:
        schema["enum"] = ["stable", *(moved if side == "request" else ())]
    subject = Subject(side, ways, "FIELD", schema, one_of([_SAMPLES[kind]]), _NEW_NAMES, moved)
    other = Bystander("other", {"type": "boolean"}, one_of([True]))
    producer = Producer(
        "", ("1", "2"), side, "", [_PLACE], [subject, other], [subject], [other], False
    )
    base, revision = (normalise(v.document) for v in write_versions(producer, [Candidate(0, way)]))
    changes = tuple(change for change in compare(base, revision) if change.verdict != "safe")
    return _Trial(producer, base, revision, changes)


@cache
def _served(case: _Case, strategy: str | None, breaks: bool) -> Api | None:
    """v2, or what the strategy's own patch makes of it for a consumer, if v2 `breaks` it."""
    _, base, revision, changes = _trial(case)
    if strategy is None:
        return revision
    consumer = Consumer(name="Caller")
    caused = {consumer.name: (Failure(0, None, "", ""),) * breaks}
    release = Release(base, revision, changes, (), {}, caused, {})
    try:
        return read_patch(release, strategy, STRATEGIES[strategy].draft(release)).served(consumer)
    except PatchFaultError:
        return None


@cache
def _faults(case: _Case, habit: Habit, strategy: str | None) -> tuple[_Fault, ...] | None:
    """How a call with the habit fails against the changed operation. None: it is not known."""
    producer, base, _, _ = _trial(case)
    call = Call(**CallWriter(producer, RandomSource(0)).write_all(0, [habit])[0][0])
    assert not any(replay_call(call, base)), "Every drawn call must work against v1."
    # Another field may break a consumer that is tolerant of this one.
    breaks = habit.fragile is None or bool(strategy and _faults(case, habit, None))
    served = _served(case, strategy, breaks)
    return None if served is None else tuple(replay_call(call, served))


def _failing(drawn: Draw, cases: Sequence[_Case], strategy: str | None) -> list[Member]:
    """Those whose own calls are not known to work."""
    # Whoever does not read a field, or sends it as everyone may, is tolerant of it.
    if any(_faults(case, TOLERANT, each) != () for case in cases for each in {strategy, None}):
        return list(drawn.members)
    places = [change.place for change in drawn.changes]
    return [
        member
        for member in drawn.members
        if (habit := member.habits[places[member.subject]]) is not TOLERANT
        and _faults(cases[member.subject], habit, strategy) != ()
    ]


def judge(drawn: Draw) -> Incident:
    """An incident that plays exactly as what `load_incident` makes of the same scenario."""
    cases = [
        _Case(subject.side, subject.ways, change.way, subject.schema["type"])
        for subject, change in zip(drawn.producer.subjects, drawn.changes, strict=True)
    ]
    changes, failing = _changes(drawn, cases), _failing(drawn, cases, None)
    dependants = [member for member in drawn.members if member.fed_by in failing]
    affected = frozenset([member.name for member in failing + dependants])
    replays = partial(_replays, drawn, cases, changes, failing, affected)
    # Each consumer reads its own subject from every operation.
    nullable = [bool(drawn.layout.nullable) and case.way.value == "null" for case in cases]
    readers = frozenset([member.name for member in drawn.members if nullable[member.subject]])
    return Incident(drawn.graph, drawn.constraints, changes, affected, readers, replays)


def _replays(
    drawn: Draw,
    cases: Sequence[_Case],
    changes: tuple[Change, ...],
    failing: Sequence[Member],
    affected: frozenset[str],
) -> Replays:
    if not drawn.producer.renames_responses:  # Other failures may quote what was sent.
        return Replays.whole(release_of(drawn.graph))
    # Every drawn call works against v1, so only an amendment can break a consumer that v2 spares.
    # Until one is proposed, such a consumer's name is all that matters.
    declared = drawn.graph["consumers"]
    broken = _CONSUMERS.validate_python([each for each in declared if each["name"] in affected])
    by_name = {consumer.name: consumer for consumer in broken}
    caused: dict[str, tuple[Failure, ...]] = {member.name: () for member in drawn.members}
    caused |= {member.name: _failures(drawn, member, cases[member.subject]) for member in failing}
    v1, v2 = drawn.versions
    release = Release(
        base=v1.api,
        revision=v2.api,
        changes=changes,
        consumers=tuple([by_name.get(name) or _name_alone(name) for name in caused]),
        preexisting=dict.fromkeys(caused, frozenset()),
        caused=caused,
        affected=broken_consumers(broken, caused),
    )
    of_broken = replace(release, consumers=broken)

    def release_for(strategy: str, patch: Mapping[str, Json]) -> Release:
        """The release with every call whose verdict under the patch is not known."""
        if not STRATEGIES[strategy].amends:
            return of_broken
        if not _failing(drawn, cases, strategy) and patch == STRATEGIES[strategy].draft(release):
            return replace(release, consumers=())
        return replace(release, consumers=_CONSUMERS.validate_python(declared))

    return Replays(release, release_for)


@lru_cache(maxsize=2048)
def _name_alone(name: str) -> Consumer:
    return Consumer(name=name)


def _failures(drawn: Draw, member: Member, case: _Case) -> tuple[Failure, ...]:
    """The stand-in's failures as the member's."""
    at, subject = drawn.changes[member.subject].place, drawn.producer.subjects[member.subject]
    place = drawn.producer.places[at]
    index = [call["operation"] for call in member.calls].index(place.name)
    names = dict(zip(("FIELD", *_NEW_NAMES), (subject.name, *subject.new_names), strict=True))
    named = partial(_PLACEHOLDER.sub, lambda match: place.prefix + names[match[0]])
    return tuple(
        Failure(index, read and named(read), named(cause), f"{place.name}: {named(reason)}")
        for read, cause, reason in _faults(case, member.habits[at], None) or ()
    )


def _changes(drawn: Draw, cases: list[_Case]) -> tuple[Change, ...]:
    producer, found = drawn.producer, []
    positions = {field.name: index for index, field in enumerate(producer.fields)}
    for subject, candidate, case in zip(producer.subjects, drawn.changes, cases, strict=True):
        for change in _trial(case).changes:
            order = (candidate.place, _rank(change.kind), positions[subject.name])
            found.append((order, _named(change, subject, producer.places[candidate.place])))
    return tuple(change for _, change in sorted(found, key=lambda entry: entry[0]))


def _rank(kind: str) -> int:
    """The engine lists what an object requires, then what it loses, then its fields' values."""
    return 0 if kind.startswith("property-became") else 1 if "property" in kind else 2


def _named(change: Change, subject: Subject, place: Place) -> Change:
    """The stand-in's change as a change to the subject."""
    words = dict(zip((*_NEW_NAMES, *_MOVED), (*subject.new_names, *subject.moved), strict=False))
    field = (*place.path, subject.name) if change.field else ()
    return Change(
        path=format_path(field, place.name),
        kind=change.kind,
        verdict=change.verdict,
        message=_PLACEHOLDER.sub(lambda match: words[match[0]], change.message),
        witness=None,
        operation=place.key,
        side=change.side,
        field=field,
        location=change.location,
        renamed_to=change.renamed_to and words[change.renamed_to],
        status=change.status and place.endpoint.status,
    )


def warm_up() -> None:
    """Have the engine judge the cases of every theme, with each habit."""
    for theme in (*THEMES, NULLABLE_RENAMES):
        # The strategies that amend v2 are many to try, so only where most fixes are set.
        amending = (name for name, strategy in STRATEGIES.items() if strategy.amends)
        strategies = (None, *(amending if theme in (TWO_RENAMES, NULLABLE_RENAMES) else ()))
        for sort, options in theme.options.items():
            for ways, kind in product(options, _TYPES.get(sort, ("string",))):
                made = list(ways)
                if theme is NULLABLE_RENAMES:
                    made = [with_null(way, nullable) for way in ways for nullable in (False, True)]
                cases = [_Case(theme.side, ways, way, kind) for way in made]
                for case, habit, strategy in product(cases, _habits(theme.side, ways), strategies):
                    _faults(case, habit, strategy)


def _habits(side: Side, ways: tuple[Way, ...]) -> list[Habit]:
    habits = [TOLERANT, *(Habit(way) for way in ways)]
    habits += [Habit(way, minds_value=True) for way in ways if way.renames]
    if side == "response" and all(way.renames for way in ways):
        informed = [habit._replace(strict="informed") for habit in habits]
        habits += informed + [h._replace(strict="uninformed") for h in habits if h.fragile]
    return habits
