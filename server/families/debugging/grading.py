"""The debugging phase. A diff's tests run in the sandbox, and this pays for their verdict."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial

from ....actions import Patch, SubmitPatch
from ....contracts.model import Json
from ....debugging.grader import shared_grader
from ....debugging.patches import PatchError
from ....debugging.projects import load_project
from ... import rubric
from ...core.jobs import Job, wait_for
from ...core.moves import Malformed
from ...core.phase import Turn

_NOT_APPLIED = "The diff was not applied. "


@dataclass(frozen=True, slots=True)
class Debugging:
    scene: bytes
    task_name: str
    verdict: Mapping[str, Json] | None = None
    solved: bool = False

    @property
    def progress(self) -> float:
        return float(self.solved)

    @property
    def flawless_return(self) -> float:
        return rubric.TESTS_PASSED.value

    def test(self, move: Patch) -> Job | Malformed:
        if move.task_name and move.task_name != self.task_name:
            return Malformed(f"This episode's task is {self.task_name}. Reset to play another.")
        submitted = isinstance(move, SubmitPatch)
        if submitted and not move.patch.strip():
            return Malformed("submit_patch needs patch, which is missing or empty.")
        run = partial(_run_tests, self.task_name, move.patch, submitted)
        return Job(run, partial(self._pay, submitted))

    def _pay(self, submitted: bool, verdict: Json) -> Turn:
        if isinstance(verdict, str):
            return Turn(replace(self, verdict=None), (), _NOT_APPLIED + verdict)
        solved = submitted and verdict["passed"]
        feedback = f"{verdict['public_passed']} of {verdict['public_total']} public tests pass."
        if submitted:
            hidden = f"{verdict['hidden_passed']} of {verdict['hidden_total']}"
            feedback += f" {hidden} hidden tests pass."
        signals = (rubric.TESTS_PASSED,) if solved else ()
        after = replace(self, verdict=verdict, solved=solved)
        return Turn(after, signals, feedback, ends_phase=submitted)

    def close(self, *, voluntarily: bool) -> Turn:
        return Turn(self, (), "No patch was submitted.", ends_phase=True)

    def results(self) -> dict[str, Json]:
        return {"test_results": dict(self.verdict or {})}

    def counters(self) -> dict[str, int | bool]:
        return {}


def job_results(observation: Mapping[str, Json]) -> list[Json]:
    """What `_run_tests` gave in the step that led to the observation, if that step ran it."""
    feedback, verdict = observation["feedback"], observation["test_results"]
    if feedback.startswith(_NOT_APPLIED):
        return [feedback.removeprefix(_NOT_APPLIED)]
    return [verdict] if verdict and not observation["error"] else []


def _run_tests(task_name: str, diff: str, hidden: bool) -> Json:
    """The tests' verdict as an object, or as a string the reason why the diff does not apply."""
    try:
        return asdict(
            wait_for(shared_grader().submit(load_project(task_name), diff, hidden=hidden))
        )
    except PatchError as error:
        return str(error)
