"""A generator may remember the verdicts of its parts. The engine, judging the whole, must agree."""

import json

import pytest

from api_contract_validator.agents.oracle import oracle_plan
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.core.episode import begin

OTHER_MOVES = ({"field_path": "HINT"}, {"action_type": "trace_impact", "affected_services": ["X"]})


@pytest.mark.parametrize("difficulty", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("task", catalogue.groups()["contract"])
def test_a_scenario_loaded_from_json_plays_as_the_generated_one(task, difficulty):
    """CI's audit loads 100 seeds of two levels."""
    for seed in range(2):
        options = {"seed": seed, "difficulty": difficulty, "split": ("train", "eval")[seed % 2]}
        generated = catalogue.start({"task": task, **options})
        scenario = json.loads(json.dumps(generated.setup.scenario()))
        rules = generated.setup.task
        loaded = begin(rules, generated.options, rules.restore(scenario))
        while not generated.done:
            for action in (*OTHER_MOVES, *oracle_plan(generated.observation())):
                assert loaded.observation() == generated.observation()
                generated, loaded = referee.play(generated, action), referee.play(loaded, action)
        assert loaded.observation() == generated.observation()
        assert all(phase.solved for phase in loaded.phases)
