"""The stages of a run: which are finished, and how each is scored."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from ..agents.baselines import play_baselines
from ..agents.errors import RunError
from ..agents.scores import Scores, by_task
from ..server.options import SCENARIO_VERSION
from .settings import Settings

LOG_NAME = "training_log.jsonl"

_MODEL = {"base_model", "dtype", "load_in_4bit", "use_unsloth", "lora_rank"}
_DATA = {"train_tasks", "train_difficulty", "train_seed", "instructions"}
_WARM = {*_MODEL, *_DATA, "warm_examples", "warm_learning_rate"}
_GRPO = {"max_steps", "prompts_per_step", "num_generations", "learning_rate", "tool_calls"}
# What each stage's weights depend on.
_DECISIVE = {"warm": _WARM, "grpo": {*_WARM, *_GRPO, "max_completion_tokens"}}


def run_stage(settings: Settings, stage: str, run: Callable[[Settings], None]) -> None:
    """Run or resume the stage. A folder that was begun under other settings is refused."""
    folder = settings.output_dir / stage
    record = folder / "settings.json"
    wanted = settings.model_dump(mode="json", include=_DECISIVE[stage])
    wanted["scenario_version"] = SCENARIO_VERSION
    if any(folder.glob("checkpoint-*")) or is_trained(folder):
        _check_same(record, wanted)
    folder.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(wanted, indent=2) + "\n", encoding="utf-8")
    if not is_trained(folder):
        run(settings)


def is_trained(folder: Path) -> bool:
    return (folder / "adapter_model.safetensors").is_file()


def _check_same(record: Path, wanted: dict[str, object]) -> None:
    advice = f"Set another OUTPUT_DIR, or delete {record.parent}."
    try:
        saved = dict(json.loads(record.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError, TypeError) as error:
        raise RunError(f"{record} cannot be read: {error}. {advice}") from None
    for key, value in wanted.items():
        if saved.get(key) != value:
            raise RunError(
                f"{record.parent} was begun with {key.upper()}={saved.get(key)}, not {value}. "
                + advice
            )


def publisher(settings: Settings) -> Callable[[Path, str], object]:
    """A function that uploads a folder to a place in `HUB_MODEL_ID`, if `PUSH_TO_HUB` is on.

    The repository is made first, so that a token that cannot write fails before the training.
    """
    if not settings.push_to_hub:
        return lambda folder, place: None
    from huggingface_hub import HfApi

    hub = HfApi()
    name = hub.create_repo(str(settings.hub_model_id), private=True, exist_ok=True).repo_id
    return lambda folder, place: hub.upload_folder(
        repo_id=name, folder_path=folder, path_in_repo=place, ignore_patterns="checkpoint-*"
    )


def evaluate_stages(settings: Settings) -> None:
    """Fill the results folder with the scores of every stage and baseline, and the log."""
    for stage in settings.stages:
        evaluate_stage(settings, stage)
    shutil.copy(settings.grpo_dir / LOG_NAME, settings.results / LOG_NAME)
    shutil.copy(settings.grpo_dir / "settings.json", settings.results / "settings.json")

    folder = settings.results / "scores"
    baselines = {
        task: play_baselines([detail.problem for detail in group], settings.eval_max_actions)
        for task, group in by_task(Scores.read(folder / "grpo.json").details).items()
    }
    shared = {"max_actions": settings.eval_max_actions}
    oracle = [detail for one in baselines.values() for detail in one.oracle]
    Scores.of("oracle", shared, oracle).write(folder / "oracle.json")
    lazy = [detail for one in baselines.values() for detail in one.lazy]
    names = {task: one.lazy_name for task, one in baselines.items()}
    Scores.of("no-reasoning", {**shared, "policies": names}, lazy).write(folder / "lazy.json")


def evaluate_stage(settings: Settings, stage: str) -> None:
    """Run `inference.py`, in a process of its own so that each model gives its memory back."""
    options = {
        "local-model": settings.base_model,
        "adapter": None if stage == "base" else settings.output_dir / stage,
        "tasks": ",".join(settings.eval_tasks),
        "seeds": settings.eval_seeds,
        "difficulty": settings.train_difficulty,
        "split": settings.eval_split,
        "max-actions": settings.eval_max_actions,
        "concurrency": settings.eval_batch_size,
        "transcript": settings.output_dir / f"{stage}.transcript.jsonl",
    }
    variables = {
        "TEMPERATURE": "0",
        "MAX_TOKENS": str(settings.max_completion_tokens),
        "DTYPE": settings.dtype,
        "LOAD_IN_4BIT": str(settings.load_in_4bit),
        "SCORES_OUT_PATH": str(settings.results / "scores" / f"{stage}.json"),
        "ENV_BASE_URL": settings.env_url or "",
        "LOCAL_IMAGE_NAME": "",
    }
    command = [sys.executable, "-m", "api_contract_validator.inference", "--resume"]
    command += [f"--{name}={value}" for name, value in options.items() if value is not None]
    command += [
        "--no-baselines",
        "--instructions" if settings.instructions else "--no-instructions",
    ]
    finished = subprocess.run(command, env=os.environ | variables, stdout=subprocess.DEVNULL)
    if finished.returncode:
        raise RunError(f"The evaluation of {stage} failed, for the reason above.")
