"""The debugging family: repair a broken FastAPI project with a diff."""

from functools import cache

from ....actions import RunTests, SubmitPatch
from ....debugging.projects import PROJECT_NAMES, load_project
from ...core.family import Action, Family, Observation, PhaseRules, Scenario, Task
from ...core.options import ResetOptions
from ...core.phase import Phase, encode_scene
from ...domains.templates import Material
from .briefing import briefing
from .examples import examples
from .grading import Debugging, job_results

PROJECT = "project"  # the value of `Task.kind`

_STEPS = 10


def _submission(diff: str) -> Action:
    return {"action_type": "submit_patch", "patch": diff}


def _reference_fix(observation: Observation) -> list[Action]:
    """No engine can write a repair, so the oracle plays the project's own."""
    return [_submission(load_project(observation["task_name"]).reference_patch)]


def _render(observation: Observation) -> str:
    return "\n".join(f"{path}\n```python\n{text}```" for path, text in observation["files"].items())


def _status(observation: Observation) -> list[str]:
    output = observation["test_results"].get("output")
    return [f"Test output:\n{output}"] if output else []


DEBUGGING = PhaseRules(
    "debugging",
    graders={SubmitPatch: Debugging.test, RunTests: Debugging.test},
    oracle=_reference_fix,
    render=_render,
    status=_status,
    passed=lambda observation: observation["progress"] == 1,
    job_results=job_results,
    diff_action=_submission,
    may_be_empty=("patch",),
)


def _generate(options: ResetOptions, document: Material | None) -> Scenario:
    return {"project": options.task_name}


def _load(scenario: Scenario) -> tuple[Phase, ...]:
    return (_untouched(scenario["project"]),)


@cache
def _untouched(name: str) -> Debugging:
    project = load_project(name)
    description = briefing(project.instruction)
    return Debugging(encode_scene(task_description=description, files=dict(project.files)), name)


FAMILY = Family(
    "debugging",
    tuple(
        Task(name, load_project(name).summary, _STEPS, (DEBUGGING,), _generate, _load, PROJECT)
        for name in PROJECT_NAMES
    ),
    title="Debug",
    opening={"task_name": "pagination-error", "seed": 1},
    generated=False,
    runs_code=True,
    examples=examples,
)
