"""The files in `results/` still open, and agree with each other."""

import json
import shutil
from pathlib import Path

import pytest

from api_contract_validator.agents.errors import RunError
from api_contract_validator.agents.evaluation.scores import Scores
from api_contract_validator.training.report import baseline_table, read_results
from api_contract_validator.training.settings import PRESETS

RESULTS = Path(__file__).parents[2] / "results"


def test_table_comes_from_the_scores():
    table = (RESULTS / "baseline_table.md").read_text(encoding="utf-8")
    assert baseline_table(read_results(RESULTS)) == table
    assert "| Progress" in table and "| Score" not in table  # the files are of format 1


def test_run_used_the_cpu_preset():
    recorded = json.loads((RESULTS / "settings.json").read_text(encoding="utf-8"))
    assert recorded.pop("scenario_version") == read_results(RESULTS)["grpo"].scenario_version
    assert recorded == PRESETS["cpu"].model_dump(mode="json", include=set(recorded))


def test_files_of_two_formats_are_not_compared(tmp_path):
    shutil.copytree(RESULTS / "scores", tmp_path / "scores")
    oracle = Scores.read(RESULTS / "scores" / "oracle.json")
    Scores.of("oracle", {}, oracle.details).write(tmp_path / "scores" / "oracle.json")
    with pytest.raises(RunError, match="different formats"):
        read_results(tmp_path)
