"""Run a service's own tests under pytest, confined. They are the player's, so they earn nothing."""

import contextlib
import os
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from ...sandbox import confinement
from ...sandbox.cancellation import Cancellation
from ...sandbox.channel import Channel, Message
from ...sandbox.errors import GraderFault
from ...sandbox.forkserver import ForkServer
from ...sandbox.launcher import wait_until_confined
from ..scenario import Files
from .verdicts import OwnTests

MAX_SECONDS = 30

_LIMITS = {"cpu_seconds": 10, "memory_mb": 512, "output_kb": 64}
_PYTEST_PACKAGES = ("_pytest", "iniconfig", "packaging", "pluggy", "pygments", "pytest", "yaml")
# These keep pytest from writing files, and from reading any above the repository.
_OPTIONS = (
    *("-q", "--tb=short", "--no-header", "--color=no", "--capture=sys", "--confcutdir=."),
    *("--rootdir=.", "--config-file=pytest.ini", "--disable-plugin-autoload"),
    *(f"-pno:{plugin}" for plugin in ("cacheprovider", "faulthandler", "logging", "tmpdir")),
)
# Otherwise a service with an `__init__.py` is imported without the `services.` that it has in use.
_CONFIG = "[pytest]\nconsider_namespace_packages = true\n"


def run_own_tests(
    server: ForkServer, files: Files, service: str, confined: bool, cancellation: Cancellation
) -> OwnTests:
    """Raises a `GraderError`."""
    folders = (f"services/{service}/", "libs/", "infra/")
    visible = {path: text for path, text in files.items() if path.startswith(folders)}
    with contextlib.ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for path, text in {**visible, "pytest.ini": _CONFIG}.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text, "utf-8")
        log = stack.enter_context(tempfile.TemporaryFile())
        ours, theirs = map(stack.enter_context, socket.socketpair())
        stack.enter_context(cancellation.interrupting(ours))
        channel = Channel(ours, deadline=time.monotonic() + MAX_SECONDS)
        with server.fork([theirs.fileno(), log.fileno()]) as child:
            theirs.close()
            try:
                channel.send(confined=confined, root=str(root), service=service)
                wait_until_confined(channel)
            except OSError as error:
                raise GraderFault(f"The tests could not be started: {error}.") from error
            with contextlib.suppress(OSError, ValueError):
                channel.receive()  # The connection closes when the process exits.
        log.seek(0)
        output = log.read().decode(errors="replace").replace(f"{root}/", "")
    if child.exit_code is None or child.exit_code < 0:
        output += (
            f"\nThe tests were stopped. They may take {_LIMITS['cpu_seconds']} s of processor "
            f"time and {MAX_SECONDS} s in all, and print {_LIMITS['output_kb']} kB."
        )
    return OwnTests(child.exit_code == 0, output.strip())


def be_pytest(
    job: Message, layers: Mapping[str, Callable[[], None]], channel: Channel, log: int
) -> None:
    """The confined process. Besides what a service may read, it reads pytest and its own folder."""
    os.dup2(log, 1)
    os.dup2(log, 2)
    sys.stdout = sys.stderr  # Line-buffered, so that nothing is lost when it is killed.
    os.chdir(job["root"])
    import pytest

    if layers:
        rules = partial(
            confinement.file_rules, (*confinement.APP_PACKAGES, *_PYTEST_PACKAGES), [Path.cwd()]
        )
        layers = {**layers, "landlock": confinement.prepare(rules)}
    failures = confinement.confine(layers, _LIMITS)
    channel.send(failures=failures)
    if not failures:
        sys.path.insert(0, job["root"])
        os._exit(pytest.main([*_OPTIONS, f"services/{job['service']}"]))
