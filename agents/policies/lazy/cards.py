"""Fixing from the consumers, the constraints and the feedback. It never sees what changed.

A trace or a failed fix names consumers that broke, and their cards say which strategies would leave
them broken. Only the patch is copied from the violation.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from ....actions import FIX_STRATEGIES
from ....server import rubric
from ....server.service_graph.constraints import constraint_of, forbidden_by
from ...oracle import Observation
from .graph import Consumer, propose
from .groups import Group, field_name, groups_of
from .policy import Means, Moves


class _Supposed(NamedTuple):
    """A release that might have happened."""

    affected: frozenset[str]
    passing: frozenset[str]


def by_cards(seen: Observation, means: Means) -> Moves:
    """The likeliest strategy, and then others for as long as the next try pays."""
    supposed = list(_suppose(seen))
    broken, untried = set(seen["consumers_traced"]), means.rng.sample(FIX_STRATEGIES, 5)
    cost = 0.0  # The first try is no dearer than giving up.
    while untried:
        fitting = [
            _Supposed(each.affected, passing)
            for each in supposed
            if broken <= each.affected and (passing := each.passing.intersection(untried))
        ] or [_Supposed(frozenset(broken), frozenset(untried))]
        chances = {
            name: sum((name in each.passing) / len(each.passing) for each in fitting) / len(fitting)
            for name in untried
        }
        strategy = max(untried, key=chances.__getitem__)
        if chances[strategy] * rubric.FIX_VALIDATED.value + (1 - chances[strategy]) * cost <= 0:
            return
        suspects = {name for each in fitting if strategy in each.passing for name in each.affected}
        seen = yield propose(strategy, seen, sorted(suspects))
        untried.remove(strategy)
        broken.update(seen["fix_validation_results"]["consumers_failing"])
        cost = rubric.CONSUMER_BROKEN.value * len(broken)


def _suppose(observation: Observation) -> Iterator[_Supposed]:
    """Each field breaks one of its groups, or none where it has too few for that to be usual."""
    consumers = observation["service_graph"]["consumers"]
    constraints = [constraint_of(sentence) for sentence in observation["constraints"]]
    obstacles = _obstacles(consumers)
    by_field: dict[str, list[Group]] = defaultdict(list)
    for group in groups_of(consumers):
        by_field[group.field].append(group)
    options = [own + [Group("", [], [])] * (len(own) < 3) for own in by_field.values()]
    for groups in product(*options):
        if affected := frozenset(name for group in groups for name in group.names):
            defeated = {s for group in groups for name in group.callers for s in obstacles[name]}
            defeated.update(forbidden_by(constraints, affected))
            yield _Supposed(affected, frozenset(FIX_STRATEGIES) - defeated)


def _obstacles(consumers: Sequence[Consumer]) -> Mapping[str, set[str]]:
    """The strategies that each would defeat, judged by how it falls short of its peers."""
    calls = [(c["name"], call) for c in consumers for call in c["spec_excerpt"].get("calls", ())]
    known = [
        (name, set(map(field_name, call["known_fields"])))
        for name, call in calls
        if "known_fields" in call
    ]
    reads = [
        (name, field_name(path), len(read["type"]) if isinstance(read.get("type"), list) else 1)
        for name, call in calls
        for path, read in call.get("reads", {}).items()
    ]
    found: dict[str, set[str]] = defaultdict(set)
    for consumer in consumers:
        if consumer.get("pinned_version") is None:
            found[consumer["name"]].add("version_bump")
        if not consumer.get("can_redeploy", True):
            found[consumer["name"]].add("consumer_patch")
    for name, fields in known:
        if any(others - fields for _, others in known):
            found[name].update(("dual_write", "deprecation_window"))
    for name, field, types in reads:
        if any(other == field and more > types for _, other, more in reads):
            found[name].add("field_alias")
    return found
