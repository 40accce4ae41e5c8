"""The `contract-guardian` taskset under Verifiers itself. Nothing leaves loopback."""

import asyncio
import json
import subprocess
import sys
import types
from pathlib import Path

import httpx
import pytest

pytest.importorskip("verifiers", reason="needs the `verifiers` extra")

import verifiers.v1 as vf
from verifiers.v1.cli.eval.runner import run_eval
from verifiers.v1.configs.cli.eval import EvalConfig
from verifiers.v1.dialects.chat import message_to_wire
from verifiers.v1.runtimes import ProgramResult
from verifiers.v1.utils.loaders import load_environment

from api_contract_validator.server import catalogue

pytestmark = pytest.mark.slow


@pytest.fixture
def evaluate(endpoint, tmp_path, monkeypatch):
    """Verifiers' `null` harness starts a program for each turn. `quick` asks from this process."""

    class Quick(vf.Harness[vf.HarnessConfig]):
        APPENDS_SYSTEM_PROMPT = SUPPORTS_RESUME = True
        EXECUTES_CODE = NEEDS_CONTAINER = False

        async def launch(self, ctx, trace, runtime, endpoint, secret, mcp_urls, data):
            system, prompt = self.resolve_prompt(data)
            messages = [{"role": "system", "content": system}, *map(message_to_wire, prompt)]
            async with httpx.AsyncClient(verify=False, trust_env=False, timeout=120) as http:
                response = await http.post(
                    f"{endpoint}/chat/completions",
                    json={"model": ctx.model, "messages": messages},
                    headers={"Authorization": f"Bearer {secret}"},
                )
            return ProgramResult(int(response.is_error), "", response.text)

    module = types.ModuleType("quick")
    module.Quick, module.__all__ = Quick, ["Quick"]
    monkeypatch.setitem(sys.modules, "quick", module)

    def run(taskset, agent=None, **env):
        env["agent"] = {"harness": {"id": "quick"}} if agent is None else agent
        config = {
            "model": "scripted",
            "push": False,
            "rich": None,
            "max_concurrent": 4,
            "output_dir": tmp_path,
            "client": {"base_url": endpoint.url, "api_key_var": "SCRIPTED_MODEL_KEY"},
            "env": {"taskset": {"id": "contract-guardian", **taskset}, **env},
        }
        episodes = asyncio.run(run_eval(EvalConfig.model_validate(config)))
        assert [(e.errors, e.traces[0].errors) for e in episodes if not e.ok] == []
        return {episode.task.data.name: episode.traces[0] for episode in episodes}

    return run


def paid(traces):
    return {name: (trace.reward, trace.metrics["score"]) for name, trace in traces.items()}


def test_the_recipe_pays_what_the_server_pays(script, recipe):
    script.record(tasks="incidents", mode="single_turn", reward_mode="final")
    (saved,) = recipe("Verifiers").rglob("traces.jsonl")
    traces = [
        trace for line in saved.read_text().splitlines() for trace in json.loads(line)["traces"]
    ]
    assert script.paid == {
        t["task"]["data"]["name"]: (t["rewards"]["episode_reward"]["score"], t["metrics"]["score"])
        for t in traces
    }


def test_a_reply_earns_what_the_server_pays_in_500_episodes(script, evaluate, five_hundred):
    traces = {}
    for selection in five_hundred:
        selection["reward_mode"] = "dense" if selection["difficulty"] % 2 else "final"
        script.record(**selection)
        traces |= evaluate(selection)
    assert paid(traces) == script.paid
    assert len(set(script.paid.values())) > 50


def test_every_family_can_be_played_by_replies(script, evaluate):
    script.server.with_sandbox()
    names = [family.tasks[0].name for family in catalogue.registry().families]
    selection = {"tasks": names, "difficulty": 1, "reward_mode": "dense"}
    script.record(**selection)
    assert paid(evaluate(selection)) == script.paid


@pytest.mark.parametrize("with_tools", [False, True])
def test_the_null_harness_plays_a_guided_episode(script, endpoint, evaluate, with_tools):
    selection = {"tasks": "multi_service_cascade_fix", "first_seed": 987_654_321}
    selection |= {"difficulty": 1, "reward_mode": "dense"}
    script.record(with_tools=with_tools, **selection)
    traces = evaluate({**selection, "task": {"tools": with_tools}}, agent={})
    assert paid(traces) == script.paid
    assert all(trace.metrics["steps"] > 1 for trace in traces.values())
    assert "987654321" not in json.dumps(endpoint.requests)


def test_a_reply_that_was_cut_off_earns_nothing(script, endpoint, evaluate):
    selection = {"tasks": "detection", "mode": "single_turn"}
    script.record(**selection)
    assert any(reward > 0 for reward, _ in script.paid.values())
    endpoint.finish_reason = "length"
    assert {(t.reward, t.metrics["cut_off"]) for t in evaluate(selection).values()} == {(0, 1)}


def test_an_episode_that_a_limit_stops_is_charged_for_what_it_missed(evaluate):
    selection = {"tasks": "trace_downstream_blast_radius", "reward_mode": "dense"}
    (trace,) = evaluate(selection, {"harness": {"id": "quick"}, "max_turns": 1}).values()
    assert (trace.metrics["steps"], trace.reward < -0.2) == (1, True)


def test_another_env_scores_a_single_turn_alike(script, evaluate):
    selection = {"tasks": "detection", "mode": "single_turn"}
    script.record(**selection)
    agent = {"harness": {"id": "quick"}, "runtime": {"type": "subprocess"}}
    assert paid(evaluate(selection, agent, id="single-agent")) == script.paid


def test_a_shell_on_this_machine_is_refused():
    env = {"taskset": {"id": "contract-guardian"}, "agent": {"harness": {"id": "bash"}}}
    with pytest.raises(ValueError, match="where the oracle is"):
        load_environment(EvalConfig.model_validate({"push": False, "env": env}).env)


def test_vf_validate_passes_every_contract_task(tmp_path):
    command = [Path(sys.executable).with_name("vf-validate"), "contract-guardian", "--no-rich"]
    command += ["--runtime.type", "subprocess", "--output-dir", tmp_path, "--run.name", "run"]
    subprocess.run(command, check=True, cwd=tmp_path)
    checks = json.loads((tmp_path / "run" / "summary.json").read_text())["checks"]
    assert (checks["gold"]["valid"], checks["noop"]["valid"]) == (9, 9)
