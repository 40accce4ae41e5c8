"""Judge a drawn incident from what the engine said about its parts.

The engine judges each way of changing a field, and each habit against it, once, on a stand-in
field whose names are placeholders. Only the consumers that it found to break are replayed anew,
for the words of their failures. A fix that amends v2 is replayed in full, unless it is the
strategy's own patch and the same verdicts show that it passes.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

from pydantic import TypeAdapter

from ...contracts.compare import Change, compare
from ...contracts.consumers.declarations import Call, Consumer
from ...contracts.consumers.release import Release
from ...contracts.consumers.replay import Failure, broken_consumers, replay, replay_call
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
from .incident import Incident
from .levels import LEVELS
from .producer import Bystander, Candidate, Producer, write_versions
from .sites import Place
from .themes import DUAL_WRITE, THEMES, Theme
from .ways import TOLERANT, Habit, Subject, Way

_CONSUMERS = TypeAdapter(tuple[Consumer, ...])
_ENDPOINT = Endpoint("POST", "/stand-in")
_PLACE = Place(_ENDPOINT, _ENDPOINT.name, operation_key("POST", _ENDPOINT.path), (), "", None, ())
_NEW_NAMES, _MOVED = ("NAME0", "NAME1", "NAME2"), ("MOVED0", "MOVED1")
_PLACEHOLDER = re.compile("|".join((*_NEW_NAMES, *_MOVED)))
_SAMPLES = {"string": "stable", "integer": 1, "number": 1.5, "boolean": True}
_TYPES = {"number": ("integer", "number", "boolean")}  # by sort; the others hold strings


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
def _served(case: _Case, strategy: str | None) -> Api | None:
    """v2, or what the strategy's own patch makes of it for a consumer that v2 breaks."""
    _, base, revision, changes = _trial(case)
    if strategy is None:
        return revision
    broken = Consumer(name="Broken")
    release = Release(
        base, revision, changes, (), {}, {broken.name: (Failure(0, None, "", ""),)}, {}
    )
    try:
        return read_patch(release, strategy, STRATEGIES[strategy].draft(release)).served(broken)
    except PatchFaultError:
        return None


@cache
def _works(case: _Case, habit: Habit, strategy: str | None) -> bool:
    """Whether a call with the habit is known to work against the changed operation."""
    producer, base, _, _ = _trial(case)
    call = Call(**CallWriter(producer, RandomSource(0)).write(0, 0, habit)[0])
    assert not any(replay_call(call, base)), "Every drawn call must work against v1."
    served = _served(case, strategy)
    return served is not None and not any(replay_call(call, served))


class _Replayer:
    """Replays the consumers of one incident that are known to break."""

    def __init__(self, producer: Producer, places: Sequence[int], revision: Api) -> None:
        self._producer, self._places, self._revision = producer, places, revision
        self._known: dict[tuple[int, Habit], tuple[Failure, ...]] = {}

    def failures(self, member: Member, consumer: Consumer) -> tuple[Failure, ...]:
        at = self._places[member.subject]
        place, alike = self._producer.places[at], (member.subject, member.habits[at])
        # Calls with one habit fail in the same words, unless those quote what was sent.
        if self._producer.side == "request" or alike not in self._known:
            self._known[alike] = replay(consumer, self._revision, {place.key})
        index = [call["operation"] for call in member.calls].index(place.name)
        return tuple(Failure(index, f.read, f.cause, f.reason) for f in self._known[alike])


def judge(drawn: Draw) -> Incident:
    """An incident that plays exactly as what `load_incident` makes of the same scenario."""
    producer, (v1, v2) = drawn.producer, drawn.versions
    cases = [
        _Case(subject.side, subject.ways, change.way, subject.schema["type"])
        for subject, change in zip(producer.subjects, drawn.changes, strict=True)
    ]
    places = [change.place for change in drawn.changes]

    def works(member: Member, strategy: str | None) -> bool:
        for index, case in enumerate(cases):
            habit = member.habits[places[index]] if index == member.subject else TOLERANT
            if not _works(case, habit, strategy):
                return False
        return True

    # Calls that work against v2 matter only to a patch that amends it, so they are read late.
    breaks = [not works(member, None) for member in drawn.members]
    consumers = _CONSUMERS.validate_python(
        [
            declared if broken else _without_calls(declared)
            for declared, broken in zip(drawn.graph["consumers"], breaks, strict=True)
        ]
    )
    replayer = _Replayer(producer, places, v2.api)
    caused = {
        consumer.name: replayer.failures(member, consumer) if broken else ()
        for member, consumer, broken in zip(drawn.members, consumers, breaks, strict=True)
    }
    release = Release(
        base=v1.api,
        revision=v2.api,
        changes=_changes(drawn, cases),
        consumers=consumers,
        preexisting=dict.fromkeys(caused, frozenset()),
        caused=caused,
        affected=broken_consumers(consumers, caused),
    )

    # Every drawn call works against v1, so only an amendment can break a consumer that v2 spares.
    affected = replace(release, consumers=tuple(c for c in consumers if c.name in release.affected))

    def release_for(strategy: str, patch: Mapping[str, Json]) -> Release:
        """The release with every call whose verdict under the patch is not known."""
        if not STRATEGIES[strategy].amends:
            return affected
        mended = all(works(member, strategy) for member in drawn.members)
        if mended and patch == STRATEGIES[strategy].draft(release):
            return replace(release, consumers=())
        return replace(release, consumers=_CONSUMERS.validate_python(drawn.graph["consumers"]))

    return Incident(drawn.graph, drawn.constraints, release, release_for)


def _without_calls(declared: Mapping[str, Json]) -> dict[str, Json]:
    """What the strategies and the feeds need of a consumer."""
    card = {key: declared[key] for key in ("name", "pinned_version", "can_redeploy")}
    if "feeds" in declared["spec_excerpt"]:
        card["spec_excerpt"] = {"feeds": declared["spec_excerpt"]["feeds"]}
    return card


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
    return replace(
        change,
        path=format_path(field, place.name),
        message=_PLACEHOLDER.sub(lambda match: words[match[0]], change.message),
        operation=place.key,
        field=field,
        renamed_to=change.renamed_to and words[change.renamed_to],
        status=change.status and place.endpoint.status,
        witness=None,
        accepted_by=None,
        witness_field=None,
    )


def warm_up() -> None:
    """Have the engine judge the cases of the levels from 3 on, with each habit."""
    for theme in (theme for theme in THEMES if LEVELS[-1].candidates % theme.ways == 0):
        # The strategies that amend v2 are many to try, so only where most fixes are set.
        strategies = (None, *theme.contested)
        for sort, options in theme.options.items():
            for ways, kind in product(options, _TYPES.get(sort, ("string",))):
                cases = [_Case(theme.side, ways, way, kind) for way in ways]
                for case, habit, strategy in product(cases, _habits(theme, ways), strategies):
                    _works(case, habit, strategy)


def _habits(theme: Theme, ways: tuple[Way, ...]) -> list[Habit]:
    habits = [TOLERANT, *(Habit(way) for way in ways)]
    habits += [Habit(way, minds_value=True) for way in ways if way.renames]
    if DUAL_WRITE in theme.contested:
        informed = [habit._replace(strict="informed") for habit in habits]
        habits += informed + [h._replace(strict="uninformed") for h in habits if h.fragile]
    return habits
