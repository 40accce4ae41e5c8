"""What training plays and how it is ranked. None of this needs PyTorch."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import asdict

import pytest

from api_contract_validator.agents.errors import EnvironmentFailure, RunError
from api_contract_validator.agents.evaluation.sessions import LocalSession
from api_contract_validator.agents.explain import worked_answer
from api_contract_validator.agents.oracle import oracle
from api_contract_validator.agents.prompt import Exchange, render_prompt
from api_contract_validator.training.reward import Form, guided_reward, play_out, single_turn_reward
from api_contract_validator.training.settings import Settings, read_settings
from api_contract_validator.training.states import guided_rows, problems, warm_examples
from api_contract_validator.training.tool_environment import ContractTools, form_penalty

DETECTION = {"task_name": "find_type_mismatches", "seed": 5}
CASCADE = {"task_name": "multi_service_cascade_fix", "seed": 1}
AFFECTED = ["OrdersService", "BillingService", "NotificationsService"]
MISS = {"field_path": "nowhere", "violation_type": "type_mismatch"}
DONE = {"field_path": "DONE"}
END = 2


def state(options, *actions):
    return json.dumps({"options": options, "actions": actions})


def rewards(states, actions, cut_off=()):
    replies = [action if isinstance(action, str) else json.dumps(action) for action in actions]
    completions = [[{"role": "assistant", "content": reply}] for reply in replies]
    metrics = {}
    tokens = [[7, 7 if index in cut_off else END] for index in range(len(replies))]
    reward = guided_reward(LocalSession(), [END])
    return reward(completions, tokens, states, metrics.__setitem__), metrics


def settings_with(monkeypatch, preset, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return read_settings(preset)


def test_an_action_in_a_cut_off_reply_earns_nothing():
    hit = oracle(LocalSession().reset(DETECTION))
    ranked, _ = rewards([state(DETECTION)] * 3, [hit, MISS, hit], cut_off=[2])
    assert ranked == pytest.approx([4.5, 4.2, 4.0])


def test_a_hit_beats_a_miss_which_beats_done_which_beats_garbage():
    hit = oracle(LocalSession().reset(DETECTION))
    ranked, metrics = rewards([state(DETECTION)] * 5, [hit, MISS, DONE, {"field_path": 1}, "Hm."])
    assert ranked == pytest.approx([4.5, 4.2, 0, -0.2, -0.4])
    assert metrics["return"] == pytest.approx((4.5 + 4.2 + 0 + 4.3 + 4.3) / 5)
    assert metrics["signals/false_positive"] == pytest.approx(-0.3 / 5)
    assert metrics["signals/hint"] == 0
    assert [metrics[f"share/{name}"] for name in ("gave_up", "malformed", "unparsed")] == [0.2] * 3


def test_a_single_turn_pays_the_environments_reward_and_nothing_for_stopping():
    row = {"task_name": "find_type_mismatches", "seed": 5, "difficulty": 1}
    right = worked_answer(LocalSession().reset({**row, "mode": "single_turn"}), short=True)
    empty = {"action_type": "report_violations", "violations": []}
    replies = [right, right, json.dumps(DONE), json.dumps(empty), "Hm."]
    metrics = defaultdict(list)
    earned = single_turn_reward(LocalSession(), [END])(
        completions=[[{"role": "assistant", "content": reply}] for reply in replies],
        completion_ids=[[END], [7], [END], [END], [END]],
        log_metric=lambda name, value: metrics[name].append(value),
        **{key: [value] * 5 for key, value in row.items()},
    )
    assert earned == metrics["return/find_type_mismatches"] == [1, 0, 0, 0, 0]


def test_variance_is_counted_by_group_and_not_over_the_batch():
    states = [state(DETECTION), state(DETECTION, MISS)] * 2
    assert rewards(states, [DONE, DONE, DONE, MISS])[1]["share/no_variance"] == 0.5


def test_garbage_is_ranked_within_its_own_group():
    wrong = {"action_type": "trace_impact", "affected_services": ["AnalyticsETL"]}
    states = [state(CASCADE), state(DETECTION)] * 2
    ranked, _ = rewards(states, [wrong, MISS, "", ""])
    # The cascade's trace missed three and flagged one falsely, out of a flawless 4.4.
    assert ranked == pytest.approx([2.5, 4.2, 2.3, 4.0])


def test_earlier_steps_are_replayed_and_not_paid_again():
    trace = {"action_type": "trace_impact", "affected_services": AFFECTED}
    assert play_out(LocalSession(), state(CASCADE, trace), json.dumps(DONE)).total == -3
    assert play_out(LocalSession(), state(DETECTION, MISS), json.dumps(MISS)).total == 4.4


def test_rows_come_from_all_over_the_episode_and_match_their_prompts():
    last_rewards = Counter()
    for row in guided_rows(Settings(max_steps=6, train_mode="guided")):
        played, session, history = json.loads(row["state"]), LocalSession(), []
        seen = session.reset(played["options"])
        for action in played["actions"]:
            seen = session.step(action)
            history.append(Exchange(action, seen["feedback"]))
        assert row["prompt"] == render_prompt(seen, history, instructions=False)
        assert (seen["split"], seen["done"]) == ("train", False)
        last_rewards[seen["reward"] and seen["reward"] > 0] += 1
    assert last_rewards.keys() == {None, True, False}


def test_the_gpu_preset_is_as_documented_and_has_states_in_every_phase(monkeypatch):
    gpu = read_settings("gpu")
    assert (gpu.base_model, gpu.load_in_4bit) == ("Qwen/Qwen2.5-7B-Instruct", True)
    assert (gpu.lora_rank, gpu.num_generations, gpu.max_steps) == (16, 4, 300)
    rows = guided_rows(
        settings_with(monkeypatch, "gpu", {"MAX_STEPS": "5", "TRAIN_MODE": "guided"})
    )
    phases = {row["prompt"][-1]["content"].rsplit("Phase: ")[-1].split(".")[0] for row in rows}
    assert phases == {"detection", "tracing", "fix_proposal"}


def test_the_warm_start_teaches_answers_that_earn_1():
    examples = warm_examples(Settings(), 12)
    for problem, example in zip(problems(Settings(), 1), examples, strict=False):
        assert example["reply"].count(": takes ") >= 3
        assert play_out(LocalSession(), state(asdict(problem)), example["reply"]).total == 1
    assert warm_examples(Settings(), 10) == examples[:10]


def test_the_guided_warm_start_teaches_a_second_try_after_a_miss():
    examples = warm_examples(Settings(train_mode="guided"), 40)
    missed = re.compile(r"No violation at .*\nviolations_remaining: 1")
    replies = [e["reply"] for e in examples if missed.search(e["prompt"][-1]["content"])]
    assert replies and not any("DONE" in reply for reply in replies)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"MAX_STEPS": "many"}, "MAX_STEPS"),
        ({"NUM_GENERATIONS": "1"}, "NUM_GENERATIONS"),
        ({"TRAIN_TASKS": "tracing"}, "Valid choices: find_type_mismatches"),
        ({"PUSH_TO_HUB": "1"}, "needs HUB_MODEL_ID"),
        ({"TOOL_CALLS": "1"}, "needs WARM_EXAMPLES=0"),
        ({"TRAIN_MODE": "single_turn", "TRAIN_TASKS": "debugging"}, "has no single turn"),
        ({"INITIAL_ADAPTER": "nowhere"}, "INITIAL_ADAPTER"),
    ],
)
def test_a_faulty_setting_is_named(monkeypatch, variables, message):
    with pytest.raises(RunError, match=message):
        settings_with(monkeypatch, "cpu", variables)


def test_the_mode_is_a_single_turn_wherever_it_can_be():
    assert Settings().mode == read_settings("gpu").mode == "single_turn"
    assert Settings(train_tasks="debugging").mode == "guided"
    assert Settings(tool_calls=True, warm_examples=0).mode == "guided"


def test_tools_play_a_whole_cascade():
    tools = ContractTools()
    assert "AnalyticsETL" in tools.reset(**CASCADE, prompt=[])
    assert "Constraints:" in tools.trace_impact(AFFECTED)
    assert "has ended" in tools.propose_fix("field_alias", {"aliases": {"email": "email_address"}})
    assert "has ended" in tools.done()
    assert tools.get_reward() == 4.4


def test_a_rollout_that_calls_no_tool_ranks_below_one_that_misses():
    silent, wrong = ContractTools(), ContractTools()
    silent.reset(**DETECTION)
    wrong.reset(**DETECTION)
    wrong.report_violation(**MISS)
    assert (silent.get_reward(), wrong.get_reward()) == (0, -0.3)
    assert silent.outcome.form == Form.UNPARSED
    penalties = form_penalty([silent, wrong], ["task"] * 2, [5] * 2, lambda *_: None)
    assert penalties == pytest.approx([-0.5, 0])


def test_a_failure_that_trl_swallows_in_a_tool_still_stops_the_reward():
    class FailsOnce(LocalSession):
        def step(self, action):
            self.step = super().step
            raise EnvironmentFailure("lost")

    tools = ContractTools(FailsOnce())
    tools.reset(**DETECTION)
    with pytest.raises(EnvironmentFailure):
        tools.hint()
    with pytest.raises(EnvironmentFailure):
        tools.get_reward()
