"""What an agent can do with its MCP address, which holds the episode's id."""

import json

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

SECRET = 7_340_032_118_265_991


def call(name):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name}}


@pytest.mark.parametrize("seed", [None, SECRET])
def test_the_id_does_not_lead_to_a_secret_seed(two_workers, seed):
    trainer, agent = two_workers()
    first = trainer.http.post("/reset", json={"seed": seed}).json()["observation"]
    episode_id = first["episode_id"]
    seen = [
        agent.state(episode_id),
        agent.step(episode_id, {"field_path": "HINT"}).json(),
        trainer.step(episode_id, {}).json(),
        agent.http.post("/mcp", params={"episode_id": episode_id}, json=call("done")).json(),
    ]
    revealed = trainer.state(episode_id)["seed"]
    assert (first["seed"], revealed) == (seed, seed or revealed)
    assert revealed is not None and str(revealed) not in json.dumps(seen)


def test_the_id_cannot_be_reset_for_an_easier_episode_or_a_second_try(two_workers):
    trainer, agent = two_workers()
    episode_id = trainer.reset(task_name="validate_auth_request")
    for _ in ("before any step", "after the end"):
        swap = agent.http.post("/reset", json={"episode_id": episode_id, "seed": 1})
        assert (swap.status_code, swap.json()["code"]) == (409, "EPISODE_IN_USE")
        assert agent.step(episode_id, {"field_path": "DONE"}).json()["done"]
    assert trainer.state(episode_id)["task_name"] == "validate_auth_request"


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_the_tools_port_serves_nothing_else(launch, new_port, request, workers):
    port = new_port()
    store = request.getfixturevalue("redis").url if workers > 1 else "memory"
    server = launch(TOOLS_PORT=port, WORKERS=workers, EPISODE_STORE=store).ready()
    query = {"episode_id": server.reset(seed=1)}
    headers = {"Host": f"127.0.0.1:{server.port}", "X-Forwarded-Port": str(server.port)}
    with httpx.Client(
        base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60, trust_env=False
    ) as agent:
        others = {*server.http.get("/openapi.json").json()["paths"], "/", "/playground/oracle"}
        for path in others - {"/mcp"} | {"/mcp/", "/mcp/%2e%2e/state"}:
            for method in ("GET", "POST"):
                assert agent.request(method, path, params=query, json={}).status_code == 404
        assert agent.post("/mcp", json=call("done")).status_code == 404
        assert agent.post("/mcp", params=query, json=call("done")).json()["result"]["_meta"]["done"]
    for path in ("/ws", f"/mcp?episode_id={query['episode_id']}"):
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://127.0.0.1:{port}{path}", proxy=None)
    assert server.state(query["episode_id"])["step_count"] == 1
