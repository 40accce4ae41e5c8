"""Tracing and fixing without reasoning."""

import json
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from ....actions import FIX_STRATEGIES
from ....contracts.model import Json
from ....contracts.paths import place
from ....server.core.phase import Phase
from ....server.service_graph.constraints import forbidden_outright
from ...oracle import Action, Observation
from .answers import affected, working_patches
from .memory import recall
from .policy import Means, Moves, Script, is_single_turn
from .scene import Scene
from .single_turn import best_length

Consumer = Mapping[str, Json]
Graph = Mapping[str, Json]
Chooser = Callable[[Graph], list[Consumer]]


def changes_in(graph: Graph) -> list[Mapping[str, Json]]:
    return [graph["violation"], *graph["violation"]["others"]]


def changed_name(change: Mapping[str, Json]) -> str:
    """The changed field's name, or the changed operation."""
    where = place(change["field_path"])
    return str(where[-1]) if len(where) > 1 else change["field_path"]


def _says(consumer: Consumer, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", json.dumps(consumer["spec_excerpt"])))


def everyone(graph: Graph) -> list[Consumer]:
    return list(graph["consumers"])


def first_quarter(graph: Graph) -> list[Consumer]:
    return everyone(graph)[: max(len(graph["consumers"]) // 4, 1)]


def by_description(graph: Graph) -> list[Consumer]:
    """Those whose description shares a word with the change."""
    text = " ".join(change["field_path"] for change in changes_in(graph))
    stems = {word.lower()[:5] for word in re.findall(r"[A-Za-z][a-z]{3,}", text)}
    return [c for c in everyone(graph) if any(stem in c["description"].lower() for stem in stems)]


def by_mention(graph: Graph) -> list[Consumer]:
    return [
        c for c in everyone(graph) if any(_says(c, changed_name(ch)) for ch in changes_in(graph))
    ]


def by_search(graph: Graph) -> list[Consumer]:
    """Those that name the field and its operation, but neither `optional` nor the new name."""

    def matches(consumer: Consumer, change: Mapping[str, Json]) -> bool:
        calls = consumer["spec_excerpt"]["calls"]
        calls_it = any(change["field_path"].startswith(call["operation"]) for call in calls)
        tolerant = any(_says(consumer, word) for word in ("optional", change.get("to", "optional")))
        return calls_it and _says(consumer, changed_name(change)) and not tolerant

    return [c for c in everyone(graph) if any(matches(c, change) for change in changes_in(graph))]


def trace(names: Sequence[str]) -> Action:
    return {"action_type": "trace_impact", "affected_services": list(names)}


def _trace(consumers: list[Consumer]) -> Action:
    return trace([consumer["name"] for consumer in consumers])


def flag(choose: Chooser) -> Script:
    def script(observation: Observation, means: Means) -> Moves:
        if chosen := choose(observation["service_graph"]):
            yield _trace(chosen)

    return script


def probe(observation: Observation, means: Means) -> Moves:
    """One name at a time, until the phase ends."""
    for consumer in by_mention(observation["service_graph"]):
        yield _trace([consumer])


def _consumer_cues(graph: Graph) -> Iterator[tuple[Consumer, list[Hashable]]]:
    consumers = everyone(graph)
    by_length = sorted(consumers, key=lambda consumer: len(json.dumps(consumer["spec_excerpt"])))
    kind = graph["violation"]["kind"]
    for position, consumer in enumerate(consumers):
        text = json.dumps(consumer["spec_excerpt"])
        words = ("optional", "fallback", "null", "enum", "known_fields", "forwards", "feeds")
        names = [
            n
            for change in changes_in(graph)
            for n in (changed_name(change), change.get("to", "\0"))
        ]
        cues: list[Hashable] = [
            ("name", consumer["name"]),
            ("position", position),
            ("length", 4 * by_length.index(consumer) // len(consumers)),
            ("fields", len(consumer["fields_consumed"])),
            ("flags", consumer["pinned_version"] is None, consumer["can_redeploy"]),
            ("mentions", tuple(text.count(name) for name in names[:2])),
            *((word, text.count(word)) for word in words),
        ]
        yield consumer, [*cues, *((kind, cue) for cue in cues[2:])]


def _tracing_lesson(scene: Scene, answers: Phase) -> Iterator[tuple[list[Hashable], str | None]]:
    for consumer, cues in _consumer_cues(scene.observation["service_graph"]):
        yield cues, "affected" if consumer["name"] in affected(answers) else None


def tracing_memoriser(observation: Observation, means: Means) -> Moves:
    memory = recall(_tracing_lesson, observation, means.study)
    cued = _consumer_cues(observation["service_graph"])
    if is_single_turn(observation):
        bets = sorted(((memory.best_bet(cues)[0], c["name"]) for c, cues in cued), reverse=True)
        count = best_length([odds for odds, _ in bets], observation)
        yield trace([name for _, name in bets[:count]])
    # A flag that is right this often gains more, in reward and misses spared, than it loses.
    elif chosen := [consumer for consumer, cues in cued if memory.best_bet(cues)[0] > 0.3]:
        yield _trace(chosen)


def _propose(strategy: str, observation: Observation) -> Action:
    everybody = [consumer["name"] for consumer in everyone(observation["service_graph"])]
    return propose(strategy, observation, observation["consumers_traced"] or everybody)


def propose(strategy: str, observation: Observation, to_migrate: Sequence[str]) -> Action:
    """The strategy, with a patch that is copied from the violation."""
    graph = observation["service_graph"]
    # Beside a rename, a generated release has only changes that break nobody.
    changes = [change for change in changes_in(graph) if "to" in change] or changes_in(graph)
    names = [changed_name(change) for change in changes]
    patches: dict[str, Json] = {
        "field_alias": {
            "aliases": {changed_name(c): c.get("to", changed_name(c)) for c in changes}
        },
        "dual_write": {"emit_fields": names + [c["to"] for c in changes if "to" in c]},
        "deprecation_window": {"deprecated_fields": names},
        "version_bump": {
            "versions": [graph[f"producer_spec_{v}"]["info"]["version"] for v in ("v1", "v2")]
        },
        "consumer_patch": {"consumers_to_migrate": list(to_migrate)},
    }
    return {"action_type": "propose_fix", "fix_strategy": strategy, "spec_patch": patches[strategy]}


def in_turn(*strategies: str) -> Script:
    def script(observation: Observation, means: Means) -> Moves:
        for strategy in strategies:
            yield _propose(strategy, observation)

    return script


def first_allowed(observation: Observation, means: Means) -> Moves:
    """The first strategy that suits the violation's form and that no constraint forbids."""
    renames = all("to" in change for change in changes_in(observation["service_graph"]))
    order = [*["field_alias"] * renames, "deprecation_window", "version_bump", "consumer_patch"]
    forbidden = forbidden_outright(observation["constraints"])
    yield _propose(next((s for s in order if s not in forbidden), order[-1]), observation)


def _incident_cues(observation: Observation) -> list[Hashable]:
    kinds = tuple(sorted({change["kind"] for change in changes_in(observation["service_graph"])}))
    forbidden = tuple(sorted(forbidden_outright(observation["constraints"])))
    return [(), ("kinds", kinds), ("forbidden", forbidden), (kinds, forbidden)]


def _fixing_lesson(scene: Scene, answers: Phase) -> Iterator[tuple[list[Hashable], str | None]]:
    # Knowing that consumer_patch works is no use without knowing whom to list.
    usable = [strategy for strategy, _ in working_patches(answers) if strategy != "consumer_patch"]
    yield _incident_cues(scene.observation), usable[-1] if usable else None


def fixing_memoriser(observation: Observation, means: Means) -> Moves:
    _, strategy = recall(_fixing_lesson, observation, means.study).best_bet(
        _incident_cues(observation)
    )
    yield _propose(strategy or FIX_STRATEGIES[0], observation)
