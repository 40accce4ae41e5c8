import json
from collections import Counter

import pytest

from api_contract_validator.actions import MAX_REPORTS
from api_contract_validator.agents.oracle import oracle
from api_contract_validator.agents.prompt import render_prompt
from api_contract_validator.server import catalogue, referee, rubric
from api_contract_validator.server.core.history import StoredScenario
from api_contract_validator.server.core.options import ResetError, ResetOptions
from api_contract_validator.server.families.generation import draw_fault_count

CONTRACT = catalogue.groups()["contract"]
NESTED, BREAKING = "validate_nested_objects", "detect_breaking_changes"
TRACE, FIX, CASCADE = catalogue.groups()["incidents"]


def start(task, seed=0, **options):
    return catalogue.start({"task_name": task, "seed": seed, "mode": "single_turn", **options})


def listed(action):
    return action.get("violations", action.get("affected_services"))


def first_with(task, count, **options):
    """An episode with so many faults or affected consumers, and the oracle's answer."""
    for seed in range(400):
        episode = start(task, seed, **options)
        if len(listed(answer := oracle(episode.observation()))) == count:
            return episode, answer
    raise AssertionError(f"no episode of {task} has {count}")


def earned(episode, action, **changes):
    after = referee.play(episode, {**action, **changes})
    assert after.done
    assert sum(s["value"] for s in after.observation()["reward_breakdown"]) == pytest.approx(
        after.reward
    )
    assert after.perfect == (after.reward == 1)
    assert after.score == min(max(after.reward, 0.01), 0.99)
    return after.reward


def wrong_at(path):
    return {"field_path": path, "violation_type": "format_error"}


@pytest.mark.parametrize("task", CONTRACT)
def test_the_oracle_earns_exactly_1_in_one_step(task):
    for difficulty in range(1, 6):
        reward_mode = "final" if difficulty % 2 else "dense"
        episode = start(task, difficulty, difficulty=difficulty, reward_mode=reward_mode)
        seen = episode.observation()
        assert (seen["mode"], seen["max_steps"]) == ("single_turn", 1)
        assert earned(episode, oracle(seen)) == 1


@pytest.mark.parametrize("task", CONTRACT)
def test_a_stored_scenario_plays_the_same(task):
    episode = start(task, difficulty=2)
    stored = StoredScenario.of(episode.setup.scenario())
    restored = catalogue.restore(episode.options.model_dump(), stored)
    assert restored.observation() == episode.observation()
    assert earned(restored, oracle(episode.observation())) == 1


@pytest.mark.parametrize(
    ("right", "wrong", "faults", "share"),
    [(4, 0, 4, 1), (3, 1, 4, 0.5), (0.5, 0, 2, 0.25), (1, 3, 4, 0), (0, 0, 0, 1), (0, 1, 0, 0)],
)
def test_net_share(right, wrong, faults, share):
    assert rubric.net_share(right, wrong, faults) == share


def test_reports_earn_right_less_wrong_over_the_faults():
    episode, answer = first_with(NESTED, 4, difficulty=2)
    a, b, c, d = answer["violations"]
    mistyped = {**a, "violation_type": "breaking_change"}
    respelled = {**a, "field_path": f"$.{a['field_path']}"}
    for reports, share in [
        ([], 0),
        ([a, b, c], 0.75),
        ([a, b, c, d, wrong_at("nowhere")], 0.75),
        ([a, b, wrong_at("nowhere"), wrong_at("/nowhere")], 0.25),
        ([a, wrong_at("x"), wrong_at("y")], 0),
        ([mistyped, b], 0.375),
        ([mistyped, a], 0.125),
        ([a, mistyped, respelled], 0.25),
        ([{**a, "description": "free text", "suggested_fix": None}], 0.25),
    ]:
        assert earned(episode, answer, violations=reports) == share


def test_two_names_of_one_breaking_change_are_paid_once():
    episode, answer = first_with(BREAKING, 5)
    by_place = episode.phase.guided[0].puzzle.by_place
    names = [".".join(map(str, where)) for where in by_place]
    assert len(names) > 5
    reports = [{"field_path": name, "violation_type": "breaking_change"} for name in names]
    assert earned(episode, answer, violations=reports) == 1


@pytest.mark.parametrize("task", [NESTED, TRACE])
def test_with_no_faults_only_the_empty_answer_earns(task):
    episode, answer = first_with(task, 0, difficulty=1)
    assert earned(episode, answer) == 1
    assert earned(episode, answer, violations=[wrong_at("x")], affected_services=["X"]) == 0
    assert earned(episode, {"field_path": "DONE"}) == 0
    assert earned(episode, {"action_type": answer["action_type"]}) == 0


