"""The untrusted process of an edited service. All that it can do is talk to the judge."""

import asyncio
import os
import traceback
from typing import Any

from ...sandbox.channel import Channel, Message
from ..builds import Build
from ..scenario import Files
from .loading import load_infra, load_service
from .replica import Work
from .stores import READS, WRITES, Store, read, write


def run_service(channel: Channel, infra: Files, build: Build) -> None:
    try:
        load_infra(infra)
        service = load_service(build)
    except BaseException as error:
        channel.send(topics=[], error=_described(error, build))
        return
    channel.send(topics=service.topics, error=None)
    try:
        asyncio.run(WorkLoop(channel, service).serve())
    finally:
        os._exit(0)


class WorkLoop:
    """Gives the service each piece of work that the judge sends."""

    def __init__(self, channel: Channel, service: Any) -> None:
        self._channel = channel
        self._service = service
        self._store: Store = {}  # a copy, which the judge replaces whenever its own differs

    async def serve(self) -> None:
        while True:
            await self._answer(self._receive()["work"])

    def _receive(self) -> Message:
        message = self._channel.receive()
        self._store = message.get("store", self._store)
        return message

    async def _answer(self, work: Work) -> None:
        one_at_a_time = asyncio.Lock()

        async def link(operation: str, arguments: dict[str, Any]) -> Any:
            async with one_at_a_time:
                if operation in READS:
                    return read(self._store, operation, arguments)
                self._channel.send(operation=operation, arguments=arguments)
                if operation in WRITES:
                    write(self._store, operation, arguments)
                return await self._result() if operation == "call" else None

        # A task of its own, as under a server, so that context variables start afresh.
        reply = await asyncio.ensure_future(self._service.handle(work, link))
        async with one_at_a_time:
            self._channel.send(reply=reply)

    async def _result(self) -> Any:
        """The service that is being called may call this one back before it answers."""
        while "work" in (message := self._receive()):
            await self._answer(message["work"])
        return message["result"]


def _described(error: BaseException, build: Build) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [f"{frame.filename}:{frame.lineno}: " for frame in frames if frame.filename in build.code]
    return f"{''.join(own[-1:])}{type(error).__name__}: {error}"
