"""The debugging phase. The tests are run elsewhere; this pays for their verdict."""

from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import ClassVar, TypeAlias

from ..contracts.model import Json
from ..debugging.catalogue import load_project
from ..debugging.grader import Verdict
from . import briefings, rubric
from .actions import Diff, Move
from .phase import Turn, encode_scene

# The tests' verdict, or why the diff could not be applied.
Grade: TypeAlias = Verdict | str


@dataclass(frozen=True, slots=True)
class Repair:
    name: ClassVar[str] = "debugging"
    moves: ClassVar[str] = "run_tests, submit_patch or DONE"

    task_name: str
    verdict: Verdict | None = None
    solved: bool = False

    @property
    def scene(self) -> bytes:
        return _scene(self.task_name)

    @property
    def share(self) -> float:
        return float(self.solved)

    @property
    def flawless_return(self) -> float:
        return rubric.TESTS_PASSED.value

    def takes(self, move: Move) -> bool:
        return isinstance(move, Diff) and move.task_name in (None, self.task_name)

    def apply(self, diff: Diff, grade: Grade) -> Turn:
        if isinstance(grade, str):
            return Turn(replace(self, verdict=None), (), f"The diff was not applied. {grade}")
        solved = diff.submitted and grade.passed
        feedback = f"{grade.public_passed} of {grade.public_total} public tests pass."
        if diff.submitted:
            feedback += f" {grade.hidden_passed} of {grade.hidden_total} hidden tests pass."
        signals = (rubric.TESTS_PASSED,) if solved else ()
        after = replace(self, verdict=grade, solved=solved)
        return Turn(after, signals, feedback, ends_phase=diff.submitted)

    def close(self, *, voluntarily: bool) -> Turn:
        return Turn(self, (), "No patch was submitted.", ends_phase=True)

    def progress(self) -> dict[str, Json]:
        return {"test_results": asdict(self.verdict) if self.verdict else {}}

    def counters(self) -> dict[str, int | bool]:
        return {}


@cache
def _scene(task_name: str) -> bytes:
    project = load_project(task_name)
    description = briefings.debugging(project.instruction)
    return encode_scene(task_description=description, files=dict(project.files))
