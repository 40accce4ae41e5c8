"""A training folder is resumed, refused or opened from the first release."""

import shutil
from pathlib import Path

import pytest

from api_contract_validator.agents.errors import RunError
from api_contract_validator.agents.evaluation.scores import Scores
from api_contract_validator.training.checkpoints import last_checkpoint
from api_contract_validator.training.experiment import run_stage, settings_for
from api_contract_validator.training.report import baseline_table
from api_contract_validator.training.results import read_results
from api_contract_validator.training.settings import Settings

FORMAT_1 = Path(__file__).parents[1] / "data" / "format1"


def finish(folder):
    (folder / "adapter_model.safetensors").touch()
    (folder / "adapter_config.json").write_text("{}")


def checkpoint(folder, step):
    (folder / f"checkpoint-{step}").mkdir(parents=True)
    (folder / f"checkpoint-{step}" / "trainer_state.json").write_text(f'{{"global_step": {step}}}')


def test_a_stage_is_run_once_and_not_mixed_with_other_settings(tmp_path):
    runs = []

    def run(settings):
        runs.append(settings)
        finish(settings.warm_dir)

    run_stage(Settings(output_dir=tmp_path), "warm", run)
    run_stage(Settings(output_dir=tmp_path, max_steps=7), "warm", run)
    assert len(runs) == 1
    with pytest.raises(RunError, match="LORA_RANK=16, not 8"):
        run_stage(Settings(output_dir=tmp_path, lora_rank=8), "warm", run)
    with pytest.raises(RunError, match="TRAIN_MODE=single_turn, not guided"):
        run_stage(Settings(output_dir=tmp_path, train_mode="guided"), "warm", run)


def test_what_a_killed_run_half_wrote_is_passed_over(tmp_path):
    settings, runs = Settings(output_dir=tmp_path), []
    run_stage(settings, "warm", runs.append)
    for step in (5, 10):
        checkpoint(settings.warm_dir, step)
    (settings.warm_dir / "checkpoint-15").mkdir()
    (settings.warm_dir / "adapter_model.safetensors").touch()
    run_stage(settings, "warm", runs.append)
    assert len(runs) == 2
    assert last_checkpoint(settings.warm_dir) == str(settings.warm_dir / "checkpoint-10")


def test_a_folder_of_the_first_release_goes_on_under_its_own_settings(tmp_path, monkeypatch):
    record = (FORMAT_1 / "training_settings.json").read_text()
    checkpoint(tmp_path / "grpo", 10)
    (tmp_path / "grpo" / "settings.json").write_text(record)
    monkeypatch.setenv("OUTPUT_DIR", str(tmp_path))
    settings, runs = settings_for("cpu"), []
    assert (settings.mode, settings.max_steps, len(settings.train_tasks)) == ("guided", 120, 4)
    run_stage(settings, "grpo", runs.append)
    finish(settings.grpo_dir)
    run_stage(settings, "grpo", runs.append)
    assert (len(runs), (tmp_path / "grpo" / "settings.json").read_text()) == (1, record)

    monkeypatch.setenv("MAX_STEPS", "200")
    with pytest.raises(RunError, match=r"MAX_STEPS=120, not 200.*INITIAL_ADAPTER"):
        run_stage(settings_for("cpu"), "grpo", runs.append)


def test_a_folder_of_format_2_goes_on_under_its_own_settings(tmp_path, monkeypatch):
    checkpoint(tmp_path / "grpo", 10)
    shutil.copy(FORMAT_1.with_name("training_settings_2.json"), tmp_path / "grpo" / "settings.json")
    monkeypatch.setenv("OUTPUT_DIR", str(tmp_path))
    settings, runs = settings_for("cpu"), []
    run_stage(settings, "grpo", runs.append)
    assert (settings.rollout_temperature, len(settings.train_tasks), len(runs)) == (1, 2, 1)


def test_results_of_format_1_give_a_table_but_are_not_mixed_with_others(tmp_path):
    (tmp_path / "scores").mkdir()
    for stage in ("base", "grpo"):
        shutil.copy(FORMAT_1 / "finished.json", tmp_path / "scores" / f"{stage}.json")
    table = baseline_table(read_results(tmp_path))
    assert "| Progress" in table and "| Score" not in table
    details = Scores.read(FORMAT_1 / "finished.json").details
    Scores.of("oracle", {}, details).write(tmp_path / "scores" / "oracle.json")
    with pytest.raises(RunError, match="different formats"):
        read_results(tmp_path)
