"""Stop a job from another thread, by shutting down the sockets that it waits on."""

import contextlib
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError


class Cancellation:
    """One job's stop request. A job that is woken by it unwinds, which ends its processes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_requested = False
        self._connections: set[socket.socket] = set()

    def request(self) -> None:
        """Ask the job to stop. It does not wait, and may be called from any thread."""
        with self._lock:
            self._is_requested = True
            for connection in self._connections:
                with contextlib.suppress(OSError):  # The other end may have gone already.
                    connection.shutdown(socket.SHUT_RDWR)

    @contextlib.contextmanager
    def interrupting(self, connection: socket.socket) -> Iterator[None]:
        """Within the block, a request makes reads and writes on `connection` raise `OSError`.

        Raises `CancelledError` instead of entering the block if the request has been made.
        """
        with self._lock:
            if self._is_requested:
                raise CancelledError
            self._connections.add(connection)
        try:
            yield
        finally:
            with self._lock:
                self._connections.remove(connection)
