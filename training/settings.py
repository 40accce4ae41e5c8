"""What a training run is told: a preset, and environment variables that override it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    DirectoryPath,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from ..agents.evaluation.config import EnvironmentSettings, TaskNames, task_names
from ..server import catalogue
from ..server.core.options import Mode

LOG_NAME = "training_log.jsonl"


class Settings(BaseModel):
    """The defaults are the `cpu` preset's. `read_settings` adds the environment's variables."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    base_model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    output_dir: Path = Path("outputs/cpu")
    env_url: str | None = None

    train_tasks: TaskNames = (
        "find_type_mismatches",
        "validate_nested_objects",
        "validate_response_schema",
        "validate_auth_request",
        "trace_downstream_blast_radius",
    )
    train_mode: Mode | None = None  # by default a single turn, if every task has one
    train_difficulty: int = Field(default=1, ge=1, le=5)
    max_difficulty: int = Field(default=1, ge=1, le=5)
    train_seed: NonNegativeInt = 0
    instructions: bool = False

    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    load_in_4bit: bool = False
    use_unsloth: bool = False
    lora_rank: PositiveInt = 16
    initial_adapter: DirectoryPath | None = None

    warm_examples: NonNegativeInt = 1700
    warm_learning_rate: PositiveFloat = 8e-4

    max_steps: PositiveInt = 16
    prompts_per_step: PositiveInt = 32
    num_generations: int = Field(default=8, ge=2)
    learning_rate: PositiveFloat = 6e-5
    rollout_temperature: PositiveFloat = 0.6
    max_completion_tokens: PositiveInt = 230
    share_prompts: bool = True
    tool_calls: bool = False
    max_rollout_tokens: PositiveInt | None = None  # with tools. By default, sized from the tasks.
    save_steps: PositiveInt = 5

    push_to_hub: bool = False
    hub_model_id: str | None = None

    results_dir: Path | None = None
    eval_tasks: TaskNames | None = None  # by default the trained ones
    eval_split: Literal["train", "eval"] = "eval"
    eval_seeds: PositiveInt = 100
    eval_max_actions: PositiveInt = 4
    eval_batch_size: PositiveInt = 100

    control_examples: PositiveInt = 1100  # They take as long as the `cpu` preset's GRPO.
    control_seeds: PositiveInt = 20

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.push_to_hub and not self.hub_model_id:
            raise ValueError("PUSH_TO_HUB needs HUB_MODEL_ID, as in you/contract-guardian")
        if self.tool_calls and self.warm_examples:
            raise ValueError("TOOL_CALLS needs WARM_EXAMPLES=0: the warm start teaches plain JSON")
        if self.use_unsloth and self.warm_examples:
            raise ValueError("USE_UNSLOTH needs WARM_EXAMPLES=0")
        if self.use_unsloth and self.initial_adapter:
            raise ValueError("USE_UNSLOTH makes its own adapter, so INITIAL_ADAPTER cannot be set")
        if self.tool_calls and self.train_mode == "single_turn":
            raise ValueError("TOOL_CALLS plays whole episodes, so TRAIN_MODE must be guided")
        if self.train_mode == "single_turn" and (lacking := self._without_single_turn):
            raise ValueError(f"{lacking[0]} has no single turn, so TRAIN_MODE must be guided")
        return self

    @property
    def _without_single_turn(self) -> list[str]:
        names = (*self.train_tasks, *self.scored_tasks)
        return [name for name in names if not catalogue.tasks()[name].single_turn]

    @property
    def mode(self) -> Mode:
        needs_steps = self.tool_calls or self._without_single_turn
        return self.train_mode or ("guided" if needs_steps else "single_turn")

    @property
    def scored_tasks(self) -> tuple[str, ...]:
        return self.eval_tasks or self.train_tasks

    @property
    def stages(self) -> tuple[str, ...]:
        """Those that are scored. Without instructions, a base model cannot know the format."""
        if not self.warm_examples:
            return ("base", "grpo")
        return ("base", "warm", "grpo") if self.instructions else ("warm", "grpo")

    @property
    def shares_prompts(self) -> bool:
        return self.share_prompts and not (self.tool_calls or self.use_unsloth)

    @property
    def precision(self) -> str:
        """Unsloth's checkpointed LoRA kernel has been reported to crash in bfloat16 on an L4."""
        return "float16" if self.use_unsloth and self.dtype == "auto" else self.dtype

    @property
    def results(self) -> Path:
        return self.results_dir or self.output_dir / "results"

    @property
    def warm_dir(self) -> Path:
        return self.output_dir / "warm"

    @property
    def grpo_dir(self) -> Path:
        return self.output_dir / "grpo"


PRESETS: Mapping[str, Settings] = {
    "cpu": Settings(),
    "small": Settings(
        output_dir=Path("outputs/small"),
        train_tasks=("trace_downstream_blast_radius",),
        warm_examples=300,
        max_steps=10,
        prompts_per_step=8,
        num_generations=6,
        learning_rate=2.5e-4,
        rollout_temperature=1.0,
        max_completion_tokens=128,
        eval_seeds=50,
        eval_batch_size=50,
        control_seeds=50,
    ),
    "gpu": Settings(
        base_model="Qwen/Qwen2.5-7B-Instruct",
        output_dir=Path("outputs/gpu"),
        train_tasks=task_names("contract"),
        train_difficulty=2,
        max_difficulty=3,
        instructions=True,
        load_in_4bit=True,
        warm_examples=0,
        warm_learning_rate=2e-4,
        max_steps=300,
        prompts_per_step=2,
        num_generations=4,
        learning_rate=2e-5,
        rollout_temperature=1.0,
        max_completion_tokens=1024,
        share_prompts=False,
        save_steps=25,
        eval_seeds=25,
        eval_max_actions=12,
        eval_batch_size=8,
    ),
}


class _SettingsFromEnvironment(EnvironmentSettings, Settings):
    model_config = EnvironmentSettings.model_config


def read_settings(preset: str, **defaults: object) -> Settings:
    """The preset, overridden by `defaults`, and then by the variables of its names in capitals."""
    return _SettingsFromEnvironment.read(**dict(PRESETS[preset]) | defaults)
