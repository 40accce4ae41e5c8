"""Flawless play. No observation holds the repository, so the scenario is built again."""

from collections.abc import Iterable

from ....workspace.building.generator import Assignment, Built
from ....workspace.building.plans import Stage
from ....workspace.building.tickets import unified_diff
from ....workspace.scenario import Files
from ...core.family import DONE, Action, Observation
from .scenarios import built_from


def oracle(observation: Observation) -> list[Action]:
    """The rest of the reference solution, for a player that has followed it so far."""
    built = built_from(observation)
    return (built and reference_actions(built)[observation["step_count"] :]) or [DONE]


def reference_actions(built: Built) -> list[Action]:
    if built.assignment is Assignment.REVIEW:
        return [{"action_type": "trace_impact", "affected_services": built.victims}]
    return plan_actions(built.scenario.files, built.plan())


def plan_actions(files: Files, stages: Iterable[Stage]) -> list[Action]:
    actions: list[Action] = []
    for stage in stages:
        actions.append({"action_type": "apply_patch", "patch": unified_diff(files, stage.files)})
        actions.append({"action_type": "deploy", "services": list(stage.services)})
        files = {**files, **stage.files}
    return actions
