import json
from pathlib import Path

from api_contract_validator.agents.explain import worked_answer
from api_contract_validator.server import catalogue


def scores():
    return json.loads(Path("baseline_scores.json").read_text())


def test_the_oracle_earns_1_in_every_contract_task(infer):
    result = infer("--mode single_turn --policy oracle --difficulty 1 --no-baselines")
    assert result.exit_code == 0, result.output
    assert [(d["task"], d["mode"], d["rewards"], d["success"]) for d in scores()["details"]] == [
        (task, "single_turn", [1], True) for task in catalogue.groups()["contract"]
    ]


def test_the_baselines_play_the_same_mode(infer):
    infer("--mode single_turn --policy give-up --difficulty 1 --tasks multi_service_cascade_fix")
    assert scores()["baselines"]["all"]["oracle"]["return"]["mean"] == 1


def test_a_model_is_asked_once_for_each_episode_and_a_resumed_run_keeps_its_mode(infer, endpoint):
    options = {"task": "find_type_mismatches", "split": "eval", "mode": "single_turn", "seed": 0}
    answer = worked_answer(catalogue.start(options).observation())
    endpoint.answer = lambda request: answer
    assert infer("--tasks find_type_mismatches --no-baselines --mode single_turn").exit_code == 0
    endpoint.answer = lambda request: "It all looks fine."
    assert infer("--tasks find_type_mismatches --no-baselines --seeds 2 --resume").exit_code == 0
    assert len(endpoint.requests) == 2
    assert [(d["mode"], d["return"]) for d in scores()["details"]] == [
        ("single_turn", 1),
        ("single_turn", 0),
    ]


def test_a_named_task_without_the_form_is_refused(infer):
    result = infer("--mode single_turn --policy oracle --tasks pagination-error")
    assert (result.exit_code, "has no single_turn form" in result.stderr) == (1, True)
