"""What stands before every HTTP route: the agents' port, a limit on the body, refusals' form.

A route that may wait for the sandbox also watches for its client to leave.
"""

import asyncio
import contextlib
from collections.abc import Iterator

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from ..core.jobs import cancellable
from ..core.options import ResetError
from .refusals import Refusal, RefusalBody, as_refusal
from .settings import Settings
from .wire import too_large


def install(app: FastAPI, settings: Settings) -> None:
    app.add_middleware(_BodyLimit, limit=settings.max_body_bytes)
    # In the app rather than in uvicorn's options, so that it holds however the app is served.
    app.add_middleware(ProxyHeadersMiddleware, trusted_hosts=settings.forwarded_allow_ips)
    if settings.tools_port:
        app.add_middleware(_ToolsOnly, port=settings.tools_port)
    for kind in (Refusal, ResetError):
        app.add_exception_handler(kind, _handle)


async def _handle(request: Request, error: Exception) -> Response:
    return _response(as_refusal(error))


def _response(refusal: Refusal) -> Response:
    body = RefusalBody(detail=str(refusal), code=refusal.code)
    may_pass = refusal.code in ("GRADER_BUSY", "GRADER_FAULT", "STORE_FULL", "STORE_UNAVAILABLE")
    return JSONResponse(body.model_dump(), refusal.status, {"Retry-After": "1"} if may_pass else {})


class _ToolsOnly:
    """On the agents' port there is one route. It goes by the socket, which no header can change."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._port = port

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        _, port = scope.get("server") or (None, None)
        if port != self._port:
            return await self._app(scope, receive, send)
        if scope["type"] == "websocket":
            return await WebSocketClose()(scope, receive, send)
        if scope["path"] == "/mcp" and "episode_id" in QueryParams(scope["query_string"]):
            return await self._app(scope, receive, send)
        refusal = Refusal("NO_EPISODE", "This port serves only /mcp?episode_id=ID.")
        return await _response(refusal)(scope, receive, send)


class _BodyLimit:
    """Stops at the first byte too many. Unlike Starlette's, its refusal names the limit."""

    def __init__(self, app: ASGIApp, limit: int) -> None:
        self._app = app
        self._limit = limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        body, more = bytearray(), True
        while more and max(declared, len(body)) <= self._limit:
            event = await receive()
            if event["type"] == "http.disconnect":
                return None
            body += event.get("body", b"")
            more = event.get("more_body", False)
        if max(declared, len(body)) > self._limit:
            return await _response(too_large(self._limit))(scope, receive, send)
        return await self._app(scope, with_body(bytes(body), receive), send)


def with_body(body: bytes, receive: Receive) -> Receive:
    """For a request whose body has been read: it gives `body`, and then the later events."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


@contextlib.contextmanager
def cancelling_if_client_leaves(receive: Receive) -> Iterator[None]:
    """The request's body must have been read."""

    async def watch() -> None:
        if (await receive())["type"] == "http.disconnect":
            cancellation.cancel()

    with cancellable() as cancellation:
        watcher = asyncio.create_task(watch())
        try:
            yield
        finally:
            watcher.cancel()
