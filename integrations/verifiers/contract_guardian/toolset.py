"""An episode's tools, which Verifiers serves from a process of its own for each rollout."""

import asyncio
from typing import Any

import verifiers.v1 as vf
from mcp import types
from mcp.server.mcpserver import MCPServer

from api_contract_validator.agents.errors import EnvironmentFailure
from api_contract_validator.agents.rollout import Rollout
from api_contract_validator.server import tools

from .state import EpisodeData, EpisodeState


class EpisodeTools(vf.Toolset[vf.ToolsetConfig, EpisodeState]):
    TOOL_PREFIX = None

    async def setup_task(self, task: EpisodeData) -> None:
        self._rollout = Rollout(task.reset)

    def register(self, mcp: MCPServer) -> None:
        """The library's own tools would refuse a faulty call for free, and the server charges."""
        play, turn = self._with_state(self._play), asyncio.Lock()

        async def list_tools() -> list[types.Tool]:
            offered = tools.tools_for(self._rollout.observation)
            return [types.Tool(**tool.to_json()) for tool in offered]

        async def call_tool(name: str, arguments: dict[str, Any], *_: object) -> object:
            async with turn:  # Of two calls at once, the earlier one's state might be saved last.
                text = await play(name, arguments)
            return types.CallToolResult(content=[types.TextContent(type="text", text=text)])

        mcp.list_tools, mcp.call_tool = list_tools, call_tool

    async def _play(self, name: str, arguments: dict[str, Any]) -> str:
        try:
            text = await asyncio.to_thread(self._rollout.call, name, arguments)
        except EnvironmentFailure as failure:
            self.state.failure = str(failure)
            return tools.ENDED
        self.state.result = self._rollout.result_so_far()
        return text


if __name__ == "__main__":
    EpisodeTools.run()
