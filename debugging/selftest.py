"""Find out, by trying, whether this machine confines an app and can still grade one."""

import os
from dataclasses import dataclass

from ..sandbox.errors import GraderError, GraderUnavailable
from ..sandbox.probe import LAYERS, working_layers
from ..sandbox.remote_app import AppFailure
from .patches import apply_patch
from .projects import PROJECT_NAMES, Project, load_project
from .runner import ProjectRunner
from .settings import UNSAFE_SETTING


@dataclass(frozen=True)
class SandboxStatus:
    """Whether diffs can be graded, the layers that passed the test, and why any did not."""

    available: bool
    layers: tuple[str, ...]
    reason: str | None
    confined: bool


def self_test(runner: ProjectRunner, *, allow_unconfined: bool) -> SandboxStatus:
    """Test each layer of the sandbox, and then grade a fix that is known to be right."""
    if os.name != "posix":
        return SandboxStatus(False, (), "The sandbox needs Linux.", confined=False)
    project = load_project(PROJECT_NAMES[0])
    layers: tuple[str, ...] = ()
    try:
        runner.start()
        layers = working_layers(runner.apps, project.limits, secret=project.hidden_tests)
        if broken := [layer for layer in LAYERS if layer not in layers]:
            raise GraderUnavailable(
                f"The sandbox let a forbidden call through ({', '.join(broken)})."
            )
        _grade_reference(runner, project, confined=True)
        return SandboxStatus(available=True, layers=layers, reason=None, confined=True)
    except (GraderError, AppFailure, OSError) as error:
        reason = str(error)
    if not allow_unconfined:
        advice = f"To grade code that you trust without it, set {UNSAFE_SETTING}=1."
        return SandboxStatus(False, layers, f"{reason} {advice}", confined=False)
    try:
        _grade_reference(runner, project, confined=False)
    except GraderError as error:
        return SandboxStatus(
            False, (), f"{reason} Grading without the sandbox failed too: {error}", confined=False
        )
    return SandboxStatus(True, (), f"{reason} {UNSAFE_SETTING} is set.", confined=False)


def _grade_reference(runner: ProjectRunner, project: Project, *, confined: bool) -> None:
    files = apply_patch(project.files, project.reference_patch)
    verdict = runner.grade(project, files, hidden=True, confined=confined)
    if not verdict.passed:
        raise GraderUnavailable(f"A correct fix fails on this machine: {verdict.output[:300]}")
