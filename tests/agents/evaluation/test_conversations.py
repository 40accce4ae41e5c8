"""`--prompt conversation` and `--prompt tools`, against an endpoint as strict as the real ones."""

import json
import runpy
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

from api_contract_validator.agents.oracle import oracle
from api_contract_validator.agents.prompt import render_prompt
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.tools import as_call

EXAMPLE = Path(__file__).parents[3] / "examples" / "sum_family" / "sum_family.py"
SMALL = "find_type_mismatches"


def run(task, form, level=2):
    return f"--tasks {task} --prompt {form} --no-baselines --difficulty {level}"


def flawless(task, level=2):
    episode = catalogue.start({"task_name": task, "seed": 0, "difficulty": level, "split": "eval"})
    actions, seen = [], [episode.observation()]
    while not seen[-1]["done"]:
        actions.append(oracle(seen[-1]))
        episode = referee.play(episode, actions[-1])
        seen.append(episode.observation())
    return actions, seen


def detail():
    return json.loads(Path("baseline_scores.json").read_text())["details"][0]


def call(name, arguments, **more):
    return {"type": "function", "function": {"name": name, "arguments": arguments}, **more}


def calling(endpoint, *actions, **fields):
    calls = [call(name, json.dumps(arguments)) for name, arguments in map(as_call, actions)]
    return endpoint.message("tool_calls", content=None, tool_calls=calls, **fields)


def script(endpoint, answers):
    answers = iter(answers)
    endpoint.answer = lambda request: next(answers)


def assert_sound(requests):
    """Each request extends the last, no message is empty, and every call has its answer."""
    for earlier, later in pairwise(requests):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
        assert later.get("tools") == earlier.get("tools")
    owed, ids = [], []
    for message in requests[-1]["messages"]:
        if owed or message["role"] == "tool":
            assert message["tool_call_id"] == owed.pop(0)
        assert message["content"] or message["tool_calls"]
        for one in message.get("tool_calls", ()):
            assert isinstance(json.loads(one["function"]["arguments"]), dict)
            owed.append(one["id"])
            ids.append(one["id"])
    assert not owed and len(set(ids)) == len(ids)


@pytest.mark.parametrize("form", ["conversation", "tools"])
@pytest.mark.parametrize("task", catalogue.groups()["contract"] + catalogue.groups()["workspace"])
def test_flawless_play_earns_the_same_in_one_growing_conversation(
    infer, endpoint, request, task, form
):
    if catalogue.needs_confinement(task):
        request.getfixturevalue("sandbox")
    level = 1 if task in catalogue.groups()["workspace"] else 2
    actions, seen = flawless(task, level)
    script(endpoint, [calling(endpoint, a) if form == "tools" else json.dumps(a) for a in actions])
    infer(run(task, form, level))
    assert detail()["rewards"] == [one["reward"] for one in seen[1:]]
    assert_sound(endpoint.requests)
    for sent, observation in zip(endpoint.requests, seen, strict=False):
        shown = "\n".join(message["content"] or "" for message in sent["messages"])
        assert shown.count(observation["task_description"]) == 1
        assert catalogue.rules_of(observation).render(observation) in shown
        assert observation["feedback"] in sent["messages"][-1]["content"]
    offered = {tool["function"]["name"] for tool in endpoint.requests[0].get("tools", ())}
    assert offered >= {as_call(action)[0] for action in actions} if form == "tools" else not offered


def test_replies_are_repeated_as_they_were_written(infer, endpoint):
    hint = 'Let me see. {"field_path": "HINT"}'
    script(endpoint, [hint, None, "Half a pair: \ud800", '{"field_path": "DONE"}'])
    assert infer(run(SMALL, "conversation")).exit_code == 0
    assert_sound(endpoint.requests)
    texts = [message["content"] for message in endpoint.requests[-1]["messages"][2:]]
    assert texts[::2] == [hint, "(no reply)", "Half a pair: ?"]
    assert texts[3].startswith("The reply held no JSON action.")


