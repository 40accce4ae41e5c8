"""The scores file: what counts as success, and what gets an interval."""

import json
from pathlib import Path

import pytest

from api_contract_validator.agents.errors import RunError
from api_contract_validator.agents.evaluation import command
from api_contract_validator.agents.evaluation.scores import Scores

SCORES = Path("baseline_scores.json")
TRACE = "trace_downstream_blast_radius"


def saved():
    return json.loads(SCORES.read_text())


@pytest.mark.parametrize(
    ("policy", "task"), [("all-five", "propose_backward_compat_fix"), ("flag-everyone", TRACE)]
)
def test_trying_everything_makes_progress_but_does_not_score(infer, policy, task):
    infer(f"--policy {policy} --tasks {task} --seeds 10 --no-baselines")
    summary = saved()["summary"][task]
    assert summary["progress"]["mean"] > summary["score"]["mean"] + 0.25
    assert not any(detail["success"] for detail in saved()["details"] if detail["return"] <= 0)


def test_success_needs_a_fix_that_passed(infer, variables):
    variables["SUCCESS_SCORE_THRESHOLD"] = "0"
    result = infer(f"--policy give-up --tasks {TRACE},multi_service_cascade_fix --no-baselines")
    assert [detail["success"] for detail in saved()["details"]] == [True, False]
    assert result.stdout.splitlines()[-1].startswith("[END] success=false")


def test_the_file_holds_intervals_and_baselines_and_reads_back(infer):
    infer(f"--policy flag-everyone --tasks {TRACE} --difficulty 1 --seeds 10")
    text, file = SCORES.read_text(), saved()
    for measure in ("score", "return", "progress", "perfect_rate", "success_rate"):
        low, high = file["summary"]["all"][measure]["interval"]
        assert low <= file["summary"]["all"][measure]["mean"] <= high
    baselines = file["baselines"][TRACE]
    assert baselines["oracle"]["perfect_rate"]["mean"] == 1
    assert baselines["no_reasoning"]["return"]["mean"] >= file["summary"][TRACE]["return"]["mean"]
    assert (file["endpoint"], file["usage"]["requests"]) == (None, 0)
    Scores.read(SCORES).write(Path("again.json"))
    assert Path("again.json").read_text() == text


def test_a_fixed_project_is_reported_apart_with_no_interval(infer, monkeypatch):
    monkeypatch.setattr(command, "why_no_sandbox", lambda url: None)  # giving up runs no code
    tasks = f"{TRACE},cache-defect,user-not-found"
    result = infer(f"--policy give-up --tasks {tasks} --difficulty 1 --seeds 10 --no-baselines")
    summary = saved()["summary"]
    assert summary["all"] == summary[TRACE]
    for name, episodes in (("cache-defect", 10), ("debugging", 20)):
        assert summary[name]["episodes"] == episodes
        assert [summary[name][key]["interval"] for key in ("score", "perfect_rate")] == [None] * 2
    generated, _, fixed = result.stderr.partition("| Project")
    assert "cache-defect" not in generated and "cache-defect" in fixed and "[" not in fixed


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"format_version": 3}'])
def test_another_file_is_refused_by_name(tmp_path, text):
    (tmp_path / "other.json").write_text(text)
    with pytest.raises(RunError, match=r"other\.json is not a scores file"):
        Scores.read(tmp_path / "other.json")
