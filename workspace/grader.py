"""Ask the judge a question, on the worker threads and the queue that every grade shares."""

import atexit
import os
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import asdict

from ..contracts.model import Json
from ..debugging.grader import SandboxStatus, shared_grader
from ..sandbox.cancellation import Cancellation
from ..sandbox.errors import GraderUnavailable
from .deploys import Deploy
from .running.own_tests import run_own_tests
from .running.runner import Question, WorkspaceRunner
from .scenario import Files, Scenario

# Keyed by process id, because a fork copies a runner without its child processes.
_runners: dict[int, WorkspaceRunner] = {}
_runners_lock = threading.Lock()


def submit(question: Question, scenario: Scenario, deploys: Sequence[Deploy] = ()) -> Future[Json]:
    """The verdict on one fresh draw of traffic. See `Grader.submit` for errors and cancelling."""

    def ask(sandbox: SandboxStatus, cancellation: Cancellation) -> Json:
        # Without a deploy, only the scenario's own code runs.
        if deploys and not sandbox.available:
            raise GraderUnavailable(sandbox.reason)
        return shared_runner().ask(
            question, scenario, deploys, confined=sandbox.confined, cancellation=cancellation
        )[0]

    return shared_grader().submit_work(ask)


def submit_tests(files: Files, service: str) -> Future[Json]:
    """The result of a service's own tests."""

    def run(sandbox: SandboxStatus, cancellation: Cancellation) -> Json:
        if not sandbox.available:
            raise GraderUnavailable(sandbox.reason)
        return asdict(
            run_own_tests(shared_runner(), files, service, sandbox.confined, cancellation)
        )

    return shared_grader().submit_work(run)


def shared_runner() -> WorkspaceRunner:
    """This process's runner, made on first use and closed at exit."""
    with _runners_lock:
        if os.getpid() not in _runners:
            _runners[os.getpid()] = WorkspaceRunner()
        return _runners[os.getpid()]


@atexit.register
def _close_shared_runner() -> None:
    if runner := _runners.pop(os.getpid(), None):
        runner.close()
