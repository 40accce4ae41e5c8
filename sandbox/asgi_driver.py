"""Call an ASGI app directly, lifespan included.

Starlette's test client does the same through a second thread and an HTTP client, which doubles
the cost of a request, and a grade makes dozens.
"""

import asyncio
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from starlette.types import ASGIApp
from starlette.types import Message as Event

from .channel import Message


class AsgiDriver:
    """Serves one request at a time. Bytes travel as Latin-1 text, which JSON can carry."""

    def __init__(self, app: ASGIApp, on_error: Callable[[BaseException], None]) -> None:
        self._app = app
        self._on_error = on_error
        self._state: dict[str, Any] = {}

    async def start(self) -> None:
        """Run the app's start-up. It is never shut down: its process is killed."""
        events: asyncio.Queue[Event] = asyncio.Queue()
        events.put_nowait({"type": "lifespan.startup"})
        started = asyncio.get_running_loop().create_future()

        async def send(event: Event) -> None:
            if event["type"] == "lifespan.startup.complete":
                started.set_result(None)

        scope = {"type": "lifespan", "asgi": {"version": "3.0"}, "state": self._state}
        self._lifespan = asyncio.ensure_future(self._app(scope, events.get, send))
        await asyncio.wait([started, self._lifespan], return_when=asyncio.FIRST_COMPLETED)
        if not started.done():
            self._lifespan.result()

    async def request(self, request: Message) -> Message:
        events: asyncio.Queue[Event] = asyncio.Queue()
        events.put_nowait({"type": "http.request", "body": request["body"].encode("latin-1")})
        reply: Message = {"status": 500, "headers": [], "body": ""}

        async def send(event: Event) -> None:
            if event["type"] == "http.response.start":
                reply["status"] = event["status"]
                reply["headers"] = [
                    [part.decode("latin-1") for part in pair] for pair in event.get("headers", [])
                ]
            elif event["type"] == "http.response.body":
                reply["body"] += bytes(event.get("body", b"")).decode("latin-1")
                if not event.get("more_body"):
                    events.put_nowait({"type": "http.disconnect"})

        try:
            # A task of its own, as under a server, so that context variables start afresh.
            await asyncio.ensure_future(self._app(self._scope(request), events.get, send))
        except Exception as error:
            self._on_error(error)
        return reply

    def _scope(self, request: Message) -> dict[str, Any]:
        path, _, query = request["path"].partition("?")
        return {
            "type": "http",
            "asgi": {"version": "3.0"},
            "http_version": "1.1",
            "method": request["method"],
            "scheme": "http",
            "root_path": "",
            "path": unquote(path),
            "raw_path": path.encode(),
            "query_string": query.encode(),
            "headers": [
                (name.lower().encode("latin-1"), value.encode("latin-1"))
                for name, value in request["headers"]
            ],
            "client": ("testclient", 50000),
            "server": ("testserver", 80),
            "state": dict(self._state),
        }
