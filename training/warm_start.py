"""Supervised training on the oracle's moves, for a model too small to find the format."""

from typing import Any

import torch
from peft.helpers import disable_input_dtype_casting
from transformers import Trainer, TrainingArguments

from .policy import last_checkpoint, load_policy, trainer_arguments
from .settings import Settings
from .states import Example, oracle_examples

_EXAMPLES_PER_STEP = 4
_NOT_SCORED = -100


def warm_start(settings: Settings) -> None:
    """Leaves an adapter in `settings.warm_dir`."""
    model, tokenizer = load_policy(settings)
    arguments = TrainingArguments(
        **trainer_arguments(settings, settings.warm_dir),
        num_train_epochs=1,
        learning_rate=settings.warm_learning_rate,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=_EXAMPLES_PER_STEP,
        logging_steps=10,
        remove_unused_columns=False,
    )
    trainer = Trainer(
        model,
        arguments,
        data_collator=lambda batch: encode(batch[0], tokenizer),
        train_dataset=oracle_examples(settings),
    )
    with disable_input_dtype_casting(model, active=arguments.bf16):
        trainer.train(resume_from_checkpoint=last_checkpoint(settings.warm_dir))
    trainer.save_model()


def encode(example: Example, tokenizer: Any) -> dict[str, Any]:
    """A batch of one, so that nothing is padded. Logits are computed for the reply alone."""
    prompt = tokenizer.apply_chat_template(example["prompt"], add_generation_prompt=True)
    reply = [*tokenizer.encode(example["reply"], add_special_tokens=False), tokenizer.eos_token_id]
    return {
        "input_ids": torch.tensor([prompt["input_ids"] + reply]),
        "labels": torch.tensor([[_NOT_SCORED, *reply]]),
        "logits_to_keep": len(reply) + 1,
        "use_cache": False,
    }
