"""One grade: start the confined app and the judge, join them, and end both."""

import contextlib
import re
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from .catalogue import TASKS_DIR, Limits, Project
from .channel import Channel, Message
from .errors import GraderFault, GraderUnavailable
from .forkserver import MAX_THREADS, Child, ForkServer

MAX_OUTPUT_CHARACTERS = 8000

# How long trusted code may take, beyond the app's own time, before it counts as broken.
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


@dataclass(frozen=True)
class RunningApp:
    """A started app: its process, the socket it answers on, and the file that it prints to."""

    process: Child
    connection: socket.socket
    log: int


class Sandbox:
    """The two fork servers. Safe to use from several threads."""

    def __init__(self) -> None:
        self._apps = ForkServer("app_host")
        self._judges = ForkServer("judge")

    def start(self) -> None:
        """Let both servers warm up at the same time."""
        self._apps.start()
        self._judges.start()

    def close(self) -> None:
        self._apps.close()
        self._judges.close()

    def grade(
        self, project: Project, files: Mapping[str, str], *, hidden: bool, confined: bool
    ) -> Verdict:
        """Run the project's pristine tests against the app in `files`."""
        expected = {"public": project.public_total, "hidden": project.hidden_total if hidden else 0}
        try:
            self.start()
            with self.run_app(files, project.limits, confined=confined) as app:
                report = self._judge(project, app, hidden=hidden, confined=confined)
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

    @contextlib.contextmanager
    def run_app(
        self, files: Mapping[str, str], limits: Limits, *, confined: bool
    ) -> Iterator[RunningApp]:
        """Start the app in `files`, and kill it when the block ends."""
        with contextlib.ExitStack() as stack:
            log = stack.enter_context(tempfile.TemporaryFile()).fileno()
            job, their_job = map(stack.enter_context, socket.socketpair())
            connection, their_connection = map(stack.enter_context, socket.socketpair())
            with their_job, their_connection:
                descriptors = [their_job.fileno(), their_connection.fileno(), log]
                process = stack.enter_context(self._apps.fork(descriptors))
            channel = Channel(job, deadline=time.monotonic() + _GRACE_SECONDS)
            channel.send(
                files={path: text for path, text in files.items() if not path.startswith("tests/")},
                limits={
                    "cpu_seconds": limits.cpu_seconds,
                    "memory_mb": limits.memory_mb,
                    "output_kb": limits.output_kb,
                },
                confined=confined,
            )
            # Sent before any of the app's code runs, so it can be believed.
            if failures := channel.receive()["failures"]:
                causes = "; ".join(f"{layer}: {cause}" for layer, cause in failures.items())
                raise GraderUnavailable(f"The sandbox cannot be set up ({causes}).")
            yield RunningApp(process, connection, log)

    def _judge(self, project: Project, app: RunningApp, *, hidden: bool, confined: bool) -> Message:
        tests = [project.public_tests, project.hidden_tests] if hidden else [project.public_tests]
        seconds = project.limits.wall_seconds
        job, their_job = socket.socketpair()
        with job:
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
        # The exit code is shown only when the app never lived to see a hidden test.
        lines.append(
            _cause_of_death(exit_code, limits) if report["has_exited"] else report["failure"]
        )
    lines += report["lines"]
    if report["log"]:
        lines += ["", "The app printed:", report["log"].rstrip()]
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", "\n".join(lines))
    return _without_host_paths(text)[:MAX_OUTPUT_CHARACTERS]


def _cause_of_death(exit_code: int | None, limits: Limits) -> str:
    cpu_limit = f"its limit of {limits.cpu_seconds} s of processor time"
    causes: dict[int | None, str] = {
        -signal.SIGXCPU: f"was stopped at {cpu_limit}",
        -signal.SIGXFSZ: f"was stopped at its limit of {limits.output_kb} KiB of output",
        -signal.SIGKILL: f"closed its connection, or passed {MAX_THREADS} threads or {cpu_limit}",
    }
    return f"The app {causes.get(exit_code, f'exited with code {exit_code} before it answered')}."


def _without_host_paths(text: str) -> str:
    """Warnings and import errors name the files of installed packages."""
    roots = {str(Path(root).absolute()) for root in (*sys.path, sys.prefix, sys.base_prefix)}
    for root in sorted({*roots, str(TASKS_DIR.parent)} - {"/"}, key=len, reverse=True):
        text = re.sub(rf"(?<![\w/.]){re.escape(root)}(?![\w.-])", "<python>", text)
    return text
