"""Work that a move needs from the sandbox, and how it is called off."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from ...contracts.model import Json
from .phase import Turn

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Job:
    """The result is stored with its step, so that replaying an episode runs nothing."""

    run: Callable[[], Json]  # blocks, through `wait_for`
    finish: Callable[[Json], Turn]


class JobCancelled(RuntimeError):
    """The caller went away before the job's result came, so no step was used."""


class Cancellation:
    """Lets one thread call off the job that another waits for, and every later one."""

    def __init__(self) -> None:
        self.cancelled = False
        self._awaited: Future[Any] | None = None

    def cancel(self) -> None:
        self.cancelled = True
        if self._awaited:
            self._awaited.cancel()

    def watch(self, future: Future[Any]) -> None:
        self._awaited = future
        if self.cancelled:
            future.cancel()


# A context variable, because a subclass's `step` lies between the caller and the job.
_cancellations: ContextVar[tuple[Cancellation, ...]] = ContextVar("cancellations", default=())


@contextmanager
def cancellable() -> Iterator[Cancellation]:
    """Cancelling calls off the jobs begun in this block, and not those of an enclosing one."""
    cancellation = Cancellation()
    token = _cancellations.set((*_cancellations.get(), cancellation))
    try:
        yield cancellation
    finally:
        _cancellations.reset(token)


def wait_for(future: Future[T]) -> T:
    """The future's result. Raises `JobCancelled` if the step's caller goes away first."""
    cancellations = _cancellations.get()
    for cancellation in cancellations:
        cancellation.watch(future)
    with suppress(CancelledError):
        result = future.result()
        if not any(cancellation.cancelled for cancellation in cancellations):
            return result
    raise JobCancelled("The job was cancelled.")
