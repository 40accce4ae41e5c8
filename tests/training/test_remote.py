"""Evaluation, training's reward and Verifiers against the real server."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from api_contract_validator.agents.errors import EnvironmentFailure
from api_contract_validator.agents.evaluation.sessions import (
    LocalSession,
    environment_at,
    open_session,
)
from api_contract_validator.agents.oracle import oracle
from api_contract_validator.server import catalogue
from api_contract_validator.training.reward import play_out

ROOT = Path(__file__).parents[2]
CONFIG = ROOT / "integrations" / "verifiers" / "configs" / "openenv.toml"
OPTIONS = {"task_name": "find_type_mismatches", "seed": 5, "episode_id": "same"}

pytestmark = pytest.mark.slow


@contextlib.contextmanager
def proxy(url):
    """Gives an address that leads to the server, and the list of the sockets that it holds."""
    held = []

    def relay(source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    def accept(listener):
        with contextlib.suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                held.extend(ends)
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=relay, args=pair, daemon=True).start()

    port = int(url.rsplit(":")[-1])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, args=(listener,), daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", held


def test_an_episode_goes_on_unchanged_when_its_socket_is_dropped_before_every_step(server_url):
    local = LocalSession()
    with proxy(server_url) as (url, held), contextlib.closing(open_session(url)) as remote:
        seen = local.reset(OPTIONS)
        assert remote.reset(OPTIONS) == seen
        while not seen["done"]:
            assert len(held) == 2
            while held:
                with held.pop() as end:
                    end.shutdown(socket.SHUT_RDWR)
            action = oracle(seen)
            seen = local.step(action)
            assert remote.step(action) == seen
    assert seen["perfect"]


@pytest.mark.parametrize("seed", [{}, {"seed": None}])
def test_an_episode_without_a_seed_is_given_one_and_survives_a_dropped_socket(
    server_url, monkeypatch, seed
):
    from api_contract_validator import ValidatorEnv

    resets, send = [], ValidatorEnv._send_and_receive

    async def record(env, message):
        if message["type"] == "reset":
            resets.append(message["data"])
        return await send(env, message)

    monkeypatch.setattr(ValidatorEnv, "_send_and_receive", record)
    with proxy(server_url) as (url, held), contextlib.closing(open_session(url)) as remote:
        seen = remote.reset({"task_name": "find_type_mismatches", **seed})
        while held:
            with held.pop() as end:
                end.shutdown(socket.SHUT_RDWR)
        while not seen["done"]:
            seen = remote.step(oracle(seen))
    assert seen["perfect"]
    assert [options.get("seed") for options in resets] == [seen["seed"]] * 2


@contextlib.contextmanager
def refusing(status, **headers):
    """Gives the address of a server with one answer, and the paths and tokens that it was sent."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            requests.append((self.path, self.headers["Authorization"]))
            self.send_response(status)
            for name, value in {"Content-Length": "0", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.close_connection = True

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def both_calls_fail(url, reason):
    from api_contract_validator.agents.evaluation.remote import RemoteSession, check_server

    for call in (check_server, lambda url: RemoteSession(url, retry_pauses=()).reset(OPTIONS)):
        with pytest.raises(EnvironmentFailure, match=reason) as failure:
            call(url)
        assert "secret" not in str(failure.value)


@pytest.mark.parametrize(
    ("token", "header", "reason"),
    [("", None, "private Space.*ENV_TOKEN"), ("secret\r", "Bearer secret", "may not read")],
)
def test_env_token_is_sent_and_hf_token_is_not(monkeypatch, token, header, reason):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    monkeypatch.setenv("ENV_TOKEN", token)
    with refusing(404) as (url, requests):
        both_calls_fail(url, reason)
    assert requests == [("/metadata", header), ("/ws", header)]


def test_env_token_reaches_no_other_server_and_no_message(monkeypatch):
    monkeypatch.setenv("ENV_TOKEN", "secret")
    with refusing(404) as (other, requests), refusing(307, Location=other) as (url, _):
        both_calls_fail(url, "redirect")
        monkeypatch.setenv("ENV_TOKEN", "secret\nsecret")
        both_calls_fail(other, "ENV_TOKEN cannot be sent")
    assert requests == []


def test_a_connection_is_tried_once_more_for_each_pause():
    from api_contract_validator.agents.evaluation.remote import RemoteSession

    with refusing(503) as (url, requests), pytest.raises(EnvironmentFailure, match="503"):
        RemoteSession(url, retry_pauses=(0, 0)).reset(OPTIONS)
    assert len(requests) == 3


def test_a_server_that_is_gone_is_an_error_and_no_reward(dead_url):
    from api_contract_validator.agents.evaluation.remote import RemoteSession

    state = json.dumps({"options": OPTIONS, "actions": []})
    with pytest.raises(EnvironmentFailure, match=dead_url):
        play_out(RemoteSession(dead_url, retry_pauses=(0, 0)), state, "{}")
    with pytest.raises(EnvironmentFailure, match="No environment"), environment_at(dead_url):
        pass


def test_a_server_with_other_scenarios_is_refused(server_url, monkeypatch):
    monkeypatch.setattr("api_contract_validator.agents.evaluation.remote.SCENARIO_VERSION", 0)
    with pytest.raises(EnvironmentFailure, match="scenario version"), environment_at(server_url):
        pass


def test_inference_prints_the_same_on_a_server_as_in_process(server_url, tmp_path):
    def run(url):
        arguments = "--policy hint-and-guess --tasks contract --difficulty 2 --no-baselines"
        command = [sys.executable, ROOT / "inference.py", *arguments.split()]
        variables = os.environ | {"ENV_BASE_URL": url}
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)

    lines = run(server_url)
    assert lines.count("[END]") == 9
    assert lines == run("")


