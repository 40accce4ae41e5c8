"""An incident as players see it, with the engine's findings about it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

from pydantic import BaseModel, ConfigDict, Field

from ...contracts.compare import Change
from ...contracts.consumers.declarations import Consumer
from ...contracts.consumers.release import Release, assess
from ...contracts.model import Json
from ...contracts.openapi.normalise import normalise
from ..domains.domain_files import DATA_DIR
from .constraints import Constraint

FIXED_SEEDS = (0, 1)


@dataclass(frozen=True, slots=True)
class Incident:
    graph: Mapping[str, Json]  # the observation's `service_graph`, less the violation
    constraints: tuple[Constraint, ...]
    release: Release
    release_for: Callable[[str, Mapping[str, Json]], Release]  # see `Fixing`

    @classmethod
    def from_scratch(
        cls, graph: Mapping[str, Json], constraints: tuple[Constraint, ...]
    ) -> "Incident":
        release = release_of(graph)
        return cls(graph, constraints, release, lambda strategy, patch: release)

    def scenario(self) -> dict[str, Json]:
        """The stored form, which `load_incident` reads."""
        constraints = [constraint.model_dump(mode="json") for constraint in self.constraints]
        return {"service_graph": self.graph, "constraints": constraints}

    def shown_graph(self) -> dict[str, Json]:
        """The observation's `service_graph`."""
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


class _StoredGraph(BaseModel):
    model_config = ConfigDict(extra="forbid")

    producer: str
    producer_spec_v1: dict[str, Json]
    producer_spec_v2: dict[str, Json]
    consumers: list[Consumer] = Field(min_length=1)


class _StoredIncident(BaseModel):
    model_config = ConfigDict(extra="forbid", title="incident")

    service_graph: _StoredGraph
    constraints: tuple[Constraint, ...]


def load_incident(scenario: Mapping[str, Json]) -> Incident:
    """Judge a stored scenario from scratch. Raises `ValueError` if it is damaged."""
    constraints = _StoredIncident.model_validate(scenario).constraints
    incident = Incident.from_scratch(scenario["service_graph"], constraints)
    release = incident.release
    if len(release.caused) < len(release.consumers):
        raise ValueError("Two of the incident's consumers have the same name.")
    if not release.changes:
        raise ValueError("The incident's two documents do not differ in any way that can break.")
    return incident


@cache
def fixed_incident(seed: int) -> Incident:
    return load_incident(json.loads((DATA_DIR / "incidents" / f"{seed}.json").read_bytes()))
