import inspect
import json
import logging

import pytest

from api_contract_validator.agents.evaluation.sessions import LocalSession
from api_contract_validator.agents.rollout import Rollout
from api_contract_validator.server import catalogue, tools
from api_contract_validator.training.reward import Form
from api_contract_validator.training.rollout_budget import flawless_play, rollout_budget
from api_contract_validator.training.settings import Settings
from api_contract_validator.training.tool_environment import (
    ContractTools,
    form_penalty,
    tool_rows,
    tools_class,
)

DETECTION = {"task_name": "find_type_mismatches", "seed": 5}
CALL = {"role": "assistant", "tool_calls": [{}]}
WORDS = {"role": "assistant", "content": "I give up."}


def methods(kind):
    found = {name for name, _ in inspect.getmembers(kind, inspect.isfunction)}
    return {name for name in found - {"reset", "get_reward"} if not name.startswith("_")}


def test_each_task_offers_its_own_tools_and_the_oracle_wins_with_them():
    for task in catalogue.tasks().values():
        for mode in task.modes:
            kind = tools_class(task.name, mode)
            assert methods(kind) == {tool.name for tool in tools.tools_of(task.in_mode(mode))}
            assert methods(kind) <= methods(ContractTools)
            if not catalogue.needs_confinement(task.name):
                row = {"task_name": task.name, "seed": 2, "mode": mode}
                environment, flawless = kind(), Rollout(row)
                environment.reset(**row)
                for action, answer in flawless.play_flawlessly():
                    name, arguments = tools.as_call(action)
                    # A review's verdict goes on to quote traffic, which is fresh in each run.
                    lines = 1 if task.name == "review_pull_request" else None
                    given = getattr(environment, name)(**arguments)
                    assert given.splitlines()[:lines] == answer.splitlines()[:lines]
                assert environment.get_reward() == catalogue.start(row).flawless_return
                assert not environment.outcome.gave_up


@pytest.mark.parametrize(
    "arguments",
    [{}, {"field_path": 3}, {"self": 1}, {"field_path": "\ud800"}, {"field_path": "x" * 10**6}],
    ids=["missing", "type", "unknown", "surrogate", "huge"],
)
def test_a_faulty_call_costs_a_malformed_step(arguments):
    environment = ContractTools()
    environment.reset(**DETECTION)
    assert "Steps left: 9" in environment.report_violation(
        violation_type="extra_field", **arguments
    )
    assert (environment.get_reward(), environment.outcome.form) == (-0.2, Form.MALFORMED)


def test_another_task_s_tool_is_free_and_no_call_at_all():
    environment = ContractTools()
    environment.reset(**DETECTION)
    with pytest.raises(tools.UnknownTool, match="report_violation"):
        environment.trace_impact(["Orders"])
    assert environment.show_scenario().endswith("Steps left: 10")
    assert (environment.get_reward(), environment.outcome.form) == (0, Form.UNPARSED)
    assert environment.outcome.gave_up


@pytest.mark.parametrize(
    ("last", "tokens", "ended", "cut"),
    [
        (CALL, 50, False, 1),
        ({"role": "tool"}, 50, False, 1),
        (WORDS, 100, False, 1),
        (WORDS, 99, False, 0),
        (CALL, 100, True, 0),
    ],
)
def test_a_cut_rollout_is_counted_and_reported(caplog, last, tokens, ended, cut):
    environment, logged = ContractTools(), {}
    environment.reset(**DETECTION)
    environment.done() if ended else environment.hint()
    form_penalty([environment], ["task"], [5], logged.__setitem__, [[last]], [[0] * tokens], 100)
    assert logged["share/cut_off"] == cut
    assert ("1 of 1 rollouts ran out of tokens" in caplog.text) == bool(cut)


def test_the_budget_fits_flawless_play_of_problems_that_were_not_sampled(caplog):
    def count(messages):
        return len(json.dumps(messages)) // 3

    tasks = ("find_type_mismatches", "multi_service_cascade_fix")
    settings = Settings(train_tasks=tasks, train_difficulty=3, max_steps=10)
    rows, session = tool_rows(settings), LocalSession()
    longest = max(flawless_play(row, session, count)[0] for row in rows)
    assert 384 < longest < rollout_budget(settings, rows, session, count)

    small = settings.model_copy(update={"max_rollout_tokens": 384})
    with caplog.at_level(logging.WARNING):
        assert rollout_budget(small, rows, session, count) == 384
    assert "flawless play of these tasks takes up to" in caplog.text
