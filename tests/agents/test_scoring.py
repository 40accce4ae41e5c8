import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from api_contract_validator.agents.scoring import (
    ScenarioError,
    play_reply,
    scenario_text,
    score_reply,
)
from api_contract_validator.server import catalogue

TASKS = ["find_type_mismatches", *catalogue.groups()["incidents"]]


def scenario_of(task, mode="single_turn"):
    return scenario_text(catalogue.start({"task": task, "seed": 0, "difficulty": 1, "mode": mode}))


@pytest.fixture(scope="module")
def scenarios():
    return [scenario_of(task) for task in TASKS]


def wrapped(value):
    """The value as each graded key of each single-turn action."""
    report = f'{{"field_path": {value}, "violation_type": "format_error"}}'
    fix = '"action_type": "propose_fix", "fix_strategy": "field_alias"'
    return [
        f'{{"action_type": {value}}}',
        f'{{"action_type": "report_violations", "violations": [{report}]}}',
        f'{{"action_type": "trace_impact", "affected_services": [{value}]}}',
        f'{{{fix}, "spec_patch": {{"aliases": {{"a": {value}}}}}, "affected_services": [{value}]}}',
    ]


ODD_VALUES = [
    *("NaN", "1e999", "9" * 5000, '"\\ud800"', '"\ud800"', '"\0"', "[" * 5000, "[[]]", "{}"),
    *(f'"{text}"' for text in ("x" * 10**6, "a." * 20000, "a[" + "9" * 5000 + "]", "[" * 9000)),
]
MALFORMED = [
    *("", " \n", "\0", "\udc80", "{", '{"a":' * 1500, "</think>" * 10**5, "word " * 10**6),
    *(reply for value in ODD_VALUES for reply in wrapped(value)),
]


def test_a_malformed_reply_earns_0_whatever_its_size_or_bytes(scenarios):
    for scenario in scenarios:
        assert {score_reply(scenario, reply) for reply in MALFORMED} == {0}


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.binary())
def test_random_bytes_earn_0(scenarios, data):
    text = data.decode(errors="surrogateescape")
    for reply in [text, *wrapped(json.dumps(f"?{text}"))]:
        assert {score_reply(scenario, reply) for scenario in scenarios} == {0}


def test_a_played_reply_has_its_feedback(scenarios):
    played = play_reply(scenarios[1], '{"action_type": "trace_impact", "affected_services": ["X"]}')
    assert (played.done, played.feedback) == (True, "Right: 0. Wrong: 1.")


def test_a_scenario_that_cannot_be_played_is_an_error_and_no_reward(scenarios):
    sound = scenarios[0]
    for text, cause in [
        ("42", "not the scenario of an exported row"),
        (sound[:-9], "not the scenario of an exported row"),
        (sound.replace('"format_version":2', '"format_version":3'), "format_version"),
        (sound.replace('"payload":{', '"payload":{"a":1,'), "damaged"),
        (sound.replace("find_type_mismatches", "gone"), "Unknown task_name"),
        (scenario_of(TASKS[0], "guided"), "not a single turn"),
    ]:
        with pytest.raises(ScenarioError, match=cause):
            score_reply(text, "")


def test_scoring_loads_no_server_and_no_trainer(scenarios):
    code = """if True:
        import sys
        from api_contract_validator.training import trl_reward, verl_reward
        assert verl_reward.compute_score("", "", sys.stdin.read()) == 0
        print({"openenv", "fastapi", "gradio", "torch", "trl"} & sys.modules.keys())
    """
    result = subprocess.run(
        [sys.executable, "-c", code], input=scenarios[-1], capture_output=True, text=True
    )
    assert result.stdout == "set()\n", result.stderr
