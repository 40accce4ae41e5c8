"""`/ws`: OpenEnv's WebSocket protocol, with one environment to a session."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable

from pydantic_core import to_json
from starlette.types import Message, Receive, Scope, Send

from ...actions import quote
from ...contracts.model import Json
from ..core.jobs import cancellable
from ..environment import ValidatorEnvironment
from . import calls, wire
from .inbox import Inbox
from .logs import EpisodeLog
from .refusals import Refusal, as_refusal
from .settings import Settings

_GOING_AWAY, _INTERNAL_ERROR, _TRY_AGAIN_LATER = 1001, 1011, 1013
_GOODBYE_SECONDS = 2

_SendText = Callable[[bytes], Awaitable[None]]


class _ClientTimer:
    """Trips a deadline when a session has waited too long, without a timer for each message."""

    def __init__(self, deadline: asyncio.Timeout, limit_s: float) -> None:
        # When the session began to wait for its client, to read or to send. None while it works.
        self.since: float | None = time.monotonic()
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

    def __init__(
        self,
        new_environment: Callable[[], ValidatorEnvironment],
        log: EpisodeLog,
        settings: Settings,
    ) -> None:
        self.open = 0
        self._new_environment = new_environment
        self._log = log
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
            try:
                environment = self._new_environment()
            except Exception as error:
                await _dismiss(send, as_refusal(error), _INTERNAL_ERROR)
                return
            try:
                # In a task of its own, a message does not wake every middleware's coroutine.
                await asyncio.create_task(self._hold_session(environment, scope, receive, send))
            except TimeoutError:
                message = f"The session was idle for {self._timeout_s:g} s (SESSION_TIMEOUT_S)."
                await _dismiss(send, Refusal("SESSION_TIMEOUT", message), _GOING_AWAY)

    async def _hold_session(
        self, environment: ValidatorEnvironment, scope: Scope, receive: Receive, send: Send
    ) -> None:
        self.open += 1
        try:
            async with asyncio.timeout(None) as deadline:
                with (
                    cancellable() as cancellation,
                    contextlib.closing(environment),
                    contextlib.closing(_ClientTimer(deadline, self._timeout_s)) as timer,
                    contextlib.closing(Inbox(receive, cancellation.cancel)) as inbox,
                ):
                    await self._answer_messages(
                        environment, inbox, _text_sender(scope, send), timer
                    )
                    if not inbox.client_left:
                        timer.since = time.monotonic()
                        await send({"type": "websocket.close", "code": 1000})
        finally:
            self.open -= 1

    async def _answer_messages(
        self, environment: ValidatorEnvironment, inbox: Inbox, send: _SendText, timer: _ClientTimer
    ) -> None:
        while event := await inbox.next():
            timer.since = None
            try:
                kind, data = self._read(event)
                if kind == "close":
                    break
                if kind == "step" and environment.may_run_code:
                    inbox.read_ahead()
                reply = await self._answer(environment, kind, data)
            except Exception as error:  # whatever happened, the session and its episode go on
                reply = _encode_refusal(as_refusal(error))
            timer.since = time.monotonic()
            if not inbox.client_left:
                await send(reply)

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
        self, environment: ValidatorEnvironment, kind: str, data: dict[str, Json]
    ) -> bytes:
        if kind == "state":
            return b'{"type":"state","data":%b}' % calls.encode_state(environment)
        if kind == "reset":
            played = await calls.reset(environment, data)
        elif environment.episode is None:
            played = await calls.first_step(environment, data)
        else:
            played = await calls.step(environment, data)
        self._log.record(played)
        return played.reply.encode(b'{"type":"observation","data":', b"}")


def _text_sender(scope: Scope, send: Send) -> _SendText:
    """Our own server takes a reply's bytes as they are. Any other needs a string."""
    if extension := (scope.get("extensions") or {}).get(wire.TEXT_EXTENSION):
        own: _SendText = extension["send"]
        return own
    return lambda text: send({"type": "websocket.send", "text": text.decode()})


def _encode_refusal(refusal: Refusal) -> bytes:
    return to_json({"type": "error", "data": {"message": str(refusal), "code": refusal.code}})


async def _dismiss(send: Send, refusal: Refusal, code: int) -> None:
    """The reason is in the close frame too: that is all that OpenEnv's generic client shows."""
    async with asyncio.timeout(_GOODBYE_SECONDS):  # The client may have stopped reading.
        await send({"type": "websocket.send", "text": _encode_refusal(refusal).decode()})
        await send({"type": "websocket.close", "code": code, "reason": str(refusal)[:123]})
