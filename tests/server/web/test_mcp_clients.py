"""The official MCP client and OpenEnv's, against the real server."""

import asyncio
import contextlib
import json
import re
from importlib.metadata import version
from pathlib import Path

import httpx
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client
from openenv.core.mcp_client import MCPToolClient
from websockets.sync.client import connect

from api_contract_validator.server import catalogue, tools

IS_MCP_1 = version("mcp").startswith("1.")
McpError = mcp.McpError if IS_MCP_1 else mcp.MCPError
PAGE = (Path(__file__).parents[3] / "docs" / "mcp.md").read_text(encoding="utf-8")
RECIPES = re.findall(r"```python\n(.*?)```\s+```text\n(.*?)```", PAGE, re.S)


@contextlib.asynccontextmanager
async def with_handshake(url):
    async with streamable_http_client(url) as streams, mcp.ClientSession(*streams[:2]) as session:
        assert tools.SHOW_SCENARIO in (await session.initialize()).instructions
        yield session


# Version 2's own client speaks the protocol's newer form, which has no handshake.
CLIENTS = [with_handshake, *([] if IS_MCP_1 else [mcp.Client])]


def sound_calls(played):
    """The oracle's calls, each with the reward that it earns in process."""
    while not played.episode.done:
        action = played.answers[0]
        yield *tools.as_call(action), played.send(action)


@pytest.mark.parametrize("client", CLIENTS)
def test_the_official_client_finishes_an_episode_of_each_family(server, game, client):
    async def play(task):
        played, episode_id = game(task, 3), server.reset(task_name=task, seed=3)
        async with client(f"{server.url}/mcp?episode_id={episode_id}") as agent:
            listed = (await agent.list_tools()).model_dump(by_alias=True)["tools"]
            assert [(tool["name"], tool["inputSchema"]) for tool in listed] == [
                (tool.name, tool.input_schema) for tool in tools.tools_for(played.seen)
            ]
            shown = await agent.call_tool("show_scenario")
            assert shown.content[0].text == tools.scenario_text(played.seen)
            for name, arguments, reward in sound_calls(played):
                assert (await agent.call_tool(name, arguments)).meta["reward"] == reward
        assert server.state(episode_id)["score"] == 0.99

    for family in catalogue.registry().families:
        if not family.runs_code or server.metadata()["sandbox"]["available"]:
            asyncio.run(play(family.tasks[-1].name))


@pytest.mark.parametrize("client", CLIENTS)
def test_the_official_client_gets_proper_errors(server, client):
    async def play(episode_id):
        async with client(f"{server.url}/mcp?episode_id={episode_id}") as agent:
            wrong = await agent.call_tool("report_violation", {"field_path": 3})
            assert wrong.model_dump(by_alias=True)["isError"]
            assert "field_path must be a string" in wrong.content[0].text
            with pytest.raises(McpError, match='Unknown tool "reset"') as raised:
                await agent.call_tool("reset")
            assert raised.value.error.code == -32602
        async with client(f"{server.url}/mcp?episode_id=missing") as agent:
            for request in (agent.list_tools, lambda: agent.call_tool("done", {"a": 1})):
                with pytest.raises(McpError, match='no episode "missing"'):
                    await request()

    episode_id, logged = server.reset(), server.output("stderr")
    asyncio.run(play(episode_id))
    state = server.state(episode_id)
    assert (state["step_count"], state["total_reward"]) == (1, -0.2)
    assert server.output("stderr") == logged


def test_openenv_s_client_finishes_an_episode(server, game):
    played = game("validate_nested_objects", 3)
    with MCPToolClient(base_url=server.url).sync() as env:
        env.reset(task_name="validate_nested_objects", seed=3)
        listed = [tool.model_dump() for tool in env.list_tools()]
        assert listed == [tool.to_json() for tool in tools.tools_for(played.seen)]
        assert env.call_tool("show_scenario") == tools.scenario_text(played.seen)
        for name, reason in (("state", "Unknown tool"), ("report_violation", "needs field_path")):
            with pytest.raises(RuntimeError, match=reason):
                env.call_tool(name)
        texts = [env.call_tool(name, **arguments) for name, arguments, _ in sound_calls(played)]
        assert all(text.startswith("Correct") for text in texts[:-1])
        assert texts[-1].endswith(tools.ENDED)
        assert env.state().step_count == played.episode.step_count + 1


@pytest.mark.parametrize(("code", "shown"), RECIPES, ids=["mcp", "openenv"])
def test_the_recipes_print_what_the_page_shows(server, capsys, code, shown):
    if IS_MCP_1 and "from mcp import Client" in code:
        pytest.skip("the recipe is for version 2")
    assert len(code.splitlines()) < 20
    exec(code.replace("http://localhost:7860", server.url), {})
    assert capsys.readouterr().out == shown


@pytest.mark.slow
@pytest.mark.parametrize("form", ["mcp", "session", "mcp socket", "rpc on ws"])
def test_a_client_that_leaves_calls_off_its_job(server, fix, until, form):
    def is_idle():
        return len(server.with_sandbox().descendants("app_host")) <= 1

    def request(action):
        params = dict(zip(("name", "arguments"), tools.as_call(action), strict=True))
        params["session_id"] = form
        return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}

    async def leave(path, message):
        async with httpx.AsyncClient(base_url=server.url, timeout=60) as http:
            pending = asyncio.create_task(http.post(path, json=message))
            await asyncio.to_thread(server.wait_for_a_grade)
            pending.cancel()

    until(is_idle)
    address, slow = server.url.replace("http", "ws"), request(fix("import time; time.sleep(2)"))
    with connect(f"{address}/ws?session_id={form.replace(' ', '+')}", proxy=None) as trainer:
        trainer.send(json.dumps({"type": "reset", "data": {"task_name": "pagination-error"}}))
        episode_id = json.loads(trainer.recv())["data"]["observation"]["episode_id"]
    path = f"/mcp?episode_id={episode_id}"
    if form in ("mcp", "session"):
        asyncio.run(leave(path if form == "mcp" else "/mcp", slow))
    else:
        with connect(address + (path if form == "mcp socket" else "/ws"), proxy=None) as socket:
            socket.send(json.dumps(slow if form == "mcp socket" else {"type": "mcp", "data": slow}))
            server.wait_for_a_grade()
    until(is_idle)
    result = server.http.post(path, json=request(fix())).json()["result"]
    assert result["_meta"] == {"reward": 1.0, "done": True}
    assert server.state(episode_id)["step_count"] == 1
