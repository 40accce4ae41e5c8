"""A reply earns the same through the server, the exported row and each adapter."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from api_contract_validator.actions import FIX_STRATEGIES
from api_contract_validator.agents import scoring
from api_contract_validator.agents.reply import parse_reply
from api_contract_validator.training.trl_reward import contract_reward
from api_contract_validator.training.verl_reward import compute_score

NO_ANSWERS = ["", "I see no fault.", '{"field_path": "DONE"}', '{"action_type": "trace_impact"']
# Keys that a transport might take for its own, and keys that no action has.
ODD_KEYS = ["metadata", "type", "episode_id", "request_id", "task_name", "reasoning", "colour"]


def spoilt(worked, rng):
    """The worked answer, or one of the ways in which a model falls short of it."""
    action = parse_reply(worked)
    listed = action.get("violations", action.get("affected_services", []))
    wrong = {"field_path": "no.such", "violation_type": "format_error"}
    way = rng.randrange(8)
    if way == 0:
        return worked
    if way == 1:
        return rng.choice([*NO_ANSWERS, f"<think>{worked}"])
    if way == 2:
        action[rng.choice(ODD_KEYS)] = rng.choice(["list_tools", {}, None, 3])
    elif way == 3 and "fix_strategy" in action:
        action["fix_strategy"] = rng.choice(FIX_STRATEGIES)
    elif way == 3 and listed and "violations" in action:
        listed[0]["violation_type"] = "extra_field"
    elif way < 6:
        listed.append(wrong if "violations" in action else "Nobody")
    else:
        del listed[: rng.randint(1, 2)]
    return f"<think>{worked}</think>\n```json\n{json.dumps(action, indent=2)}\n```"


def from_server(server, rows, replies):
    with server.session() as session:
        for row, reply in zip(rows, replies, strict=True):
            options = {key: row[key] for key in ("task_name", "seed", "difficulty", "split")}
            session.ask("reset", mode="single_turn", **options)
            step = {"type": "step", "data": parse_reply(reply) or {}}
            result = session.raw(json.dumps(step))["data"]
            assert result.get("done"), (reply, result)
            yield result["reward"]


def from_verl(rows, replies):
    """As verl 0.9's reward loop calls it: by keyword, from threads, with more in `extra_info`."""

    def call(row, reply):
        return compute_score(
            data_source=row["data_source"],
            solution_str=reply,
            ground_truth=row["reward_model"]["ground_truth"],
            extra_info={**row["extra_info"], "num_turns": 2, "rollout_reward_scores": {}},
            reward_router_address=None,
            reward_model_tokenizer=None,
        )

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    scoring._begin.cache_clear()
    try:
        with ThreadPoolExecutor(8) as pool:
            # Each row twice in a row, so that two threads also work on one scenario.
            rewards = list(pool.map(call, twice(rows), twice(replies)))
    finally:
        sys.setswitchinterval(usual)
    assert rewards[::2] == rewards[1::2]
    return rewards[::2]


def twice(items):
    return [item for item in items for _ in range(2)]


@pytest.mark.parametrize(
    ("options", "episodes", "kinds_of_reward"),
    [
        ("--seeds 2 --difficulties 2", 18, 3),
        pytest.param("--seeds 12 --difficulties 1,2,3,4,5", 540, 20, marks=pytest.mark.slow),
    ],
)
def test_every_route_pays_the_same(server, exported, options, episodes, kinds_of_reward):
    rows = exported("rows.jsonl", f"{options} --answers")
    rng = Random(0)
    replies = [spoilt(row["completion"][0]["content"], rng) for row in rows]
    paid = list(from_server(server, rows, replies))
    assert len(paid) == episodes
    assert len(set(paid)) >= kinds_of_reward

    scenarios = [row["scenario"] for row in rows]
    for scenario, reply, reward in zip(scenarios, replies, paid, strict=True):
        assert scoring.score_reply(scenario, reply) == reward
        completions = [reply, [{"role": "assistant", "content": reply}]]
        assert contract_reward(completions=completions, scenario=[scenario] * 2) == [reward] * 2
    assert from_verl(exported("rows.parquet", f"{options} --format verl"), replies) == paid
