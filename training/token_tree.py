"""Run a model over sequences that begin alike, computing each shared token once.

A GRPO group is one long prompt and several short, mostly equal completions. Laid out as a tree,
with a mask that lets each token see only its ancestors, the group costs little more than one
sequence, and gives the same probabilities and gradients. The model must use full attention.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import torch
from transformers import DynamicCache

_ROOT = -1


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

    def logits(self, model: Any, nodes: Sequence[int], cache: Any = None) -> torch.Tensor:
        """What follows each of `nodes`. A cache holds the nodes that were computed before."""
        first = 0 if cache is None else cache.get_seq_length()
        lineages = self._lineages[first:]
        mask = torch.full((len(lineages), len(self)), -torch.inf, dtype=model.dtype)
        for row, lineage in zip(mask, lineages, strict=True):
            row[lineage] = 0
        output = model(
            input_ids=torch.tensor([self._tokens[first:]], device=model.device),
            position_ids=torch.tensor([[len(x) - 1 for x in lineages]], device=model.device),
            attention_mask=mask[None, None].to(model.device),
            logits_to_keep=torch.tensor(nodes, device=model.device) - first,
            use_cache=cache is not None,
            cache=cache,
        )
        logits: torch.Tensor = output.logits[0].float()
        return logits


@torch.no_grad()
def sample(
    model: Any, prompts: Sequence[Sequence[int]], *, max_tokens: int, endings: Collection[int]
) -> list[list[int]]:
    """An independent completion of each prompt, at temperature 1."""
    tree, cache = TokenTree(), DynamicCache()
    completions: list[list[int]] = [[] for _ in prompts]
    # A tip must be computed in the pass that asks for it, so each pass adds a level to every path.
    tips = {row: tree.add(prompt)[-1] for row, prompt in enumerate(prompts)}
    for _ in range(max_tokens):
        nodes = list(dict.fromkeys(tips.values()))
        cumulative = tree.logits(model, nodes, cache).softmax(-1).cumsum(-1)
        totals = dict(zip(nodes, cumulative, strict=True))
        for row, tip in list(tips.items()):
            # Inverse transform: `multinomial` would draw a number for every word of the vocabulary.
            token = int(torch.searchsorted(totals[tip], torch.rand(()).item() * totals[tip][-1]))
            completions[row].append(token)
            if token in endings:
                del tips[row]
            else:
                (tips[row],) = tree.add([token], tips[row])
        if not tips:
            break
    return completions


def weighted_log_prob(
    model: Any,
    prompt: Sequence[int],
    completions: Sequence[Sequence[int]],
    weights: Sequence[float],
) -> torch.Tensor:
    """The sum of each completion's log-probability times its weight."""
    tree = TokenTree()
    tip = tree.add(prompt)[-1]
    nodes = [node for tokens in completions for node in (tip, *tree.add(tokens[:-1], tip))]
    distinct, rows = torch.tensor(nodes, device=model.device).unique(return_inverse=True)
    log_probs = tree.logits(model, distinct.tolist()).log_softmax(-1)
    chosen = [token for tokens in completions for token in tokens]
    each = [weight for tokens, weight in zip(completions, weights, strict=True) for _ in tokens]
    return (log_probs[rows, chosen] * torch.tensor(each, device=model.device)).sum()
