import pytest

from api_contract_validator.contracts.paths import place
from api_contract_validator.server import catalogue

DETECTION_TASKS = catalogue.groups()["contract"][:6]


@pytest.fixture
def flat(game):
    return game("find_type_mismatches")


def wrong_types(answer):
    kinds = ("type_mismatch", "invalid_enum", "format_error")
    return [kind for kind in kinds if kind != answer["violation_type"]]


@pytest.mark.parametrize(
    ("task", "planted", "steps"),
    [
        ("find_type_mismatches", 4, 10),
        ("validate_nested_objects", 7, 15),
        ("detect_breaking_changes", 9, 20),
        ("validate_response_schema", 10, 25),
        ("validate_cross_field_constraints", 7, 18),
        ("validate_auth_request", 6, 14),
    ],
)
def test_counts_and_budgets(game, task, planted, steps):
    assert game(task).seen["violations_remaining"] == planted
    budgets = [game(task, difficulty=level).seen["max_steps"] for level in range(1, 6)]
    assert budgets[:3] == [steps] * 3
    assert steps < budgets[3] < budgets[4]


def test_flawless_play(flat):
    assert [flat.send(action) for action in flat.answers] == [1, 1, 1, 1, 0.5]
    assert (flat.seen["score"], flat.seen["perfect"], flat.seen["done"]) == (0.99, True, True)


def test_a_near_miss_and_its_correction_pay_one_in_all(flat):
    answer = flat.answers[0]
    first, second, *_ = wrong_types(answer)
    assert flat.report(answer["field_path"], first) == 0.3
    assert flat.report(answer["field_path"], second) == -0.1
    assert flat.send(answer) == 0.7
    assert flat.send(answer) == -0.1
    assert not flat.play_flawlessly().perfect


def test_a_false_report_costs_less_when_repeated(flat):
    assert [flat.report("no_such_field") for _ in range(2)] == [-0.3, -0.1]
    state = flat.episode.state()
    assert (state["false_positives"], state["duplicate_reports"]) == (1, 1)


def test_done_pays_for_the_share_found(flat):
    flat.send(flat.answers[0])
    assert flat.done() == 0.125
    assert (flat.seen["score"], flat.seen["perfect"]) == (0.25, False)


def test_the_budget_ends_the_episode_without_a_bonus(flat):
    rewards = [flat.send(action) for action in flat.answers[:-1] + [{}] * 6]
    assert rewards == [1] * 4 + [-0.2] * 6
    assert flat.seen["done"]
    assert flat.done() == 0
    assert flat.seen["error"] and flat.seen["step_count"] == 10


def test_reports_past_three_times_the_planted_cost_one_more(game):
    tiny = game("find_type_mismatches", difficulty=1)
    assert [tiny.report(f"guess_{n}") for n in range(5)] == [-0.3, -0.3, -0.3, -1.3, -1.3]


def test_final_mode_pays_the_share_of_flawless_return_at_the_end(game):
    played = game("find_type_mismatches", reward_mode="final")
    actions = [{"field_path": "nothing", "violation_type": "invalid_enum"}, *played.answers]
    assert [played.send(a) for a in actions] == [0] * 5 + [pytest.approx(4.2 / 4.5)]


def test_spellings_of_one_place_match(game):
    for seed in range(50):
        answers = game("validate_nested_objects", seed).answers
        if answer := next((a for a in answers if "]." in a["field_path"]), None):
            break
    path = answer["field_path"]
    dotted = path.replace("[", ".").replace("]", "")
    for spelling in (dotted, f"$.{path}", "/" + dotted.replace(".", "/")):
        assert game("validate_nested_objects", seed).report(spelling, answer["violation_type"]) == 1
    for other in (path.rpartition(".")[2], f"{path}.x", path[:-1]):
        assert game("validate_nested_objects", seed).report(other, answer["violation_type"]) == -0.3


def test_operations_match_in_lower_case_and_without_brackets(game):
    played = game("detect_breaking_changes")
    for answer in played.answers[:-1]:
        method, _, rest = answer["field_path"].partition(" ")
        assert played.report(f"{method.lower()} {rest.replace('[]', '')}", "breaking_change") == 1


@pytest.mark.parametrize("difficulty", [1, 3])
@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_a_hint_holds_a_violation_among_four_or_more_places(game, task, difficulty):
    for seed in range(12):
        played = game(task, seed, difficulty=difficulty)
        assert played.send({"field_path": "HINT"}) == -0.5
        listed = played.seen["feedback"].partition("one of: ")[2].split(", ")
        places = {place(path) for path in listed}
        assert len(places) >= 4, played.seen["feedback"]
        assert places & {place(answer["field_path"]) for answer in played.answers}


def test_a_hint_leaves_out_what_was_tried(flat):
    faulty = {answer["field_path"] for answer in flat.answers}
    flat.send({"field_path": "HINT"})
    listed = flat.seen["feedback"].partition("one of: ")[2].split(", ")
    tried = next(path for path in listed if path not in faulty)
    flat.report(tried)
    flat.send({"field_path": "HINT"})
    assert tried not in flat.seen["feedback"].partition("one of: ")[2].split(", ")


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ({}, "field_path"),
        ({"field_path": "a"}, "violation_type"),
        ({"field_path": " ", "violation_type": "invalid_enum"}, "field_path"),
        ({"field_path": "a", "violation_type": "typo"}, "type_mismatch"),
        ({"field_path": 3, "violation_type": "invalid_enum"}, "must be a string"),
        ({"field_path": "DONE", "type": []}, "Unknown key"),
        ({"action_type": "dance"}, "trace_impact"),
        ({"action_type": "trace_impact", "affected_services": [1]}, "affected_services"),
        ({"action_type": "trace_impact", "affected_services": ["A"]}, "Wrong phase"),
        ({"action_type": "propose_fix", "fix_strategy": "x", "spec_patch": {"a": 1}}, "dual_write"),
        ({"action_type": "submit_patch", "patch": "diff"}, "Wrong phase"),
    ],
)
def test_a_malformed_action_costs_a_fifth_and_says_why(flat, action, cause):
    assert flat.send(action) == -0.2
    assert cause in flat.seen["error"]
    assert flat.seen["step_count"] == 1


def test_editing_an_observation_does_not_reach_the_episode(flat):
    before = flat.seen
    flat.seen["payload"].clear()
    assert flat.seen == before
