"""Run the app under uvicorn."""

import contextlib
import struct
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.utils import ClientDisconnected
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from uvicorn.supervisors import Multiprocess

from .settings import Settings, read_settings
from .wire import TEXT_EXTENSION

SHUTDOWN_GRACE_SECONDS = 120  # a full queue of diffs that all run to their time limit

# Up to this many times MAX_BODY_BYTES, a message is read and refused, and the session goes on.
_READABLE_EXCESS = 4
_FLUSH_SECONDS = 5
_PARSED_IN_ONE_TURN = 8192  # bytes
_OTHER_OPEN_FILES = 4096  # HTTP connections, clients being refused, the grader
_WHOLE_TEXT = 0x81  # a frame's first byte


class FinishingWebSocket(WebSocketsSansIOProtocol):
    """uvicorn's WebSocket, changed so that it answers its message before a shutdown, parses a
    flood a little at a time, and does not wait for ever on a client that has stopped reading.
    """

    _unanswered = 0  # messages that the app has taken, each of which gets one reply
    _stopping = False

    def shutdown(self) -> None:
        self._stopping = True
        if not self._unanswered or self.close_sent:
            super().shutdown()

    def data_received(self, data: bytes) -> None:
        if len(data) <= _PARSED_IN_ONE_TURN:
            super().data_received(data)
        else:  # One read can hold 40,000 messages, and parsing them all would stall the worker.
            self._parse_part(memoryview(data))

    def _parse_part(self, data: memoryview) -> None:
        if self.transport.is_closing():
            return
        super().data_received(bytes(data[:_PARSED_IN_ONE_TURN]))
        if self.transport.is_closing():
            return
        rest = data[_PARSED_IN_ONE_TURN:]
        # `receive` resumes reading if this is set. New bytes must not overtake the rest.
        self.read_paused = not rest and not self.queue.empty()
        if rest or self.read_paused:
            self.transport.pause_reading()
        else:
            self.transport.resume_reading()
        if rest:
            self.loop.call_soon(self._parse_part, rest)

    def send_receive_event_to_app(self) -> None:
        """Reading pauses only behind a backlog. Pausing for every message costs system calls."""
        if self.read_paused or not self.queue.empty():
            super().send_receive_event_to_app()
        else:
            self.read_paused = True
            super().send_receive_event_to_app()
            self.read_paused = False

    async def receive(self) -> Any:
        event = await super().receive()
        self._unanswered += event["type"] == "websocket.receive"
        return event

    async def send(self, message: Any) -> None:
        if self.transport.is_closing():
            raise ClientDisconnected
        await super().send(message)
        if message["type"] == "websocket.send":
            self._count_reply()

    async def _send_text(self, text: bytes) -> None:
        """ASGI's `send` would decode a long reply, encode it again, and then copy it twice."""
        if not self.writable.is_set():
            await self.writable.wait()
        if self.close_sent or self.transport.is_closing():
            raise ClientDisconnected
        self.transport.writelines((_text_header(len(text)), text))
        self._count_reply()

    def _count_reply(self) -> None:
        if self._unanswered:
            self._unanswered -= 1
            if self._stopping:
                super().shutdown()

    async def run_asgi(self) -> None:
        self.scope["extensions"][TEXT_EXTENSION] = {"send": self._send_text}
        await super().run_asgi()
        # A closing transport waits until its buffer is sent, which is for ever if nobody reads.
        if self.transport.get_write_buffer_size():
            self.loop.call_later(_FLUSH_SECONDS, self.transport.abort)


def _text_header(size: int) -> bytes:
    """Of a whole, unmasked text frame (RFC 6455, section 5.2). This server never compresses."""
    if size < 126:
        return struct.pack("!BB", _WHOLE_TEXT, size)
    if size < 2**16:
        return struct.pack("!BBH", _WHOLE_TEXT, 126, size)
    return struct.pack("!BBQ", _WHOLE_TEXT, 127, size)


def allow_open_files(wanted: int) -> None:
    """Each session is an open file, and many systems start a process with a limit of 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if 0 <= soft < most:
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def _run_on_two_ports(second_port: int, app: FastAPI | str, **options: Any) -> None:
    """`uvicorn.run` listens on one."""
    config = uvicorn.Config(app, **options)
    second = uvicorn.Config(app, **{**options, "port": second_port})
    sockets = [config.bind_socket(), second.bind_socket()]
    with contextlib.suppress(KeyboardInterrupt):
        if config.workers > 1:
            Multiprocess(config, sockets=sockets).run()
        else:
            uvicorn.Server(config).run(sockets)


def serve(app: FastAPI | str, settings: Settings | None = None) -> None:
    """With more than one worker, `app` must be an import path, as in `module:app`."""
    settings = settings or read_settings()
    allow_open_files(settings.max_concurrent_envs + _OTHER_OPEN_FILES)
    run: Callable[..., None] = uvicorn.run
    if settings.tools_port:
        run = partial(_run_on_two_ports, settings.tools_port)
    run(
        app,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        ws=FinishingWebSocket,
        ws_max_size=_READABLE_EXCESS * settings.max_body_bytes,
        # A trainer that is busy generating answers no pings. SESSION_TIMEOUT_S ends dead sessions.
        ws_ping_timeout=None,
        ws_per_message_deflate=False,  # compressing an observation costs more than computing it
        proxy_headers=False,  # the app reads them
        access_log=False,  # stdout is for the episode records
        log_level=settings.log_level.lower(),
        timeout_graceful_shutdown=SHUTDOWN_GRACE_SECONDS,
        timeout_worker_healthcheck=60,  # importing OpenEnv takes seconds
    )
