"""Scenarios whose two halves come from different episodes, so that no comparison can be right.

The first half is the schema, or the producer's change. The second is the payload's values, or what
the consumers take. A model that still beats guessing has found a tell in the half that was kept.
"""

from collections.abc import Mapping
from copy import deepcopy

from ..agents.oracle import Action, Observation
from ..contracts.model import Json
from ..server import catalogue
from ..server.families.detection import PAYLOAD
from ..server.families.incidents import INCIDENT


def can_swap(observation: Observation) -> bool:
    kind = catalogue.task_of(observation).kind
    is_trace = kind == INCIDENT and observation["phase"] == "tracing"
    return observation["difficulty"] == 1 and (kind == PAYLOAD or is_trace)


def mixed(first: Observation, second: Observation) -> tuple[Observation, Mapping[str, str]]:
    """The halves are paired by position, under the first's names. Also, each name in the second."""
    if catalogue.task_of(first).kind == PAYLOAD:
        names = dict(zip(first["payload"], second["payload"], strict=False))
        return {**first, "payload": {a: second["payload"][b] for a, b in names.items()}}, names
    graph, others = deepcopy(first["service_graph"]), second["service_graph"]["consumers"]
    names = {}
    for own, other in zip(graph["consumers"], others, strict=True):
        names[own["name"]] = other["name"]
        (call,), (taken,) = own["spec_excerpt"]["calls"], other["spec_excerpt"]["calls"]
        call["reads"] = dict(zip(call["reads"], taken["reads"].values(), strict=False))
    return {**first, "service_graph": graph}, names


def renamed(action: Action, names: Mapping[str, str]) -> Action:
    """The action, with each field or consumer that it names replaced."""

    def of(value: Json) -> Json:
        if isinstance(value, dict):
            return {key: of(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(of, value))
        return names.get(value, value) if isinstance(value, str) else value

    lists = ("violations", "affected_services")
    return {key: of(value) if key in lists else value for key, value in action.items()}
