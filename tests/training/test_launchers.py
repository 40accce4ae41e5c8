"""The job file, the notebook and publishing, as far as they go without a GPU or the Hub."""

import json
import os
import sys
from pathlib import Path
from typing import get_args
from unittest import mock

import pytest

from api_contract_validator.agents.evaluation.scores import Scores
from api_contract_validator.training import run_in_hf_jobs as job
from api_contract_validator.training.checkpoints import last_checkpoint
from api_contract_validator.training.experiment import publisher
from api_contract_validator.training.results import CheckName, read_checks, read_results
from api_contract_validator.training.settings import Settings, read_settings

ROOT = Path(__file__).parents[2]


def as_variables(settings):
    values = {name.upper(): getattr(settings, name) for name in settings.model_fields_set}
    return {k: ",".join(v) if isinstance(v, tuple) else str(v) for k, v in values.items()}


@pytest.fixture
def variables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ):
        for name in ("SOURCE", *map(str.upper, Settings.model_fields)):
            os.environ.pop(name, None)
        yield os.environ


@pytest.mark.slow
def test_the_job_trains_evaluates_and_reports(tiny, variables, monkeypatch):
    variables.update(as_variables(tiny))
    variables.update(SOURCE=str(ROOT), PRESET="cpu", PUSH_TO_HUB="false", WARM_EXAMPLES="8")
    variables.update(EVAL_TASKS="validate_auth_request", EVAL_SEEDS="3", EVAL_MAX_ACTIONS="2")
    variables.update(INSTRUCTIONS="true")
    monkeypatch.setattr(job, "install", lambda source, folder: sys.executable)
    with pytest.raises(SystemExit, match="0"):
        job.main()

    runs = [Scores.read(tiny.results / "scores" / f"{s}.json") for s in ("base", "warm", "grpo")]
    assert len({run.settings["adapter_sha256"] for run in runs}) == 3
    assert all([detail.split for detail in run.details] == ["eval"] * 3 for run in runs)
    assert "| Progress" in (tiny.results / "baseline_table.md").read_text()
    for plot in ("reward_curve.png", "before_after.png"):
        assert (tiny.results / plot).read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_single_turn_run_is_scored_with_its_controls(tiny, variables):
    from api_contract_validator.training import checks, train

    variables.update(as_variables(tiny))
    variables.update(TRAIN_MODE="", WARM_EXAMPLES="4", CONTROL_EXAMPLES="4")
    variables.update(EVAL_SEEDS="3", CONTROL_SEEDS="4", SPECS_DIR=str(ROOT / "examples"))
    train.main(controls=True)

    results = read_results(tiny.results)
    assert list(results) == ["lazy", "warm", "grpo", "longer_warm", "oracle"]
    assert all(one.tally.right == one.tally.faults for one in results["oracle"].details)
    assert {check.name for check in read_checks(tiny.results)} == set(get_args(CheckName))
    assert "| Precision" in (tiny.results / "baseline_table.md").read_text()
    # The control takes all eight examples under one schedule, two to a step.
    assert last_checkpoint(tiny.output_dir / "longer_warm").endswith("checkpoint-4")

    played, settings = read_checks(tiny.results), read_settings("cpu")
    with mock.patch.object(checks, "LocalModel", side_effect=InterruptedError):
        checks.write_checks(settings)
        assert read_checks(tiny.results) == played
        with (settings.grpo_dir / "adapter_model.safetensors").open("ab") as weights:
            weights.write(b"other")
        with pytest.raises(InterruptedError):
            checks.write_checks(settings)


@pytest.mark.parametrize(("given", "missing"), [({}, "SOURCE"), ({"SOURCE": "."}, "HUB_MODEL_ID")])
def test_the_job_says_what_to_set_before_it_installs(variables, monkeypatch, given, missing):
    monkeypatch.setattr(job, "install", lambda *_: pytest.fail("it began to install"))
    variables.update(given)
    with pytest.raises(SystemExit, match=f"Set {missing}"):
        job.main()


def test_the_hub_client_reads_the_jobs_header():
    header = pytest.importorskip("huggingface_hub.cli._uv_script_header")
    launch = header.parse_uv_script_header(Path(job.__file__).read_text())
    assert (launch.flavor, launch.secrets) == ("l4x1", ["HF_TOKEN"])


def test_nothing_is_published_unless_asked_for(monkeypatch):
    with mock.patch("huggingface_hub.HfApi", autospec=True) as api:
        publisher(Settings(hub_model_id="you/model"))(Path("grpo"), "")
        assert not api.called
        publish = publisher(Settings(push_to_hub=True, hub_model_id="you/model"))
        api().create_repo.assert_called_once_with("you/model", private=True, exist_ok=True)
        publish(Path("grpo"), "")
        assert api().upload_folder.call_args.kwargs["folder_path"] == Path("grpo")


def test_the_notebook_compiles_and_its_settings_are_real(variables):
    cells = json.loads((ROOT / "training" / "grpo_colab.ipynb").read_text())["cells"]
    code = [
        compile("".join(x for x in cell["source"] if x[0] not in "!%"), "notebook", "exec")
        for cell in cells
        if cell["cell_type"] == "code"
    ]
    names = {}
    exec(code[0], names)
    assert {name.lower() for name in names["settings"]} <= Settings.model_fields.keys()
    assert read_settings(names["PRESET"]).results == Path("outputs/colab/results")
