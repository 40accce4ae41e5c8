"""A WebSocket session's incoming messages."""

import asyncio
import time
from collections import deque
from collections.abc import Callable

from starlette.types import Message, Receive

# Beyond this much unanswered text, the client is made to wait.
_MAX_READ_AHEAD = 4 * 2**20
_BYTES_FOR_EACH_MESSAGE = 256
_MAX_TURN_SECONDS = 0.002


class Inbox:
    """Hands over messages in order, and calls `on_leave` as soon as it sees the client go."""

    def __init__(self, receive: Receive, on_leave: Callable[[], None]) -> None:
        self.client_left = False
        self._receive = receive
        self._on_leave = on_leave
        self._waiting: deque[Message] = deque()
        self._held = 0  # the size of the waiting messages
        self._reader: asyncio.Task[None] | None = None
        self._reads_on = False
        self._handed_over = time.monotonic()  # when the session was given its last message
        self._worked = 0.0  # the seconds that it has spent on messages since it last gave way

    async def next(self) -> Message | None:
        """None once the client has gone. What it had sent before is then of no use to anyone."""
        # A client that sends without waiting always has a message ready, so this session would
        # never give up the event loop by itself.
        self._worked += time.monotonic() - self._handed_over
        if self._worked > _MAX_TURN_SECONDS:
            self._worked = 0
            await asyncio.sleep(0)
        if not self._waiting and self._reader:
            self._reads_on = False
            await self._reader
            self._reader = None
        if self.client_left:
            return None
        if self._waiting:
            self._held -= _size(self._waiting[0])
        event = self._waiting.popleft() if self._waiting else await self._read_one()
        self._handed_over = time.monotonic()
        return event

    def read_ahead(self) -> None:
        """Go on reading during a long call: the news that the client left comes in the queue."""
        self._reads_on = True
        if self._reader is None or self._reader.done():
            self._reader = asyncio.create_task(self._read_on())

    def close(self) -> None:
        if self._reader:
            self._reader.cancel()

    async def _read_on(self) -> None:
        while self._reads_on and not self.client_left and self._held < _MAX_READ_AHEAD:
            if event := await self._read_one():
                self._waiting.append(event)
                self._held += _size(event)

    async def _read_one(self) -> Message | None:
        event = await self._receive()
        if event["type"] == "websocket.receive":
            return event
        self.client_left = True
        self._on_leave()
        return None


def _size(event: Message) -> int:
    return _BYTES_FOR_EACH_MESSAGE + len(event.get("text") or event.get("bytes") or "")
