"""Files that release 0.1.0 wrote, against a mock endpoint.

In the transcript the first task is finished, with two misses. The other three are half played,
and the last step of the last one came from a reply that was cut off.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from api_contract_validator.agents.evaluation import transcripts
from api_contract_validator.agents.evaluation.scores import Scores

DATA = Path(__file__).parents[2] / "data" / "format1"
TRANSCRIPT = Path("baseline_scores.transcript.jsonl")
RELEASED = json.loads((DATA / "finished.json").read_text())
TASKS = list(RELEASED["scores"])


@pytest.fixture
def half_played(variables):
    variables["MODEL_NAME"] = "mock"
    shutil.copy(DATA / "half_played.jsonl", TRANSCRIPT)


@pytest.fixture
def upgraded(half_played, upgrade, endpoint):
    result = upgrade(TRANSCRIPT)
    assert result.exit_code == 0, result.stderr
    records = transcripts.read(TRANSCRIPT).records.values()
    endpoint.learn_records(replace(record, steps=()) for record in records)


def test_the_old_score_is_read_as_progress():
    scores = Scores.read(DATA / "finished.json")
    assert (scores.model, scores.settings) == (RELEASED["model"], RELEASED["settings"])
    for detail, old in zip(scores.details, RELEASED["details"], strict=True):
        new = {"score": None, "success": None, "progress": old["score"]}
        assert detail.model_dump(include=set(old | new)) == old | new
    assert (scores.scores, scores.summary["all"].score) == ({}, None)
    assert scores.summary["all"].progress.mean == 0.99


def test_the_transcript_opens_whole_and_has_no_score():
    records = transcripts.read(DATA / "half_played.jsonl").records.values()
    assert sorted(len(record.steps) for record in records) == [1, 2, 2, 7]
    assert {step.score for record in records for step in record.steps} == {None}


def test_resuming_without_an_upgrade_names_the_command(infer, half_played):
    result = infer("--resume")
    assert result.exit_code == 1
    assert f"contract-guardian upgrade {TRANSCRIPT} --old-python PYTHON" in result.stderr
    assert TRANSCRIPT.read_bytes() == (DATA / "half_played.jsonl").read_bytes()


def test_once_upgraded_it_is_finished_with_the_same_rewards(infer, endpoint, upgraded):
    result = infer("--seeds 3 --resume")
    assert "finishes its 4 episodes, and none of version 2 is added" in result.stderr
    assert "[END] success=true steps=7 score=0.91" in result.stdout
    scores = Scores.read(Path("baseline_scores.json"))
    assert {d.task: d.rewards for d in scores.details} == {
        d["task"]: d["rewards"] for d in RELEASED["details"]
    }
    assert scores.scores == pytest.approx(dict.fromkeys(TASKS, 0.99) | {TASKS[0]: 0.9111})
    assert scores.scenario_version == 1
    assert scores.baselines["all"].oracle.perfect_rate.mean == 1
    # Twelve steps were left, and the one from the cut-off reply is asked for again.
    assert len(endpoint.requests) == 13


def test_an_upgrade_keeps_the_original_and_can_be_run_again(upgraded, upgrade):
    [kept] = Path(".runs").glob("*.jsonl")
    assert kept.read_bytes() == (DATA / "half_played.jsonl").read_bytes()
    once = TRANSCRIPT.read_bytes()
    assert "already in format 2" in upgrade(TRANSCRIPT).stdout
    assert TRANSCRIPT.read_bytes() == once


def test_one_whose_rewards_do_not_match_is_left_alone(upgrade, half_played):
    text = TRANSCRIPT.read_text().replace('"reward": 1.6', '"reward": 9')
    TRANSCRIPT.write_text(text)
    result = upgrade(TRANSCRIPT)
    assert result.exit_code == 2
    assert "other rewards than those saved" in result.stderr
    assert TRANSCRIPT.read_text() == text
