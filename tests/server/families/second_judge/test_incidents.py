import json

import pytest

from api_contract_validator.server import catalogue
from api_contract_validator.server.families.incidents.oracle import working_fixes

from .incidents import affected, forbidden, passing_strategies


@pytest.mark.parametrize("difficulty", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("task", ["propose_backward_compat_fix", "multi_service_cascade_fix"])
@pytest.mark.parametrize("seeds", [6, pytest.param(150, marks=pytest.mark.slow)])
def test_a_second_judge_finds_the_same_consumers_and_fixes(difficulty, task, seeds):
    for seed in range(2, 2 + seeds):
        options = {"seed": seed, "difficulty": difficulty, "split": ("train", "eval")[seed % 2]}
        episode = catalogue.start({"task": task, **options})
        graph = episode.observation()["service_graph"]
        fixing = episode.phases[-1]
        assert affected(graph) == fixing.release.affected.keys(), seed
        for tracing in episode.phases[:-1]:
            assert affected(graph) == tracing.affected, seed
        fixes = working_fixes({"service_graph": graph, "constraints": []})
        assert passing_strategies(graph) == fixes.keys(), seed
        sentences = json.loads(fixing.scene)["constraints"]
        assert forbidden(sentences, graph) == fixing.ruled_out.keys(), seed
