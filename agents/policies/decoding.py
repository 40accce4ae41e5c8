"""Complete many prompts at once, faster on a CPU than Transformers' `generate`.

Replies to one prompt share a row of the batch until they part, a finished reply leaves the batch,
and the keys and values are written in place. The model must use full attention.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import Cache, DynamicCache

from .attention import cpu_attention
from .shapes import rounded_up

_ROW_STEP, _LENGTH_STEP = 8, 32


@dataclass(frozen=True, slots=True)
class _Branch:
    """Replies that are the same so far."""

    replies: Sequence[int]
    token: int  # their last, which the model has yet to read
    position: int  # of that token
    row: int  # where the keys and values of the tokens before it are


@torch.no_grad()
def decode(
    model: Any,
    prompts: Sequence[Sequence[int]],
    *,
    max_tokens: int,
    endings: Collection[int],
    temperature: float,
) -> list[list[int]]:
    """An independent completion of each prompt, with its ending. Temperature 0 is greedy."""
    askers = defaultdict(list)
    for reply, prompt in enumerate(prompts):
        askers[tuple(prompt)].append(reply)
    branches = [
        _Branch(replies, prompt[-1], len(prompt) - 1, row)
        for row, (prompt, replies) in enumerate(askers.items())
    ]
    cache = _RowCache(model, list(askers))
    completions: list[list[int]] = [[] for _ in prompts]
    with cpu_attention(model):
        for _ in range(max_tokens):
            following = []
            for row, logits in enumerate(cache.read(model, branches)):
                branch, takers = branches[row], defaultdict(list)
                tokens = _draw(logits, len(branch.replies), temperature)
                for reply, token in zip(branch.replies, tokens, strict=True):
                    completions[reply].append(token)
                    if token not in endings:
                        takers[token].append(reply)
                following += [_Branch(r, t, branch.position + 1, row) for t, r in takers.items()]
            if not (branches := _seated(following)):
                break
    return completions


def _draw(logits: torch.Tensor, count: int, temperature: float) -> list[int]:
    if not temperature:
        return [int(logits.float().argmax())] * count
    # Inverse transform: `multinomial` would draw a number for every word of the vocabulary.
    totals = (logits.float() / temperature).softmax(-1).cumsum(-1)
    points = torch.rand(count, device=totals.device) * totals[-1]
    return list(torch.searchsorted(totals, points).tolist())


def _seated(branches: Sequence[_Branch]) -> list[_Branch]:
    """In an order that leaves the most branches in their rows, so that few rows are copied."""
    staying = {branch.row: branch for branch in branches if branch.row < len(branches)}
    moving = (branch for branch in branches if staying.get(branch.row) is not branch)
    return [staying.get(row) or next(moving) for row in range(len(branches))]


class _RowCache(Cache):
    """Each row has a length of its own, and a mask hides what lies beyond it."""

    def __init__(self, model: Any, prompts: Sequence[Sequence[int]]) -> None:
        super().__init__(layers=[])
        length = rounded_up(max(map(len, prompts)), _LENGTH_STEP)
        for row, prompt in enumerate(prompts):
            padded = [*prompt, *[0] * (rounded_up(len(prompt)) - len(prompt))]
            own, ids = DynamicCache(), torch.tensor([padded], device=model.device)
            model(input_ids=ids, cache=own, use_cache=True, logits_to_keep=1)
            parts = [part[0] for layer in own.layers for part in (layer.keys, layer.values)]
            if not row:
                shape = (rounded_up(len(prompts), _ROW_STEP), len(parts[0]), length)
                # The keys and then the values of each layer, by row, head and position.
                self._parts = [
                    one.new_zeros(*shape, one.shape[2], dtype=model.dtype) for one in parts
                ]
            for stored, part in zip(self._parts, parts, strict=True):
                stored[row, :, : len(padded)] = part

    def read(self, model: Any, branches: Sequence[_Branch]) -> torch.Tensor:
        """Give each branch the row of its index, and the logits that follow its token."""
        rows = rounded_up(len(branches), _ROW_STEP)
        length = self._make_room(rows, 1 + max(branch.position for branch in branches))
        # A row that is copied from is never copied to: its branch stays, or it is past the last.
        for row, branch in enumerate(branches):
            if branch.row != row:
                for part in self._parts:
                    part[row] = part[branch.row]
        pairs = [(one.token, one.position) for one in branches] + [(0, 0)] * (rows - len(branches))
        tokens, positions = torch.tensor(pairs, device=model.device).split(1, dim=1)
        self._places = torch.arange(rows, device=model.device), slice(None), positions[:, 0]
        hidden = torch.arange(length, device=model.device) > positions
        logits: torch.Tensor = model(
            input_ids=tokens,
            position_ids=positions,
            attention_mask=torch.where(hidden, -torch.inf, 0).to(model.dtype)[:, None, None],
            cache=self,
            use_cache=True,
        ).logits
        return logits[: len(branches), 0]

    def _make_room(self, rows: int, length: int) -> int:
        had_rows, _, had_length, _ = self._parts[0].shape
        more_rows = max(0, rows - had_rows)
        longer = max(0, rounded_up(length, _LENGTH_STEP) - had_length)
        if more_rows or longer:
            for index, part in enumerate(self._parts):
                self._parts[index] = torch.nn.functional.pad(
                    part, (0, 0, 0, longer, 0, 0, 0, more_rows)
                )
        return int(had_length + longer)

    def update(
        self, keys: torch.Tensor, values: torch.Tensor, layer: int, *_: Any, **__: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        all_keys, all_values = self._parts[2 * layer : 2 * layer + 2]
        all_keys[self._places] = keys[:, :, 0].to(all_keys.dtype)
        all_values[self._places] = values[:, :, 0].to(all_values.dtype)
        return all_keys[: len(keys)], all_values[: len(keys)]
