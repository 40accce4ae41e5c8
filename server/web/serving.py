"""Run the app under uvicorn."""

import sys
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from .settings import Settings

SHUTDOWN_GRACE_SECONDS = 120  # a full queue of diffs that all run to their time limit

# Up to this many times MAX_BODY_BYTES, a message is read and refused, and the session goes on.
_READABLE_EXCESS = 4
_OTHER_OPEN_FILES = 4096  # HTTP connections, clients being refused, the grader


class FinishingWebSocket(WebSocketsSansIOProtocol):
    """On SIGTERM uvicorn closes each WebSocket at once. This one first answers its message."""

    _answering = False
    _stopping = False

    def shutdown(self) -> None:
        self._stopping = True
        if not self._answering or self.close_sent:
            super().shutdown()

    def send_receive_event_to_app(self) -> None:
        """Reading pauses only behind a backlog. Pausing for every message costs system calls."""
        if self.read_paused or self._answering or not self.queue.empty():
            super().send_receive_event_to_app()
        else:
            self.read_paused = True
            super().send_receive_event_to_app()
            self.read_paused = False

    async def receive(self) -> Any:
        if self._stopping and self._answering and not self.transport.is_closing():
            super().shutdown()
            return {"type": "websocket.disconnect", "code": 1012}
        self._answering = False
        event = await super().receive()
        self._answering = event["type"] == "websocket.receive"
        return event


def allow_open_files(wanted: int) -> None:
    """Each session is an open file, and many systems start a process with a limit of 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if 0 <= soft < most:
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def serve(app: FastAPI, import_path: str, settings: Settings) -> None:
    allow_open_files(settings.max_concurrent_envs + _OTHER_OPEN_FILES)
    uvicorn.run(
        app if settings.workers == 1 else import_path,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        ws=FinishingWebSocket,
        ws_max_size=_READABLE_EXCESS * settings.max_body_bytes,
        ws_per_message_deflate=False,  # compressing an observation costs more than computing it
        proxy_headers=False,  # the app reads them
        access_log=False,  # stdout is for the episode records
        log_level=settings.log_level.lower(),
        timeout_graceful_shutdown=SHUTDOWN_GRACE_SECONDS,
        timeout_worker_healthcheck=60,  # importing OpenEnv takes seconds
    )
