"""Run one service in a test, with its neighbours stubbed."""

import asyncio
import json
from itertools import product
from typing import Any

from . import config, runtime
from .http import Response

NOW = "2026-06-15T12:00:00+00:00"


class Harness:
    """What the service does is kept in `calls`, `published`, `effects` and `records`."""

    def __init__(self, service: str) -> None:
        self._service = runtime.Service(service)
        self.settings = config.load(f"services.{service}")
        self._stubs: dict[tuple[str, str, str], dict[str, Any]] = {}
        self.calls: list[dict[str, Any]] = []
        self.published: list[dict[str, Any]] = []
        self.effects: list[dict[str, Any]] = []
        self.records: dict[str, tuple[str, int]] = {}

    def stub(
        self, service: str, method: str, path: str, body: Any, status: int = 200, version: int = 0
    ) -> None:
        """Answer calls to a path. With no query string, any query is answered. `*` is any."""
        answer = {"status": status, "body": runtime.encode(body), "version": version}
        self._stubs[service, method, path] = answer

    def get(self, path: str, *, caller: str = "public", version: int = 0) -> Response:
        return self._handle(method="GET", path=path, body="", sender=caller, version=version)

    def post(
        self, path: str, body: Any = None, *, caller: str = "public", version: int = 0
    ) -> Response:
        text = "" if body is None else runtime.encode(body)
        return self._handle(method="POST", path=path, body=text, sender=caller, version=version)

    def deliver(self, topic: str, body: Any, *, version: int = 0) -> None:
        self._handle(topic=topic, body=runtime.encode(body), sender="queue", version=version)

    def _handle(self, **work: Any) -> Response:
        work = {**work, "now": NOW, "request_id": "test"}
        reply = asyncio.run(self._service.handle(work, self._link))
        if reply["error"]:
            raise AssertionError(f"{self._service.name} raised {reply['error']}")
        return Response(reply["status"], reply["body"], reply["version"])

    async def _link(self, operation: str, arguments: dict[str, Any]) -> Any:
        if operation in ("call", "publish", "effect"):
            kept = {"call": self.calls, "publish": self.published, "effect": self.effects}
            kept[operation].append({**arguments, "body": json.loads(arguments["body"] or "null")})
            return self._answer(**arguments) if operation == "call" else None
        if operation == "scan":
            keys = sorted(key for key in self.records if key.startswith(arguments["prefix"]))
            return [(key, *self.records[key]) for key in keys]
        if operation == "put":
            self.records[arguments["key"]] = arguments["body"], arguments["version"]
        elif operation == "delete":
            self.records.pop(arguments["key"], None)
        return self.records.get(arguments["key"])

    def _answer(self, service: str, method: str, path: str, **_: Any) -> dict[str, Any]:
        for stubbed in product((service, "*"), (method,), (path, path.partition("?")[0], "*")):
            if stubbed in self._stubs:
                return self._stubs[stubbed]
        raise LookupError(f"No stub answers {method} {path} on {service}.")
