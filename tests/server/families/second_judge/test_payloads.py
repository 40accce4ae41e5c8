import pytest

from api_contract_validator.server import catalogue

from .payloads import faults

TASKS = [name for name, task in catalogue.tasks().items() if task.kind == "payload"]


@pytest.mark.parametrize("seeds", [12, pytest.param(500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("difficulty", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("task", TASKS)
def test_the_second_judge_agrees_with_the_key(task, difficulty, seeds):
    for seed in range(seeds):
        options = {"seed": seed, "difficulty": difficulty, "split": ("train", "eval")[seed % 2]}
        episode = catalogue.start({"task": task, **options})
        key = [(f.field_path, f.violation_type) for f in episode.phases[0].puzzle.findings]
        assert faults(episode.observation()) == sorted(key), seed
