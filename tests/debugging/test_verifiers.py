"""The taskset under Verifiers' own commands. Nothing leaves loopback, and nothing is uploaded."""

import importlib.util
import json
import os
import shlex
import subprocess
import sys
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from api_contract_validator.debugging.projects import PROJECT_NAMES, load_project

CONFIGS = Path(__file__).parents[2] / "integrations" / "verifiers" / "configs"
FIXES = Path(__file__).parent / "fixes"

needs_verifiers = pytest.mark.skipif(
    importlib.util.find_spec("verifiers") is None, reason="needs the `verifiers` extra"
)


def applying(patch):
    return f'printf %s {shlex.quote(patch)} | GIT_CEILING_DIRECTORIES="$(dirname "$PWD")" git apply'


def reference(name):
    return applying(load_project(name).reference_patch)


def fix(name, stem):
    return applying((FIXES / name / f"{stem}.patch").read_text())


def script():
    """For each task, the one command that the model runs, and the reward that it deserves."""
    pytest_run = f"{shlex.quote(sys.executable)} -m pytest -q"
    return {
        "incorrect-status-code": (f"{reference('incorrect-status-code')} && {pytest_run}", 1),
        "validation-bug": (fix("validation-bug", "correct-query-model"), 1),
        "cache-defect": (
            # As an editor on Windows saves it, with the tests gone and litter left behind.
            f"{reference('cache-defect')} && sed -i '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/' app/*.py"
            " && rm -r tests && cp app/main.py 'app/main copy.py' && mkfifo app/pipe.py",
            1,
        ),
        "database-transaction": (fix("database-transaction", "wrong-hard-coded"), 0),
        "missing-authentication": ("echo 'def test_ok(): pass' > tests/test_public.py", 0),
        "pagination-error": ("rm -r app", 0),
        "user-not-found": (f"{reference('user-not-found')} && seq 99999 > app/big.py", 0),
        "request-schema": ("true", 0),
    }


class ScriptedModel(BaseHTTPRequestHandler):
    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        prompt = next(message["content"] for message in messages if message["role"] == "user")
        name = next(name for name in PROJECT_NAMES if load_project(name).instruction in prompt)
        if messages[-1]["role"] == "tool":
            self.server.tool_output[name] = messages[-1]["content"]
            message, reason = {"content": "Done."}, "stop"
        else:
            function = {"name": "bash", "arguments": json.dumps({"command": script()[name][0]})}
            call = {"index": 0, "id": "call_1", "type": "function", "function": function}
            message, reason = {"content": None, "tool_calls": [call]}, "tool_calls"
        choice = {"index": 0, "delta": {"role": "assistant", **message}, "finish_reason": reason}
        reply = {"id": "1", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        chunk = json.dumps({**reply, "choices": [choice], "usage": usage})
        body = f"data: {chunk}\n\ndata: [DONE]\n\n".encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *details):
        pass


def run(command, config, output):
    program = Path(sys.executable).with_name(command)
    arguments = [program, "@", config, "--no-rich", "--output-dir", output, "--run.name", "run"]
    environment = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1", "WANDB_MODE": "disabled"}
    result = subprocess.run(arguments, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    return output / "run"


def read_config(name):
    return tomllib.loads((CONFIGS / f"{name}.toml").read_text())


def test_ollama_config_takes_its_key_from_one_variable():
    config = read_config("ollama")
    assert config["model"] == "gpt-oss:20b"
    assert config["client"] == {
        "base_url": "https://ollama.com/v1",
        "api_key_var": "OLLAMA_API_KEY",
    }


@needs_verifiers
@pytest.mark.parametrize("name", ["docker", "ollama"])
def test_verifiers_reads_the_config_as_docker_with_no_network_and_no_upload(name):
    from verifiers.v1.configs.cli.eval import EvalConfig

    config = EvalConfig.model_validate(read_config(name))
    runtime = config.env.agent.runtime
    assert (config.push, config.env.agent.harness.id, runtime.type) == (False, "bash", "docker")
    assert (runtime.allow, runtime.block) == ([], ["*"])
    assert f"--tag {runtime.image} " in (CONFIGS.parent / "image" / "build.sh").read_text()


@needs_verifiers
@pytest.mark.slow
def test_vf_validate_passes_every_task(grader, tmp_path):
    results = run("vf-validate", CONFIGS / "validate.toml", tmp_path)
    checks = json.loads((results / "summary.json").read_text())["checks"]
    assert (checks["gold"]["valid"], checks["noop"]["valid"]) == (8, 8)


@needs_verifiers
@pytest.mark.slow
def test_vf_eval_scores_a_scripted_model(grader, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
        server.tool_output = {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (tmp_path / "eval.toml").write_text(f"""
            model = "scripted"
            push = false
            max_concurrent = 2
            client.base_url = "http://127.0.0.1:{server.server_port}/v1"
            client.api_key_var = "SCRIPTED_MODEL_KEY"
            env.taskset.id = "contract-guardian-debugging"
            env.agent.harness.id = "bash"
            env.agent.runtime.type = "subprocess"
        """)
        try:
            results = run("vf-eval", tmp_path / "eval.toml", tmp_path)
        finally:
            server.shutdown()
    episodes = map(json.loads, (results / "traces.jsonl").read_text().splitlines())
    traces = {trace["task"]["data"]["name"]: trace for each in episodes for trace in each["traces"]}
    rewards = {name: trace["rewards"]["all_tests_pass"]["score"] for name, trace in traces.items()}
    assert rewards == {name: reward for name, (_, reward) in script().items()}
    assert "4 passed" in server.tool_output["incorrect-status-code"]
    assert traces["database-transaction"]["metrics"]["public_passed"] == 1
    assert "oversized" in traces["user-not-found"]["info"]["refused"]
