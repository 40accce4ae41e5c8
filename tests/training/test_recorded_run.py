"""The files in `results/` still open, and still describe this code."""

import json
from pathlib import Path

from api_contract_validator.agents.baselines import play_baselines
from api_contract_validator.agents.scores import by_task
from api_contract_validator.server.options import SCENARIO_VERSION
from api_contract_validator.training.report import baseline_table, read_results
from api_contract_validator.training.settings import PRESETS

RESULTS = Path(__file__).parents[2] / "results"


def test_table_comes_from_the_scores():
    table = (RESULTS / "baseline_table.md").read_text(encoding="utf-8")
    assert baseline_table(read_results(RESULTS)) == table


def test_run_used_the_cpu_preset():
    recorded = json.loads((RESULTS / "settings.json").read_text(encoding="utf-8"))
    assert recorded.pop("scenario_version") == SCENARIO_VERSION
    assert recorded == PRESETS["cpu"].model_dump(mode="json", include=set(recorded))


def test_baselines_earn_what_was_recorded():
    results = read_results(RESULTS)
    task = "trace_downstream_blast_radius"
    recorded = by_task(results["lazy"].details)[task]
    problems = [detail.problem for detail in recorded]
    assert list(play_baselines(problems, PRESETS["cpu"].eval_max_actions).lazy) == list(recorded)
