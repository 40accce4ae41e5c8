"""One episode's tools as a server of the `mcp` library, which speaks the protocol."""

from collections.abc import Awaitable
from importlib.metadata import version
from typing import Any, TypeVar

import mcp
from mcp import types
from mcp.server.lowlevel import Server

from .. import tools
from ..environment import NAME
from . import tool_calls
from .json_rpc import CallFailed, error_object
from .players import Player

T = TypeVar("T")

_INSTRUCTIONS = f"Call {tools.SHOW_SCENARIO} first. {tools.INSTRUCTIONS}"
_VERSION = version("api-contract-validator")
# `openenv` 0.10 needs mcp 1, and Verifiers needs mcp 2. They register handlers differently.
_IS_MCP_1 = version("mcp").startswith("1.")
_MCP_1: Any = mcp  # for the names that mcp 2, which the type checker sees, does not have


def mcp_server(player: Player, method: object) -> Server[Any]:
    """For one request. It checks no arguments, so that a faulty call is graded as on `/step`."""

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        shown = await _failing_as_mcp_error(player.shown())
        return types.ListToolsResult.model_validate(tool_calls.listed_for_mcp(shown))

    async def call_tool(
        context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        result = await _failing_as_mcp_error(player.call_tool(params.name, params.arguments))
        if result.error == "tool_not_found":  # MCP makes this one an error of the protocol.
            raise _mcp_error(CallFailed(result))
        return types.CallToolResult.model_validate(result.to_mcp())

    about: dict[str, Any] = {"version": _VERSION, "instructions": _INSTRUCTIONS}
    if not _IS_MCP_1:
        # Before a call it would list the tools, to look for header parameters. Ours have none.
        on_list_tools = None if method == "tools/call" else list_tools
        return Server(NAME, **about, on_list_tools=on_list_tools, on_call_tool=call_tool)
    server: Server[Any] = _MCP_1.server.lowlevel.Server(NAME, **about)
    vars(server)["request_handlers"] |= {
        types.ListToolsRequest: lambda request: list_tools(None, request.params),
        types.CallToolRequest: lambda request: call_tool(None, request.params),
    }
    return server


async def _failing_as_mcp_error(call: Awaitable[T]) -> T:
    try:
        return await call
    except Exception as error:
        raise _mcp_error(error) from None


def _mcp_error(error: Exception) -> Exception:
    fields = error_object(error)
    return _MCP_1.McpError(types.ErrorData(**fields)) if _IS_MCP_1 else mcp.MCPError(**fields)
