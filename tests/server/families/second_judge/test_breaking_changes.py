import pytest

from api_contract_validator.server import catalogue

from .breaking_changes import broken_paths


@pytest.mark.parametrize("seeds", [3, pytest.param(150, marks=pytest.mark.slow)])
@pytest.mark.parametrize("split", ["train", "eval"])
@pytest.mark.parametrize("difficulty", [1, 2, 3, 4, 5])
def test_the_second_judge_agrees_with_the_key(difficulty, split, seeds):
    options = {"task": "detect_breaking_changes", "difficulty": difficulty, "split": split}
    for seed in range(seeds):
        episode = catalogue.start({**options, "seed": seed})
        key = {f.field_path.replace("[]", "") for f in episode.phases[0].puzzle.findings}
        assert broken_paths(episode.observation()) == key, seed
