"""How the platform starts a service and hands it work. Services have no need to import this."""

import importlib
import json
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

VERSIONS = range(10)
VERSION_HEADER = "x-version"

# Asks the platform to do something: an operation's name, and its arguments.
Link = Callable[[str, dict[str, Any]], Awaitable[Any]]


@dataclass(frozen=True)
class Context:
    """The request or message that is being handled."""

    service: str
    work: dict[str, Any]
    link: Link


current: ContextVar[Context] = ContextVar("current")


async def ask(operation: str, **arguments: Any) -> Any:
    return await current.get().link(operation, arguments)


def encode(value: Any) -> str:
    return json.dumps(value, allow_nan=False)


def checked_version(version: int) -> int:
    if type(version) is not int or version not in VERSIONS:
        raise ValueError(f"A version is a whole number from 0 to 9, not {version!r}.")
    return version


class Service:
    """The `app` (FastAPI) and `worker` (`queue.Worker`) of `services/<name>/app.py`."""

    def __init__(self, name: str) -> None:
        module = importlib.import_module(f"services.{name}.app")
        self.name = name
        self.app = getattr(module, "app", None)
        self._worker = getattr(module, "worker", None)
        self.topics = sorted(self._worker.handlers) if self._worker else []

    async def handle(self, work: dict[str, Any], link: Link) -> dict[str, Any]:
        """Serve a request, or take a message. An exception is logged, and never retried."""
        reply = {"status": 500, "body": "", "version": 0, "error": None}
        token = current.set(Context(self.name, work, link))
        try:
            if "topic" in work and self._worker:
                await self._worker.deliver(work["topic"], work["body"], work["version"])
            elif self.app:
                await _serve(self.app, work, reply)
            else:
                reply["status"] = 404
        except Exception as error:
            reply["error"] = f"{type(error).__name__}: {error}"
        finally:
            current.reset(token)
        return reply


async def _serve(app: Any, work: dict[str, Any], reply: dict[str, Any]) -> None:
    path, _, query = work["path"].partition("?")
    scope = {
        "type": "http",
        "asgi": {"version": "3.0", "spec_version": "2.4"},
        "http_version": "1.1",
        "scheme": "http",
        "method": work["method"],
        "root_path": "",
        "path": unquote(path),
        "query_string": query.encode(),
        "headers": [(b"content-type", b"application/json")],
    }

    async def receive() -> dict[str, Any]:
        return {"type": "http.request", "body": work["body"].encode()}

    async def send(event: dict[str, Any]) -> None:
        if event["type"] == "http.response.start":
            reply["status"] = event["status"]
            reply["version"] = int(dict(event["headers"]).get(VERSION_HEADER.encode(), 0))
        else:
            reply["body"] += bytes(event.get("body", b"")).decode()

    await app(scope, receive, send)
