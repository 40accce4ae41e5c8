"""Every form of a tool call, by raw messages. test_mcp_clients.py has the real clients."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from api_contract_validator.server import tools
from api_contract_validator.server.environment import ValidatorEnvironment

TRACE = {"task_name": "trace_downstream_blast_radius", "seed": 1}


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def post(worker, message, **query):
    return worker.http.post("/mcp", params=query, json=message).json()


def call_action(name, arguments=None):
    return {"type": "call_tool", "tool_name": name, "arguments": arguments}


def ask(socket, kind, data):
    socket.send_json({"type": kind, "data": data})
    return socket.receive_json()["data"]


def from_action(reply):
    """Like `from_rpc`, it gives the text, whether the call failed, the reward and `done`."""
    result, error = reply["observation"]["result"], reply["observation"]["error"]
    return result or error["message"], bool(error), reply["reward"], reply["done"]


def from_rpc(reply):
    assert (reply["jsonrpc"], reply["id"]) == ("2.0", 7)
    if error := reply.get("error"):
        assert error["code"] == -32602
        return error["message"], True, error["data"]["reward"], error["data"]["done"]
    result = reply["result"]
    meta = result["_meta"]
    return result["content"][0]["text"], result["isError"], meta["reward"], meta["done"]


@pytest.fixture(params=["mcp", "step", "ws", "rpc on ws", "session", "mcp socket"])
def begin(request, new_worker):
    """Resets an episode. Gives a function that calls a tool in one form, and one for the state."""

    def start(options, environment=ValidatorEnvironment):
        form, worker = request.param, new_worker(environment)
        session_id = post(worker, rpc("openenv/session/create"))["result"]["session_id"]
        if form in ("mcp", "step", "mcp socket"):
            episode_id = worker.reset(**options)
            path = f"/mcp?episode_id={episode_id}"
        else:
            episode_id, path = None, f"/ws?session_id={session_id}" if form == "session" else "/ws"
        socket = sockets.enter_context(worker.http.websocket_connect(path))
        if episode_id is None:
            ask(socket, "reset", options)

        def call(name, arguments=None):
            message = rpc("tools/call", name=name, arguments=arguments)
            match form:
                case "step":
                    return from_action(worker.step(episode_id, call_action(name, arguments)).json())
                case "ws":
                    return from_action(ask(socket, "step", call_action(name, arguments)))
                case "mcp":
                    return from_rpc(post(worker, message, episode_id=episode_id))
                case "rpc on ws":
                    return from_rpc(ask(socket, "mcp", message))
                case "session":
                    message["params"]["session_id"] = session_id
                    return from_rpc(post(worker, message))
            socket.send_json(message)
            return from_rpc(socket.receive_json())

        return call, lambda: worker.state(episode_id) if episode_id else ask(socket, "state", {})

    with contextlib.ExitStack() as sockets:
        yield start


def test_a_call_is_the_same_step_and_a_free_one_changes_nothing(begin, game, cascade):
    options, trace, fix = cascade
    call, state = begin(options)
    played = game(options["task_name"], options["seed"])
    for action in (
        {"action_type": "trace_impact"},
        {"action_type": "trace_impact", "affected_services": "OrdersService"},
        {**trace, "seed": 1},
        {"action_type": "trace_impact", "affected_services": ["AnalyticsETL"]},
        fix,  # in the wrong phase
        trace,
        {**fix, "fix_strategy": "hope"},
        fix,
    ):
        before = played.seen
        assert call("show_scenario") == (tools.scenario_text(before), False, 0, False)
        assert call("show_scenario", {"seed": 1})[1:] == (True, 0, False)
        assert call("reset")[1:] == (True, 0, False)
        reward, after = played.send(action), played.seen
        expected = (tools.answer(before, after), bool(after["error"]), reward, after["done"])
        assert call(*tools.as_call(action)) == expected
    assert call("done") == (tools.ENDED, True, 0, True)
    assert call("show_scenario") == (tools.ENDED, False, 0, True)
    assert (
        state().items() >= (played.episode.state() | {"episode_id": state()["episode_id"]}).items()
    )
    assert (state()["step_count"], state()["done"]) == (8, True)


def test_tools_show_and_pay_what_a_subclass_does(begin):
    class Terse(ValidatorEnvironment):
        def reset(self, seed=None, episode_id=None, **options):
            observation = super().reset(seed, episode_id, **options)
            return observation.model_copy(update={"task_description": "Guess."})

        def step(self, action, timeout_s=None, **kwargs):
            changes = {"feedback": "No clue.", "reward": -9.0, "done": True}
            return super().step(action).model_copy(update=changes)

    call, _ = begin({"seed": 1}, Terse)
    assert call("show_scenario")[0].startswith("Guess.\n")
    text, *rest = call("hint")
    assert (text.splitlines()[0], rest) == ("No clue.", [False, -9.0, True])
    assert call("hint") == (tools.ENDED, True, 0, True)


def test_no_reply_holds_a_drawn_seed(new_worker):
    worker = new_worker()
    episode_id = worker.reset()
    replies = [
        post(worker, rpc("tools/call", name=name), episode_id=episode_id)
        for name in ("show_scenario", "hint", "done", "done", "show_scenario")
    ]
    replies += [worker.step(episode_id, call_action("done")).json()]
    replies += [worker.step(episode_id, {"type": "list_tools"}).json()]
    assert str(worker.state(episode_id)["seed"]) not in json.dumps(replies)
    assert worker.state(episode_id)["seed"] is not None


def test_a_call_never_starts_an_episode(new_worker, fix):
    worker = new_worker()
    action = call_action(*tools.as_call(fix(task_name="pagination-error")))
    assert worker.http.post("/step", json=action).json()["code"] == "NO_EPISODE"
    for path in ("/ws", "/ws?session_id=new"):
        with worker.http.websocket_connect(path) as socket:
            for sent in (action, {"type": "list_tools"}):
                assert ask(socket, "step", sent)["code"] == "NO_EPISODE"
            # Nor does an action take the place of a session's episode.
            ask(socket, "reset", TRACE)
            assert ask(socket, "step", fix(task_name="pagination-error"))["reward"] == -0.2


def test_an_action_that_only_mentions_a_tool_is_malformed(new_worker):
    worker = new_worker()
    for action in ({"type": "list_tools", "field_path": "x"}, {"type": []}, {"type": "tools"}):
        assert worker.step(worker.reset(), action).json()["reward"] == -0.2


@pytest.mark.parametrize(
    ("body", "query", "status", "code"),
    [
        ("{}", {}, 200, -32600),
        ("[]", {}, 200, -32600),
        ("{", {}, 200, -32700),
        ("{", {"episode_id": "x"}, 400, -32700),
        ('{"a":' * 40 + "1" + "}" * 40, {"episode_id": "x"}, 400, -32600),
        ('{"jsonrpc": "2.0", "id": "\\ud800", "method": "initialize"}', {}, 200, -32601),
        ('{"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": []}', {}, 200, -32600),
        (json.dumps(rpc("tools/list")), {}, 200, -32602),
        (json.dumps(rpc("tools/list", session_id=[])), {}, 200, -32602),
        (json.dumps(rpc("tools/call", name="done", session_id="x")), {}, 200, -32602),
        (json.dumps(rpc("tools/call", name="done")), {"episode_id": "x"}, 200, -32602),
        (json.dumps(rpc("tools/call", name="done")), {"episode_id": ""}, 200, -32602),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_faulty_request_gets_a_json_rpc_error(server, body, query, status, code):
    episode_id = server.reset()  # This client's latest episode is never the one that is meant.
    headers = {"Content-Type": "application/json"}
    reply = server.http.post("/mcp", content=body, params=query, headers=headers)
    assert (reply.status_code, reply.json()["error"]["code"]) == (status, code)
    assert server.state(episode_id)["step_count"] == 0


def test_arguments_that_are_no_object_use_no_step(server):
    episode_id = server.reset()
    reply = post(server, rpc("tools/call", name="hint", arguments=[]), episode_id=episode_id)
    assert reply["error"]["code"] == -32602
    error = server.step(episode_id, call_action("hint", [])).json()["observation"]["error"]
    assert (error["error_type"], server.state(episode_id)["step_count"]) == ("invalid_args", 0)


def test_the_limits_hold_on_mcp(new_worker):
    worker = new_worker(max_body_bytes=2048, max_concurrent_envs=1)
    episode_id = worker.reset()
    large = rpc("tools/call", name="report_violation", arguments={"description": "x" * 2048})
    assert post(worker, large, episode_id=episode_id)["code"] == "TOO_LARGE"
    assert worker.http.get("/mcp", params={"episode_id": episode_id}).status_code == 405
    with worker.http.websocket_connect(f"/mcp?episode_id={episode_id}") as socket:
        socket.send_json(large)
        assert socket.receive_json()["error"]["data"]["code"] == "TOO_LARGE"
        with worker.http.websocket_connect("/mcp") as second:
            assert second.receive_json()["error"]["data"]["code"] == "CAPACITY_REACHED"
    assert worker.state(episode_id)["step_count"] == 0


def test_any_worker_serves_a_session_until_it_is_closed(two_workers, cascade):
    (one, other), (options, trace, fix) = two_workers(), cascade
    with one.http.websocket_connect("/mcp") as agent:
        agent.send_json(rpc("openenv/session/create"))
        session = agent.receive_json()["result"]
        with other.http.websocket_connect(f"/ws?session_id={session['session_id']}") as trainer:
            episode_id = ask(trainer, "reset", options)["observation"]["episode_id"]
        agent.send_json(rpc("tools/call", name="trace_impact", arguments=tools.as_call(trace)[1]))
        assert from_rpc(agent.receive_json())[2] == 2.4
    shown = post(other, rpc("tools/call", name="show_scenario", **session))["result"]["data"]
    assert "Constraints:" in shown
    message = rpc("tools/call", name="propose_fix", arguments=tools.as_call(fix)[1])
    assert from_rpc(post(other, message, episode_id=episode_id))[2:] == (2.0, True)
    assert one.state(episode_id)["total_reward"] == 4.4
    assert post(one, rpc("openenv/session/close", **session))["result"]["closed"]
    assert post(other, rpc("tools/list", **session))["error"]["data"] == {"code": "NO_EPISODE"}


def test_a_retried_call_gets_its_first_answer(two_workers, cascade):
    (one, other), (options, *actions) = two_workers(), cascade
    episode_id = one.reset(**options)
    sent = list(enumerate(call_action(*tools.as_call(action)) for action in actions))
    first = [one.step(episode_id, action, request_id=n).json() for n, action in sent]
    assert [other.step(episode_id, action, request_id=n).json() for n, action in sent] == first
    assert [reply["reward"] for reply in first] == [2.4, 2.0]


def test_calls_that_race_each_get_their_own_step(two_workers):
    workers = two_workers()
    episode_id = workers[0].reset(task_name="find_type_mismatches", seed=1)

    def hint(worker):
        return from_rpc(post(worker, rpc("tools/call", name="hint"), episode_id=episode_id))[0]

    with ThreadPoolExecutor(6) as pool:
        last_lines = sorted(text.splitlines()[-1] for text in pool.map(hint, workers * 6))
    assert last_lines == [*(f"Steps left: {left}" for left in range(1, 10)), *[tools.ENDED] * 3]
