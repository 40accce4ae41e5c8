"""OpenEnv's own JSON-RPC methods: sessions and tools, with no MCP handshake.

A session is only a name, under which the store notes its latest episode. So creating one holds
nothing, and any worker can serve it.
"""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from openenv.core.env_server.mcp_types import JsonRpcErrorCode
from pydantic_core import to_json

from ...actions import quote
from ...contracts.model import Json
from . import tool_calls
from .clients import session_client
from .http_episodes import HttpEpisodes
from .players import Player, StoredPlayer
from .refusals import Code, Refusal, as_refusal

_CREATE, _CLOSE = "openenv/session/create", "openenv/session/close"
_METHODS = (_CREATE, _CLOSE, "tools/list", "tools/call")
_NAME_THE_EPISODE = "An MCP client connects to /mcp?episode_id=ID, with an id from POST /reset."

# Every other refusal is the server's own condition.
_ERROR_CODES: dict[Code, JsonRpcErrorCode] = {
    "INVALID_JSON": JsonRpcErrorCode.PARSE_ERROR,
    "TOO_LARGE": JsonRpcErrorCode.INVALID_REQUEST,
    "VALIDATION_ERROR": JsonRpcErrorCode.INVALID_REQUEST,
    "UNKNOWN_TYPE": JsonRpcErrorCode.METHOD_NOT_FOUND,
    "NO_EPISODE": JsonRpcErrorCode.INVALID_PARAMS,
    "EXECUTION_ERROR": JsonRpcErrorCode.INTERNAL_ERROR,
}


class CallFailed(Exception):
    """A tool call that is answered with a JSON-RPC error."""

    def __init__(self, result: tool_calls.ToolResult) -> None:
        super().__init__(result.text)
        self.result = result


def error_object(error: Exception) -> dict[str, Json]:
    if isinstance(error, CallFailed):
        data = {"error_type": error.result.error, **error.result.for_trainer}
        return {"code": JsonRpcErrorCode.INVALID_PARAMS.value, "message": str(error), "data": data}
    refusal = as_refusal(error)
    code = _ERROR_CODES.get(refusal.code, JsonRpcErrorCode.SERVER_ERROR)
    return {"code": code.value, "message": str(refusal), "data": {"code": refusal.code}}


def encode_error(error: Exception, request_id: Json = None) -> bytes:
    return to_json({"jsonrpc": "2.0", "id": request_id, "error": error_object(error)})


def new_session_id() -> str:
    return secrets.token_hex(16)


class Session(NamedTuple):
    id: str
    player: Player


@dataclass(frozen=True, slots=True)
class JsonRpc:
    episodes: HttpEpisodes
    own: Session | None = None  # of the WebSocket that the requests come on

    async def answer(self, request: Mapping[str, Json]) -> bytes:
        """Never raises. As in OpenEnv, a request with no id is answered too."""
        request_id = request.get("id") if type(request.get("id")) in (str, int) else None
        try:
            result = await self._result(*_read(request))
        except Exception as error:
            return encode_error(error, request_id)
        return to_json({"jsonrpc": "2.0", "id": request_id, "result": result})

    async def _result(self, method: str, params: Mapping[str, Json]) -> dict[str, Json]:
        if method == _CREATE:
            return {"session_id": self.own.id if self.own else new_session_id()}
        session = self._session(params.get("session_id"))
        if method == _CLOSE:
            if session is self.own:
                raise Refusal("VALIDATION_ERROR", "That is this WebSocket's own session.")
            await self.episodes.forget(session_client(session.id))
            return {"session_id": session.id, "closed": True}
        if method == "tools/list":
            return tool_calls.listed_for_mcp(await session.player.shown())
        result = await session.player.call_tool(params.get("name"), params.get("arguments"))
        if result.error:  # OpenEnv's client does not read `isError`.
            raise CallFailed(result)
        return {**result.to_mcp(), "data": result.text}  # It returns `data` to its caller.

    def _session(self, session_id: Json) -> Session:
        if self.own and session_id in (None, self.own.id):
            return self.own
        if not isinstance(session_id, str):
            reason = f"params.session_id must be an id from {_CREATE}. {_NAME_THE_EPISODE}"
            raise Refusal("NO_EPISODE", reason)
        return Session(session_id, StoredPlayer(self.episodes, session_client(session_id)))


def _read(request: Mapping[str, Json]) -> tuple[str, Mapping[str, Json]]:
    method, params = request.get("method"), request.get("params")
    is_sound = isinstance(method, str) and isinstance(params, dict | None)
    if request.get("jsonrpc") != "2.0" or not is_sound:
        reason = 'Send {"jsonrpc": "2.0", "id": ..., "method": "...", "params": {...}}.'
        raise Refusal("VALIDATION_ERROR", reason)
    if method not in _METHODS:
        reason = f"Unknown method {quote(method)}. Valid choices: {', '.join(_METHODS)}."
        raise Refusal("UNKNOWN_TYPE", f"{reason} {_NAME_THE_EPISODE}")
    return method, params or {}