def test_a_trace_earns_right_less_wrong_over_the_affected():
    episode, answer = first_with(TRACE, 2, difficulty=2)
    a, b = answer["affected_services"]
    consumers = episode.observation()["service_graph"]["consumers"]
    safe = next(each["name"] for each in consumers if each["name"] not in (a, b))
    for names, share in [
        ([], 0),
        ([a, a.upper(), f" {a}"], 0.5),
        ([a, b, safe, safe], 0.5),
        ([a, b, "Nobody"], 0.5),
        ([a, safe, "Nobody"], 0),
    ]:
        assert earned(episode, answer, affected_services=names) == share


def test_a_fix_earns_nothing_if_it_migrates_a_safe_consumer():
    episodes = (start(FIX, seed) for seed in range(100))
    for episode in episodes:
        answer = oracle(seen := episode.observation())
        needed = answer["spec_patch"].get("consumers_to_migrate")
        movable = [name for name, each in seen["consumer_specs"].items() if each["can_redeploy"]]
        if needed and set(movable) - episode.phase.guided[0].release.affected.keys():
            break
    too_many = {**answer, "spec_patch": {"consumers_to_migrate": movable}}
    assert not referee.play(episode, too_many).observation()["fix_validation_results"][
        "consumers_failing"
    ]
    assert earned(episode, too_many) == 0
    assert earned(episode, answer, action_type="validate_fix") == 1


def test_the_cascade_pays_the_trace_and_halves_it_for_a_failed_fix():
    episode, answer = first_with(CASCADE, 2, difficulty=2)
    half = answer["affected_services"][:1]
    assert earned(episode, answer, affected_services=half) == 0.5
    assert earned(episode, answer, spec_patch={"no": "patch"}) == 0.5
    assert earned(episode, answer, affected_services=half, spec_patch={"no": "patch"}) == 0.25
    assert earned(episode, answer, affected_services=[]) == 0
    assert "affected_services" in referee.play(episode, {**answer, "affected_services": None}).error


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


def reports(*entries):
    return {"action_type": "report_violations", "violations": list(entries)}


MALFORMED = [
    {},
    {"field_path": "HINT"},
    {"\ud83d": 1},
    wrong_at("a"),
    {"action_type": "report_violations", "violations": "none"},
    {"action_type": "trace_impact", "affected_services": [""]},
    {"action_type": "trace_impact", "affected_services": ["x"] * 100_000},
    {"action_type": "propose_fix", "fix_strategy": "pray", "spec_patch": {"a": 1}},
    reports("a"),
    reports(None),
    reports(nested(5000)),
    reports({"field_path": "a"}),
    reports({"field_path": "a", "violation_type": "odd"}),
    reports(wrong_at(" ")),
    reports(wrong_at(float("nan"))),
    reports(wrong_at("x" * 1_000_000)),
    reports({**wrong_at("a"), "k" * 1_000_000: 1}),
    reports({**wrong_at("a"), "\ud83d\x00": 1}),
    reports({**wrong_at("a"), 1: 1}),
    reports(*[wrong_at("a")] * (MAX_REPORTS + 1)),
]


@pytest.mark.parametrize("task", [NESTED, TRACE, FIX, CASCADE])
def test_a_malformed_action_earns_0_and_ends_the_episode(task):
    episode = start(task, difficulty=1)
    for action in MALFORMED:
        assert earned(episode, action) == 0
        seen = referee.play(episode, action).observation()
        assert 0 < len(seen["error"]) < 600
        json.dumps(seen, ensure_ascii=False).encode()


def test_a_guided_trace_still_may_not_be_empty(game):
    assert game(TRACE).trace() == rubric.MALFORMED_ACTION.value


@pytest.mark.parametrize("task", CONTRACT)
def test_nothing_beside_the_scenario_depends_on_the_number_of_faults(task):
    rest, answers = set(), set()
    for seed in range(12):
        episode = start(task, seed, difficulty=2, episode_id="e")
        seen = episode.observation()
        scenario = catalogue.rules_of(seen).render(seen)
        prompt = [message["content"].replace(scenario, "") for message in render_prompt(seen)]
        fields = [episode.changing_fields() | {"seed": 0}, episode.state() | {"seed": 0}, prompt]
        rest.add(json.dumps(fields))
        answers.add(len(listed(oracle(seen)) or ()))
    assert len(rest) == 1
    assert len(answers) > 1 or task == FIX


def test_a_twentieth_have_no_fault_and_the_rest_any_number_alike():
    options = (ResetOptions(task_name=NESTED, seed=s, mode="single_turn") for s in range(4000))
    counts = Counter(draw_fault_count(each, 4) for each in options)
    assert counts.pop(0) == pytest.approx(200, abs=45)
    assert counts == pytest.approx(dict.fromkeys(range(1, 5), 950), abs=90)


def test_a_task_without_the_form_is_refused_with_the_cause():
    with pytest.raises(ResetError, match="pagination-error has no single_turn form"):
        start("pagination-error")
    with pytest.raises(ResetError, match="guided, single_turn"):
        start(NESTED, mode="single")
