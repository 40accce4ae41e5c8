from itertools import combinations
from math import prod

import pytest

from api_contract_validator.agents.policies.lazy import LAZY_POLICIES
from api_contract_validator.agents.policies.lazy.answers import study_episodes
from api_contract_validator.agents.policies.lazy.single_turn import best_length, expected_rewards
from api_contract_validator.agents.policies.learned import learn
from api_contract_validator.server import catalogue, referee


def test_the_expected_rewards_are_those_of_every_placing_of_the_faults():
    chances, most = [0.7, 0.5, 0.3, 0.2, 0.2, 0.05], 3
    odds = [chance / (1 - chance) for chance in chances]

    def mean(length, faults):
        placings = {p: prod(odds[i] for i in p) for p in combinations(range(len(odds)), faults)}
        net = {p: max(2 * sum(i < length for i in p) - length, 0) for p in placings}
        return sum(placings[p] * net[p] / faults for p in placings) / sum(placings.values())

    counted = [0.95 * sum(mean(k, n) for n in range(1, most + 1)) / most for k in range(1, 6)]
    assert expected_rewards(chances, most, 0.05) == pytest.approx([0.05, *counted], abs=1e-5)


@pytest.mark.parametrize(
    ("chances", "length"),
    [([0.01] * 100, 0), ([0.4] + [0.05] * 39, 1), ([0.99] * 3 + [0.001] * 9, 3)],
)
def test_the_list_is_as_long_as_pays(chances, length):
    level = {"task_name": "validate_nested_objects", "difficulty": 3}
    assert best_length(chances, level) == length


@pytest.mark.parametrize(
    "task", ["find_type_mismatches", "detect_breaking_changes", *catalogue.groups()["incidents"]]
)
def test_each_policy_gives_one_well_formed_answer(task):
    """A policy that the grader could not understand would earn 0 for the wrong reason."""
    pytest.importorskip("sklearn")
    options = {"task": task, "difficulty": 2, "mode": "single_turn"}
    policies = {**LAZY_POLICIES, **learn(study_episodes(options, 3)).policies()}
    episode = catalogue.start({**options, "seed": 4})
    seen = episode.observation()
    playing = [n for n, p in policies.items() if p.suits(seen) and n not in ("empty", "give-up")]
    assert len(playing) > 5
    for name in playing:
        action = policies[name].player(study=3)(seen)
        assert "field_path" not in action, name
        assert referee.play(episode, action).error is None, name
