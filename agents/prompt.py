"""The one prompt renderer, shared by evaluation and training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..contracts.model import Json
from ..server import catalogue
from ..server.families.outline import compact

Observation = Mapping[str, Json]
Message = dict[str, str]

REPLY_FORMAT = "End your reply with exactly one JSON action."
_OUTLINE_NOTE = "This scenario is small, so it is shown as an outline and not as those JSON fields."

# A diff, or a reply that did not parse, would swamp the history.
_MAX_ACTION_LENGTH = 400
_MAX_HISTORY = 40


@dataclass(frozen=True, slots=True)
class Exchange:
    """An earlier step of the episode."""

    action: Mapping[str, Json]
    feedback: str


def render_prompt(
    observation: Observation, history: Sequence[Exchange] = (), *, instructions: bool = True
) -> list[Message]:
    """Chat messages that ask for the next action.

    What stays the same all through a phase comes first, so that a server can cache the prefix.
    A model that was tuned on the task can do without the instructions.
    """
    lines = [render_scenario(observation), *_progress(observation, history)]
    user = {"role": "user", "content": "\n".join(lines)}
    if not instructions:
        return [user]
    outlined = observation["difficulty"] == 1 and bool(
        catalogue.rules_of(observation).outline_tokens
    )
    briefing = [observation["task_description"], *[_OUTLINE_NOTE] * outlined, REPLY_FORMAT]
    return [{"role": "system", "content": "\n".join(briefing)}, user]


def render_scenario(observation: Observation) -> str:
    """The problem itself, as the task's family shows it."""
    return catalogue.rules_of(observation).render(observation)


def _progress(observation: Observation, history: Sequence[Exchange]) -> list[str]:
    rules = catalogue.rules_of(observation)
    lines = [
        f"You sent {compact(exchange.action)[:_MAX_ACTION_LENGTH]} -> {exchange.feedback}"
        for exchange in history[-_MAX_HISTORY:]
    ]
    if not history:
        if found := rules.found(observation):
            lines.append(f"Found so far: {', '.join(found)}")
        if observation["feedback"]:
            lines.append(f"Feedback: {observation['feedback']}")
    steps_left = observation["max_steps"] - observation["step_count"]
    closing = f"Phase: {observation['phase']}. Steps left: {steps_left}"
    return [*lines, *rules.status(observation), *[closing] * (observation["max_steps"] > 1)]
