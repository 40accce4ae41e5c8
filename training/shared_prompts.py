"""TRL's `GRPOTrainer`, with the tokens that a group shares computed once. See `token_tree`.

It replaces two private methods, so a test compares its gradient with the stock trainer's.
"""

from collections import defaultdict
from typing import Any

import torch
from trl import GRPOTrainer

from . import token_tree


class SharedPromptTrainer(GRPOTrainer):
    """For one device, at temperature 1, with no KL term and no tools."""

    def _generate_single_turn(self, prompt_ids: Any, *_: Any, **__: Any) -> Any:
        completions = token_tree.sample(
            self.model,
            prompt_ids,
            max_tokens=self.max_completion_length,
            endings=self.eos_token_ids,
        )
        return completions, None, None

    def _compute_loss(self, model: Any, inputs: Any) -> Any:
        """A completion without advantage has no gradient, so it is not run through the model."""
        keep = inputs["advantages"] != 0
        keep[0] |= not keep.any()  # the loss still needs a graph
        rows = {
            key: value[keep] if torch.is_tensor(value) and value.shape[:1] == keep.shape else value
            for key, value in inputs.items()
        }
        return super()._compute_loss(model, rows)

    def _get_per_token_logps_and_entropies(
        self, model: Any, input_ids: Any, attention_mask: Any, logits_to_keep: int, **_: Any
    ) -> Any:
        groups: dict[tuple[int, ...], dict[int, list[int]]] = defaultdict(dict)
        for row, (ids, mask) in enumerate(zip(input_ids, attention_mask.bool(), strict=True)):
            prompt = ids[:-logits_to_keep][mask[:-logits_to_keep]].tolist()
            groups[tuple(prompt)][row] = ids[-logits_to_keep:][mask[-logits_to_keep:]].tolist()

        log_probs = torch.zeros(len(input_ids), logits_to_keep, device=input_ids.device)
        entropies = torch.zeros_like(log_probs)
        for prompt, completions in groups.items():
            scored = token_tree.score(model, prompt, list(completions.values()))
            for row, log_prob, entropy in zip(completions, *scored, strict=True):
                log_probs[row, : len(log_prob)] = log_prob
                entropies[row, : len(entropy)] = entropy
        return log_probs, entropies, None
