"""Flawless tracing and fixing, worked out from the observation with the contract engine."""

from ....contracts.migration import STRATEGIES, passing_patch
from ....contracts.model import Json
from ...core.family import DONE, Action, Observation
from ...service_graph.incident import Incident, release_of


def trace(observation: Observation) -> list[Action]:
    affected = release_of(observation["service_graph"]).affected
    return [{"action_type": "trace_impact", "affected_services": list(affected)}]


def fix(observation: Observation) -> list[Action]:
    for strategy, patch in working_fixes(observation).items():
        return [{"action_type": "propose_fix", "fix_strategy": strategy, "spec_patch": patch}]
    return [dict(DONE)]


def trace_and_fix(observation: Observation) -> list[Action]:
    """Both in one action, for a single turn."""
    return [{**trace(observation)[0], **fix(observation)[0]}]


def working_fixes(observation: Observation) -> dict[str, Json]:
    """Each strategy that is allowed and passes replay, with its patch."""
    incident = Incident.from_observation(observation)
    release, forbidden = incident.replays().release, incident.forbidden()
    patches = {s: passing_patch(release, s) for s in STRATEGIES if s not in forbidden}
    return {strategy: patch for strategy, patch in patches.items() if patch}
