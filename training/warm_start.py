"""Supervised training on right answers, for a model too small to find the format."""

from pathlib import Path
from typing import Any

import torch
from peft.helpers import disable_input_dtype_casting
from transformers import Trainer, TrainingArguments

from ..agents.policies.shapes import rounded_up
from .checkpoints import last_checkpoint
from .policy import load_policy, trainer_arguments
from .settings import Settings
from .states import Example, warm_examples

_EXAMPLES_PER_STEP = 2
_DECAY = 0.25  # the share of the steps, at the end, over which the learning rate falls
_NOT_SCORED = -100


def warm_start(settings: Settings) -> None:
    """Leaves an adapter in `settings.warm_dir`."""
    _imitate(settings, settings.warm_examples, settings.warm_dir)


def longer_warm_start(settings: Settings) -> None:
    """The control for GRPO: more examples in place of rewards.

    It begins anew, so that the learning rate rises and falls once. Going on from the finished
    warm start would raise the rate again, which undoes what its fall had gained.
    """
    count = settings.warm_examples + settings.control_examples
    _imitate(settings, count, settings.output_dir / "longer_warm")


def _imitate(settings: Settings, count: int, folder: Path) -> None:
    examples = warm_examples(settings, count)
    model, tokenizer = load_policy(settings, settings.initial_adapter)
    arguments = TrainingArguments(
        **trainer_arguments(settings, folder),
        num_train_epochs=1,
        learning_rate=settings.warm_learning_rate,
        lr_scheduler_type="warmup_stable_decay",
        lr_scheduler_kwargs={"num_decay_steps": int(_DECAY * count / _EXAMPLES_PER_STEP)},
        per_device_train_batch_size=1,
        gradient_accumulation_steps=_EXAMPLES_PER_STEP,
        logging_steps=10,
        remove_unused_columns=False,
    )
    trainer = Trainer(
        model,
        arguments,
        data_collator=lambda batch: encode(batch[0], tokenizer),
        train_dataset=examples,
    )
    with disable_input_dtype_casting(model, active=arguments.bf16):
        trainer.train(resume_from_checkpoint=last_checkpoint(folder))
    trainer.save_model()


def encode(example: Example, tokenizer: Any) -> dict[str, Any]:
    """A batch of one, padded at its end, where it needs no mask. The prompt gets few logits."""
    prompt = tokenizer.apply_chat_template(example["prompt"], add_generation_prompt=True)
    reply = [*tokenizer.encode(example["reply"], add_special_tokens=False), tokenizer.eos_token_id]
    tokens = prompt["input_ids"] + reply
    padding = rounded_up(len(tokens)) - len(tokens)
    labels = [_NOT_SCORED] * len(prompt["input_ids"]) + reply + [_NOT_SCORED] * padding
    kept = rounded_up(1 + len(reply) + padding)
    return {
        "input_ids": torch.tensor([tokens + [tokenizer.pad_token_id] * padding]),
        "labels": torch.tensor([labels[-kept:]]),
        "logits_to_keep": kept,
        "use_cache": False,
    }
