import json
import sys
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from api_contract_validator.agents.audit.bars import missed_bars
from api_contract_validator.agents.audit.estimates import Estimate
from api_contract_validator.agents.audit.prompts import contract_digest
from api_contract_validator.agents.audit.results import Cell, Measurement, Play
from api_contract_validator.agents.policies.lazy import LAZY_POLICIES
from api_contract_validator.agents.policies.lazy.answers import study_episodes
from api_contract_validator.agents.policies.learned import learn
from api_contract_validator.cli import app
from api_contract_validator.server import catalogue, referee

SOUND = Measurement(
    Cell("propose_backward_compat_fix", 3, "train", 1000),
    oracle=Play(0.99, 2.0, 1.0),
    misjudged=(),
    distinct=0.99,
    longest_prompt=15_999,
    longest_outline={"tracing": 199, "fix_proposal": 499},
    policies={"lazy": Play(0.5, 0.3, 0.24)},
    solved_by={"version_bump": 0.24},
)


def audit(*arguments):
    return CliRunner().invoke(app, ["audit", "--jobs", "1", *arguments])


def test_a_measurement_on_every_bar_passes():
    assert list(missed_bars(SOUND)) == []


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"oracle": Play(0.99, 2.0, 0.999)}, "oracle"),
        ({"misjudged": (7,)}, "seed 7"),
        ({"distinct": 0.989}, "distinct"),
        ({"longest_prompt": 16_000}, "16,000 tokens"),
        ({"longest_outline": {"tracing": 200}}, "level-1 tracing"),
        ({"policies": {"lazy": Play(0.5, 0.32, 0)}}, "earns 16%"),
        ({"policies": {"lazy": Play(0.5, 0, 0.25)}}, "perfect in 25%"),
        ({"solved_by": {"version_bump": 0.25}}, "solves 25%"),
        ({"cell": replace(SOUND.cell, difficulty=2), "solved_by": {"dual_write": 0.41}}, "41%"),
    ],
)
def test_each_bar_can_be_missed(change, complaint):
    (missed,) = missed_bars(replace(SOUND, **change))
    assert complaint in missed


def test_at_levels_1_and_2_a_view_may_beat_a_uniform_guess_only_by_chance():
    def missed(gain):
        result = replace(SOUND, cell=replace(SOUND.cell, difficulty=2), over_uniform={"view": gain})
        return list(missed_bars(result))

    assert missed(Estimate(0.3, 0.1)) == missed(Estimate(0.9, None)) == []
    assert missed(Estimate(0.4, 0.1)) == [
        "view earns 0.40 more than a uniform guess in each episode"
    ]


