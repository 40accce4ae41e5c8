"""Draw an incident: the producer, then the consumers and the constraints, and last the change.

Why no half tells. Each changed field has several candidates: operations that share it, times ways
of changing it. They are dealt at random to the field's slots in a layout, and each slot's consumers
cope with every candidate but their own. The release is chosen last. So v1, the consumers and the
constraints say no more than the layout does about who breaks, how many do, or what mends them.
And since the candidates were dealt at random, the change says nothing about any of these.

Why every fix is set among renamed response fields. No alias mends any other change, so any other
change would tell a player to leave the alias out. For the same reason, no constraint forbids a
strategy outright: each names consumers, and holds only if the change does something to one of them.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple, get_args

from ...contracts.migration import STRATEGIES
from ...contracts.model import Json
from ..core.options import DEFAULT_DIFFICULTY
from ..domains.business import materials
from ..domains.declarations import declarations
from ..domains.templates import Material, Service
from ..randomness import RandomSource
from .constraints import TOPICS, Constraint, conditional, constraint_of
from .consumers import Group, Makeup, Member, declaration, draw_members
from .layouts import Layout, Picks, releases
from .levels import LEVELS, Purpose, plan_for
from .producer import Candidate, Producer, Version, write_versions
from .producer_draws import draw_producer
from .sites import sites_of
from .themes import strategies_for, with_null
from .ways import UNCHANGED

_DECOY_DEFEATS = (*combinations(STRATEGIES, 1), *combinations(STRATEGIES, 2))


class Draw(NamedTuple):
    """An incident before the engine has judged it."""

    graph: dict[str, Json]
    constraints: tuple[Constraint, ...]
    producer: Producer
    changes: Sequence[Candidate]
    members: Sequence[Member]  # in the order of the graph's consumers
    versions: tuple[Version, Version]
    layout: Layout
    groups: Sequence[Sequence[Group]]  # one for each slot of the layout

    def graph_under(self, picks: Picks) -> dict[str, Json]:
        _, v2 = write_versions(self.producer, _changes(self.groups, picks))
        return {**self.graph, "producer_spec_v2": v2.document}

    def possible_graphs(self) -> Iterator[dict[str, Json]]:
        """The graph under each release. A filter must pass them all, or it would favour some."""
        for outcomes in releases(self.layout).values():
            yield from (self.graph_under(picks) for outcome in outcomes for picks in outcome)


def draw(
    material: Material,
    difficulty: int,
    rng: RandomSource,
    affected: int | None = None,
    purpose: Purpose = "fix",
) -> Draw:
    """Given `affected`, so many consumers break, and the graph is drawn alike for every number.

    It may be anything from 0 to the level's own.
    """
    level, for_fix = LEVELS[difficulty - 1], purpose != "tracing"
    layout, services = plan_for(material, level, purpose, affected)
    service, settings = rng.choice(services)
    setting = rng.weighted(settings, [each.theme.weight for each in settings])
    hops = rng.choice(level.hops)
    # At level 1, the fields that might have changed take the room of the one that cannot.
    bystanders = 0 if difficulty == 1 and len(layout.fields) > 1 else level.bystanders
    producer = draw_producer(
        service, setting, len(layout.fields), bystanders, bool(hops), material.spell, rng
    )

    ways = frozenset([way for subject in producer.subjects for way in subject.ways])
    strategies = rng.shuffled(strategies_for(producer.side, ways))  # by the layout's numbers
    groups = _deal(producer, layout, strategies, for_fix, rng)
    makeup = Makeup(
        hops=hops if producer.forwards else 0,
        idle=layout.idle,
        strict=difficulty > 1,
        ready_for_values=bool(layout.nullable),
    )
    descriptions = _callers(service, producer, layout.consumers)
    names = rng.sample(list(descriptions), layout.consumers)
    members = draw_members(producer, groups, makeup, names, material.spell, rng)
    constraints: tuple[Constraint, ...] = ()
    if for_fix:
        facts = _on_affected(members, rng) + _on_nullable(members, layout, strategies, rng)
        constraints = _filled_up(facts, level.constraints, rng)

    outcomes = releases(layout)[level.most_affected if affected is None else affected]
    changes = _changes(groups, rng.choice(rng.choice(outcomes)))
    versions = write_versions(producer, changes)
    graph = {
        "producer": service.name,
        "producer_spec_v1": versions[0].document,
        "producer_spec_v2": versions[1].document,
        "consumers": [declaration(each, descriptions, producer.versions[0]) for each in members],
    }
    return Draw(graph, constraints, producer, changes, members, versions, layout, groups)


def warm_up() -> None:
    """Work out what each built-in service can stage at the level that most episodes use."""
    for material in materials("train"):
        for purpose in get_args(Purpose):
            plan_for(material, LEVELS[DEFAULT_DIFFICULTY - 1], purpose, None)
        for service in material.services:
            for site in sites_of(service):
                for field in site.fields:
                    declarations(field)


def _changes(groups: Sequence[Sequence[Group]], picks: Picks) -> list[Candidate]:
    changes = [own[pick].change for own, pick in zip(groups, picks, strict=False)]
    if len(picks) == len(groups):
        return changes
    return [
        Candidate(place, with_null(way, subject == picks[-1]))
        for subject, (place, way) in enumerate(changes)
    ]


def _callers(service: Service, producer: Producer, count: int) -> Mapping[str, str]:
    """Those whose descriptions suit the traffic, with enough of them to choose from."""
    if any(place.endpoint.method != "GET" for place in producer.places):
        return service.writers
    readers = service.readers
    return readers if len(readers) >= count else {**readers, **service.writers}


def _deal(
    producer: Producer, layout: Layout, able: Sequence[str], for_fix: bool, rng: RandomSource
) -> list[list[Group]]:
    """Give each slot a candidate."""
    places, groups = range(len(producer.places)), []
    for subject, slots in zip(producer.subjects, layout.fields, strict=True):
        dealt = rng.shuffled([Candidate(place, way) for place in places for way in subject.ways])
        own = []
        for size, labels, changes in slots:
            if for_fix:
                defeats = _all_but(frozenset([able[label % len(able)] for label in labels]))
            else:  # Nothing hangs on pins and the like, which are there to be ignored.
                defeats = rng.choice(_DECOY_DEFEATS)
            own.append(Group(dealt.pop() if changes else Candidate(0, UNCHANGED), size, defeats))
        groups.append(own)
    return groups


@cache
def _all_but(strategies: frozenset[str]) -> tuple[str, ...]:
    return tuple(name for name in STRATEGIES if name not in strategies)


def _on_affected(members: Sequence[Member], rng: RandomSource) -> list[Constraint]:
    named: dict[str, list[str]] = {}
    for member in members:
        for strategy in member.rules_out:
            named.setdefault(strategy, []).append(member.name)
    return [
        conditional("if_affected", sorted(names), rng.choice(TOPICS[strategy].conditional))
        for strategy, names in named.items()
    ]


def _on_nullable(
    members: Sequence[Member], layout: Layout, strategies: Sequence[str], rng: RandomSource
) -> list[Constraint]:
    """One reader stands for each field that may become nullable."""
    readers = {
        rng.choice([member.name for member in members if member.subject == subject]): slot
        for subject, slot in enumerate(layout.nullable)
    }
    return [
        conditional("if_reads_nullable", sorted(names), rng.choice(TOPICS[strategy].conditional))
        for label, strategy in enumerate(strategies)
        if (names := [name for name, slot in readers.items() if label not in slot.mended_by])
    ]


def _filled_up(facts: list[Constraint], count: int, rng: RandomSource) -> tuple[Constraint, ...]:
    """With harmless ones, on the subjects that the others leave alone."""
    used = {strategy for fact in facts for strategy in fact.forbids}
    unused = [topic for strategy, topic in TOPICS.items() if strategy not in used]
    spare = rng.sample(unused, max(count - len(facts), 0))
    return tuple(rng.shuffled(facts + [constraint_of(rng.choice(t.harmless)) for t in spare]))
