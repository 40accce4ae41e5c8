"""Draw an incident: the producer, then the consumers, and only then the change.

Why no half tells. Each changed field has four candidates (three at levels 1 and 2): operations
that share it, times ways of changing it. They are dealt at random to as many groups of consumers.
One procedure draws every group: each caller copes with all candidates but its group's, and its
dependants break with it. The release that happens is chosen last, and evenly. So v1 and the
consumers, with their names, order, pins and feeds, are independent of which group is affected,
and each consumer is affected under exactly one candidate in four. The change alone names no
consumer. Everyone calls every operation, so a search for the changed one narrows nothing.

The fix. From level 3, each group has a strategy that is to win if its release happens, and gets
the pins, freezes and details that defeat the others. So these too are alike in all groups. Each
strategy wins a fifth of incidents. dual_write can only win where deprecation_window is forbidden,
so a player who sees the constraints and not the consumers can always be right in those two fifths.
Such a player can do no better: see `hard_to_guess`.

At levels 1 and 2 a wrong fix costs little, so the change and the constraints must say nothing.
A response field is renamed, no constraint forbids anything, and each strategy mends exactly one
of the three groups. So each passes with a chance of a third, given the change, the constraints or
the consumers. Several may pass together: see `_deal_strategies`.
"""

from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from ...contracts.model import Json
from ..domains.business import materials
from ..domains.declarations import declarations
from ..domains.templates import Material, Service
from ..randomness import RandomSource
from .constraints import LEGAL_REMOVAL, TOPICS, Constraint, constraint_of
from .consumers import Group, Makeup, Member, declaration, draw_members
from .levels import LEVELS, Level, Setting, hard_to_guess, services_for, settings_of, small_fixes
from .producer import Candidate, Producer, Version, write_versions
from .producer_draws import draw_producer
from .sites import sites_of
from .themes import (
    ALIAS,
    CONSUMER_PATCH,
    DEPRECATION,
    DUAL_WRITE,
    RESTORING,
    VERSION_BUMP,
    amendments_for,
)
from .ways import Way

_FIRST_HARD_LEVEL = 3
_IDLE_CONSTRAINT_SHARE = 0.1  # of losing strategies that pins or freezes defeat anyway
_LEGAL_SHARE = 0.5  # of removals that only the consumers can mend


class Draw(NamedTuple):
    """An incident before the engine has judged it."""

    graph: dict[str, Json]
    constraints: tuple[Constraint, ...]
    producer: Producer
    changes: Sequence[Candidate]
    members: Sequence[Member]  # in the order of the graph's consumers
    versions: tuple[Version, Version]
    groups: Sequence[Group]  # every release that might have happened, this one included

    def possible_graphs(self) -> Iterator[dict[str, Json]]:
        """The graph under each release. A filter must pass them all, or it would favour some."""
        for group in self.groups:
            _, v2 = write_versions(self.producer, group.changes)
            yield {**self.graph, "producer_spec_v2": v2.document}


def draw(
    material: Material,
    difficulty: int,
    rng: RandomSource,
    affected: int | None = None,
    *,
    for_fix: bool = True,
) -> Draw:
    """`affected` lowers the number of consumers that break, and leaves the graph's size alone."""
    level = LEVELS[difficulty - 1]
    service = rng.choice(services_for(material, level))
    hard = for_fix and difficulty >= _FIRST_HARD_LEVEL
    small = small_fixes(service, level) if for_fix and not hard else []
    settings = small or (hard_to_guess if hard else settings_of)(service, level)
    setting = rng.weighted(settings, [sum(each.odds.values()) for each in settings])
    theme, hops = setting.theme, rng.choice(level.hops)
    # At level 1, the names that strict consumers list take the room of the unchanged field.
    shape = replace(level, bystanders=0) if small and difficulty == 1 else level
    producer = draw_producer(service, setting, shape, bool(hops), material.spell, rng)

    callers, hops = rng.choice(level.callers), hops if producer.forwards else 0
    size = callers + hops
    strict = DUAL_WRITE in theme.contested
    makeup = Makeup(callers, hops, size if affected is None else affected, strict, bool(small))
    groups = _draw_groups(producer, setting.odds, level.candidates, rng)
    if small:
        groups = _deal_strategies(groups, rng)
    descriptions = _callers(service, producer, size * len(groups))
    names = rng.sample(list(descriptions), size * len(groups))
    members = draw_members(producer, groups, makeup, names, material.spell, rng)

    changes, winner, _ = rng.choice(groups)
    felt = [change.way for change in changes[: makeup.affected]]
    if small:
        topics = rng.sample(list(TOPICS.values()), level.constraints)
        constraints = tuple(constraint_of(rng.choice(topic.harmless)) for topic in topics)
    else:
        constraints = _draw_constraints(setting, felt, winner, level, rng)
    if any(CONSUMER_PATCH in constraint.forbids for constraint in constraints):
        for member in members:
            member.can_redeploy = False
    versions = write_versions(producer, changes)
    graph = {
        "producer": service.name,
        "producer_spec_v1": versions[0].document,
        "producer_spec_v2": versions[1].document,
        "consumers": [declaration(each, descriptions, producer.versions[0]) for each in members],
    }
    return Draw(graph, constraints, producer, changes, members, versions, groups)


