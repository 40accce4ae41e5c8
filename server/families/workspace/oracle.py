"""Flawless play. No observation holds the repository, so the scenario is built again."""

from ....workspace.building.generator import Assignment, Built
from ....workspace.building.tickets import unified_diff
from ...core.family import DONE, Action, Observation
from ...core.options import ResetOptions
from .scenarios import built_for

_IDENTITY = ("task_name", "seed", "difficulty", "split")


def oracle(observation: Observation) -> list[Action]:
    """The rest of the reference solution, for a player that has followed it so far."""
    if observation["seed"] is None:  # The server drew it, and keeps it to itself until the end.
        return [DONE]
    built = built_for(ResetOptions(**{key: observation[key] for key in _IDENTITY}))
    return reference_actions(built)[observation["step_count"] :] or [DONE]


def reference_actions(built: Built) -> list[Action]:
    if built.assignment is Assignment.REVIEW:
        return [{"action_type": "trace_impact", "affected_services": built.victims}]
    actions: list[Action] = []
    files = built.scenario.files
    for stage in built.plan():
        actions.append({"action_type": "apply_patch", "patch": unified_diff(files, stage.files)})
        actions.append({"action_type": "deploy", "services": list(stage.services)})
        files |= stage.files
    return actions
