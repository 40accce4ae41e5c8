"""Grade diffs on a few worker threads, behind a bounded queue."""

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeAlias, TypeVar

from ..sandbox.cancellation import Cancellation
from ..sandbox.errors import GraderBusy, GraderError, GraderFault, GraderUnavailable
from ..sandbox.per_process import PerProcess
from .patches import PatchError, apply_patch
from .projects import Project
from .runner import ProjectRunner, Verdict
from .selftest import SandboxStatus, self_test
from .settings import read_settings

__all__ = ["Grader", "SandboxStatus", "Verdict", "shared_grader"]

T = TypeVar("T")
Work: TypeAlias = Callable[[SandboxStatus, Cancellation], T]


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
        settings = read_settings(workers, queue, allow_unconfined)
        self._capacity = settings.workers + settings.queue
        self._allow_unconfined = settings.allow_unconfined
        self._runner = ProjectRunner()
        self._executor = ThreadPoolExecutor(settings.workers, thread_name_prefix="grader")
        self._queue_lock = threading.Lock()
        self._pending: list[Future[Any]] = []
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
        that the diff did not cause. Whatever the patched app does, it gets a verdict.
        """
        return self.submit(project, patch_text, hidden=hidden).result()

    def submit(self, project: Project, patch_text: str, *, hidden: bool) -> Future[Verdict]:
        """Like `grade`, without waiting. `GraderBusy` is raised here, the rest by the future.

        The future's `cancel()` works from any thread until there is a result, also while the
        tests run: it frees the grade's place at once, and the worker then ends its processes.
        To allow that, the future never reports itself as `running()`.
        """
        return self.submit_work(partial(self._grade, project, patch_text, hidden))

    def submit_work(self, work: Work[T]) -> Future[T]:
        """Like `submit`, for any work that starts confined processes."""
        with self._queue_lock:
            if self._closed:
                raise GraderUnavailable("The grader has been closed.")
            self._pending = [future for future in self._pending if not future.done()]
            if len(self._pending) >= self._capacity:
                raise GraderBusy("The grader is busy: its queue is full. Try again in a moment.")
            cancellation = Cancellation()
            running = self._executor.submit(self._run, work, cancellation)
            future = _cancellable(running, cancellation)
            self._pending.append(future)
        return future

    def status(self) -> SandboxStatus:
        """The self-test's result. The first call runs it, which blocks for a second or two."""
        with self._status_lock:
            if self._status is None:
                self._status = self_test(self._runner, allow_unconfined=self._allow_unconfined)
                if self._closed or not self._status.available:
                    self._runner.close()
            return self._status

    def close(self) -> None:
        """Cancel what is queued, wait for what is running, and end the fork servers."""
        with self._queue_lock:
            self._closed = True
        self._executor.shutdown(cancel_futures=True)
        with self._status_lock:
            self._runner.close()

    def _grade(
        self,
        project: Project,
        patch_text: str,
        hidden: bool,
        status: SandboxStatus,
        cancellation: Cancellation,
    ) -> Verdict:
        if not status.available:
            raise GraderUnavailable(status.reason)
        is_original = not hidden and not patch_text.strip()
        files = dict(project.files) if is_original else apply_patch(project.files, patch_text)
        return self._runner.grade(
            project, files, hidden=hidden, confined=status.confined, cancellation=cancellation
        )

    def _run(self, work: Work[T], cancellation: Cancellation) -> T:
        try:
            return work(self.status(), cancellation)
        except (PatchError, GraderError):
            raise
        except Exception as error:
            raise GraderFault(f"The grader failed with {type(error).__name__}.") from error


def _cancellable(work: Future[T], cancellation: Cancellation) -> Future[T]:
    """A future with the outcome of `work`. An executor's own cannot be cancelled once it runs."""
    outcome: Future[T] = Future()

    def stop_work(_: Future[T]) -> None:
        if outcome.cancelled():
            work.cancel()
            cancellation.request()
            outcome.set_running_or_notify_cancel()  # Wakes `wait` and `as_completed`.

    def copy_outcome(_: Future[T]) -> None:
        with contextlib.suppress(InvalidStateError):  # Cancelled: the outcome is thrown away.
            if work.cancelled():
                outcome.cancel()
            elif error := work.exception():
                outcome.set_exception(error)
            else:
                outcome.set_result(work.result())

    outcome.add_done_callback(stop_work)
    work.add_done_callback(copy_outcome)
    return outcome


shared_grader = PerProcess(Grader, is_spent=lambda grader: grader._closed)
