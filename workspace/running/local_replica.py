"""A service that the generator wrote. It runs inside the judge, where a call costs no switch."""

import linecache
from typing import Any

from ..builds import Build
from .loading import forget_service, load_service
from .replica import Operate, Reply, Work
from .stores import Store


class LocalReplica:
    is_generated = True

    def __init__(self, build: Build, label: str) -> None:
        self._service = load_service(build)
        forget_service()
        # FastAPI would parse the source of each endpoint, for a line number that nobody is shown.
        linecache.clearcache()
        self.label = label
        self.topics = frozenset(self._service.topics)

    def serves(self, address: str) -> bool:
        method, _, path = address.partition(" ")
        routes = self._service.app.routes if self._service.app else ()
        return any(method in route.methods and route.path_regex.match(path) for route in routes)

    def handle(self, work: Work, operate: Operate, store: Store) -> Reply:
        async def link(operation: str, arguments: dict[str, Any]) -> Any:
            return operate(operation, arguments)

        # Generated code awaits nothing but the link, so it finishes without an event loop.
        try:
            self._service.handle(work, link).send(None)
        except StopIteration as finished:
            reply: Reply = finished.value
            return reply
        raise RuntimeError(f"The generated service {self._service.name} waits for an event loop.")