class OracleModel(BaseHTTPRequestHandler):
    """Plays flawlessly from the observation, but first buys a hint in the default task."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        seen = json.loads(request["messages"][-1]["content"])["observation"]
        wants_hint = (seen["task_name"], seen["step_count"]) == ("find_type_mismatches", 0)
        action = {"field_path": "HINT"} if wants_hint else oracle(seen)
        message = {"role": "assistant", "content": f"```json\n{json.dumps(action)}\n```"}
        streams = request.get("stream")
        choice = {"index": 0, "delta" if streams else "message": message, "finish_reason": "stop"}
        kind = "chat.completion.chunk" if streams else "chat.completion"
        body = json.dumps(
            {"id": "1", "object": kind, "created": 0, "model": "m", "choices": [choice]}
        )
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {body}\n\ndata: [DONE]\n\n" if streams else body).encode())

    def log_message(self, *details):
        pass


@pytest.mark.skipif(
    "VF_EVAL" not in os.environ,
    reason="needs VF_EVAL, the vf-eval of a virtual environment that holds verifiers[openenv]",
)
def test_verifiers_scores_the_contract_tasks_with_our_config(server_url, tmp_path):
    text = CONFIG.read_text()
    config = tomllib.loads(text)
    assert config["push"] is False
    with ThreadingHTTPServer(("127.0.0.1", 0), OracleModel) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        text = text.replace(
            config["client"]["base_url"], f"http://127.0.0.1:{model.server_port}/v1"
        )
        (tmp_path / "eval.toml").write_text(
            text.replace(config["env"]["taskset"]["base_url"], server_url)
        )
        command = [os.environ["VF_EVAL"], "@", tmp_path / "eval.toml"]
        command += ["--no-rich", "--output-dir", tmp_path, "--run.name", "run"]
        try:
            subprocess.run(command, check=True, timeout=600)
        finally:
            model.shutdown()
    episodes = map(json.loads, (tmp_path / "run" / "traces.jsonl").read_text().splitlines())
    scores = {
        trace["task"]["data"]["reset"]["task_name"]: trace["rewards"]["openenv_reward"]["score"]
        for episode in episodes
        for trace in episode["traces"]
    }
    expected = dict.fromkeys(catalogue.groups()["contract"], 1) | {"find_type_mismatches": 4 / 4.5}
    assert scores == pytest.approx(expected)
