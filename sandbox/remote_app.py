"""The trusted side's view of the patched app: an httpx transport that checks every reply."""

import contextlib
import socket
import time
from collections.abc import Callable, Iterator
from typing import Any

import httpx

from .channel import Channel, Message

MAX_MESSAGE_BYTES = 512 * 1024

BackendHandler = Callable[[str, list[Any]], object]


class AppFailure(Exception):
    """The app ended, ran out of time or broke the protocol. It gets no further request."""


class RemoteApp(httpx.BaseTransport):
    """Sends requests to the app, and meanwhile answers its calls to `backend`."""

    def __init__(
        self, connection: socket.socket, seconds: float, backend: BackendHandler | None = None
    ) -> None:
        deadline = time.monotonic() + seconds
        self._channel = Channel(connection, deadline=deadline, max_bytes=MAX_MESSAGE_BYTES)
        self._seconds = seconds
        self._backend = backend
        self.failure: str | None = None
        self.has_exited = False
        self.last_exchange: tuple[httpx.Request, httpx.Response] | None = None

    def wait_until_started(self) -> None:
        with contextlib.suppress(AppFailure), self._recording_failure():
            self._reply()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        message = {
            "method": request.method,
            "path": request.url.raw_path.decode(),
            "headers": [[part.decode("latin-1") for part in pair] for pair in request.headers.raw],
            "body": request.read().decode("latin-1"),
        }
        with self._recording_failure():
            self._channel.send(**message)
            response = _response(self._reply())
        self.last_exchange = request, response
        return response

    @contextlib.contextmanager
    def dependency_overridden(self, target: str) -> Iterator[None]:
        """Put a no-op in `app.dependency_overrides` for `target`, a `module:name`."""
        self._override(target, active=True)
        try:
            yield
        finally:
            self._override(target, active=False)

    def _override(self, target: str, *, active: bool) -> None:
        with self._recording_failure():
            self._channel.send(target=target, active=active)
            self._reply()

    def _reply(self) -> Message:
        while "operation" in (message := self._channel.receive()):
            if self._backend is None:
                raise ValueError("this project has no backend")
            try:
                answer = {"result": self._backend(message["operation"], message["arguments"])}
            except Exception as error:
                answer = {"error": str(error)}
            self._channel.send(**answer)
        return message

    @contextlib.contextmanager
    def _recording_failure(self) -> Iterator[None]:
        """Any error while talking to the app counts as its failure, and ends all requests to it."""
        try:
            if self.failure is None:
                yield
        except TimeoutError:
            self.failure = f"The app was stopped at its time limit of {self._seconds:g} s."
        except OSError:
            self.failure, self.has_exited = "The app ended before it answered.", True
        except Exception as error:
            self.failure = f"The app sent something that is not a response: {error!s:.100}."
        if self.failure is not None:
            raise AppFailure(self.failure)


def _response(reply: Message) -> httpx.Response:
    # Nothing is decompressed here: a small body could expand without limit.
    headers = [
        (name.encode(), value.encode())
        for name, value in reply["headers"]
        if name.lower() != "content-encoding"
    ]
    body = str(reply["body"]).encode("latin-1")
    return httpx.Response(int(reply["status"]), headers=headers, content=body)
