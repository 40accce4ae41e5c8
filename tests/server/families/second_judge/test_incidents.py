import pytest

from api_contract_validator.server import catalogue
from api_contract_validator.server.families.incidents.oracle import working_fixes

from .incidents import affected, passing_strategies


@pytest.mark.parametrize("difficulty", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("seeds", [12, pytest.param(300, marks=pytest.mark.slow)])
def test_a_second_judge_finds_the_same_consumers_and_fixes(difficulty, seeds):
    for seed in range(2, 2 + seeds):
        options = {"seed": seed, "difficulty": difficulty, "split": ("train", "eval")[seed % 2]}
        episode = catalogue.start({"task": "multi_service_cascade_fix", **options})
        graph = episode.observation()["service_graph"]
        assert affected(graph) == episode.phase.affected, seed
        fixes = working_fixes({"service_graph": graph, "constraints": []})
        assert passing_strategies(graph) == fixes.keys(), seed
