"""Publish messages to topics, and subscribe to them. Each subscriber gets its own copy."""

import json
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

from . import runtime


@dataclass(frozen=True)
class Message:
    topic: str
    body: Any
    version: int = 0


Handler = Callable[[Message], Awaitable[None]]


class Worker:
    """A service's subscriptions. The platform looks for one named `worker` in `app.py`."""

    def __init__(self) -> None:
        self.handlers: dict[str, list[Handler]] = {}

    def subscribe(self, topic: str) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.handlers.setdefault(topic, []).append(handler)
            return handler

        return register

    async def deliver(self, topic: str, text: str, version: int) -> None:
        """A handler that raises loses the message. Nothing is delivered twice."""
        for handler in self.handlers.get(topic, ()):
            await handler(Message(topic, json.loads(text), version))


async def publish(
    topic: str,
    body: Any,
    *,
    version: int = 0,
    only: Iterable[str] | None = None,
    exclude: Iterable[str] = (),
) -> None:
    """Queue a message for the topic's subscribers, or for `only` some, less those in `exclude`."""
    if isinstance(only, str) or isinstance(exclude, str):
        raise TypeError("`only` and `exclude` take a list of service names.")
    await runtime.ask(
        "publish",
        topic=topic,
        body=runtime.encode(body),
        version=runtime.checked_version(version),
        only=None if only is None else list(only),
        exclude=list(exclude),
    )
