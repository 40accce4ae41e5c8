"""The reward of an exported row, for TRL's `reward_funcs`. It does not import TRL."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from ..agents.scoring import score_reply

# TRL gives chat messages for a prompt of messages, and a text for a prompt that is one.
Completion: TypeAlias = str | Sequence[Mapping[str, Any]]


def contract_reward(
    completions: Sequence[Completion], scenario: Sequence[str], **_: Any
) -> list[float]:
    """TRL passes each column of the dataset by its name, with one entry for each completion."""
    replies = (each if isinstance(each, str) else each[-1]["content"] for each in completions)
    return [score_reply(one, reply or "") for one, reply in zip(scenario, replies, strict=True)]
