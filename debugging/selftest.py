"""Find out, by trying, whether this machine confines an app and can still grade one."""

import os
from dataclasses import dataclass

import httpx

from .catalogue import PROJECT_NAMES, Project, load_project
from .errors import GraderError, GraderUnavailable
from .patches import apply_patch
from .remote_app import AppFailure, RemoteApp
from .sandbox import Sandbox

UNSAFE_SETTING = "ALLOW_UNCONFINED_GRADING"
LAYERS = ("landlock", "seccomp", "rlimits")

_PROBE_APP = """
import mmap, os, socket
from fastapi import FastAPI

app = FastAPI()

def is_refused(attempt):
    try:
        attempt()
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return False

@app.get("/")
def layers(secret: str, memory: int):
    return {
        "landlock": is_refused(lambda: open(secret).read()),
        "seccomp": is_refused(socket.socket) and is_refused(lambda: os.kill(os.getpid(), 0)),
        "rlimits": is_refused(lambda: mmap.mmap(-1, memory, mmap.MAP_PRIVATE)),
    }
"""


@dataclass(frozen=True)
class SandboxStatus:
    """Whether diffs can be graded, the layers that were seen to hold, and if not all, why."""

    available: bool
    layers: tuple[str, ...]
    reason: str | None
    confined: bool


def self_test(sandbox: Sandbox, *, allow_unconfined: bool) -> SandboxStatus:
    """Try to break out of the sandbox, and then grade a fix that is known to be right."""
    if os.name != "posix":
        return SandboxStatus(False, (), "The sandbox needs Linux.", confined=False)
    project = load_project(PROJECT_NAMES[0])
    layers: tuple[str, ...] = ()
    try:
        sandbox.start()
        layers = _holding_layers(sandbox, project)
        if broken := [layer for layer in LAYERS if layer not in layers]:
            raise GraderUnavailable(f"The sandbox does not hold ({', '.join(broken)}).")
        _grade_reference(sandbox, project, confined=True)
        return SandboxStatus(available=True, layers=layers, reason=None, confined=True)
    except (GraderError, AppFailure, OSError) as error:
        reason = str(error)
    if not allow_unconfined:
        advice = f"To grade code that you trust without it, set {UNSAFE_SETTING}=1."
        return SandboxStatus(False, layers, f"{reason} {advice}", confined=False)
    try:
        _grade_reference(sandbox, project, confined=False)
    except GraderError as error:
        return SandboxStatus(False, (), f"{reason} Unconfined too: {error}", confined=False)
    return SandboxStatus(True, (), f"{reason} {UNSAFE_SETTING} is set.", confined=False)


def _holding_layers(sandbox: Sandbox, project: Project) -> tuple[str, ...]:
    limits = project.limits
    with sandbox.run_app({"app/main.py": _PROBE_APP}, limits, confined=True) as app:
        remote = RemoteApp(app.connection, limits.wall_seconds)
        remote.wait_until_started()
        query = {"secret": str(project.hidden_tests), "memory": str(limits.memory_mb << 20)}
        response = remote.handle_request(httpx.Request("GET", "http://testserver/", params=query))
    held = response.json() if response.is_success else {}
    return tuple(layer for layer in LAYERS if held.get(layer))


def _grade_reference(sandbox: Sandbox, project: Project, *, confined: bool) -> None:
    files = apply_patch(project.files, project.reference_patch)
    verdict = sandbox.grade(project, files, hidden=True, confined=confined)
    if not verdict.passed:
        raise GraderUnavailable(f"A correct fix fails on this machine: {verdict.output[:300]}")
