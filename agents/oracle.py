"""Flawless play, worked out from the observation alone with the contract engine."""

from collections.abc import Mapping

from ..contracts.compare import compare
from ..contracts.documents import payload_violations
from ..contracts.migration import STRATEGIES, passing_patch
from ..contracts.model import Json
from ..contracts.normalise import normalise
from ..contracts.paths import format_path
from ..debugging.catalogue import load_project
from ..server.service_graph.constraints import ruled_out
from ..server.service_graph.incident import release_of
from ..server.spec_generator.versions import breaking_findings

Observation = Mapping[str, Json]
Action = dict[str, Json]

DONE: Action = {"field_path": "DONE"}


def oracle(observation: Observation) -> Action:
    """The next action of flawless play, from any state."""
    return oracle_plan(observation)[0]


def oracle_plan(observation: Observation) -> list[Action]:
    """The actions that finish the current phase from here."""
    return _PLANNERS[observation["phase"]](observation)


def _detect(observation: Observation) -> list[Action]:
    spec = observation["api_spec"]
    if "v1" in spec:
        findings, _ = breaking_findings(compare(normalise(spec["v1"]), normalise(spec["v2"])))
        faults = [(finding.field_path, finding.violation_type) for finding in findings]
    else:
        violations = payload_violations(spec, observation["payload"])
        faults = [(format_path(v.path), v.violation_type) for v in violations]
    found = {entry["field_path"] for entry in observation["violations_found"]}
    reports = [{"field_path": p, "violation_type": kind} for p, kind in faults if p not in found]
    return [*reports, dict(DONE)]


def _trace(observation: Observation) -> list[Action]:
    affected = release_of(observation["service_graph"]).affected
    return [{"action_type": "trace_impact", "affected_services": list(affected)}]


def working_fixes(observation: Observation) -> dict[str, Json]:
    """Each strategy that is allowed and passes replay, with its patch."""
    release = release_of(observation["service_graph"])
    forbidden = ruled_out(observation["constraints"])
    patches = {s: passing_patch(release, s) for s in STRATEGIES if s not in forbidden}
    return {strategy: patch for strategy, patch in patches.items() if patch}


def _fix(observation: Observation) -> list[Action]:
    for strategy, patch in working_fixes(observation).items():
        return [{"action_type": "propose_fix", "fix_strategy": strategy, "spec_patch": patch}]
    return [dict(DONE)]


def _repair(observation: Observation) -> list[Action]:
    """No engine can write a repair, so this plays the task's reference fix."""
    patch = load_project(observation["task_name"]).reference_patch
    return [{"action_type": "submit_patch", "patch": patch}]


_PLANNERS = {"detection": _detect, "tracing": _trace, "fix_proposal": _fix, "debugging": _repair}
