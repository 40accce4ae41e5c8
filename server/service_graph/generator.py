"""Generate incidents.

The strategy that is to work is drawn first. Its rivals are then defeated, where possible by a
detail of the consumers or the documents, and otherwise by a constraint, so that neither the kind
of change nor the constraints give the answer away.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from pydantic_core import to_json

from ...contracts.migration import STRATEGIES, passing_patch
from ...contracts.model import Json
from ..dice import Dice
from ..material.attempts import UnsupportedError, first_fit, require
from ..material.drafts import Shape
from ..material.templates import Material, Service
from ..material.writing import draw_version, next_major, write_document
from . import changes
from .cast import Caster, Member, declaration
from .changes import Kind
from .constraints import LEGAL_REMOVAL, TOPICS, ruled_out
from .incident import Incident, release_of
from .plots import Plot, Twists, draw_plot, endpoints_with


@dataclass(frozen=True, slots=True)
class Level:
    changes: tuple[int, ...]  # one of each tuple is drawn
    fragile: tuple[int, ...]  # consumers that break by their own calls
    twins: int  # safe consumers for each that breaks
    hops: tuple[int, ...]  # of forwarding
    shape: Shape
    other_fields: int
    constraints: int  # harmless ones fill the list up to this length
    one_strategy: bool = False


LEVELS = (
    Level((1,), (1,), 2, (0,), Shape(2, terse=True), 0, constraints=1),
    Level((1,), (2,), 2, (0,), Shape(4), 1, constraints=2),
    Level((1, 1, 2), (2, 3), 3, (0, 1), Shape(5), 1, constraints=3),
    Level((2,), (3, 4), 3, (2,), Shape(5, 1, references=True), 1, constraints=4),
    Level((3,), (5, 6), 3, (3,), Shape(5, 1, references=True), 1, constraints=4, one_strategy=True),
)

_MAX_BYTES = 45_000  # of the graph, which bounds the prompt
# The kind of change says which schema strategy might work, so those three share one third.
_WINNERS = {
    "field_alias": 0.12,
    "dual_write": 0.08,
    "deprecation_window": 0.12,
    "version_bump": 0.32,
    "consumer_patch": 0.36,
}
# The changes that each of the three schema strategies can mend. None removes an operation.
_MENDS: Mapping[str, Sequence[Kind | None]] = {
    "field_alias": (changes.RESPONSE_RENAMED, changes.REQUEST_RENAMED),
    "dual_write": (changes.RESPONSE_RENAMED, changes.RESPONSE_REMOVED),
    "deprecation_window": (*changes.CONTESTED * 3, *changes.UNCONTESTED, None),
}
_NEW_REQUIREMENT_SHARE = {"version_bump": 0.05, "consumer_patch": 0.25}
_BY_CONSTRAINT_SHARE = 0.04  # of rivals that a constraint defeats although a detail could
_IDLE_CONSTRAINT_SHARE = 0.05  # of rivals that are forbidden although they fail anyway
_FLAGGED_SHARE = 0.35  # of consumers that are unpinned, and of those that are frozen


def generate(material: Material, difficulty: int, rng: Dice) -> Incident:
    level = LEVELS[difficulty - 1]
    services = [
        service
        for service in material.services
        if endpoints_with(service, "request") or endpoints_with(service, "response")
    ]
    if not services:
        raise UnsupportedError("it has no operation with a JSON body of two or more fields")
    # Drawn once, so that no strategy is favoured by being easier to stage.
    winner = rng.weighted(list(_WINNERS), list(_WINNERS.values()))
    try:
        return first_fit(lambda: _draw(material, rng.choice(services), level, winner, rng))
    except UnsupportedError:
        # A document with no JSON responses, say, can never be mended by dual_write.
        return first_fit(lambda: _draw(material, rng.choice(services), level, "version_bump", rng))


def _draw(material: Material, service: Service, level: Level, winner: str, rng: Dice) -> Incident:
    forbidden = [s for s in STRATEGIES if s != winner and rng.random() < _BY_CONSTRAINT_SHARE]
    twists = Twists(
        against_alias=not {"field_alias"} & {winner, *forbidden},
        against_restoring=not {"dual_write", "deprecation_window"} & {winner, *forbidden},
    )
    plots = _draw_plots(service, level, _draw_kinds(winner, level, rng), twists, rng)
    members, hops = _draw_members(plots, level, material.spell, rng)
    version = draw_version(rng)
    consumers = _declare(members, material, version, (winner, *forbidden), rng)
    graph = {
        "producer": service.name,
        **_documents(service.name, version, plots),
        "consumers": consumers,
    }
    require(len(to_json(graph)) <= _MAX_BYTES, "its schemas are too long")

    release = release_of(graph)
    paths = {change.path for change in release.changes}
    require(len(paths) == len(plots), "its changes run into each other")
    expected = sum(member.fragile for member in members) + hops
    require(len(release.affected) == expected, "its consumers do not break as cast")
    safe = [to_json(c).decode() for c in consumers if c["name"] not in release.affected]
    mentions = sum(any(plot.mention in text for plot in plots) for text in safe)
    require(level.twins < 3 or mentions >= 2 * expected, "no other operation has the same fields")

    passing = [strategy for strategy in STRATEGIES if passing_patch(release, strategy)]
    require(winner in passing, "no one strategy mends its changes")
    legal = winner == "consumer_patch" and _removes_one_response_field(plots) and rng.random() < 0.5
    constraints = _constraints(winner, passing, level, [LEGAL_REMOVAL] * legal, rng)
    return Incident(graph, constraints, release)


def _draw_kinds(winner: str, level: Level, rng: Dice) -> list[Kind | None]:
    # Whoever wins, the changes are ones that a schema strategy might have mended.
    lead = winner if winner in _MENDS else rng.weighted(list(_MENDS), [_WINNERS[s] for s in _MENDS])
    kinds = rng.choices(_MENDS[lead], rng.choice(level.changes))
    if rng.random() < _NEW_REQUIREMENT_SHARE.get(winner, 0):
        kinds[0] = rng.choice(changes.NEW_REQUIREMENTS)
    return kinds


def _draw_plots(
    service: Service, level: Level, kinds: Sequence[Kind | None], twists: Twists, rng: Dice
) -> list[Plot]:
    plots: list[Plot] = []
    taken: set[str] = set()
    for kind in kinds:
        plots.append(plot := draw_plot(kind, service, taken, level.shape, twists, rng))
        taken |= {operation.name for operation in (plot.old, plot.sibling) if operation}
    names = [plot.mention for plot in plots]
    require(len(set(names)) == len(names), "its changed fields share their names")
    can_forward = any(plot.side == "response" for plot in plots)
    if endpoints_with(service, "response") and 0 not in level.hops:
        require(can_forward, "it has no response to forward")
    return plots


def _draw_members(
    plots: Sequence[Plot], level: Level, spell: Callable[[str], str], rng: Dice
) -> tuple[list[Member], int]:
    casters = [Caster(plot, level.other_fields, spell, rng) for plot in plots]
    families = [
        (caster := casters[index % len(casters)], caster.family(level.twins))
        for index in range(rng.choice(level.fragile))
    ]
    members = [member for _, family in families for member in family]
    forwarding = [entry for entry in families if entry[0].plot.side == "response"]
    hops = rng.choice(level.hops) if forwarding else 0
    if hops:
        caster, family = rng.choice(forwarding)
        members += caster.chain(family, hops, [m for m in members if m not in family])
    rng.shuffle(members)
    return members, hops


def _declare(
    members: list[Member], material: Material, version: str, spared: Collection[str], rng: Dice
) -> list[dict[str, Json]]:
    """`spared` are the strategies that pins and freezes must not be the ones to defeat."""
    names = rng.sample(list(material.consumers), len(members))
    for member, name in zip(members, names, strict=True):
        member.name = name
    migrated = [member.name for member in members if member.migrated]
    unpinned = _flag(members, migrated, "version_bump" not in spared, rng)
    frozen = _flag(members, [], "consumer_patch" not in spared, rng)
    return [
        {
            **declaration(member, material.consumers[member.name], rng),
            "pinned_version": None if member.name in unpinned else version,
            "can_redeploy": member.name not in frozen,
        }
        for member in members
    ]


def _flag(members: list[Member], given: list[str], hits_fragile: bool, rng: Dice) -> set[str]:
    """As many consumers either way: only whether a fragile one is among them differs."""
    flagged = set(given)
    count = max(round(_FLAGGED_SHARE * len(members)), len(given) + 1)
    if hits_fragile:
        flagged.add(rng.choice([member.name for member in members if member.fragile]))
    pool = [m.name for m in members if m.name not in flagged and (hits_fragile or not m.fragile)]
    return flagged.union(rng.sample(pool, min(count - len(flagged), len(pool))))


def _documents(title: str, version: str, plots: Sequence[Plot]) -> dict[str, Json]:
    pairs = [(plot.old, plot.new) for plot in plots]
    pairs += [(plot.sibling, plot.sibling) for plot in plots if plot.sibling]
    pairs.sort(key=lambda pair: (pair[0].path, pair[0].method))
    return {
        "producer_spec_v1": write_document(title, version, (old for old, _ in pairs)),
        "producer_spec_v2": write_document(title, next_major(version), (n for _, n in pairs if n)),
    }


def _removes_one_response_field(plots: Sequence[Plot]) -> bool:
    return [plot.kind for plot in plots] == [changes.RESPONSE_REMOVED]


def _constraints(
    winner: str, passing: Collection[str], level: Level, facts: list[str], rng: Dice
) -> tuple[str, ...]:
    # These two mend a response in the same way, so they may both be left open.
    alike = {"dual_write", "deprecation_window"}
    left_open = alike if winner in alike and not level.one_strategy else {winner}
    quiet = []
    for strategy, topic in TOPICS.items():
        idle = not level.shape.terse and rng.random() < _IDLE_CONSTRAINT_SHARE
        if strategy in ruled_out(facts):
            continue
        if strategy not in left_open and (strategy in passing or idle):
            facts = [*facts, rng.choice(topic.forbidding)]
        else:
            quiet.append(rng.choice(topic.harmless))
    facts += rng.sample(quiet, min(max(level.constraints - len(facts), 0), len(quiet)))
    return tuple(rng.shuffled(facts))
