"""The reward of an exported row, for verl's `custom_reward_function`. It does not import verl."""

from typing import Any

# verl can also load this file by its path, outside the package, so the import is absolute.
from api_contract_validator.agents.scoring import score_reply


def compute_score(
    data_source: str, solution_str: str, ground_truth: str, extra_info: Any = None, **_: Any
) -> float:
    """Most of verl's reward managers pass these by name, and `prime` passes them in this order."""
    return score_reply(ground_truth, solution_str)
