"""Attention for training and decoding on a CPU.

There, the fused kernel's backward pass is several times slower in bfloat16. Transformers' plain
version copies the keys and values for each head that shares them, which is half the cost of
sampling. This one stacks those heads' queries instead.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import eager_mask

_NAME = "stacked_queries"
# Others may cap their scores or add to them.
_PLAIN_MODELS = ("llama", "qwen2", "qwen3")


def use_cpu_attention(model: Any) -> None:
    AttentionInterface.register(_NAME, _attend)
    AttentionMaskInterface.register(_NAME, eager_mask)
    model.set_attn_implementation(_NAME if is_plain(model) else "eager")


@contextlib.contextmanager
def cpu_attention(model: Any) -> Iterator[None]:
    """For a while, and only on a CPU. On a long prompt the fused kernel needs far less memory."""
    before = model.config._attn_implementation
    if model.device.type == "cpu":
        use_cpu_attention(model)
    try:
        yield
    finally:
        model.set_attn_implementation(before)


def is_plain(model: Any) -> bool:
    config = model.config
    is_full = not getattr(config, "sliding_window", None)
    return config.model_type in _PLAIN_MODELS and is_full and not config.attention_dropout


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    scaling: float,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    stacked, by_head = (*key.shape[:2], -1), (*query.shape[:3], -1)
    scores = ((query * scaling).reshape(*stacked, key.shape[3]) @ key.mT).view(by_head)
    if attention_mask is not None:
        scores = scores + attention_mask
    output = scores.softmax(-1).view(*stacked, key.shape[2]) @ value
    return output.view(by_head).transpose(1, 2).contiguous(), None
