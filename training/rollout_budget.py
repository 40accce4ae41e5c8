"""How many tokens a rollout with tools may take. TRL counts every turn and every tool's answer."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from ..agents.evaluation.sessions import Session
from ..agents.rollout import Rollout
from ..contracts.model import Json
from ..server import tools
from .settings import Settings

# The tokens of a conversation, as the model's chat template renders it.
CountTokens = Callable[[Sequence[Mapping[str, Json]]], int]

_OPTIONS = ("task_name", "seed", "difficulty", "split")
_SAMPLES_OF_A_TASK = 4
_MARGIN = 1.25  # for a problem that is larger than those sampled
_SPARE_STEP_TOKENS = 256  # for a step that flawless play does not take: a mistake, or reading

_logger = logging.getLogger(__name__)


def rollout_budget(
    settings: Settings, rows: Iterable[Mapping[str, Json]], session: Session, count: CountTokens
) -> int:
    """Room for flawless play of the longest task, and for using the rest of its steps."""
    needs = [flawless_play(row, session, count) for row in _first_of_each_task(rows)]
    if settings.max_rollout_tokens is None:
        sized = (math.ceil(_MARGIN * used) + _SPARE_STEP_TOKENS * spare for used, spare in needs)
        return max(settings.max_completion_tokens, *sized)
    if (longest := max(used for used, _ in needs)) > settings.max_rollout_tokens:
        _logger.warning(
            "MAX_ROLLOUT_TOKENS is %d, and flawless play of these tasks takes up to %d.",
            *(settings.max_rollout_tokens, longest),
        )
    return settings.max_rollout_tokens


def flawless_play(row: Mapping[str, Json], session: Session, count: CountTokens) -> tuple[int, int]:
    """The tokens that the oracle's calls and their answers take, and the steps that it leaves."""
    rollout = Rollout({key: row[key] for key in _OPTIONS}, session)
    messages = list(row["prompt"])
    for action, answer in rollout.play_flawlessly():
        name, arguments = tools.as_call(action)
        call = {"type": "function", "function": {"name": name, "arguments": arguments}}
        messages.append({"role": "assistant", "content": "", "tool_calls": [call]})
        messages.append({"role": "tool", "name": name, "content": answer})
    last = rollout.observation
    return count(messages) - count(row["prompt"]), last["max_steps"] - last["step_count"]


def _first_of_each_task(rows: Iterable[Mapping[str, Json]]) -> Iterable[Mapping[str, Json]]:
    taken: Counter[str] = Counter()
    for row in rows:
        taken[row["task_name"]] += 1
        if taken[row["task_name"]] <= _SAMPLES_OF_A_TASK:
            yield row
