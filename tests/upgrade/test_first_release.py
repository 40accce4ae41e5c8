"""Today's graders, on the first release's scenarios, against that release itself."""

import pytest

from api_contract_validator.agents.oracle import oracle_plan
from api_contract_validator.server import catalogue, referee
from api_contract_validator.upgrade.first_release import first_release

MISTAKES = (
    {"field_path": "HINT"},
    {"field_path": "nowhere", "violation_type": "format_error"},
    {"action_type": "trace_impact", "affected_services": ["Nobody"]},
    {
        "action_type": "propose_fix",
        "fix_strategy": "consumer_patch",
        "spec_patch": {"consumers_to_migrate": ["Nobody"]},
    },
)


@pytest.fixture(scope="module")
def ask(old_python):
    with first_release(old_python) as ask:
        yield ask


@pytest.mark.parametrize("task", catalogue.groups()["contract"])
def test_an_old_scenario_pays_what_it_paid(ask, task):
    for difficulty, seed in ((1, 2), (3, 1), (3, 2), (5, 3)):
        options = {"task_name": task, "seed": seed, "difficulty": difficulty}
        episode = catalogue.restore(options, ask(options, []).scenario)
        steps, rewards, hints = [], [], []
        while not episode.done:
            for action in (*MISTAKES, *oracle_plan(episode.observation())):
                episode = referee.play(episode, action)
                steps.append({"action": action})
                rewards.append(episode.reward)
                hints.append(episode.feedback)
        old = ask(options, steps).outcomes
        assert rewards == [outcome.reward for outcome in old], options
        assert hints[0] == old[0].feedback