def warm_up() -> None:
    """Work out what each built-in service can stage at the level that most episodes use."""
    level = LEVELS[_FIRST_HARD_LEVEL - 1]
    for material in materials("train"):
        for service in services_for(material, level):
            hard_to_guess(service, level)
            for site in sites_of(service):
                for field in site.fields:
                    declarations(field)


def _callers(service: Service, producer: Producer, count: int) -> Mapping[str, str]:
    """Those whose descriptions suit the traffic, with enough of them to choose from."""
    if any(place.endpoint.method != "GET" for place in producer.places):
        return service.writers
    readers = service.readers
    return readers if len(readers) >= count else {**readers, **service.writers}


def _draw_groups(
    producer: Producer, odds: Mapping[str, float], count: int, rng: RandomSource
) -> list[Group]:
    places = range(len(producer.places))
    dealt = [
        rng.shuffled([Candidate(place, way) for place in places for way in subject.ways])
        for subject in producer.subjects
    ]
    # Evenly spaced draws give each group the right odds, and keep the mix of winners steady, so
    # that the number of pins or freezes in the graph says next to nothing.
    strategies, steps, start = list(odds), list(accumulate(odds.values())), rng.random()
    return [
        Group(changes, strategies[bisect(steps[:-1], (start + index) / count * steps[-1])])
        for index, changes in enumerate(zip(*dealt, strict=True))
    ]


def _deal_strategies(groups: Sequence[Group], rng: RandomSource) -> list[Group]:
    """Give each strategy to one of three groups. dual_write goes with deprecation_window."""
    third, spare = rng.shuffled([VERSION_BUMP, CONSUMER_PATCH])
    winners, shared = rng.shuffled([ALIAS, DEPRECATION, third]), rng.choice(groups)
    return [
        Group(group.changes, winner, spare if group is shared else "")
        for group, winner in zip(groups, winners, strict=True)
    ]


def _draw_constraints(
    setting: Setting, ways: Sequence[Way], winner: str, level: Level, rng: RandomSource
) -> tuple[Constraint, ...]:
    """Forbid each rival that nothing else defeats."""
    theme = setting.theme
    able = amendments_for(theme.side, ways) if ways else []
    if level.operations == 1 and winner == DEPRECATION and able:
        winner = able[0]  # This level has no theme of its own for an alias or for dual_write.
    forbidden = [name for name in able if name != winner and name not in theme.contested]
    if DUAL_WRITE in theme.contested:
        # One of the two is always forbidden, and as often whether or not the other wins.
        odds = [setting.odds[name] for name in RESTORING]
        left = winner if winner in RESTORING else rng.weighted(RESTORING, odds)
        forbidden += [name for name in RESTORING if name != left]
    # Where these two are as likely as their rivals, forbidding one at times would favour it
    # whenever it is allowed.
    for name in () if DUAL_WRITE in theme.contested else (VERSION_BUMP, CONSUMER_PATCH):
        if rng.random() < _IDLE_CONSTRAINT_SHARE and name != winner:
            forbidden.append(name)

    facts, topics = [], dict(TOPICS)
    removal = able == list(RESTORING) and len(ways) == 1
    if removal and winner == CONSUMER_PATCH and rng.random() < _LEGAL_SHARE:
        facts.append(LEGAL_REMOVAL)
        for name in constraint_of(LEGAL_REMOVAL).forbids:
            del topics[name]
    facts += [rng.choice(topics.pop(name).forbidding) for name in forbidden if name in topics]
    spare = min(level.constraints - len(facts), len(topics))
    facts += [rng.choice(topic.harmless) for topic in rng.sample(list(topics.values()), spare)]
    return tuple(map(constraint_of, rng.shuffled(facts)))
