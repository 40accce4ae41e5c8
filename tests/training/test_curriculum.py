import json
from collections import Counter
from random import Random

import pytest

from api_contract_validator.server import catalogue
from api_contract_validator.training.curriculum import Curriculum

A, B, C = TASKS = catalogue.groups()["contract"][:3]


def group(skill, level, rng):
    """Eight replies of a learner that is right half the time at the level of its skill."""
    return [float(rng.random() < 1 / (1 + 40 ** (level - skill))) for _ in range(8)]


def train(curriculum, skills, groups, batch=1):
    """Gives each problem, and whether its group varied."""
    rng, played = Random(0), []
    for _ in range(groups // batch):
        for problem in [curriculum.next() for _ in range(batch)]:
            rewards = group(skills[problem["task_name"]], problem["difficulty"], rng)
            curriculum.update(problem, rewards)
            played.append((problem, len(set(rewards)) > 1))
    return played


@pytest.mark.parametrize("batch", [1, 200])
def test_each_task_moves_to_the_level_at_which_groups_vary(batch):
    skills = {A: 1, B: 3, C: 5}
    late = train(curriculum := Curriculum(TASKS), skills, 2000, batch)[1000:]
    assert curriculum.levels == pytest.approx(skills, abs=0.3)
    # A level that is drawn evenly varies in about a quarter of groups.
    assert sum(varied for _, varied in late) > 0.9 * len(late)


def test_it_follows_a_learner_up_and_down():
    curriculum = Curriculum([A])
    for skill in (2, 4, 3):
        train(curriculum, {A: skill}, 100)
        assert curriculum.levels[A] == pytest.approx(skill, abs=0.3)


def test_a_task_that_teaches_nothing_is_drawn_seldom_but_not_dropped():
    late = train(curriculum := Curriculum(TASKS), {A: -9, B: 3, C: 19}, 1500)[500:]
    drawn = Counter(problem["task_name"] for problem, _ in late)
    assert (curriculum.levels[A], curriculum.levels[C]) == (1, 5)
    assert 50 < drawn[A] < 120
    assert 50 < drawn[C] < 120


def test_a_saved_curriculum_goes_on_as_the_original_does():
    skills = {A: 2, B: 3, C: 4}
    train(original := Curriculum(TASKS, seed=5), skills, 60)
    (restored := Curriculum(TASKS)).load_state_dict(json.loads(json.dumps(original.state_dict())))
    assert train(restored, skills, 60) == train(original, skills, 60)

    (other := Curriculum([B, "validate_auth_request"])).load_state_dict(original.state_dict())
    assert other.levels == {B: original.levels[B], "validate_auth_request": 1}


def test_its_problems_are_new_train_seeds_of_every_contract_task():
    curriculum = Curriculum(start=2)
    problems = [curriculum.next() for _ in range(200)]
    assert {problem["task_name"] for problem in problems} == set(catalogue.groups()["contract"])
    assert len({problem["seed"] for problem in problems if problem["seed"] >= 10**6}) == 200
    options = catalogue.start(problems[0]).options
    assert (options.split, options.difficulty) == ("train", 2)
    assert Curriculum(start=2, seed=1).next() != problems[0]


@pytest.mark.parametrize("rewards", [[], [1], [0, 2.4], [-0.2, 0], [0, float("nan")]])
def test_a_group_that_cannot_be_judged_is_refused(rewards):
    with pytest.raises(ValueError, match="two or more rewards"):
        Curriculum([A]).update({"task_name": A, "difficulty": 1}, rewards)


def test_unusable_settings_and_states_are_refused():
    for tasks in ([], A, ["pagination-error"]):
        with pytest.raises(ValueError, match="tasks must be"):
            Curriculum(tasks)
    with pytest.raises(ValueError, match="start must be"):
        Curriculum(start=6)
    with pytest.raises(ValueError, match="does not hold"):
        Curriculum([A]).update({"task_name": B, "difficulty": 1}, [0, 1])
    with pytest.raises(ValueError, match="position"):
        Curriculum([A]).load_state_dict({"seed": 0, "tasks": {A: {"position": 9}}})


def test_no_task_goes_above_the_highest_level():
    curriculum = Curriculum(["find_type_mismatches"], highest=2)
    for _ in range(40):
        curriculum.update(curriculum.next(), [1, 1])
    assert curriculum.levels == {"find_type_mismatches": 2}
    with pytest.raises(ValueError, match="highest must be a level from 3"):
        Curriculum(start=3, highest=2)
