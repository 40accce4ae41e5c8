"""Length-prefixed JSON over a socket. Never pickle: one end runs untrusted code."""

import json
import socket
import struct
import time
from typing import Any

Message = dict[str, Any]

_LENGTH = struct.Struct("!I")
_READ_AHEAD_BYTES = 8192


class Channel:
    """One end of a connection.

    A closed peer raises `OSError`, a passed `deadline` (on the monotonic clock) `TimeoutError`,
    and anything but a JSON object of at most `max_bytes` raises `ValueError`. A channel that
    `reads_ahead` makes half as many system calls, but nothing else can read from its socket.
    """

    def __init__(
        self,
        connection: socket.socket,
        *,
        deadline: float | None = None,
        max_bytes: int = 1 << 22,
        reads_ahead: bool = False,
    ) -> None:
        connection.setblocking(True)  # The process that made it may have set a time-out.
        self._connection = connection
        self._deadline = deadline
        self._max_bytes = max_bytes
        self._least_read = _READ_AHEAD_BYTES if reads_ahead else 0
        self._unread = bytearray()

    def send(self, **message: object) -> None:
        data = json.dumps(message).encode()
        self._set_timeout()
        self._connection.sendall(_LENGTH.pack(len(data)) + data)

    def receive(self) -> Message:
        (length,) = _LENGTH.unpack(self._read(_LENGTH.size))
        if length > self._max_bytes:
            raise ValueError(f"a message is over {self._max_bytes // 1024} KiB")
        try:
            message = json.loads(self._read(length))
        except RecursionError:
            raise ValueError("a message is nested too deeply") from None
        if not isinstance(message, dict):
            raise ValueError("a message is not a JSON object")
        return message

    def _read(self, count: int) -> bytearray:
        unread = self._unread
        while len(unread) < count:
            self._set_timeout()
            chunk = self._connection.recv(max(count - len(unread), self._least_read))
            if not chunk:
                raise ConnectionResetError("the other process has gone")
            unread += chunk
        data, self._unread = unread[:count], unread[count:]
        return data

    def _set_timeout(self) -> None:
        # One deadline for the whole exchange, so that sending byte by byte cannot extend it.
        if self._deadline is not None:
            remaining = self._deadline - time.monotonic()
            if remaining <= 0:
                raise TimeoutError("the time limit has passed")
            self._connection.settimeout(remaining)
