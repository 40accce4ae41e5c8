"""Attention for training on a CPU.

There, the fused kernel's backward pass is several times slower in bfloat16. Transformers' plain
version copies the keys and values for each head that shares them, which is half the cost of
sampling. This one stacks those heads' queries instead.
"""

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
    is_plain = model.config.model_type in _PLAIN_MODELS and not model.config.attention_dropout
    model.set_attn_implementation(_NAME if is_plain else "eager")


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
