"""Draw the consumers: a group for each candidate change. Nothing here knows which will happen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from ...contracts.model import Json, Side
from ..randomness import RandomSource
from .calls import CallWriter
from .producer import Candidate, Producer
from .themes import ALIAS, CONSUMER_PATCH, DEPRECATION, DUAL_WRITE, VERSION_BUMP, may_mend
from .ways import INFORMED, TOLERANT, Habit, Way

# Of the groups that are to defeat both ways of restoring a renamed field. Constraints do the rest.
_STRICT_SHARE = 0.4
_DECOY_STRICT_SHARE = 0.15  # of other consumers: a call rejects unknown fields, and knows them all
_DECOY_FEED_SHARE = 0.4  # of consumers outside a chain: they take a feed that nothing breaks
_QUALIFIERS = ("source", "synced", "cached", "reported", "latest", "recorded", "current", "origin")


class Group(NamedTuple):
    """The consumers that one candidate breaks."""

    change: Candidate
    size: int
    defeats: tuple[str, ...]  # the strategies that must not pass if it happens


class Makeup(NamedTuple):
    hops: int  # the longest chain of dependants, with one consumer at each hop
    idle: int  # consumers in no group
    strict: bool  # some calls reject unknown fields
    ready_for_values: bool  # every caller can handle the new value of a renamed field


@dataclass(slots=True, eq=False)
class Member:
    name: str
    subject: int  # the one that it reads, and the only one whose change may break its calls
    habits: list[Habit]  # one for each place
    calls: list[dict[str, Json]]  # likewise, until they are shuffled. Others may share them.
    consumed: list[str]
    pinned: bool = True
    can_redeploy: bool = True
    rules_out: Sequence[str] = ()  # the strategies that a constraint forbids if it is affected
    feed: dict[str, Json] | None = None
    fed_by: "Member | None" = None  # the caller whose failure its feed would bring


class _Forward(NamedTuple):
    source: Member
    name: str
    stem: str  # the field that it began as


def draw_members(
    producer: Producer,
    groups: Sequence[Sequence[Group]],
    makeup: Makeup,
    names: list[str],
    spell: Callable[[str], str],
    rng: RandomSource,
) -> list[Member]:
    """`groups` has those of each subject. Each consumer takes one of the `names`."""
    writer, places, random = CallWriter(producer, rng), len(producer.places), rng.random
    strict = makeup.strict and producer.renames_responses

    def member(subject: int, at: int, habit: Habit) -> Member:
        habits = [TOLERANT] * places
        habits[at] = habit
        if strict and not habit.strict and random() < _DECOY_STRICT_SHARE:
            at = rng.below(places)
            habits[at] = INFORMED if habits[at] is TOLERANT else habit._replace(strict="informed")
        return Member(names.pop(), subject, habits, *writer.write_all(subject, habits))

    def tolerant(subject: int) -> Member:
        made = member(subject, 0, TOLERANT)
        made.pinned, made.can_redeploy = random() < 0.6, random() < 0.6
        return made

    members: list[Member] = []
    chains: list[list[Member]] = []
    for subject, own in enumerate(groups):
        for group in own:
            if not group.size:
                continue
            hops = 0 if subject else min(makeup.hops, group.size - 1)
            may_be_strict = strict and random() < _STRICT_SHARE
            habit, pinned, can_redeploy, ruled_out = _obstacles(
                producer.side,
                group.change.way,
                group.defeats,
                makeup.ready_for_values,
                may_be_strict,
            )
            for _ in range(group.size - hops):
                members.append(caller := member(subject, group.change.place, habit))
                caller.pinned, caller.can_redeploy = pinned, can_redeploy
            caller.rules_out = ruled_out
            if hops:
                chains.append([members.pop(), *[tolerant(subject) for _ in range(hops)]])
    members += [tolerant(index % len(groups)) for index in range(makeup.idle)]
    if chains:
        _connect(producer, chains, members, spell, rng)
        members += [each for chain in chains for each in chain]
    for each in members:
        # A turn of the list is enough to show that the order of calls means nothing.
        if first := int(random() * places):
            each.calls = each.calls[first:] + each.calls[:first]
    return rng.shuffled(members)


@cache
def _obstacles(
    side: Side, way: Way, defeats: tuple[str, ...], ready_for_value: bool, may_be_strict: bool
) -> tuple[Habit, bool, bool, Sequence[str]]:
    """The callers' habit, pin and freedom to redeploy, and what is left for constraints to do."""
    left = [name for name in defeats if may_mend(name, side, way)]
    minds_value = bool(way.value) and ALIAS in left and not ready_for_value
    strict = may_be_strict and DUAL_WRITE in left and DEPRECATION in left
    ruled_out = [
        name
        for name in left
        if (not minds_value if name == ALIAS else not strict and name in (DUAL_WRITE, DEPRECATION))
    ]
    habit = Habit(way, minds_value, "uninformed" if strict else "")
    return habit, VERSION_BUMP not in left, CONSUMER_PATCH not in left, ruled_out


def _connect(
    producer: Producer,
    chains: Sequence[Sequence[Member]],
    others: Sequence[Member],
    spell: Callable[[str], str],
    rng: RandomSource,
) -> None:
    """Each chain hands on the field that its caller may lose. Others take feeds that are sound."""
    sound: list[_Forward] = []
    for chain in chains:
        for source, dependant in pairwise(chain):
            qualifiers = rng.sample(_QUALIFIERS, len(source.calls) + 2)
            for call, path, at_risk in _forwarded_reads(producer, source):
                stem = path.rpartition(".")[2]
                forward = _Forward(source, _published(spell, qualifiers.pop(), stem), stem)
                call.setdefault("forwards", {})[path] = forward.name
                if at_risk:
                    taken = forward
                else:
                    sound.append(forward)
            if source.feed:
                name = _published(spell, qualifiers.pop(), taken.stem)
                source.feed["forwards"] = {taken.name: name}
                taken = _Forward(source, name, taken.stem)
            _take(dependant, taken)
            dependant.fed_by = chain[0]
    for member in others:
        if rng.random() < _DECOY_FEED_SHARE:
            _take(member, rng.choice(sound))


def _take(member: Member, forward: _Forward) -> None:
    member.feed = {"service": forward.source.name, "reads": [forward.name]}
    member.consumed = sorted([*member.consumed, forward.name])


@lru_cache(maxsize=8192)
def _published(spell: Callable[[str], str], qualifier: str, stem: str) -> str:
    return spell(f"{qualifier}_{stem}")


def _forwarded_reads(producer: Producer, member: Member) -> list[tuple[dict[str, Json], str, bool]]:
    """Each with its call, now the member's own, and with whether its group's change breaks it."""
    member.calls = [call.copy() for call in member.calls]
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
        "fields_consumed": member.consumed,
        "spec_excerpt": traffic,
        "pinned_version": version if member.pinned else None,
        "can_redeploy": member.can_redeploy,
    }
