"""The files in `results/` agree with each other, with the preset and with the README."""

import json
from pathlib import Path

from api_contract_validator.agents.evaluation.intervals import paired_gain
from api_contract_validator.training.experiment import recorded
from api_contract_validator.training.report import baseline_table
from api_contract_validator.training.results import read_checks, read_results
from api_contract_validator.training.settings import PRESETS

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "results"


def test_table_comes_from_the_scores():
    table = (RESULTS / "baseline_table.md").read_text(encoding="utf-8")
    assert baseline_table(read_results(RESULTS), read_checks(RESULTS)) == table


def test_run_used_the_cpu_preset():
    saved = json.loads((RESULTS / "settings.json").read_text(encoding="utf-8"))
    assert recorded(PRESETS["cpu"], "grpo").items() <= saved.items()


def test_the_readmes_headline_comes_from_the_scores():
    results, readme = read_results(RESULTS), (ROOT / "README.md").read_text(encoding="utf-8")
    for player in ("lazy", "grpo"):
        assert f"{results[player].summary['all'].total_reward.mean:.2f}" in readme
    warm, grpo = ([one.total_reward for one in results[name].details] for name in ("warm", "grpo"))
    assert paired_gain(warm, grpo).format("+.2f") in readme
