"""WebSocket sessions, on `/ws` and `/mcp`: their number, their time-out and their message loop."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from functools import partial

from starlette.datastructures import QueryParams
from starlette.types import Message, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from ...contracts.model import Json
from ..core.jobs import cancellable
from ..environment import ValidatorEnvironment
from . import wire
from .clients import session_client
from .conversations import Conversation, JsonRpcConversation, OpenEnvConversation
from .http_episodes import HttpEpisodes
from .inbox import Inbox
from .json_rpc import Session, new_session_id
from .logs import EpisodeLog
from .players import ConnectedPlayer, StoredPlayer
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
        episodes: HttpEpisodes,
        log: EpisodeLog,
        settings: Settings,
    ) -> None:
        self.open = 0
        self._new_environment = new_environment
        self._episodes = episodes
        self._log = log
        self._capacity = settings.max_concurrent_envs
        self._timeout_s = settings.session_timeout_s
        self._max_bytes = settings.max_body_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        named = QueryParams(scope["query_string"]).get("session_id")
        open_session = partial(self._stored_session, named) if named else self._connected_session
        await self._serve(OpenEnvConversation, open_session, scope, receive, send)

    async def serve_json_rpc(self, socket: WebSocket) -> None:
        query = socket.query_params
        session_id = query.get("session_id") or new_session_id()
        open_session = partial(self._stored_session, session_id, query.get("episode_id"))
        await self._serve(
            JsonRpcConversation, open_session, socket.scope, socket.receive, socket.send
        )

    def _connected_session(self) -> Session:
        return Session(new_session_id(), ConnectedPlayer(self._new_environment(), self._log))

    def _stored_session(self, session_id: str, episode_id: str | None = None) -> Session:
        player = StoredPlayer(self._episodes, session_client(session_id), episode_id)
        return Session(session_id, player)

    async def _serve(
        self,
        kind: type[Conversation],
        open_session: Callable[[], Session],
        scope: Scope,
        receive: Receive,
        send: Send,
    ) -> None:
        async def dismiss(refusal: Refusal, code: int) -> None:
            """The reason is in the close frame too: OpenEnv's generic client shows only that."""
            async with asyncio.timeout(_GOODBYE_SECONDS):  # The client may have stopped reading.
                await send({"type": "websocket.send", "text": kind.encode_error(refusal).decode()})
                await send({"type": "websocket.close", "code": code, "reason": str(refusal)[:123]})

        await receive()
        # ASGI servers raise an OSError on a send to a client who has gone.
        with contextlib.suppress(OSError, WebSocketDisconnect):
            await send({"type": "websocket.accept"})
            if self.open >= self._capacity:
                message = (
                    f"The server is full: all {self._capacity} sessions are in use "
                    "(MAX_CONCURRENT_ENVS). Try again later."
                )
                await dismiss(Refusal("CAPACITY_REACHED", message), _TRY_AGAIN_LATER)
                return
            try:
                session = open_session()
            except Exception as error:
                await dismiss(as_refusal(error), _INTERNAL_ERROR)
                return
            try:
                # In a task of its own, a message does not wake every middleware's coroutine.
                await asyncio.create_task(self._hold_session(kind, session, scope, receive, send))
            except TimeoutError:
                message = f"The session was idle for {self._timeout_s:g} s (SESSION_TIMEOUT_S)."
                await dismiss(Refusal("SESSION_TIMEOUT", message), _GOING_AWAY)

    async def _hold_session(
        self, kind: type[Conversation], session: Session, scope: Scope, receive: Receive, send: Send
    ) -> None:
        self.open += 1
        try:
            async with asyncio.timeout(None) as deadline:
                with (
                    cancellable() as cancellation,
                    contextlib.closing(session.player),
                    contextlib.closing(_ClientTimer(deadline, self._timeout_s)) as timer,
                    contextlib.closing(Inbox(receive, cancellation.cancel)) as inbox,
                ):
                    conversation = kind(self._episodes, session)
                    await self._answer_messages(
                        conversation, inbox, _text_sender(scope, send), timer
                    )
                    if not inbox.client_left:
                        timer.since = time.monotonic()
                        await send({"type": "websocket.close", "code": 1000})
        finally:
            self.open -= 1

    async def _answer_messages(
        self, conversation: Conversation, inbox: Inbox, send: _SendText, timer: _ClientTimer
    ) -> None:
        while event := await inbox.next():
            timer.since = None
            try:
                reply = await conversation.answer(self._read(event), inbox)
            except Exception as error:  # whatever happened, the session and its episode go on
                reply = conversation.encode_error(error)
            if reply is None:
                break
            timer.since = time.monotonic()
            if not inbox.client_left:
                await send(reply)

    def _read(self, event: Message) -> dict[str, Json]:
        raw = event.get("bytes") or (event.get("text") or "").encode()
        if len(raw) > self._max_bytes:
            raise wire.too_large(self._max_bytes)
        return wire.read_object(event.get("text") or raw)


def _text_sender(scope: Scope, send: Send) -> _SendText:
    """Our own server takes a reply's bytes as they are. Any other needs a string."""
    if extension := (scope.get("extensions") or {}).get(wire.TEXT_EXTENSION):
        own: _SendText = extension["send"]
        return own
    return lambda text: send({"type": "websocket.send", "text": text.decode()})
