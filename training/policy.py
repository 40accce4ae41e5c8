"""The model that is trained, and the trainer arguments that both stages share."""

import os
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import TrainingArguments, set_seed

from ..agents.policies.attention import use_cpu_attention
from ..agents.policies.local_model import choose_dtype, load_model, load_tokenizer
from .settings import Settings

_UNSLOTH_CONTEXT = 16_384
# Unsloth pins a Transformers from before this argument was renamed.
_CHECKPOINTING = next(
    name
    for name in ("activation_checkpointing", "gradient_checkpointing")
    if hasattr(TrainingArguments, name)
)


def load_policy(settings: Settings, adapter: Path | None = None) -> tuple[Any, Any]:
    """The base model under a trainable LoRA adapter, new or given, and its tokenizer."""
    set_seed(settings.train_seed)
    if settings.use_unsloth:
        return _load_with_unsloth(settings)
    model = load_model(settings.base_model, settings.dtype, in_4bit=settings.load_in_4bit)
    if model.device.type == "cpu":
        use_cpu_attention(model)
    tokenizer = load_tokenizer(settings.base_model)
    if adapter is not None:
        return PeftModel.from_pretrained(model, adapter, is_trainable=True), tokenizer
    rank = settings.lora_rank
    lora = LoraConfig(
        task_type="CAUSAL_LM", r=rank, lora_alpha=2 * rank, target_modules="all-linear"
    )
    return get_peft_model(model, lora), tokenizer


def _load_with_unsloth(settings: Settings) -> tuple[Any, Any]:
    from unsloth import FastLanguageModel

    model, tokenizer = FastLanguageModel.from_pretrained(
        settings.base_model,
        max_seq_length=_UNSLOTH_CONTEXT,
        dtype=choose_dtype(settings.precision),
        load_in_4bit=settings.load_in_4bit,
    )
    rank, seed = settings.lora_rank, settings.train_seed
    model = FastLanguageModel.get_peft_model(model, r=rank, lora_alpha=2 * rank, random_state=seed)
    return model, tokenizer


def trainer_arguments(settings: Settings, folder: Path) -> dict[str, Any]:
    dtype, on_cpu = choose_dtype(settings.precision), not torch.accelerator.is_available()
    return {
        "output_dir": str(folder),
        "seed": settings.train_seed,
        "use_cpu": on_cpu,
        "bf16": dtype == torch.bfloat16,
        "fp16": dtype == torch.float16,
        _CHECKPOINTING: not on_cpu,
        "warmup_steps": 0.05,
        "adam_beta2": 0.99,  # A run is a few hundred steps, and its gradients shrink quickly.
        "save_steps": settings.save_steps,
        "save_total_limit": 2,
        "report_to": "wandb" if os.environ.get("WANDB_API_KEY") else "none",
    }
