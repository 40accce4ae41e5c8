"""Grade diffs on a few worker threads, behind a bounded queue."""

import atexit
import os
import threading
from concurrent.futures import Future, ThreadPoolExecutor

from .catalogue import Project
from .errors import GraderBusy, GraderError, GraderFault, GraderUnavailable
from .patches import PatchError, apply_patch
from .sandbox import Sandbox, Verdict
from .selftest import UNSAFE_SETTING, SandboxStatus, self_test

__all__ = [
    "Grader",
    "GraderBusy",
    "GraderError",
    "GraderFault",
    "GraderUnavailable",
    "SandboxStatus",
    "Verdict",
    "shared_grader",
]

DEFAULT_QUEUE = 16


def default_workers() -> int:
    """With a grade on every core, a contract step waits for the scheduler's next tick."""
    return 2 if (os.cpu_count() or 1) > 2 else 1


class Grader:
    """Grades up to `workers` diffs at once while up to `queue` more wait. Thread-safe.

    Arguments that are left out come from GRADER_WORKERS, GRADER_QUEUE and
    ALLOW_UNCONFINED_GRADING. No process starts before the first grade or `status()`.
    """

    def __init__(
        self,
        *,
        workers: int | None = None,
        queue: int | None = None,
        allow_unconfined: bool | None = None,
    ) -> None:
        if workers is None:
            workers = _setting("GRADER_WORKERS", default_workers(), minimum=1)
        if queue is None:
            queue = _setting("GRADER_QUEUE", DEFAULT_QUEUE, minimum=0)
        if allow_unconfined is None:
            allow_unconfined = os.environ.get(UNSAFE_SETTING) == "1"
        self._capacity = workers + queue
        self._allow_unconfined = allow_unconfined
        self._sandbox = Sandbox()
        self._executor = ThreadPoolExecutor(workers, thread_name_prefix="grader")
        self._queue_lock = threading.Lock()
        self._pending: list[Future[Verdict]] = []
        self._closed = False
        self._status_lock = threading.Lock()
        self._status: SandboxStatus | None = None

    def __enter__(self) -> "Grader":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def grade(self, project: Project, patch_text: str, *, hidden: bool) -> Verdict:
        """Apply the diff to the original files and run the public tests, and the hidden if asked.

        Raises `PatchError` for a diff that cannot be used, and a `GraderError` for everything
        that is not the diff's doing. Whatever the patched app does, it gets a verdict.
        """
        return self.submit(project, patch_text, hidden=hidden).result()

    def submit(self, project: Project, patch_text: str, *, hidden: bool) -> Future[Verdict]:
        """Like `grade`, without waiting. `GraderBusy` is raised here, the rest by the future.

        Cancelling frees a place in the queue. A grade that has begun runs to its end, within the
        project's limits, and cleans up whether or not anyone is still waiting for it.
        """
        with self._queue_lock:
            if self._closed:
                raise GraderUnavailable("The grader has been closed.")
            self._pending = [future for future in self._pending if not future.done()]
            if len(self._pending) >= self._capacity:
                raise GraderBusy("The grader is busy: its queue is full. Try again in a moment.")
            future = self._executor.submit(self._grade, project, patch_text, hidden)
            self._pending.append(future)
        return future

    def status(self) -> SandboxStatus:
        """The self-test's result. The first call runs it, which blocks for a second or two."""
        with self._status_lock:
            if self._status is None:
                self._status = self_test(self._sandbox, allow_unconfined=self._allow_unconfined)
                if self._closed or not self._status.available:
                    self._sandbox.close()
            return self._status

    def close(self) -> None:
        """Cancel what is queued, wait for what is running, and end the fork servers."""
        with self._queue_lock:
            self._closed = True
        self._executor.shutdown(cancel_futures=True)
        with self._status_lock:
            self._sandbox.close()

    def _grade(self, project: Project, patch_text: str, hidden: bool) -> Verdict:
        try:
            status = self.status()
            if not status.available:
                raise GraderUnavailable(status.reason)
            files = apply_patch(project.files, patch_text)
            return self._sandbox.grade(project, files, hidden=hidden, confined=status.confined)
        except (PatchError, GraderError):
            raise
        except Exception as error:
            raise GraderFault(f"The grader failed with {type(error).__name__}.") from error


def _setting(name: str, default: int, *, minimum: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not text.isdecimal() or int(text) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {text!r}.")
    return int(text)


# By process id: a forked copy of a grader has neither its threads nor its children.
_shared: dict[int, Grader] = {}
_shared_lock = threading.Lock()


def shared_grader() -> Grader:
    """This process's grader, made on first use (or after a `close`) and closed at exit."""
    with _shared_lock:
        grader = _shared.get(os.getpid())
        if grader is None or grader._closed:
            grader = _shared[os.getpid()] = Grader()
        return grader


@atexit.register
def _close_shared_grader() -> None:
    if grader := _shared.get(os.getpid()):
        grader.close()
