"""Run a model over sequences that begin alike, computing each shared token once.

A GRPO group is one long prompt and several short, mostly equal completions. Laid out as a tree,
with a mask that lets each token see only its ancestors, the group costs little more than one
sequence, and gives the same probabilities and gradients. The model must use full attention.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import torch

from ..agents.policies.shapes import rounded_up

_ROOT = -1
_SIZE_STEP = 32


class TokenTree:
    """Nodes are numbered in the order they were added, so a parent comes before its children."""

    def __init__(self) -> None:
        self._nodes: dict[tuple[int, int], int] = {}
        self._tokens: list[int] = []
        self._lineages: list[torch.Tensor] = []  # of each node: its ancestors, then itself

    def __len__(self) -> int:
        return len(self._tokens)

    def add(self, tokens: Iterable[int], parent: int = _ROOT) -> list[int]:
        """The node of each token, as they follow on from `parent`."""
        path = []
        for token in tokens:
            node = self._nodes.setdefault((parent, token), len(self))
            if node == len(self):
                above = [] if parent == _ROOT else [self._lineages[parent]]
                self._tokens.append(token)
                self._lineages.append(torch.cat([*above, torch.tensor([node])]))
            path.append(node)
            parent = node
        return path

    def logits(self, model: Any, nodes: Sequence[int]) -> torch.Tensor:
        """What follows each of `nodes`."""
        size = rounded_up(len(self), _SIZE_STEP)
        spare = size - len(self)
        # Padding sees only itself.
        mask = torch.full((size, size), -torch.inf, dtype=model.dtype).fill_diagonal_(0)
        for row, lineage in zip(mask, self._lineages, strict=False):
            row[lineage] = 0
        positions = [len(lineage) - 1 for lineage in self._lineages]
        kept = [*nodes, *[0] * (rounded_up(len(nodes), _SIZE_STEP) - len(nodes))]
        output = model(
            input_ids=torch.tensor([self._tokens + [0] * spare], device=model.device),
            position_ids=torch.tensor([positions + [0] * spare], device=model.device),
            attention_mask=mask[None, None].to(model.device),
            logits_to_keep=torch.tensor(kept, device=model.device),
            use_cache=False,
        )
        logits: torch.Tensor = output.logits[0, : len(nodes)].float()
        return logits


def weighted_log_prob(
    model: Any,
    prompt: Sequence[int],
    completions: Sequence[Sequence[int]],
    weights: Sequence[float],
    temperature: float,
) -> torch.Tensor:
    """The sum of each completion's log-probability times its weight."""
    tree = TokenTree()
    tip = tree.add(prompt)[-1]
    nodes = [node for tokens in completions for node in (tip, *tree.add(tokens[:-1], tip))]
    distinct, rows = torch.tensor(nodes, device=model.device).unique(return_inverse=True)
    log_probs = (tree.logits(model, distinct.tolist()) / temperature).log_softmax(-1)
    chosen = [token for tokens in completions for token in tokens]
    each = [weight for tokens, weight in zip(completions, weights, strict=True) for _ in tokens]
    return (log_probs[rows, chosen] * torch.tensor(each, device=model.device)).sum()
