"""`/ws`: OpenEnv's WebSocket protocol, with one episode to a session."""

import asyncio
import contextlib
import time

from pydantic_core import to_json
from starlette.types import Message, Receive, Scope, Send

from ...contracts.model import Json
from ..actions import quote
from ..episode import Episode
from . import wire
from .games import Games
from .refusals import Refusal, as_refusal
from .settings import Settings

_GOING_AWAY, _TRY_AGAIN_LATER = 1001, 1013


class _IdleWatch:
    """Trips a deadline when a session has waited too long, without a timer for each message."""

    def __init__(self, deadline: asyncio.Timeout, limit_s: float) -> None:
        self.since: float | None = None  # None while a message is being answered
        self._deadline = deadline
        self._limit_s = limit_s
        self._check()

    def close(self) -> None:
        self._timer.cancel()

    def _check(self) -> None:
        left = self._limit_s - (0 if self.since is None else time.monotonic() - self.since)
        if left > 0:
            self._timer = asyncio.get_running_loop().call_later(left, self._check)
        else:
            self._deadline.reschedule(0)


class Sessions:
    """A plain ASGI application: a trainer's every message comes through here."""

    def __init__(self, games: Games, settings: Settings) -> None:
        self.open = 0
        self._games = games
        self._capacity = settings.max_concurrent_envs
        self._timeout_s = settings.session_timeout_s
        self._max_bytes = settings.max_body_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await receive()
        # ASGI servers raise an OSError on a send to a client who has gone.
        with contextlib.suppress(OSError):
            await send({"type": "websocket.accept"})
            if self.open >= self._capacity:
                message = (
                    f"The server is full: all {self._capacity} sessions are in use "
                    "(MAX_CONCURRENT_ENVS). Try again later."
                )
                await _dismiss(send, Refusal("CAPACITY_REACHED", message), _TRY_AGAIN_LATER)
                return
            self.open += 1
            try:
                async with asyncio.timeout(None) as deadline:
                    with contextlib.closing(_IdleWatch(deadline, self._timeout_s)) as idle:
                        await self._converse(receive, send, idle)
            except TimeoutError:
                message = f"The session was idle for {self._timeout_s:g} s (SESSION_TIMEOUT_S)."
                await _dismiss(send, Refusal("SESSION_TIMEOUT", message), _GOING_AWAY)
            finally:
                self.open -= 1

    async def _converse(self, receive: Receive, send: Send, idle: _IdleWatch) -> None:
        episode: Episode | None = None
        while True:
            idle.since = time.monotonic()
            event = await receive()
            idle.since = None
            if event["type"] != "websocket.receive":
                return
            try:
                kind, data = self._read(event)
                if kind == "close":
                    break
                episode, reply = await self._answer(episode, kind, data)
            except Exception as error:  # whatever happened, the session and its episode go on
                reply = _encode_refusal(as_refusal(error))
            await send({"type": "websocket.send", "text": reply.decode()})
        await send({"type": "websocket.close", "code": 1000})

    def _read(self, event: Message) -> tuple[str, dict[str, Json]]:
        raw = event.get("bytes") or (event.get("text") or "").encode()
        if len(raw) > self._max_bytes:
            raise wire.too_large(self._max_bytes)
        message = wire.read_object(event.get("text") or raw)
        kind = message.pop("type", None)
        if kind not in ("step", "reset", "state", "close"):
            reason = (
                f"Unknown message type {quote(kind)}. Valid choices: reset, step, state, close."
            )
            raise Refusal("UNKNOWN_TYPE", reason)
        data = message.pop("data", None if kind == "step" else {})
        if message or not isinstance(data, dict):
            reason = f'Send {{"type": "{kind}", "data": {{...}}}}, with no other key beside them.'
            raise Refusal("VALIDATION_ERROR", reason)
        return kind, data

    async def _answer(
        self, episode: Episode | None, kind: str, data: dict[str, Json]
    ) -> tuple[Episode | None, bytes]:
        if kind == "state":
            return episode, b'{"type":"state","data":%b}' % wire.encode_state(episode)
        if kind == "step":
            episode = await self._games.step(episode, data)
        else:
            episode = await self._games.reset(data)
        return episode, b'{"type":"observation","data":%b}' % wire.encode_result(episode)


def _encode_refusal(refusal: Refusal) -> bytes:
    return to_json({"type": "error", "data": {"message": str(refusal), "code": refusal.code}})


async def _dismiss(send: Send, refusal: Refusal, code: int) -> None:
    """The reason is in the close frame too: that is all that OpenEnv's generic client shows."""
    await send({"type": "websocket.send", "text": _encode_refusal(refusal).decode()})
    await send({"type": "websocket.close", "code": code, "reason": str(refusal)[:123]})
