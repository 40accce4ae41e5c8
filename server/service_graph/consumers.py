"""Draw the consumers: one group for each candidate release, and all groups in the same way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from ...contracts.model import Json
from ..randomness import RandomSource
from .calls import CallWriter
from .producer import Candidate, Producer
from .themes import ALIAS, CONSUMER_PATCH, RESTORING, VERSION_BUMP
from .ways import TOLERANT, Habit

# Of a group's own callers, where pins (or freezes) are to defeat a strategy. It is high so that
# a wrong guess leaves most of them broken.
_BLOCKING_SHARE = 0.8
_QUALIFIERS = ("source", "synced", "cached", "reported", "latest", "recorded", "current", "origin")


class Group(NamedTuple):
    """A candidate release, with the strategy that is to work if it is the one that happens."""

    changes: Sequence[Candidate]  # one for each subject
    winner: str
    second_winner: str = ""  # version_bump or consumer_patch, where that is to work as well


class Makeup(NamedTuple):
    """What every group consists of."""

    callers: int  # who break by their own calls
    hops: int  # of the chain of dependants behind the first caller, with one consumer at each
    affected: int  # so many of them really break, callers first
    strict: bool  # each consumer has a call that rejects unknown fields
    unanimous: bool  # all of its members have the same pin and the same freeze


class Forward(NamedTuple):
    source: "Member"
    name: str
    stem: str  # the field that it began as


@dataclass(slots=True, eq=False)
class Member:
    name: str
    subject: int  # the one that it reads, and the only one whose change may break its calls
    habits: list[Habit]  # one for each place
    layer: int  # it takes a feed from the layer below, unless it is in the lowest
    upstream: "Member | None"  # the consumer whose failure is to reach it
    pinned: bool
    can_redeploy: bool
    calls: list[dict[str, Json]] = field(default_factory=list)
    feed: dict[str, Json] | None = None
    consumed: set[str] = field(default_factory=set)
    at_risk: Forward | None = None  # what it forwards that its group's release breaks


def draw_members(
    producer: Producer,
    groups: Sequence[Group],
    makeup: Makeup,
    names: Sequence[str],
    spell: Callable[[str], str],
    rng: RandomSource,
) -> list[Member]:
    size, members = makeup.callers + makeup.hops, []
    for index, group in enumerate(groups):
        members += _group(producer, group, makeup, names[index * size : (index + 1) * size], rng)
    writer = CallWriter(producer, rng)
    for member in members:
        for place, habit in enumerate(member.habits):
            call, consumed = writer.write(place, member.subject, habit)
            member.calls.append(call)
            member.consumed.update(consumed)
    if makeup.hops:
        _connect(producer, members, makeup.hops, spell, rng)
    for member in members:
        rng.shuffle(member.calls)
    return rng.shuffled(members)


def _group(
    producer: Producer, group: Group, makeup: Makeup, names: Sequence[str], rng: RandomSource
) -> list[Member]:
    winner, places = group.winner, len(producer.places)
    fragile = min(makeup.callers, makeup.affected)
    defeats = [name not in (winner, group.second_winner) for name in (VERSION_BUMP, CONSUMER_PATCH)]
    unpinned, frozen = (
        [defeat] * len(names) if makeup.unanimous else _blockers(defeat, fragile, len(names), rng)
        for defeat in defeats
    )
    members: list[Member] = []
    for index, name in enumerate(names):
        subject = index % len(producer.subjects)
        place, way = group.changes[subject]
        habits = [TOLERANT] * places
        uninformed = makeup.strict and index < fragile and winner not in RESTORING
        if index < fragile:
            minds_value = way.renames and winner != ALIAS
            habits[place] = Habit(way, minds_value, "uninformed" if uninformed else "")
        # A list of every name would take level 1's outline over its limit.
        if makeup.strict and not uninformed and not producer.subjects[subject].has_three_renames:
            place = rng.below(places)
            habits[place] = Habit(habits[place].fragile, habits[place].minds_value, "informed")
        # Callers take feeds too, so that a feed does not mark a consumer as a dependant.
        hop = index - makeup.callers + 1
        layer = hop if hop > 0 else index % (makeup.hops + 1)
        upstream = members[0 if hop == 1 else -1] if hop > 0 and index < makeup.affected else None
        members.append(
            Member(name, subject, habits, layer, upstream, not unpinned[index], not frozen[index])
        )
    return members


def _blockers(to_defeat: bool, fragile: int, size: int, rng: RandomSource) -> list[bool]:
    """Who has no pin, or who is frozen. Only those of the first `fragile` members matter."""
    flags = [rng.random() < _BLOCKING_SHARE for _ in range(size)]
    if not to_defeat:
        flags[:fragile] = [False] * fragile
    elif fragile and not any(flags[:fragile]):
        flags[rng.below(fragile)] = True
    return flags


def _connect(
    producer: Producer,
    members: Sequence[Member],
    hops: int,
    spell: Callable[[str], str],
    rng: RandomSource,
) -> None:
    """Every call forwards a field, and everyone above the lowest layer reads one from a feed."""
    below: list[Forward] = []  # what the layer below forwards that no candidate breaks
    for layer in range(hops + 1):
        sound: list[Forward] = []
        for member in (member for member in members if member.layer == layer):
            qualifiers = rng.sample(_QUALIFIERS, max(len(member.calls), 2) + (hops > 1))
            for call, path, at_risk in _forwarded_reads(producer, member):
                stem = path.rpartition(".")[2]
                forward = Forward(member, _published(spell, qualifiers.pop(), stem), stem)
                call.setdefault("forwards", {})[path] = forward.name
                if at_risk:
                    member.at_risk = forward
                else:
                    sound.append(forward)
            if layer == 0:
                continue
            taken = member.upstream.at_risk if member.upstream else rng.choice(below)
            assert taken is not None
            member.feed = {"service": taken.source.name, "reads": [taken.name]}
            member.consumed.add(taken.name)
            if hops > 1:
                name = _published(spell, qualifiers.pop(), taken.stem)
                forward = Forward(member, name, taken.stem)
                member.feed["forwards"] = {taken.name: forward.name}
                if member.upstream:
                    member.at_risk = forward
                else:
                    sound.append(forward)
        below = sound


@lru_cache(maxsize=8192)
def _published(spell: Callable[[str], str], qualifier: str, stem: str) -> str:
    return spell(f"{qualifier}_{stem}")


def _forwarded_reads(producer: Producer, member: Member) -> list[tuple[dict[str, Json], str, bool]]:
    """Each with its call, and with whether the release of the member's group breaks it."""
    found = []
    for place, call, habit in zip(producer.places, member.calls, member.habits, strict=True):
        own = place.prefix + producer.subjects[member.subject].name
        for path in call["reads"]:
            telling = path == own or producer.side == "request"
            # A lone call forwards its other read too, or nobody could take a sound feed.
            if telling or len(member.calls) == 1:
                found.append((call, path, telling and habit.fragile is not None))
    return found


def declaration(member: Member, descriptions: Mapping[str, str], version: str) -> dict[str, Json]:
    traffic = {"calls": member.calls}
    if member.feed:
        traffic["feeds"] = [member.feed]
    return {
        "name": member.name,
        "description": descriptions[member.name],
        "fields_consumed": sorted(member.consumed),
        "spec_excerpt": traffic,
        "pinned_version": version if member.pinned else None,
        "can_redeploy": member.can_redeploy,
    }
