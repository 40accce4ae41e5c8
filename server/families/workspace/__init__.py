"""The workspace family: review, repair and ship changes in a repository of running services."""

from collections.abc import Mapping
from functools import partial

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from ....actions import (
    ApplyPatch,
    DeployServices,
    EditFile,
    ListFiles,
    Move,
    ReadFile,
    RunOwnTests,
    Search,
    TraceImpact,
)
from ....contracts.model import Json
from ....workspace.building.generator import Assignment
from ....workspace.building.levels import LEVELS
from ....workspace.scenario import Scenario as WorkspaceScenario
from ... import rubric
from ...core.family import (
    Composed,
    Example,
    Family,
    Grader,
    Observation,
    PhaseRules,
    Scenario,
    Task,
)
from ...core.options import ResetOptions
from ...core.phase import Phase, encode_scene
from ...domains.templates import Material
from . import grading, phase
from .briefings import briefing
from .oracle import oracle
from .scenarios import ASSIGNMENTS, built_for, built_from

REPOSITORY = "repository"  # the value of `Task.kind`

_SCENARIO = TypeAdapter(WorkspaceScenario)
_READING: Mapping[type[Move], Grader] = {
    ListFiles: phase.list_files,
    ReadFile: phase.read_file,
    Search: phase.search,
}
_EDITING: Mapping[type[Move], Grader] = {
    **_READING,
    EditFile: phase.edit_file,
    ApplyPatch: phase.apply_patch,
    RunOwnTests: grading.run_tests,
}


def _follow_up(observation: Observation) -> str:
    return "\n".join(filter(None, [observation["feedback"], observation["tool_output"]]))


def _repository(observation: Observation) -> Json:
    built = built_from(observation)
    return built and built.scenario.files


def _rules(name: str, graders: Mapping[type[Move], Grader]) -> PhaseRules:
    return PhaseRules(
        name,
        graders,
        oracle=oracle,
        render=lambda observation: observation["ticket"],
        follow_up=_follow_up,
        contract=_repository,
        needs_conversation=True,
        passed=lambda observation: observation["progress"] == 1,
        job_results=lambda observation: [observation["verdict"]] if observation["verdict"] else [],
        diff_action=(lambda diff: {"action_type": "apply_patch", "patch": diff})
        if ApplyPatch in graders
        else None,
        malformed=rubric.UNPAID_MALFORMED_ACTION,
        after_malformed=phase.Workspace.without_answer,
        may_be_empty=("affected_services", "old_text", "new_text"),
    )


_TASKS = {
    Assignment.REVIEW: (
        "Read a repository, and name the services that a pull request breaks.",
        _rules("review", {**_READING, TraceImpact: grading.review}),
    ),
    Assignment.REPAIR: (
        "Mend every service that a shipped change broke, in one deploy.",
        _rules("repair", {**_EDITING, DeployServices: grading.repair}),
    ),
    Assignment.SHIP: (
        "Ship a breaking change in staged deploys, with no wrong outcome on the way.",
        _rules("shipping", {**_EDITING, DeployServices: grading.ship}),
    ),
}


def _phases(assignment: Assignment, scenario: WorkspaceScenario) -> tuple[Phase, ...]:
    scene = encode_scene(task_description=briefing(assignment), ticket=scenario.ticket)
    return (phase.Workspace(scene, scenario, scenario.files),)


def _generate(options: ResetOptions, document: Material | None) -> Composed:
    built = built_for(options)
    stored = partial(to_jsonable_python, built.scenario)
    return Composed(_phases(built.assignment, built.scenario), stored)


def _load(assignment: Assignment, scenario: Scenario) -> tuple[Phase, ...]:
    return _phases(assignment, _SCENARIO.validate_python(scenario))


def _task(name: str, assignment: Assignment) -> Task:
    summary, rules = _TASKS[assignment]
    budgets = tuple(level.steps for level in LEVELS)
    return Task(
        name,
        summary,
        budgets[2],
        (rules,),
        _generate,
        partial(_load, assignment),
        REPOSITORY,
        budgets=budgets,
        runs_players_code=assignment is not Assignment.REVIEW,
    )


def _examples() -> list[Example]:
    actions = {
        "list_files": {"action_type": "list_files", "path": "services"},
        "read_file": {"action_type": "read_file", "path": "README.md"},
        "search": {"action_type": "search", "pattern": r"http\.(get|post)", "path": "services"},
    }
    options = {"task_name": "review_pull_request", "seed": 1, "difficulty": 1}
    return [Example("workspace", options, actions)]


FAMILY = Family(
    "workspace",
    tuple(_task(name, assignment) for name, assignment in ASSIGNMENTS.items()),
    title="Workspace",
    opening={"task_name": "review_pull_request", "seed": 1, "difficulty": 2},
    runs_code=True,
    by_default=False,
    examples=_examples,
)
