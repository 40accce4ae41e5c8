"""The untrusted process of an edited service. All that it can do is talk to the judge."""

import asyncio
import os
import traceback
from typing import Any

from ...sandbox.channel import Channel
from ..builds import Build
from ..scenario import Files
from .loading import load_infra, load_service
from .replica import Work


def run_service(channel: Channel, infra: Files, build: Build) -> None:
    try:
        load_infra(infra)
        service = load_service(build)
    except BaseException as error:
        channel.send(topics=[], error=_described(error, build))
        return
    channel.send(topics=service.topics, error=None)
    try:
        asyncio.run(_serve(channel, service))
    finally:
        os._exit(0)


async def _serve(channel: Channel, service: Any) -> None:
    while True:
        await _answer(channel, service, channel.receive()["work"])


async def _answer(channel: Channel, service: Any, work: Work) -> None:
    one_at_a_time = asyncio.Lock()

    async def link(operation: str, arguments: dict[str, Any]) -> Any:
        async with one_at_a_time:
            channel.send(operation=operation, arguments=arguments)
            # The service that is being called may call this one back before it answers.
            while "work" in (message := channel.receive()):
                await _answer(channel, service, message["work"])
            return message["result"]

    # A task of its own, as under a server, so that context variables start afresh.
    reply = await asyncio.ensure_future(service.handle(work, link))
    async with one_at_a_time:
        channel.send(reply=reply)


def _described(error: BaseException, build: Build) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [f"{frame.filename}:{frame.lineno}: " for frame in frames if frame.filename in build.code]
    return f"{''.join(own[-1:])}{type(error).__name__}: {error}"
