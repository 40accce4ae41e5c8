"""The stages of a run: which are finished, and how each is scored."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from ..agents.errors import RunError
from ..agents.evaluation import transcripts
from ..agents.evaluation.baselines import play_baselines
from ..agents.evaluation.details import by_task
from ..agents.evaluation.files import RUNS_FOLDER, replace_keeping_copy
from ..agents.evaluation.records import EpisodeRecord
from ..agents.evaluation.scores import Scores
from ..server.core.options import SCENARIO_VERSION
from .settings import Settings

LOG_NAME = "training_log.jsonl"

_MODEL = {"base_model", "dtype", "load_in_4bit", "use_unsloth", "lora_rank"}
_DATA = {"train_tasks", "train_difficulty", "train_seed", "instructions"}
_WARM = {*_MODEL, *_DATA, "warm_examples", "warm_learning_rate"}
_GRPO = {"max_steps", "prompts_per_step", "num_generations", "learning_rate", "tool_calls"}
# The settings that each stage's weights depend on.
_SETTINGS_OF_STAGE = {"warm": _WARM, "grpo": {*_WARM, *_GRPO, "max_completion_tokens"}}


def run_stage(settings: Settings, stage: str, run: Callable[[Settings], None]) -> None:
    """Run or resume the stage. A folder that was begun under other settings is refused."""
    folder = settings.output_dir / stage
    record = folder / "settings.json"
    wanted = settings.model_dump(mode="json", include=_SETTINGS_OF_STAGE[stage])
    versions = {"scenario_version": SCENARIO_VERSION}
    if any(folder.glob("checkpoint-*")) or is_trained(folder):
        saved = _check_same(record, wanted)
        if is_trained(folder):
            return
        # Weights do not depend on what a seed means, so a stage goes on with today's scenarios.
        begun = saved.get("begun_on_scenario_version", saved.get("scenario_version"))
        if isinstance(begun, int) and begun != SCENARIO_VERSION:
            versions["begun_on_scenario_version"] = begun
            print(
                f"{folder} was begun on scenario version {begun}, and goes on with version "
                f"{SCENARIO_VERSION}.",
                file=sys.stderr,
            )
    folder.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(wanted | versions, indent=2) + "\n", encoding="utf-8")
    run(settings)


def is_trained(folder: Path) -> bool:
    return (folder / "adapter_model.safetensors").is_file()


def _check_same(record: Path, wanted: dict[str, object]) -> dict[str, object]:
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
    return saved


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
        repo_id=name,
        folder_path=folder,
        path_in_repo=place,
        ignore_patterns=["checkpoint-*", f"*{RUNS_FOLDER}/*"],
    )


def evaluate_stages(settings: Settings) -> None:
    """Fill the results folder with the scores of every stage and baseline, and the log."""
    for stage in settings.stages:
        evaluate_stage(settings, stage)
    for name in (LOG_NAME, "settings.json"):
        text = (settings.grpo_dir / name).read_text(encoding="utf-8")
        replace_keeping_copy(settings.results / name, text)

    folder = settings.results / "scores"
    trained = Scores.read(folder / "grpo.json")
    threshold = trained.settings["success_score_threshold"]
    baselines = {
        task: play_baselines(
            [EpisodeRecord(one.problem) for one in group], settings.eval_max_actions, threshold
        )
        for task, group in by_task(trained.details).items()
    }
    shared = {"max_actions": settings.eval_max_actions, "success_score_threshold": threshold}
    oracle = [detail for one in baselines.values() for detail in one.oracle]
    Scores.of("oracle", shared, oracle).write(folder / "oracle.json")
    lazy = [detail for one in baselines.values() for detail in one.lazy]
    names = {task: one.lazy_name for task, one in baselines.items()}
    Scores.of("no-reasoning", {**shared, "policies": names}, lazy).write(folder / "lazy.json")


def evaluate_stage(settings: Settings, stage: str) -> None:
    """Run `inference.py`, in a process of its own so that each model gives its memory back."""
    transcript = settings.output_dir / f"{stage}.transcript.jsonl"
    options = {
        "local-model": settings.base_model,
        "adapter": None if stage == "base" else settings.output_dir / stage,
        "tasks": ",".join(settings.eval_tasks),
        "seeds": settings.eval_seeds,
        "difficulty": settings.train_difficulty,
        "split": settings.eval_split,
        "max-actions": settings.eval_max_actions,
        # A base model may never stop, however much room it gets. So every stage is scored under
        # the limit that training uses, and a reply that overruns it is charged as malformed.
        "cut-off": "malformed",
        "concurrency": settings.eval_batch_size,
        "transcript": transcript,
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
    command = [sys.executable, "-m", "api_contract_validator.inference"]
    # Stages are compared on one version's episodes. A run on another is kept, and not gone on with.
    if transcript.is_file() and transcripts.read(transcript).scenario_version == SCENARIO_VERSION:
        command.append("--resume")
    command += [f"--{name}={value}" for name, value in options.items() if value is not None]
    command += [
        "--no-baselines",
        "--instructions" if settings.instructions else "--no-instructions",
    ]
    finished = subprocess.run(command, env=os.environ | variables, stdout=subprocess.DEVNULL)
    if finished.returncode:
        raise RunError(f"The evaluation of {stage} failed, for the reason above.")
