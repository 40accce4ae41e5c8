"""Start an app in a confined process, and end it."""

import contextlib
import signal
import socket
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from .cancellation import Cancellation
from .channel import Channel, Message
from .errors import GraderUnavailable
from .forkserver import MAX_THREADS, Child, ForkServer
from .limits import Limits

# If confining a process takes longer than this, the fork server counts as broken.
CONFINE_SECONDS = 30


@dataclass(frozen=True)
class RunningApp:
    """A started app: its process, the socket it answers on, and the file that it prints to."""

    process: Child
    connection: socket.socket
    log: int


class AppLauncher(ForkServer):
    """The fork server whose children run apps. Safe to use from several threads."""

    def __init__(self) -> None:
        super().__init__("api_contract_validator.sandbox.app_host")

    @contextlib.contextmanager
    def run(
        self,
        files: Mapping[str, str],
        limits: Limits,
        *,
        confined: bool,
        cancellation: Cancellation | None = None,
    ) -> Iterator[RunningApp]:
        """Start `app.main:app` from `files`, and kill it when the block ends."""
        with contextlib.ExitStack() as stack:
            log = stack.enter_context(tempfile.TemporaryFile()).fileno()
            job, their_job = map(stack.enter_context, socket.socketpair())
            connection, their_connection = map(stack.enter_context, socket.socketpair())
            if cancellation:
                stack.enter_context(cancellation.interrupting(job))
            with their_job, their_connection:
                descriptors = [their_job.fileno(), their_connection.fileno(), log]
                process = stack.enter_context(self.fork(descriptors))
            channel = Channel(job, deadline=time.monotonic() + CONFINE_SECONDS)
            channel.send(
                files=dict(files),
                limits={
                    "cpu_seconds": limits.cpu_seconds,
                    "memory_mb": limits.memory_mb,
                    "output_kb": limits.output_kb,
                },
                confined=confined,
            )
            wait_until_confined(channel)
            yield RunningApp(process, connection, log)


def wait_until_confined(channel: Channel) -> Message:
    """A child's first message. It is sent before any untrusted code runs, so it can be trusted."""
    message = channel.receive()
    if failures := message["failures"]:
        causes = "; ".join(f"{layer}: {cause}" for layer, cause in failures.items())
        raise GraderUnavailable(f"The sandbox cannot be set up ({causes}).")
    return message


def explain_exit(exit_code: int | None, limits: Limits) -> str:
    """Why an app ended before it answered, as a sentence for whoever wrote it."""
    cpu_limit = f"its limit of {limits.cpu_seconds} s of processor time"
    causes: dict[int | None, str] = {
        -signal.SIGXCPU: f"was stopped at {cpu_limit}",
        -signal.SIGXFSZ: f"was stopped at its limit of {limits.output_kb} KiB of output",
        -signal.SIGKILL: f"closed its connection, or passed {MAX_THREADS} threads or {cpu_limit}",
    }
    return f"The app {causes.get(exit_code, f'exited with code {exit_code} before it answered')}."
