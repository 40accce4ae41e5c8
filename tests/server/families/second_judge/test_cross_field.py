import pytest

from api_contract_validator.server import catalogue

from .cross_field import verdicts


@pytest.mark.parametrize("seeds", [6, pytest.param(300, marks=pytest.mark.slow)])
@pytest.mark.parametrize("split", ["train", "eval"])
@pytest.mark.parametrize("difficulty", [1, 2, 3, 4, 5])
def test_the_second_judge_agrees_with_the_key(difficulty, split, seeds):
    options = {"task": "validate_cross_field_constraints", "difficulty": difficulty, "split": split}
    for seed in range(seeds):
        episode = catalogue.start({**options, "seed": seed})
        broken = [path for path, holds in verdicts(episode.observation()).items() if not holds]
        assert broken == [finding.field_path for finding in episode.phases[0].puzzle.findings]
