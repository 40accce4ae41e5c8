"""Ask the judge a question, on the worker threads and the queue that every grade shares."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import asdict

from ..contracts.model import Json
from ..debugging.grader import SandboxStatus, shared_grader
from ..sandbox.cancellation import Cancellation
from ..sandbox.errors import GraderUnavailable
from ..sandbox.per_process import PerProcess
from .deploys import Deploy
from .running.own_tests import run_own_tests
from .running.runner import Question, WorkspaceRunner
from .scenario import Files, Scenario

shared_runner = PerProcess(WorkspaceRunner)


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
