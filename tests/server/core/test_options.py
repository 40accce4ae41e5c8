import pytest

from api_contract_validator.server import catalogue
from api_contract_validator.server.core.options import ResetError


def test_everything_is_optional():
    first, second = (catalogue.start({}).options for _ in range(2))
    assert (first.task_name, first.difficulty, first.split) == ("find_type_mismatches", 3, "train")
    assert first.episode_id != second.episode_id
    assert first.seed != second.seed


@pytest.mark.parametrize("key", ["task_name", "task", "task_id"])
def test_the_task_has_three_keys(key):
    assert catalogue.start({key: "validate_auth_request"}).max_steps == 14


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"level": 1}, "difficulty"),
        ({"task": "nope"}, "multi_service_cascade_fix"),
        ({"task": ["find_type_mismatches"]}, "find_type_mismatches"),
        ({"task": "validate_auth_request", "task_id": "find_type_mismatches"}, "different tasks"),
        ({"difficulty": 6}, "1, 2, 3, 4, 5"),
        ({"difficulty": True}, "1, 2, 3, 4, 5"),
        ({"split": "test"}, "train, eval"),
        ({"reward_mode": "sparse"}, "dense, final"),
        ({"episode_id": "\ud800"}, "printable"),
        ({"seed": True}, "whole number"),
        ({"seed": -1}, "whole number"),
        ({"seed": 1.5}, "whole number"),
        ({"episode_id": "a\nb"}, "printable"),
        ({"spec": "petstore"}, "SPECS_DIR"),
    ],
)
def test_a_refusal_names_the_valid_choices(options, named):
    with pytest.raises(ResetError, match=named):
        catalogue.start(options)
