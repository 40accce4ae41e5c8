"""An incident as players see it, with the engine's findings about it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from ...contracts.compare import Change
from ...contracts.consumers.declarations import Consumer
from ...contracts.consumers.release import Release, assess
from ...contracts.consumers.replay import operations_of
from ...contracts.consumers.responses import path_of, response_for
from ...contracts.model import Api, Json
from ...contracts.openapi.normalise import normalise
from ...contracts.paths import FieldPath
from ...contracts.schema.fields import locate
from ...contracts.schema.schemas import json_schema, types_of
from ..domains.domain_files import DATA_DIR
from .constraints import Constraint, constraint_of, forbidden_by

FIXED_SEEDS = (0, 1)


class Replays(NamedTuple):
    """What a fix is judged with."""

    release: Release
    release_for: Callable[[str, Mapping[str, Json]], Release]  # see `Fixing`

    @classmethod
    def whole(cls, release: Release) -> "Replays":
        return cls(release, lambda strategy, patch: release)


@dataclass(frozen=True, slots=True)
class Incident:
    graph: Mapping[str, Json]  # the observation's `service_graph`, less the violation
    constraints: tuple[Constraint, ...]
    changes: tuple[Change, ...]
    affected: frozenset[str]
    # Those with a call that reads a field which becomes nullable, if a constraint asks for them.
    reading_nullable: frozenset[str]
    replays: Callable[[], Replays]  # Tracing does without them.

    @classmethod
    def from_scratch(
        cls, graph: Mapping[str, Json], constraints: tuple[Constraint, ...]
    ) -> "Incident":
        release = release_of(graph)
        affected = frozenset(release.affected)
        asked = any(constraint.if_reads_nullable for constraint in constraints)
        readers = _reading_nullable(release) if asked else frozenset()
        replays = partial(Replays.whole, release)
        return cls(graph, constraints, release.changes, affected, readers, replays)

    @classmethod
    def from_observation(cls, observation: Mapping[str, Json]) -> "Incident":
        """Judged from what a player sees, in which the constraints are only sentences."""
        graph = {k: v for k, v in observation["service_graph"].items() if k != "violation"}
        return cls.from_scratch(graph, tuple(map(constraint_of, observation["constraints"])))

    @property
    def consumers(self) -> tuple[str, ...]:
        return tuple([consumer["name"] for consumer in self.graph["consumers"]])

    def forbidden(self) -> dict[str, str]:
        """Each strategy that the constraints forbid, with the sentence that does."""
        return forbidden_by(self.constraints, self.affected, self.reading_nullable)

    def scenario(self) -> dict[str, Json]:
        """The stored form, which `load_incident` reads."""
        constraints = [c.model_dump(mode="json", exclude_defaults=True) for c in self.constraints]
        return {"service_graph": self.graph, "constraints": constraints}

    def shown_graph(self) -> dict[str, Json]:
        """The observation's `service_graph`."""
        by_path: dict[str, dict[str, Json]] = {}
        for change in self.changes:
            if change.path in by_path:
                by_path[change.path]["description"] += f" {change.message}"
            else:
                by_path[change.path] = _describe(change)
        first, *others = by_path.values()
        specs = {key: value for key, value in self.graph.items() if key != "consumers"}
        violation = {**first, "others": others}
        return {**specs, "violation": violation, "consumers": self.graph["consumers"]}


def _reading_nullable(release: Release) -> frozenset[str]:
    made_nullable = {
        (change.operation, change.field)
        for change in release.changes
        if change.side == "response" and _makes_nullable(change, release)
    }
    return frozenset(
        consumer.name
        for consumer in release.consumers
        for call in consumer.spec_excerpt.calls
        for name, read in call.reads.items()
        if any((key, path_of(name, read)) in made_nullable for key in operations_of(call))
    )


def _makes_nullable(change: Change, release: Release) -> bool:
    """A rename is one change, whatever else happens to the field, so its schemas are compared."""

    def nullable(api: Api, path: FieldPath) -> bool:
        response = response_for(api.operations[change.operation], change.status)
        schema = json_schema(response.content) if response else None
        found = locate(schema, path, api.definitions, "response")
        return any("null" in types_of(option) for option in found.options)

    if not change.renamed_to:
        return change.kind == "null-allowed"
    renamed = (*change.field[:-1], change.renamed_to)
    return nullable(release.revision, renamed) and not nullable(release.base, change.field)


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
    names = set(incident.consumers)
    if len(names) < len(incident.consumers):
        raise ValueError("Two of the incident's consumers have the same name.")
    named = {name for each in constraints for name in (*each.if_affected, *each.if_reads_nullable)}
    if unknown := sorted(named - names):
        raise ValueError(f"A constraint names {unknown[0]!r}, which is not one of the consumers.")
    if not incident.changes:
        raise ValueError("The incident's two documents do not differ in any way that can break.")
    return incident


@cache
def fixed_incident(seed: int) -> Incident:
    return load_incident(json.loads((DATA_DIR / "incidents" / f"{seed}.json").read_bytes()))
