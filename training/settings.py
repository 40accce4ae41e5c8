"""What a training run is told: a preset, and environment variables that override it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from ..agents.evaluation.config import EnvironmentSettings, TaskNames, task_names


class Settings(BaseModel):
    """The defaults are the `cpu` preset's. `read_settings` adds the environment's variables."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    base_model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    output_dir: Path = Path("outputs/cpu")
    env_url: str | None = None

    train_tasks: TaskNames = (
        "find_type_mismatches",
        "detect_breaking_changes",
        "validate_cross_field_constraints",
        "trace_downstream_blast_radius",
    )
    train_difficulty: int = Field(default=1, ge=1, le=5)
    train_seed: NonNegativeInt = 0
    instructions: bool = False

    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    load_in_4bit: bool = False
    use_unsloth: bool = False
    lora_rank: PositiveInt = 16

    warm_examples: NonNegativeInt = 300
    warm_learning_rate: PositiveFloat = 8e-4

    max_steps: PositiveInt = 120
    prompts_per_step: PositiveInt = 4
    num_generations: int = Field(default=8, ge=2)
    learning_rate: PositiveFloat = 2e-4
    max_completion_tokens: PositiveInt = 56
    share_prompts: bool = True
    tool_calls: bool = False
    max_rollout_tokens: PositiveInt | None = None  # with tools. By default, sized from the tasks.
    save_steps: PositiveInt = 10

    push_to_hub: bool = False
    hub_model_id: str | None = None

    results_dir: Path | None = None
    # Three of these are not trained on. The two fix tasks are left out, because this preset
    # neither trains on fixes nor gives the model the instructions for them.
    eval_tasks: TaskNames = (
        "find_type_mismatches",
        "validate_nested_objects",
        "detect_breaking_changes",
        "validate_response_schema",
        "validate_cross_field_constraints",
        "validate_auth_request",
        "trace_downstream_blast_radius",
    )
    eval_split: Literal["train", "eval"] = "eval"
    eval_seeds: PositiveInt = 40
    eval_max_actions: PositiveInt = 4
    eval_batch_size: PositiveInt = 24

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.push_to_hub and not self.hub_model_id:
            raise ValueError("PUSH_TO_HUB needs HUB_MODEL_ID, as in you/contract-guardian")
        if self.tool_calls and self.warm_examples:
            raise ValueError("TOOL_CALLS needs WARM_EXAMPLES=0: the warm start teaches plain JSON")
        if self.use_unsloth and self.warm_examples:
            raise ValueError("USE_UNSLOTH needs WARM_EXAMPLES=0")
        return self

    @property
    def stages(self) -> tuple[str, ...]:
        return ("base", "warm", "grpo") if self.warm_examples else ("base", "grpo")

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
    "gpu": Settings(
        base_model="Qwen/Qwen2.5-7B-Instruct",
        output_dir=Path("outputs/gpu"),
        train_tasks=task_names("contract"),
        train_difficulty=2,
        instructions=True,
        load_in_4bit=True,
        warm_examples=0,
        warm_learning_rate=2e-4,
        max_steps=300,
        prompts_per_step=2,
        num_generations=4,
        learning_rate=2e-5,
        max_completion_tokens=384,
        share_prompts=False,
        save_steps=25,
        eval_tasks=task_names("contract"),
        eval_seeds=25,
        eval_max_actions=12,
        eval_batch_size=8,
    ),
}


class _SettingsFromEnvironment(EnvironmentSettings, Settings):
    model_config = EnvironmentSettings.model_config


def read_settings(preset: str) -> Settings:
    """The preset, with each field overridden by the variable of its name in capitals."""
    return _SettingsFromEnvironment.read(**dict(PRESETS[preset]))
