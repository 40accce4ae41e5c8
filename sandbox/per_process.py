"""One shared instance in each process, of something that owns threads or child processes."""

import atexit
import os
import threading
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar


class _Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T", bound=_Closable)


class PerProcess(Generic[T]):
    """A call gives this process's instance, which is made on first use and closed at exit."""

    def __init__(
        self, make: Callable[[], T], is_spent: Callable[[T], bool] = lambda _: False
    ) -> None:
        self._make = make
        self._is_spent = is_spent  # Such an instance is replaced.
        # By process id, because a fork copies an instance without its threads and children.
        self._instances: dict[int, T] = {}
        self._lock = threading.Lock()
        atexit.register(self._close)

    def __call__(self) -> T:
        with self._lock:
            instance = self._instances.get(os.getpid())
            if instance is None or self._is_spent(instance):
                instance = self._instances[os.getpid()] = self._make()
            return instance

    def _close(self) -> None:
        if instance := self._instances.get(os.getpid()):
            instance.close()
