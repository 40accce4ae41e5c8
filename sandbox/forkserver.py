"""A process that imports once and then forks a child for each job, and its controller.

The server only ever receives file descriptors. Jobs go straight to the child, so no child can
find an earlier job in the memory that it inherits.

The first descriptor of a job is its exit socket. When the grader closes its end of that, or dies,
the server kills and reaps the child and answers with its exit code. No answer means that the
server itself has died.
"""

import contextlib
import ctypes
import gc
import os
import selectors
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from .channel import Channel
from .errors import GraderFault

MAX_THREADS = 64

_NICENESS = 5
_START_SECONDS = 120
_REAP_SECONDS = 30
_WATCH_SECONDS = 0.02
_MAX_DESCRIPTORS = 8
_PR_SET_PDEATHSIG = 1


class Child:
    """A forked process. Leaving the `with` block ends it and sets `exit_code`."""

    def __init__(self, exit_socket: socket.socket) -> None:
        self._exit_socket = exit_socket
        self.exit_code: int | None = None

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            with self._exit_socket:
                self._exit_socket.shutdown(socket.SHUT_WR)
                channel = Channel(self._exit_socket, deadline=time.monotonic() + _REAP_SECONDS)
                self.exit_code = channel.receive()["exit_code"]
        except OSError as error:
            raise GraderFault("A fork server went down during the grade. Try again.") from error


class ForkServer:
    """Runs a module that calls `serve`, and starts it again if it has died."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._lock = threading.Lock()
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._ready = False

    def start(self) -> None:
        """Begin warming up, without waiting for it."""
        with self._lock:
            self._ensure_started()

    def fork(self, descriptors: Sequence[int]) -> Child:
        """Start a child that holds copies of `descriptors`."""
        ours, theirs = socket.socketpair()
        with self._lock, theirs:
            try:
                control = self._ensure_started()
                if not self._ready:
                    Channel(control, deadline=time.monotonic() + _START_SECONDS).receive()
                    self._ready = True
                socket.send_fds(control, [b"j"], [theirs.fileno(), *descriptors])
            except OSError as error:
                ours.close()
                self._stop()
                raise GraderFault(f"A fork server did not answer: {error}.") from error
        return Child(ours)

    def close(self) -> None:
        with self._lock:
            self._stop()

    def _ensure_started(self) -> socket.socket:
        if self._running is not None and self._running[0].poll() is None:
            return self._running[1]
        self._stop()
        ours, theirs = socket.socketpair()
        with theirs:
            # A new interpreter, not a fork of this one, which holds solutions and secrets.
            process = subprocess.Popen(
                [sys.executable, "-P", "-X", "utf8", "-m", self._module],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd="/",
                env=_clean_environment(),
                process_group=0,
            )
        with contextlib.suppress(ProcessLookupError):
            niceness = os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS
            os.setpriority(os.PRIO_PROCESS, process.pid, niceness)
        self._running = process, ours
        return ours

    def _stop(self) -> None:
        if self._running is not None:
            process, control = self._running
            control.close()
            process.kill()
            process.wait()
        self._running, self._ready = None, False


def _clean_environment() -> dict[str, str]:
    return {
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
        "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", ""),
        # Each further arena would reserve 64 MB of the app's address space.
        "MALLOC_ARENA_MAX": "1",
    }


def serve(run_job: Callable[[list[int]], None]) -> NoReturn:
    """Fork a child to call `run_job` for each request on standard input, until the owner goes."""
    owner = os.getppid()
    control = socket.socket(fileno=os.dup(0))
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), 0)
    os.environ.clear()
    sys.dont_write_bytecode = True
    gc.collect()
    gc.freeze()  # A collection in a child would otherwise copy every inherited page.

    children: dict[socket.socket, int] = {}
    selector = selectors.PollSelector()
    selector.register(control, selectors.EVENT_READ)
    with contextlib.suppress(ConnectionError):
        Channel(control).send(ready=True)
        while os.getppid() == owner:
            events = selector.select(_WATCH_SECONDS if children else 1)
            readable = {key.fileobj for key, _ in events}
            for exit_socket in [each for each in children if each in readable]:
                selector.unregister(exit_socket)
                _reap(children.pop(exit_socket), exit_socket)
            if control in readable:
                _, descriptors, _, _ = socket.recv_fds(control, 1, _MAX_DESCRIPTORS)
                if not descriptors:
                    break
                exit_socket = socket.socket(fileno=descriptors[0])
                children[exit_socket] = _fork(
                    run_job, descriptors[1:], [control, exit_socket, *children]
                )
                selector.register(exit_socket, selectors.EVENT_READ)
            for pid in children.values():
                _kill_if_too_many_threads(pid)
    for exit_socket, pid in children.items():
        _reap(pid, exit_socket)
    os._exit(0)


def _fork(
    run_job: Callable[[list[int]], None], descriptors: list[int], private: list[socket.socket]
) -> int:
    server = os.getpid()
    if pid := os.fork():
        for descriptor in descriptors:
            os.close(descriptor)
        return pid
    try:
        os.setpgid(0, 0)
        _die_with_parent(server)
        for connection in private:
            connection.close()
        run_job(descriptors)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _die_with_parent(parent: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if os.getppid() != parent:
        os._exit(1)


def _reap(pid: int, exit_socket: socket.socket) -> None:
    os.kill(pid, signal.SIGKILL)
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)  # Unconfined code can have children of its own.
    _, status = os.waitpid(pid, 0)
    with exit_socket, contextlib.suppress(OSError):
        Channel(exit_socket).send(exit_code=os.waitstatus_to_exitcode(status))


def _kill_if_too_many_threads(pid: int) -> None:
    # RLIMIT_NPROC cannot do this: it does not bind root, and counts all of a user's processes.
    with contextlib.suppress(OSError):
        if os.stat(f"/proc/{pid}/task").st_nlink - 2 > MAX_THREADS:  # noqa: PTH116
            os.kill(pid, signal.SIGKILL)
