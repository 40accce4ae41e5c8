"""The one phase of a workspace task: the repository as it now is, and the tools that use it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import wraps
from typing import Self, TypeVar

from ....actions import ApplyPatch, EditFile, ListFiles, Move, ReadFile, Search
from ....contracts.model import Json
from ....workspace import browsing, editing
from ....workspace.deploys import Deploy
from ....workspace.errors import ToolError
from ....workspace.scenario import Files, Scenario
from ... import rubric
from ...core.jobs import Job
from ...core.phase import Turn

MoveT = TypeVar("MoveT", bound=Move)


@dataclass(frozen=True, slots=True)
class Workspace:
    scene: bytes
    scenario: Scenario
    files: Files
    deploys: tuple[Deploy, ...] = ()
    earned: float = 0.0  # what the episode pays if it ends now
    # What the last step brought.
    output: str = ""
    verdict: Mapping[str, Json] | None = None  # the result of its job, if it ran one

    @property
    def solved(self) -> bool:
        return self.earned == rubric.WORKSPACE_OUTCOME.value

    @property
    def progress(self) -> float:
        return self.earned

    @property
    def flawless_return(self) -> float:
        return rubric.WORKSPACE_OUTCOME.value

    def without_answer(self) -> Self:
        return replace(self, output="", verdict=None)

    def answer(self, output: str, feedback: str = "") -> Turn:
        return Turn(replace(self, output=output, verdict=None), (), feedback)

    def report(self, verdict: Json, lines: Iterable[str], feedback: str, ends: bool) -> Turn:
        """Answer with what a job found. The reward is paid if that ends the episode."""
        output = browsing.cut(lines, "The rest is in the observation's verdict.")
        after = replace(self, output=output, verdict=verdict)
        return Turn(after, self._payment() if ends else (), feedback, ends_phase=ends)

    def close(self, *, voluntarily: bool) -> Turn:
        after = self.without_answer() if voluntarily else self
        return Turn(after, self._payment(), "The work was left unfinished.", ends_phase=True)

    def _payment(self) -> tuple[rubric.Signal, ...]:
        return (rubric.WORKSPACE_OUTCOME.times(self.earned),) if self.earned else ()

    def results(self) -> dict[str, Json]:
        return {"tool_output": self.output, "verdict": dict(self.verdict or {})}

    def counters(self) -> dict[str, int | bool]:
        return {}


def tool(
    grader: Callable[[Workspace, MoveT], Turn | Job],
) -> Callable[[Workspace, MoveT], Turn | Job]:
    """Make a `ToolError` an answer, which costs a step and nothing else."""

    @wraps(grader)
    def answering(workspace: Workspace, move: MoveT) -> Turn | Job:
        try:
            return grader(workspace, move)
        except ToolError as error:
            return workspace.answer(f"Error: {error}", "The tool refused.")

    return answering


@tool
def list_files(workspace: Workspace, move: ListFiles) -> Turn:
    return workspace.answer(browsing.list_files(workspace.files, move.path))


@tool
def read_file(workspace: Workspace, move: ReadFile) -> Turn:
    text = browsing.read_file(workspace.files, move.path, move.start_line, move.end_line)
    return workspace.answer(text)


@tool
def search(workspace: Workspace, move: Search) -> Turn:
    return workspace.answer(browsing.search(workspace.files, move.pattern, move.path))


@tool
def edit_file(workspace: Workspace, move: EditFile) -> Turn:
    frozen = workspace.scenario.terms.frozen
    files = editing.edit_file(workspace.files, frozen, move.path, move.old_text, move.new_text)
    return _edited(workspace, files)


@tool
def apply_patch(workspace: Workspace, move: ApplyPatch) -> Turn:
    frozen = workspace.scenario.terms.frozen
    return _edited(workspace, editing.patch_files(workspace.files, frozen, move.patch))


def _edited(workspace: Workspace, files: Files) -> Turn:
    changed = [f"Changed {path}." for path in editing.changed_paths(workspace.files, files)]
    output = browsing.cut(changed, "The other files were changed too.") or "Nothing changed."
    return replace(workspace, files=files).answer(output)
