"""What a client can do to its episode, whether that lives in a connection or in the store."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from pydantic_core import to_json

from ...contracts.model import Json
from .. import tools
from ..environment import NoEpisodeError, ValidatorEnvironment
from . import calls, tool_calls
from .calls import Played, Reply
from .clients import Client
from .http_episodes import HttpEpisodes
from .logs import EpisodeLog
from .tool_calls import ToolResult

# OpenEnv's two actions for tools, and the keys that each may have.
_TOOL_ACTIONS = {
    "list_tools": {"type", "metadata"},
    "call_tool": {"type", "metadata", "tool_name", "arguments"},
}


class Player(Protocol):
    @property
    def may_run_code(self) -> bool: ...

    async def reset(self, options: Mapping[str, Json]) -> Reply: ...

    async def step(self, action: Mapping[str, Json]) -> Reply: ...

    async def state(self) -> bytes: ...

    async def shown(self) -> Reply:
        """The reply to the last reset or step."""

    async def call_tool(self, name: Json, arguments: Json) -> ToolResult: ...

    def close(self) -> None: ...


class ConnectedPlayer:
    """Its episode lives as long as its WebSocket, and nothing else can reach it."""

    def __init__(self, environment: ValidatorEnvironment, log: EpisodeLog) -> None:
        self._environment = environment
        self._log = log
        self._shown: Reply | None = None

    @property
    def may_run_code(self) -> bool:
        return self._environment.may_run_code

    async def reset(self, options: Mapping[str, Json]) -> Reply:
        return self._keep(await calls.reset(self._environment, options))

    async def step(self, action: Mapping[str, Json]) -> Reply:
        play = calls.first_step if self._environment.episode is None else calls.step
        return self._keep(await play(self._environment, action))

    async def state(self) -> bytes:
        return calls.encode_state(self._environment)

    async def shown(self) -> Reply:
        if self._shown is None:
            raise NoEpisodeError
        return self._shown

    async def call_tool(self, name: Json, arguments: Json) -> ToolResult:
        before = await self.shown()
        call = tool_calls.read_call(before, name, arguments)
        if isinstance(call, ToolResult):
            return call
        return tool_calls.result_of_step(before, await self.step(call))

    def close(self) -> None:
        self._environment.close()

    def _keep(self, played: Played) -> Reply:
        self._log.record(played)
        self._shown = played.reply
        return played.reply


@dataclass(frozen=True, slots=True)
class StoredPlayer:
    """Its episode is in the store: the one of that id, or else the client's latest."""

    episodes: HttpEpisodes
    client: Client
    episode_id: str | None = None
    request_id: str | None = None

    may_run_code = True  # not known until the episode is loaded

    async def reset(self, options: Mapping[str, Json]) -> Reply:
        return await self.episodes.reset(options, self.client)

    async def step(self, action: Mapping[str, Json]) -> Reply:
        return await self.episodes.step(self.episode_id, self.client, action, self.request_id)

    async def state(self) -> bytes:
        return await self.episodes.state(self.episode_id, self.client)

    async def shown(self) -> Reply:
        return await self.episodes.shown(self.episode_id, self.client)

    async def call_tool(self, name: Json, arguments: Json) -> ToolResult:
        return await self.episodes.call_tool(
            self.episode_id, self.client, name, arguments, self.request_id
        )

    def close(self) -> None:
        """The episode stays in the store."""


def is_tool_action(action: Mapping[str, Json]) -> bool:
    """With any other key it is an ordinary malformed action, as it is without a server."""
    kind = action.get("type")
    return isinstance(kind, str) and action.keys() <= _TOOL_ACTIONS.get(kind, set())


async def play_tool_action(player: Player, action: Mapping[str, Json]) -> Reply:
    """Answer `list_tools` or `call_tool` with the observation that OpenEnv defines for it."""
    if action["type"] == "list_tools":
        shown = await player.shown()
        listed = [tool.to_json() for tool in tools.tools_for(shown.observation())]
        return Reply(to_json({"tools": listed}), None, 0.0, shown.done)
    name = action.get("tool_name")
    result = await player.call_tool(name, action.get("arguments"))
    fields = {
        "tool_name": name if isinstance(name, str) else "",
        "result": None if result.error else result.text,
        "error": result.error and {"error_type": result.error, "message": result.text},
    }
    return Reply(to_json(fields), None, result.reward, result.done)
