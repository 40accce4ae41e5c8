"""Run a project's tests: start the confined app and the judge, connect them, and end both."""

import re
import socket
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..sandbox.cancellation import Cancellation
from ..sandbox.channel import Channel, Message
from ..sandbox.errors import GraderFault
from ..sandbox.forkserver import ForkServer
from ..sandbox.launcher import AppLauncher, RunningApp, explain_exit
from ..sandbox.limits import Limits
from .projects import TASKS_DIR, Project

MAX_OUTPUT_CHARACTERS = 8000

# How long the judge may take, beyond the app's time limit, before it counts as broken.
_GRACE_SECONDS = 30
_TESTS_RAN = (0, 1)  # pytest's exit codes for "all passed" and "some failed".


@dataclass(frozen=True)
class Verdict:
    """The result of a grade.

    `passed` means that every test which was asked for passed; without the hidden ones, both their
    counts are 0. `output` is about the public tests alone. `confined` is false only under the
    unsafe setting, and such a verdict can have been forged.
    """

    passed: bool
    public_passed: int
    public_total: int
    hidden_passed: int
    hidden_total: int
    output: str
    confined: bool


class ProjectRunner:
    """Owns the fork servers of the apps and of the judges. Safe to use from several threads."""

    def __init__(self) -> None:
        self.apps = AppLauncher()
        self._judges = ForkServer("api_contract_validator.debugging.judge")

    def start(self) -> None:
        """Let both servers warm up at the same time."""
        self.apps.start()
        self._judges.start()

    def close(self) -> None:
        self.apps.close()
        self._judges.close()

    def grade(
        self,
        project: Project,
        files: Mapping[str, str],
        *,
        hidden: bool,
        confined: bool,
        cancellation: Cancellation | None = None,
    ) -> Verdict:
        """Run the project's original tests against the app in `files`."""
        cancellation = cancellation or Cancellation()
        app_files = {path: text for path, text in files.items() if not path.startswith("tests/")}
        expected = {"public": project.public_total, "hidden": project.hidden_total if hidden else 0}
        try:
            self.start()
            with self.apps.run(
                app_files, project.limits, confined=confined, cancellation=cancellation
            ) as app:
                report = self._judge(project, app, cancellation, hidden=hidden, confined=confined)
        except OSError as error:
            raise GraderFault(f"The grader failed: {error.strerror or error}.") from error
        if report["exit_code"] not in _TESTS_RAN or report["ran"] != expected:
            raise GraderFault(f"The grader ran {report['ran']} tests instead of {expected}.")
        return Verdict(
            passed=report["passed"] == expected,
            public_passed=report["passed"]["public"],
            public_total=expected["public"],
            hidden_passed=report["passed"]["hidden"],
            hidden_total=expected["hidden"],
            output=_output(report, app.process.exit_code, project.limits),
            confined=confined,
        )

    def _judge(
        self,
        project: Project,
        app: RunningApp,
        cancellation: Cancellation,
        *,
        hidden: bool,
        confined: bool,
    ) -> Message:
        tests = [project.public_tests, project.hidden_tests] if hidden else [project.public_tests]
        seconds = project.limits.wall_seconds
        job, their_job = socket.socketpair()
        with job, their_job, cancellation.interrupting(job):
            with their_job:
                judge = self._judges.fork([their_job.fileno(), app.connection.fileno(), app.log])
            with judge:
                channel = Channel(job, deadline=time.monotonic() + seconds + _GRACE_SECONDS)
                channel.send(
                    folder=str(project.folder),
                    tests=[str(path) for path in tests],
                    seconds=seconds,
                    confined=confined,
                )
                return channel.receive()


def _output(report: Message, exit_code: int | None, limits: Limits) -> str:
    passed, ran = report["passed"]["public"], report["ran"]["public"]
    lines = [f"{passed} of {ran} public tests passed."]
    if report["failure"]:
        # An exit code could leak a hidden test's request, so it is shown only if the app ended
        # before the hidden tests began.
        lines.append(explain_exit(exit_code, limits) if report["has_exited"] else report["failure"])
    lines += report["lines"]
    if report["log"]:
        lines += ["", "The app printed:", report["log"].rstrip()]
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", "\n".join(lines))
    return _without_host_paths(text)[:MAX_OUTPUT_CHARACTERS]


def _without_host_paths(text: str) -> str:
    """Hide this machine's folders, which appear in warnings and import errors."""
    roots = {str(Path(root).absolute()) for root in (*sys.path, sys.prefix, sys.base_prefix)}
    for root in sorted({*roots, str(TASKS_DIR.parent)} - {"/"}, key=len, reverse=True):
        text = re.sub(rf"(?<![\w/.]){re.escape(root)}(?![\w.-])", "<python>", text)
    return text
