"""Tracing by groups of consumers that would break together. It never sees v2 or the change."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ....contracts.model import Json
from ...oracle import Observation
from .graph import Consumer, trace
from .policy import Means, Moves

_Use = tuple[str, str]  # an operation, and a field of its request or response


class Group(NamedTuple):
    field: str  # the name of the one that its members use unlike their peers
    names: list[str]
    callers: list[str]  # those of them that are not in it through a feed


def groups_of(consumers: Sequence[Consumer]) -> list[Group]:
    """Those who differ from their peers in the same way, with their dependants. Largest first."""
    uses = {consumer["name"]: dict(_uses(consumer)) for consumer in consumers}
    for sent in {use for own in uses.values() for use, way in own.items() if way[0] == "sends"}:
        for own in uses.values():
            own.setdefault(sent, ("leaves out",))
    ways: dict[str, Counter[object]] = defaultdict(Counter)
    for own in uses.values():
        for (_, path), way in own.items():
            ways[field_name(path)][way] += 1
    usual = {name: counts.most_common(1)[0][0] for name, counts in ways.items()}
    oddities = {
        name: tuple(
            (use, way) for use, way in sorted(own.items()) if way != usual[field_name(use[1])]
        )
        for name, own in uses.items()
    }
    sources = {
        consumer["name"]: feed["service"]
        for consumer in consumers
        for feed in consumer["spec_excerpt"].get("feeds", ())
    }
    groups: dict[object, Group] = {}
    for name in uses:
        head, seen = name, {name}
        while not oddities[head] and sources.get(head, head) not in seen:
            seen.add(head := sources[head])
        # Where all call one operation, the commonest way is a group's too.
        reads = tuple((use, way) for use, way in sorted(uses[head].items()) if way[0] == "reads")
        odd = oddities[head] or reads
        group = groups.setdefault(
            odd or name, Group(field_name(odd[0][0][1]) if odd else "", [], [])
        )
        group.names.append(name)
        if head == name:
            group.callers.append(name)
    return sorted(groups.values(), key=lambda group: -len(group.names))


def field_name(path: str) -> str:
    return path.rpartition(".")[2]


def _uses(consumer: Consumer) -> Iterator[tuple[_Use, tuple[object, ...]]]:
    for call in consumer["spec_excerpt"].get("calls", ()):
        for path, read in call.get("reads", {}).items():
            handled = (str(read.get(key)) for key in ("type", "enum", "optional"))
            spare = field_name(read.get("fallback", ""))
            yield (call["operation"], path), ("reads", *handled, spare, "optional" in call)
        for path, value in _leaves(call.get("sends"), ""):
            yield (call["operation"], path), ("sends", value is None)


def _leaves(body: Json, path: str) -> Iterator[tuple[str, Json]]:
    if isinstance(body, Mapping):
        for name, value in body.items():
            yield from _leaves(value, f"{path}.{name}")
    elif isinstance(body, list):
        yield from _leaves(body[0] if body else None, path)
    elif path:
        yield path, body


def flag_largest(observation: Observation, means: Means) -> Moves:
    yield trace(groups_of(observation["service_graph"]["consumers"])[0].names)


def probe(observation: Observation, means: Means) -> Moves:
    """A field changes in one way, so a hit also rules out the other groups that use that field."""
    settled = set()
    for field, (first, *rest), _ in groups_of(observation["service_graph"]["consumers"]):
        if field and field in settled:
            continue
        seen = yield trace([first])
        if first in seen["consumers_traced"]:
            settled.add(field)
            if rest:
                yield trace(rest)
