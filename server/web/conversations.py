"""What the messages on a WebSocket mean: OpenEnv's protocol on `/ws`, and JSON-RPC on `/mcp`."""

from typing import Protocol

from pydantic_core import to_json

from ...actions import quote
from ...contracts.model import Json
from .http_episodes import HttpEpisodes
from .inbox import Inbox
from .json_rpc import JsonRpc, Session, encode_error
from .players import is_tool_action, play_tool_action
from .refusals import Refusal, as_refusal

_TYPES = ("step", "reset", "state", "mcp", "close")


class Conversation(Protocol):
    def __init__(self, episodes: HttpEpisodes, session: Session) -> None: ...

    async def answer(self, message: dict[str, Json], inbox: Inbox) -> bytes | None:
        """None if the client asks to close."""

    @staticmethod
    def encode_error(error: Exception) -> bytes: ...


class OpenEnvConversation:
    def __init__(self, episodes: HttpEpisodes, session: Session) -> None:
        self._player = session.player
        self._rpc = JsonRpc(episodes, session)

    async def answer(self, message: dict[str, Json], inbox: Inbox) -> bytes | None:
        kind, data = _read(message)
        if kind == "step":
            if self._player.may_run_code:
                inbox.read_ahead()
            if "type" in data and is_tool_action(data):
                reply = await play_tool_action(self._player, data)
            else:
                reply = await self._player.step(data)
        elif kind == "reset":
            reply = await self._player.reset(data)
        elif kind == "state":
            return b'{"type":"state","data":%b}' % await self._player.state()
        elif kind == "mcp":
            inbox.read_ahead()
            return b'{"type":"mcp","data":%b}' % await self._rpc.answer(data)
        else:
            return None
        return reply.encode(b'{"type":"observation","data":', b"}")

    @staticmethod
    def encode_error(error: Exception) -> bytes:
        refusal = as_refusal(error)
        return to_json({"type": "error", "data": {"message": str(refusal), "code": refusal.code}})


def _read(message: dict[str, Json]) -> tuple[str, dict[str, Json]]:
    kind = message.pop("type", None)
    if kind not in _TYPES:
        reason = f"Unknown message type {quote(kind)}. Valid choices: {', '.join(_TYPES)}."
        raise Refusal("UNKNOWN_TYPE", reason)
    data = message.pop("data", None if kind == "step" else {})
    if message or not isinstance(data, dict):
        reason = f'Send {{"type": "{kind}", "data": {{...}}}}, with no other key beside them.'
        raise Refusal("VALIDATION_ERROR", reason)
    return kind, data


class JsonRpcConversation:
    def __init__(self, episodes: HttpEpisodes, session: Session) -> None:
        self._rpc = JsonRpc(episodes, session)

    async def answer(self, message: dict[str, Json], inbox: Inbox) -> bytes:
        inbox.read_ahead()
        return await self._rpc.answer(message)

    @staticmethod
    def encode_error(error: Exception) -> bytes:
        return encode_error(error)
