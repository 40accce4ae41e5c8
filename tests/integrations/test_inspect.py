"""The tasks under Inspect AI itself, with a scripted model."""

import json
import os
import subprocess
import sys

import pytest

pytest.importorskip("inspect_ai", reason="needs Inspect AI")

import inspect_ai
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from api_contract_validator.agents.evaluation.scores import Scores
from api_contract_validator.integrations.inspect_tasks import TASKS
from api_contract_validator.server import catalogue

pytestmark = pytest.mark.slow


@pytest.fixture
def evaluate(script, tmp_path):
    def run(tasks, stop_reason="stop", **options):
        def answer(messages, *_):
            reply = script.reply_to([{"role": m.role, "content": m.text} for m in messages])
            if isinstance(reply, str):
                output = ModelOutput.from_content("mockllm", reply, stop_reason)
            else:
                output = ModelOutput.for_tool_call("mockllm", *reply)
            # Without it, Inspect would download a tokenizer to count with.
            output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
            return output

        model = get_model("mockllm/model", custom_outputs=answer, memoize=False)
        logs = inspect_ai.eval(
            tasks, model, log_dir=str(tmp_path), display="none", log_realtime=False, **options
        )
        assert [log.error for log in logs] == [None] * len(logs)
        return {s.id: s.scores["episode"].value for log in logs for s in log.samples}

    return run


def paid(scores):
    return {name: (value["reward"], value["score"]) for name, value in scores.items()}


def tasks_for(tasks, **options):
    """One of Inspect's tasks for each family that the group reaches into."""
    families = {catalogue.family_of(name).name: None for name in catalogue.groups()[tasks]}
    return [TASKS[name](**options) for name in families]


def test_the_recipe_scores_a_model_as_inference_does(script, endpoint, recipe):
    script.record(tasks="incidents", seeds=3)
    folder = recipe("Inspect AI")
    asked_by_inspect, endpoint.requests = endpoint.requests, []
    (log,) = map(read_eval_log, map(str, folder.glob("logs/*.eval")))
    assert log.status == "success", log.error

    command = [sys.executable, "-m", "api_contract_validator.inference", "--no-baselines"]
    command += ["--tasks", "incidents", "--seeds", "3"]
    variables = {"API_BASE_URL": endpoint.url, "MODEL_NAME": "scripted", "API_KEY": "none"}
    subprocess.run(command, cwd=folder, env=os.environ | variables, check=True)
    details = Scores.read(folder / "baseline_scores.json").details
    expected = {(each.task, each.seed): each.score for each in details}
    assert len(set(expected.values())) > 2
    assert expected == {
        (s.metadata["task_name"], s.metadata["reset"]["seed"]): s.scores["episode"].value["score"]
        for s in log.samples
    }

    def prompts(requests):
        return sorted(json.dumps([m["content"] for m in r["messages"]]) for r in requests)

    assert prompts(asked_by_inspect) == prompts(endpoint.requests)


def test_a_reply_earns_what_the_server_pays_in_500_episodes(script, evaluate, five_hundred):
    for selection in five_hundred:
        script.record(**selection)
    scores = evaluate([task for selection in five_hundred for task in tasks_for(**selection)])
    assert paid(scores) == script.paid
    assert len(set(script.paid.values())) > 50


@pytest.mark.parametrize("with_tools", [False, True])
def test_every_family_has_a_task_that_pays_as_the_server_does(script, evaluate, with_tools):
    script.server.with_sandbox()
    chosen = []
    for family in catalogue.registry().families:
        names = [task.name for task in family.tasks[: None if family.generated else 1]]
        options = {"tasks": names, "difficulty": 1, "seeds": 2 if family.runs_code else 5}
        script.record(with_tools=with_tools, **options)
        chosen.append(TASKS[family.name](tools=with_tools, **options))
    assert paid(evaluate(chosen)) == script.paid


def test_a_reply_that_was_cut_off_earns_nothing(script, evaluate):
    script.record(tasks="detection", mode="single_turn")
    assert any(reward > 0 for reward, _ in script.paid.values())
    scores = evaluate(TASKS["detection"](mode="single_turn"), stop_reason="max_tokens")
    assert {(value["reward"], value["cut_off"]) for value in scores.values()} == {(0, 1)}


def test_an_episode_that_a_limit_stops_is_charged_for_what_it_missed(evaluate):
    task = TASKS["incidents"](tasks="trace_downstream_blast_radius")
    (value,) = evaluate(task, token_limit=1).values()
    assert value["reward"] < 0


@pytest.mark.parametrize(
    ("family", "options", "reason"),
    [
        ("detection", {"tasks": "incidents"}, "is not in detection"),
        ("detection", {"tasks": ["nothing"]}, "Unknown task 'nothing'"),
        ("detection", {"difficulty": 6}, "difficulty"),
        ("debugging", {"mode": "single_turn"}, "None of these tasks has the mode"),
    ],
)
def test_a_faulty_option_is_refused_by_name(family, options, reason):
    with pytest.raises(ValueError, match=reason):
        TASKS[family](**options)
