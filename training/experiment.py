"""A training folder: which stages are finished, and under which settings each was begun."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

from ..agents.errors import RunError
from ..agents.evaluation.files import RUNS_FOLDER
from ..server.core.options import SCENARIO_VERSION
from .checkpoints import is_trained, last_checkpoint
from .settings import Settings, read_settings

_FORMAT = 3
_MODEL = {"base_model", "dtype", "load_in_4bit", "use_unsloth", "lora_rank", "initial_adapter"}
_DATA = {"train_tasks", "train_mode", "train_difficulty", "train_seed", "instructions"}
_WARM = {*_MODEL, *_DATA, "warm_examples", "warm_learning_rate"}
_GRPO = {"max_steps", "prompts_per_step", "num_generations", "learning_rate", "tool_calls"}
# The settings that each stage's weights depend on.
_SETTINGS_OF_STAGE = {
    "warm": _WARM,
    "grpo": {*_WARM, *_GRPO, "max_completion_tokens", "max_difficulty", "rollout_temperature"},
    "longer_warm": {*_WARM, "control_examples"},
}
# What every run of format 1 did, without recording it.
_IN_FORMAT_1 = {"train_mode": "guided", "initial_adapter": None, "max_difficulty": 1}
_GRPO_BEFORE_FORMAT_3 = {"rollout_temperature": 1.0}


def settings_for(preset: str) -> Settings:
    """A folder of an earlier format keeps its own settings, as the preset has changed since."""
    settings = read_settings(preset)
    kept: dict[str, object] = {}
    for stage in _SETTINGS_OF_STAGE:
        if _is_begun(folder := settings.output_dir / stage):
            saved = _read_record(folder)
            if saved["format_version"] != _FORMAT:
                kept |= {key: saved[key] for key in saved.keys() & Settings.model_fields.keys()}
    if not kept:
        return settings
    print(f"{settings.output_dir} goes on with the settings that it holds.", file=sys.stderr)
    return read_settings(preset, **kept)


def recorded(settings: Settings, stage: str) -> dict[str, object]:
    decided = settings.model_copy(update={"train_mode": settings.mode})
    return decided.model_dump(mode="json", include=_SETTINGS_OF_STAGE[stage])


def run_stage(settings: Settings, stage: str, run: Callable[[Settings], None]) -> None:
    """Run or resume the stage. A folder that was begun under other settings is refused."""
    folder = settings.output_dir / stage
    if not _is_begun(folder):
        versions = {"format_version": _FORMAT, "scenario_version": SCENARIO_VERSION}
        folder.mkdir(parents=True, exist_ok=True)
        text = json.dumps(recorded(settings, stage) | versions, indent=2)
        (folder / "settings.json").write_text(text + "\n", encoding="utf-8")
    saved = _read_record(folder)
    for key, value in recorded(settings, stage).items():
        if saved.get(key) != value:
            raise RunError(
                f"{folder} was begun with {key.upper()}={saved.get(key)}, not {value}. Set another "
                "OUTPUT_DIR. To train on from this stage's adapter, name it in INITIAL_ADAPTER."
            )
    if is_trained(folder):
        return
    # Weights do not depend on what a seed means, so a stage goes on with today's scenarios.
    if (begun := saved.get("scenario_version")) != SCENARIO_VERSION:
        print(
            f"{folder} was begun on scenario version {begun}, and goes on with version "
            f"{SCENARIO_VERSION}.",
            file=sys.stderr,
        )
    run(settings)


def _is_begun(folder: Path) -> bool:
    return is_trained(folder) or last_checkpoint(folder) is not None


def _read_record(folder: Path) -> dict[str, object]:
    record = folder / "settings.json"
    try:
        saved = dict(json.loads(record.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError, TypeError) as error:
        raise RunError(
            f"{record} cannot be read: {error}. Set another OUTPUT_DIR, or delete {folder}."
        ) from None
    if "format_version" not in saved:
        saved = {**_IN_FORMAT_1, **saved, "format_version": 1}
    return {**_GRPO_BEFORE_FORMAT_3, **saved} if folder.name == "grpo" else saved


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
