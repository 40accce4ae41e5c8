"""`POST /mcp`: MCP's streamable HTTP if it names an episode, and else OpenEnv's JSON-RPC."""

import json
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import MutableHeaders
from starlette.types import Receive, Scope, Send

from ...contracts.model import Json
from . import wire
from .clients import client_of
from .guards import cancelling_if_client_leaves, with_body
from .http_episodes import HttpEpisodes
from .json_rpc import JsonRpc, encode_error
from .mcp_server import mcp_server
from .players import Player, StoredPlayer
from .refusals import Refusal

_EpisodeId = Annotated[
    str | None, Query(description="The episode to play. Left out: OpenEnv's JSON-RPC methods.")
]


def mcp_route(episodes: HttpEpisodes) -> APIRouter:
    router = APIRouter(tags=["Play"])
    refused = {"description": "An MCP request with a faulty body or header"}

    @router.post("/mcp", responses=dict.fromkeys((400, 406, 415), refused))
    async def mcp(request: Request, episode_id: _EpisodeId = None) -> Response:
        """Play through tools, with an MCP client or with OpenEnv's `MCPToolClient`."""
        try:
            message = wire.read_object(await request.body())
        except Refusal as refusal:
            # MCP asks for a 400, and OpenEnv answers every request with a 200.
            return _json(encode_error(refusal), 200 if episode_id is None else 400)
        if episode_id is not None:
            player = StoredPlayer(episodes, client_of(request), episode_id)
            return _McpResponse(player, message)
        with cancelling_if_client_leaves(request.receive):
            return _json(await JsonRpc(episodes).answer(message))

    return router


def _json(body: bytes, status: int = 200) -> Response:
    return Response(body, status, media_type="application/json")


class _McpResponse(Response):
    """The library answers one request, and keeps nothing: the next may go to another worker."""

    def __init__(self, player: Player, message: dict[str, Json]) -> None:
        super().__init__()
        self._player = player
        self._message = message

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        manager = StreamableHTTPSessionManager(
            mcp_server(self._player, self._message.get("method")),
            json_response=True,
            stateless=True,
            max_request_body_size=2**63,  # MAX_BODY_BYTES has been applied
        )
        body = json.dumps(self._message).encode()  # as `wire` read it, and so as `/step` would
        headers = MutableHeaders(scope=scope)
        if "*/*" in headers.get("accept", ""):  # what curl sends, and mcp 1 refuses
            headers["accept"] = "application/json"
        with cancelling_if_client_leaves(receive):
            async with manager.run():
                await manager.handle_request(scope, with_body(body, receive), send)
