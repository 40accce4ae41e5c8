"""TRL's trainers, with the tokens that a group shares computed once. See `token_tree`.

They use TRL's public hooks, `rollout_func` and `compute_loss`. A test compares the gradient with
the stock trainer's.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from trl import GRPOTrainer

from ..agents.policies.decoding import decode
from ..agents.policies.local_model import end_tokens
from ..agents.prompt import Message
from . import token_tree
from .trl_curriculum import CurriculumTrainer


class SharedPromptTrainer(GRPOTrainer):
    """For one device, one update a batch, the `dapo` loss, no KL and no tools."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments, rollout_func=_sample)

    def compute_loss(self, model: Any, inputs: Any, *_: Any, **__: Any) -> Any:
        """The replies come from the present weights, so the ratio is 1 and nothing is clipped."""
        groups: dict[tuple[int, ...], list[tuple[list[int], float]]] = defaultdict(list)
        for row, advantage in enumerate(inputs["advantages"].tolist()):
            if advantage:  # The others have no gradient.
                prompt, reply = (
                    inputs[f"{part}_ids"][row][inputs[f"{part}_mask"][row].bool()].tolist()
                    for part in ("prompt", "completion")
                )
                groups[tuple(prompt)].append((reply, advantage))

        # The trainer calls `backward` on what is returned, and its optimiser needs a gradient.
        loss = 0 * next(weights for weights in model.parameters() if weights.requires_grad).sum()
        for prompt, group in groups.items():
            replies, advantages = zip(*group, strict=True)
            weighted = token_tree.weighted_log_prob(
                model, prompt, replies, advantages, self.temperature
            )
            part = -weighted / inputs["num_items_in_batch"]
            # One group's activations at a time, so that memory does not grow with the batch.
            self.accelerator.backward(part)
            loss = loss + part.detach()
        return loss


class SharedPromptCurriculumTrainer(CurriculumTrainer, SharedPromptTrainer):
    pass


def _sample(prompts: Sequence[list[Message]], trainer: Any) -> dict[str, Any]:
    model, tokenizer = trainer.model, trainer.processing_class
    ids = tokenizer.apply_chat_template(prompts, add_generation_prompt=True, return_dict=False)
    completions = decode(
        model,
        ids,
        max_tokens=trainer.max_completion_length,
        endings=end_tokens(model, tokenizer),
        temperature=trainer.temperature,
    )
    return {"prompt_ids": ids, "completion_ids": completions, "logprobs": None}
