"""The client's WebSocket. It lives on a background event loop that all clients share.

A server closes a socket that does not answer its pings, and a socket answers only while its event
loop runs. The caller's loop may be blocked for minutes, or be closed and replaced, so the socket
cannot live there.
"""

import asyncio
import contextlib
import functools
import ipaddress
import logging
import os
import re
import ssl
import threading
import weakref
from collections.abc import Coroutine, Mapping
from typing import Any, TypeVar

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.uri import parse_uri

_Result = TypeVar("_Result")

# By process id, because a forked child inherits the loop but not the thread that runs it.
_loops: dict[int, asyncio.AbstractEventLoop] = {}

# At the DEBUG level websockets logs the request's headers, which hold the token.
_logger_without_headers = logging.getLogger(__name__)
_logger_without_headers.setLevel(logging.INFO)

# Loading the system's certificates is slow, so it is not done again for each socket.
_tls_context = functools.cache(ssl.create_default_context)


def background_loop() -> asyncio.AbstractEventLoop:
    process = os.getpid()
    if process not in _loops:
        loop = asyncio.new_event_loop()
        if _loops.setdefault(process, loop) is loop:
            threading.Thread(target=loop.run_forever, name="validator-env", daemon=True).start()
        else:  # another thread was first
            loop.close()
    return _loops[process]


def token_header(token: str | None) -> dict[str, str]:
    """Checks the token first, because HTTP libraries quote a bad header in their errors."""
    token = (token or "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise ValueError("The token holds a space, a line break or a character outside ASCII.")
    return {"Authorization": f"Bearer {token}"} if token else {}


def explain_status(status: int, *, sent_token: bool) -> str:
    """What a user can do about an HTTP status with which the server turned the client away."""
    answer = f"The server answered HTTP {status}."
    if sent_token and 300 <= status < 400:
        return f"{answer} A token is not sent on after a redirect, so use the final address."
    if status not in (401, 403, 404):
        return answer
    if sent_token:
        return f"{answer} Check the address. If it is a private Space, the token may not read it."
    return (
        f"{answer} Check the address. A private Space answers 404 without a token: pass `token` "
        "to ValidatorEnv, or set ENV_TOKEN for inference.py and training."
    )


class Connection:
    """One socket at a time, opened on demand. Any thread and any event loop may use it."""

    def __init__(
        self, url: str, headers: Mapping[str, str], open_timeout_s: float, max_bytes: int
    ) -> None:
        self._url = url
        self._headers = headers
        self._open_timeout_s = open_timeout_s
        self._max_bytes = max_bytes
        self._start_in_this_process()

    async def open(self) -> None:
        await self._in_background(self._open())

    async def exchange(self, message: str, timeout_s: float) -> str | bytes:
        """The reply. `ConnectionClosed`, `TimeoutError` and cancelling all drop the socket."""
        return await self._in_background(self._exchange(message, timeout_s))

    async def close(self) -> None:
        await self._in_background(self._close())

    def abort(self) -> None:
        """Drop the socket without a closing handshake, before any later call is served."""
        background_loop().call_soon_threadsafe(self._abort)

    def _start_in_this_process(self) -> None:
        self._process = os.getpid()
        self._socket: ClientConnection | None = None
        self._one_call = asyncio.Lock()

    async def _in_background(self, work: Coroutine[Any, Any, _Result]) -> _Result:
        if self._process != os.getpid():  # forked: the socket stays the parent's
            self._start_in_this_process()
        future = asyncio.run_coroutine_threadsafe(work, background_loop())
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            # The caller cannot know whether its action was played, so the episode must end.
            self.abort()
            raise

    # The methods below run on the background loop.

    async def _open(self) -> None:
        async with self._one_call:
            await self._current_socket()

    async def _exchange(self, message: str, timeout_s: float) -> str | bytes:
        async with self._one_call:
            socket = await self._current_socket()
            try:
                async with asyncio.timeout(timeout_s):
                    # A server that closed the session said why first, and that can still be read.
                    with contextlib.suppress(ConnectionClosed):
                        await socket.send(message)
                    return await socket.recv()
            except BaseException:
                self._abort()  # or a late reply would be taken for the next call's reward
                raise

    async def _close(self) -> None:
        if (socket := self._take_socket()) is not None:
            with contextlib.suppress(ConnectionClosed):
                await socket.send('{"type": "close"}')
            await socket.close()

    def _abort(self) -> None:
        if (socket := self._take_socket()) is not None:
            socket.transport.abort()

    def _take_socket(self) -> ClientConnection | None:
        socket, self._socket = self._socket, None
        if socket is not None:
            self._abort_when_collected.detach()
            del self._abort_when_collected
        return socket

    async def _current_socket(self) -> ClientConnection:
        if self._socket is None:
            self._socket = socket = await self._connect()
            # The loop keeps a socket alive, so a client that is never closed would keep its
            # place on the server.
            self._abort_when_collected = weakref.finalize(
                self, background_loop().call_soon_threadsafe, socket.transport.abort
            )
        return self._socket

    async def _connect(self) -> ClientConnection:
        try:
            address = parse_uri(self._url)
            options: dict[str, Any] = {"ssl": _tls_context()} if address.secure else {}
            if self._headers:
                options |= {"additional_headers": self._headers, "logger": _logger_without_headers}
            return await (_ConnectWithoutRedirects if self._headers else connect)(
                self._url,
                open_timeout=self._open_timeout_s,
                max_size=self._max_bytes,
                proxy=None if _is_loopback(address.host) else True,
                # Pings keep proxies from dropping an idle socket. A late pong must not close it,
                # since the delay may be this process's own.
                ping_timeout=None,
                **options,
            )
        except InvalidStatus as error:
            sent_token = "Authorization" in self._headers
            reason = explain_status(error.response.status_code, sent_token=sent_token)
            raise ConnectionError(f"Failed to connect to {self._url}: {reason}") from error
        except Exception as error:
            raise ConnectionError(f"Failed to connect to {self._url}: {error}") from error


class _ConnectWithoutRedirects(connect):
    """websockets 15 would send the headers on to any host that a redirect names."""

    def process_redirect(self, exc: Exception) -> Exception:
        return exc


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
