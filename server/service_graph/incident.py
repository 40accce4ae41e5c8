"""An incident as players see it, and the phases that grade it. The engine supplies the answers."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from ...contracts.compare import Change
from ...contracts.consumers import Consumer
from ...contracts.model import Json
from ...contracts.normalise import normalise
from ...contracts.release import Release, assess
from .. import briefings
from ..fix_validator import Fixing
from ..impact_tracer import Tracing
from ..material.domain_files import DATA_DIR
from ..phase import encode_scene
from .constraints import ruled_out

FIXED_SEEDS = (0, 1)


@dataclass(frozen=True, slots=True)
class Incident:
    graph: Mapping[str, Json]  # the observation's `service_graph`, less the violation
    constraints: tuple[str, ...]
    release: Release

    def tracing(self) -> Tracing:
        scene = encode_scene(task_description=briefings.TRACING, service_graph=self._shown_graph())
        names = tuple(consumer.name for consumer in self.release.consumers)
        return Tracing(scene, names, frozenset(self.release.affected))

    def fixing(self) -> Fixing:
        graph = self._shown_graph()
        scene = encode_scene(
            task_description=briefings.FIXING,
            service_graph=graph,
            detected_violation=graph["violation"],
            consumer_specs={consumer["name"]: consumer for consumer in graph["consumers"]},
            constraints=self.constraints,
        )
        return Fixing(scene, self.release, ruled_out(self.constraints))

    def _shown_graph(self) -> dict[str, Json]:
        by_path: dict[str, dict[str, Json]] = {}
        for change in self.release.changes:
            if change.path in by_path:
                by_path[change.path]["description"] += f" {change.message}"
            else:
                by_path[change.path] = _describe(change)
        first, *others = by_path.values()
        specs = {key: value for key, value in self.graph.items() if key != "consumers"}
        violation = {**first, "others": others}
        return {**specs, "violation": violation, "consumers": self.graph["consumers"]}


def _describe(change: Change) -> dict[str, Json]:
    rename = {"from": change.field[-1], "to": change.renamed_to} if change.renamed_to else {}
    return {
        "field_path": change.path,
        "violation_type": "breaking_change",
        "kind": change.kind,
        "description": change.message,
        **rename,
    }


def release_of(graph: Mapping[str, Json]) -> Release:
    """Run the engine on a `service_graph`."""
    return assess(
        normalise(graph["producer_spec_v1"]),
        normalise(graph["producer_spec_v2"]),
        map(Consumer.model_validate, graph["consumers"]),
    )


@cache
def fixed_incident(seed: int) -> Incident:
    data = json.loads((DATA_DIR / "incidents" / f"{seed}.json").read_bytes())
    graph = data["service_graph"]
    return Incident(graph, tuple(data["constraints"]), release_of(graph))
