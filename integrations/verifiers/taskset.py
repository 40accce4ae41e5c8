"""The agent edits the project in its runtime; the confined grader scores it on the host.

Only the `.py` files under `app/` come back from the runtime. Hidden tests never enter it, so
nothing that the agent does to the tests, to pytest or to Python there can change its reward.
"""

import asyncio
from collections.abc import Iterator
from typing import Any

import verifiers.v1 as vf

from api_contract_validator.debugging.grader import Verdict, shared_grader
from api_contract_validator.debugging.patches import (
    MAX_PATCH_BYTES,
    PatchError,
    is_editable,
    make_patch,
)
from api_contract_validator.debugging.projects import PROJECT_NAMES, Project, load_project
from api_contract_validator.sandbox.errors import GraderBusy, GraderUnavailable

MAX_MODULES = 100

_RETRY_SECONDS = 0.1
_HOW_TO_ANSWER = (
    "The project is in your working directory. Edit it in place, and stop when you are done: "
    "what you leave under `app/` is graded."
)
# Each line is a size and a path. Symlinks are not followed, and not graded.
_LIST_MODULES = f"find app -type f -name '*.py' -exec wc -c {{}} \\; | head -n {MAX_MODULES + 1}"


class DebuggingData(vf.TaskData):
    project: str


class DebuggingTask(vf.Task[DebuggingData]):
    @property
    def key(self) -> str:
        return self.data.project

    @property
    def project(self) -> Project:
        return load_project(self.data.project)

    async def setup(self, trace: vf.Trace[Any, Any, Any], runtime: vf.Runtime) -> None:
        # Refuse now, before any tokens are spent on work that cannot be graded.
        status = await asyncio.to_thread(shared_grader().status)
        if not status.available:
            raise GraderUnavailable(status.reason)
        for path, text in self.project.files.items():
            await runtime.write(path, text.encode())

    @vf.reward
    async def all_tests_pass(self, trace: vf.Trace[Any, Any, Any], runtime: vf.Runtime) -> float:
        try:
            verdict = await self._grade(runtime)
        except PatchError as error:
            trace.info["refused"] = str(error)
            return 0.0
        trace.record_metrics(
            {
                "public_passed": verdict.public_passed / verdict.public_total,
                "hidden_passed": verdict.hidden_passed / verdict.hidden_total,
                "confined": float(verdict.confined),
            }
        )
        return float(verdict.passed)

    async def validate(self, runtime: vf.Runtime) -> bool:
        """Run the task's own `solve.sh` in the runtime, and grade what it leaves."""
        for name in ("fix.patch", "solve.sh"):
            source = self.project.folder / "solution" / name
            await runtime.write(f"solution/{name}", source.read_bytes())
        await _run(runtime, "sh solution/solve.sh")
        return (await self._grade(runtime)).passed

    async def _grade(self, runtime: vf.Runtime) -> Verdict:
        original = {path: text for path, text in self.project.files.items() if is_editable(path)}
        patch = make_patch(original, await _read_modules(runtime))
        while True:
            try:
                future = shared_grader().submit(self.project, patch, hidden=True)
            except GraderBusy:
                await asyncio.sleep(_RETRY_SECONDS)  # A finished rollout is worth the wait.
            else:
                return await asyncio.wrap_future(future)


class DebuggingTaskset(vf.Taskset[DebuggingTask, vf.TasksetConfig]):
    def load(self) -> Iterator[DebuggingTask]:
        for project in map(load_project, PROJECT_NAMES):
            data = DebuggingData(  # type: ignore[call-arg]  # mypy misses a positional default.
                project=project.name,
                name=project.name,
                description=project.summary,
                prompt=f"{project.instruction}\n{_HOW_TO_ANSWER}",
            )
            yield DebuggingTask(data, self.config.task)


async def _read_modules(runtime: vf.Runtime) -> dict[str, str]:
    listing = (await _run(runtime, _LIST_MODULES)).splitlines()
    if len(listing) > MAX_MODULES:
        raise PatchError(f"The change is oversized: app/ holds more than {MAX_MODULES} modules.")
    modules = {}
    for line in listing:
        size, _, path = line.strip().partition(" ")
        if size.isdecimal() and is_editable(path):
            if int(size) > MAX_PATCH_BYTES:
                raise PatchError(f"The change is oversized: {path} has {size} bytes.")
            source = await runtime.read(path, max_bytes=MAX_PATCH_BYTES)
            modules[path] = source.decode("utf-8-sig", errors="replace")
    return modules


async def _run(runtime: vf.Runtime, command: str) -> str:
    result = await runtime.run(["sh", "-c", command], {})
    if result.exit_code != 0:
        raise RuntimeError(f"`{command}` failed in the runtime: {result.stderr.strip()[-500:]}")
    return result.stdout