def test_several_calls_in_one_reply_are_steps_and_survive_a_resume(infer, endpoint):
    (first, second, *rest), _ = flawless(SMALL)
    script(endpoint, [calling(endpoint, first, second, reasoning_content="Two."), (402, {})])
    assert infer(run(SMALL, "tools")).exit_code == 1
    transcript = Path("baseline_scores.transcript.jsonl")
    transcript.write_text("".join(transcript.read_text().splitlines(keepends=True)[:-1]))
    assert "its prompt is 'tools'" in infer(f"{run(SMALL, 'fresh')} --resume").stderr

    script(endpoint, [calling(endpoint, *rest, first)])
    assert infer(f"{run(SMALL, 'tools')} --resume").exit_code == 0
    assert (detail()["perfect"], detail()["usage"]["requests"]) == (True, 2)
    assert endpoint.requests[2] == endpoint.requests[1]
    assert endpoint.requests[2]["messages"][2]["reasoning_content"] == "Two."
    assert_sound(endpoint.requests)


@pytest.mark.parametrize(
    ("bad", "answer"),
    [
        (call("reset", "{}"), "Unknown tool"),
        (call("hint", '{"a": '), "not a JSON object"),
        (call("hint", "[]"), "not a JSON object"),
        (call("hint", '{"a": NaN}'), "not plain JSON"),
        (call("report_violation", {"field_path": 3}), "field_path"),
        ("nonsense", "Unknown tool"),
    ],
)
def test_a_bad_call_is_a_malformed_action_and_is_answered(infer, endpoint, bad, answer):
    done = call("done", "", id="abc")
    script(endpoint, [endpoint.message(tool_calls=[one]) for one in (bad, done)])
    infer(run(SMALL, "tools"))
    assert detail()["rewards"] == [-0.2, 0]
    assert answer in endpoint.requests[1]["messages"][-1]["content"]
    assert_sound(endpoint.requests)


def test_a_call_that_was_cut_off_is_not_played_and_a_written_action_is(infer, endpoint):
    cut = endpoint.message("length", tool_calls=[call("hint", "{}"), call("hint", "{}")])
    script(endpoint, [cut, '{"field_path": "DONE"}'])
    infer(f"{run(SMALL, 'tools')} --cut-off malformed")
    assert detail()["rewards"] == [-0.2, 0]
    assert_sound(endpoint.requests)


def test_a_local_model_is_refused_tools_before_it_is_loaded(infer):
    assert "needs an endpoint" in infer(f"{run(SMALL, 'tools')} --local-model x").stderr


@pytest.fixture
def task_with_memory(monkeypatch):
    family = runpy.run_path(str(EXAMPLE))["FAMILY"]
    (task,) = family.tasks
    rules = replace(
        task.phases[0], follow_up=lambda seen: f"Try {seen['step_count']}", needs_conversation=True
    )
    monkeypatch.setattr(catalogue, "_registered", [])
    catalogue.register(replace(family, tasks=(replace(task, phases=(rules,)),)))
    yield task.name
    catalogue.registry.cache_clear()


@pytest.mark.parametrize("form", ["fresh", "tools"])
def test_a_family_can_require_a_conversation_and_word_its_follow_ups(
    infer, endpoint, task_with_memory, form
):
    wrong = {"action_type": "answer_sum", "total": -1}
    actions = [wrong, wrong, {"field_path": "DONE"}]
    script(endpoint, [calling(endpoint, a) if form == "tools" else json.dumps(a) for a in actions])
    infer(run(task_with_memory, form))
    assert_sound(endpoint.requests)
    answers = endpoint.requests[-1]["messages"][3::2]
    assert [message["content"].split("\n")[0] for message in answers] == ["Try 1", "Try 2"]

    episode = referee.play(catalogue.start({"task_name": task_with_memory}), wrong)
    with pytest.raises(ValueError, match="render_conversation"):
        render_prompt(episode.observation())
