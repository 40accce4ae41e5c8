"""The trusted process: run the original tests against the app, and count what passes.

It never imports the project's `app` or its `conftest.py`. Tests get these fixtures instead:

- `client`: an httpx client whose transport leads to the confined app.
- `backend`: the project's `tests/backend.py`, which stands in for its database or other service.
  It runs here, so the app cannot see a planted fault or touch a counter.
- `rng`: a `random.Random`, seeded afresh for each grade.
- `dependency_overridden`: see `RemoteApp.dependency_overridden`.
"""

import contextlib
import importlib
import os
import random
import runpy
import signal
import socket
import traceback
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import pytest

from ..sandbox import confinement, forkserver
from ..sandbox.channel import Channel, Message
from ..sandbox.remote_app import AppFailure, RemoteApp

_LOG_BYTES = 3000
_DETAIL_CHARACTERS = 300
_OVERTIME_SECONDS = 0.5
# Well above what an app can make the judge use, so that reaching one is a fault of the grader.
_OWN_LIMITS = {"cpu_seconds": 60, "memory_mb": 1024, "output_kb": 1 << 30}
_UNUSED_PLUGINS = """
    cacheprovider capture debugging doctest faulthandler junitxml legacypath logging monkeypatch
    pastebin recwarn setuponly setupplan stepwise subtests terminal terminalprogress
    threadexception tmpdir unittest unraisableexception warnings
"""
_PYTEST_OPTIONS = [
    *("--config-file", os.devnull, "--noconftest", "--disable-plugin-autoload"),
    *("--import-mode=importlib", "--assert=plain"),
    *(f"-pno:{name}" for name in _UNUSED_PLUGINS.split()),
]


class _JudgePlugin:
    """The pytest plugin that supplies the fixtures and keeps the score."""

    def __init__(self, app: RemoteApp, backend: object, public_tests: Path, log: int) -> None:
        self._app = app
        self._backend = backend
        self._public_tests = public_tests
        self._log = log
        self._client = httpx.Client(
            transport=app,
            base_url="http://testserver",
            headers={"Accept-Encoding": "identity"},
            trust_env=False,
        )
        self._rng = random.Random()
        self._in_test = False
        self._lines: list[str] = []
        self._public_report: Message | None = None
        self._ran = {"public": 0, "hidden": 0}
        self._passed = {"public": 0, "hidden": 0}

    @pytest.fixture
    def client(self) -> httpx.Client:
        return self._client

    @pytest.fixture
    def backend(self) -> object:
        return self._backend

    @pytest.fixture
    def rng(self) -> random.Random:
        return self._rng

    @pytest.fixture
    def dependency_overridden(self) -> Callable[[str], contextlib.AbstractContextManager[None]]:
        return self._app.dependency_overridden

    def pytest_collection_finish(self) -> None:
        self._app.wait_until_started()

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._app.last_exchange = None
        if item.path != self._public_tests:
            self._freeze_public_report()

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self) -> Generator[None, object, object]:
        self._in_test = True
        try:
            return (yield)
        finally:
            self._in_test = False

    def interrupt(self, *signal_details: object) -> None:
        """Fail the running test. A reply that is slow to parse earns a 0, not a grader fault."""
        if self._in_test:
            raise TimeoutError("the time limit has passed")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> pytest.TestReport:
        assert call.when != "collect"
        error = call.excinfo.value if call.excinfo else None
        if call.when == "call" or (call.when == "setup" and error):
            suite = "public" if item.path == self._public_tests else "hidden"
            self._ran[suite] += 1
            self._passed[suite] += error is None
            if suite == "public":
                self._lines.append(f"{'FAILED' if error else 'PASSED'} {item.name}")
                self._lines += self._explain(error) if error else []
        # Made here because pytest's own report parses source files, which costs more than a test.
        return pytest.TestReport(
            item.nodeid, ("", None, ""), {}, "failed" if error else "passed", None, call.when
        )

    def result(self) -> Message:
        return {"ran": self._ran, "passed": self._passed, **self._freeze_public_report()}

    def _freeze_public_report(self) -> Message:
        """Record all that the agent will be shown, before the app sees a hidden test's request."""
        if self._public_report is None:
            start = max(0, os.fstat(self._log).st_size - _LOG_BYTES)
            self._public_report = {
                "lines": list(self._lines),
                "log": os.pread(self._log, _LOG_BYTES, start).decode(errors="replace"),
                "failure": self._app.failure,
                "has_exited": self._app.has_exited,
            }
        return self._public_report

    def _explain(self, error: BaseException) -> list[str]:
        if isinstance(error, AppFailure):
            return []
        lines = [
            f"tests/{self._public_tests.name}:{frame.lineno}: {frame.line}"
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename == str(self._public_tests)
        ]
        lines.append(f"{type(error).__name__}: {error}".removesuffix(": "))
        if self._app.last_exchange:
            request, response = self._app.last_exchange
            sent, received = (
                body.decode(errors="replace") for body in (request.content, response.content)
            )
            lines.append(f"last request:  {request.method} {request.url.raw_path.decode()} {sent}")
            lines.append(f"last response: {response.status_code} {received}")
        return [f"    {line[:_DETAIL_CHARACTERS].rstrip()}" for line in lines]


def _load_backend(public_tests: Path) -> Any:
    source = public_tests.with_name("backend.py")
    return runpy.run_path(str(source))["Backend"]() if source.exists() else None


def _run_job(filter_calls: Callable[[], None], descriptors: list[int]) -> None:
    job_socket, app_socket, log = descriptors
    grader = Channel(socket.socket(fileno=job_socket))
    job = grader.receive()
    public_tests = Path(job["tests"][0])
    backend = _load_backend(public_tests)
    app = RemoteApp(socket.socket(fileno=app_socket), job["seconds"], backend and backend.handle)
    plugin = _JudgePlugin(app, backend, public_tests, log)
    signal.signal(signal.SIGALRM, plugin.interrupt)
    signal.setitimer(signal.ITIMER_REAL, job["seconds"] + _OVERTIME_SECONDS, _OVERTIME_SECONDS)
    # This process parses the app's replies and runs its SQL, so it is limited and filtered too.
    confinement.limit_resources(**_OWN_LIMITS)
    if job["confined"]:
        filter_calls()
    folder = job["folder"]
    options = [*_PYTEST_OPTIONS, "--rootdir", folder, "--confcutdir", folder]
    exit_code = pytest.main([*options, *job["tests"]], plugins=[plugin])
    grader.send(exit_code=int(exit_code), **plugin.result())


def main() -> None:
    # One empty run, so that each child finds pytest's plugins imported.
    pytest.main(
        [*_PYTEST_OPTIONS, "--collect-only", "--confcutdir", str(Path(__file__).parent), __file__]
    )
    for name in ("sqlite3", "secrets", "pkgutil", "encodings.idna"):
        importlib.import_module(name)
    forkserver.serve(partial(_run_job, confinement.prepare(confinement.call_filter)))


if __name__ == "__main__":
    main()