def test_without_scikit_learn_the_audit_says_what_it_did_not_check(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    arguments = ["--tasks", "validate_auth_request", "--difficulties", "2", "--seeds", "20"]
    printed = audit(*arguments).stdout
    assert "The learned policies were not played" in printed
    assert "Every bar is met" not in printed

    report = json.loads(audit(*arguments, "--format", "json").stdout)
    (cell,) = report["results"]
    assert report["not_checked"]
    assert cell["cell"]["split"] == "eval"
    assert cell["oracle"] == {"score": pytest.approx(0.99), "total_reward": 3.5, "perfect": 1}
    assert cell["policies"]["empty"]["total_reward"] == pytest.approx(-0.2 * 14)
    assert cell["policies"].keys() >= {"uniform-guess", "sweep", "memoriser", "hint-and-guess"}


def test_the_exception_for_fixes_is_printed(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    result = audit("--tasks", "propose_backward_compat_fix", "--difficulties", "1", "--seeds", "2")
    assert "a fixed guess earns up to 20%" in result.stdout


def test_every_contract_task_is_judged_from_scratch():
    tasks = ",".join(catalogue.groups()["contract"])
    result = audit("--tasks", tasks, "--difficulties", "1,3", "--seeds", "1", "--no-policies")
    assert result.exit_code == 0, result.output
    assert "Every bar is met" not in result.stdout


@pytest.mark.parametrize("option", ["--tasks", "--difficulties", "--splits", "--spec"])
def test_an_unknown_choice_is_a_usage_error(option):
    result = audit(option, "nope")
    assert result.exit_code == 2
    assert "Invalid value" in result.output


def test_prose_and_order_do_not_make_a_contract_distinct():
    def digest(properties, **info):
        return contract_digest(
            {
                "task_name": "find_type_mismatches",
                "phase": "detection",
                "api_spec": {"properties": properties, **info},
            }
        )

    plain = digest({"a": {"enum": [1, 2]}, "title": {}})
    assert plain == digest({"title": {}, "a": {"enum": [2, 1], "description": "A"}}, version="2")
    assert plain != digest({"a": {"enum": [1, 2]}})


@pytest.mark.parametrize(
    "name", [name for name in LAZY_POLICIES if name not in ("empty", "no-op-patch", "no-faults")]
)
def test_each_policy_makes_only_well_formed_moves(name, request):
    """A policy that the grader could not understand would earn little for the wrong reason."""
    played, group = 0, "contract"
    if LAZY_POLICIES[name].scripts.keys() <= {"review", "repair", "shipping"}:
        request.getfixturevalue("sandbox")
        group = "workspace"
    for task in catalogue.groups()[group]:
        episode = catalogue.start({"task": task, "seed": 4, "difficulty": 2})
        if LAZY_POLICIES[name].suits(episode.observation()):
            act, played = LAZY_POLICIES[name].player(study=3), played + 1
            while not episode.done:
                episode = referee.play(episode, act(episode.observation()))
                assert episode.error is None
                assert not episode.observation().get("tool_output", "").startswith("Error")
    assert played


def test_the_learned_policies_play_a_document_of_ones_own(monkeypatch, tmp_path):
    pytest.importorskip("sklearn")
    fields = {f"count_{letter}": {"type": "integer", "maximum": 90} for letter in "abcdefgh"}
    body = {"content": {"application/json": {"schema": {"type": "object", "properties": fields}}}}
    operation = {"requestBody": body, "responses": {"204": {"description": "Saved"}}}
    info = {"title": "Stock", "version": "1"}
    document = {"openapi": "3.1.0", "info": info, "paths": {"/counts": {"post": operation}}}
    (tmp_path / "stock.json").write_text(json.dumps(document))
    monkeypatch.setenv("SPECS_DIR", str(tmp_path))
    arguments = ["--tasks", "find_type_mismatches", "--difficulties", "1", "--seeds", "20"]
    (cell,) = json.loads(audit(*arguments, "--spec", "stock", "--format", "json").stdout)["results"]
    assert cell["cell"]["spec"] == "stock"
    assert cell["policies"].keys() >= {"learned-schema", "learned-value", "learned-combined"}


@pytest.mark.parametrize("task", ["multi_service_cascade_fix", "detect_breaking_changes"])
def test_the_learned_policies_make_only_well_formed_moves(task):
    pytest.importorskip("sklearn")
    options = {"task": task, "difficulty": 2}
    for policy in learn(study_episodes(options, 30)).policies().values():
        episode, act = catalogue.start({**options, "seed": 4}), policy.player()
        while not episode.done:
            episode = referee.play(episode, act(episode.observation()))
            assert episode.error is None


def test_in_a_single_turn_only_the_fix_task_is_spared_the_15_percent_bar():
    def missed(task, oracle=1.0):
        cell = replace(SOUND.cell, task=task, mode="single_turn")
        plays = {"oracle": Play(0.99, oracle, 1.0), "policies": {"lazy": Play(0.2, 0.2, 0.2)}}
        return list(missed_bars(replace(SOUND, cell=cell, solved_by={}, **plays)))

    assert missed("propose_backward_compat_fix") == []
    assert missed("multi_service_cascade_fix") == ["lazy earns 20% of the oracle's return"]
    assert missed("propose_backward_compat_fix", 0.999) == [
        "the oracle earns 0.999, and not exactly 1"
    ]


def test_a_single_turn_audit_leaves_out_the_tasks_that_have_no_such_form():
    arguments = ["--mode", "single_turn", "--difficulties", "2", "--seeds", "1", "--no-policies"]
    results = json.loads(audit(*arguments, "--format", "json").stdout)["results"]
    assert [(r["cell"]["task"], r["oracle"]["total_reward"], r["misjudged"]) for r in results] == [
        (task, 1, []) for task in catalogue.groups()["contract"]
    ]
    assert audit(*arguments, "--tasks", "pagination-error").exit_code == 2
