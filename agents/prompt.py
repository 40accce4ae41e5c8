"""The one prompt renderer, shared by evaluation and training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..contracts.model import Json
from ..server import catalogue, tools
from ..server.families.outline import compact
from .reply import format_action
from .tool_calls import ToolCall, repeatable

Observation = Mapping[str, Json]
Message = dict[str, Json]
# `fresh` sums up the earlier steps in a new prompt. `conversation` adds two messages for each step,
# and `tools` is a conversation whose actions are tool calls.
PromptForm = Literal["fresh", "conversation", "tools"]

REPLY_FORMAT = "End your reply with exactly one JSON action."
_OUTLINE_NOTE = "This scenario is small, so it is shown as an outline and not as those JSON fields."

# A diff, or a reply that did not parse, would swamp the history.
_MAX_ACTION_LENGTH = 400
_MAX_HISTORY = 40
_EMPTY_REPLY = "(no reply)"  # Several vendors refuse a message that is empty.


@dataclass(frozen=True, slots=True)
class Exchange:
    """An earlier step of the episode."""

    action: Mapping[str, Json]
    feedback: str
    # The model's own message, which a conversation repeats. By default, the action as JSON.
    message: Message | None = None


@dataclass(frozen=True, slots=True)
class Prompt:
    messages: list[Message]
    tools: Sequence[Mapping[str, Json]] = ()


def render_prompt(
    observation: Observation, history: Sequence[Exchange] = (), *, instructions: bool = True
) -> list[Message]:
    """Chat messages that ask for the next action.

    What stays the same all through a phase comes first, so that a server can cache the prefix.
    A model that was tuned on the task can do without the instructions.
    """
    if observation["step_count"] and catalogue.rules_of(observation).needs_conversation:
        raise ValueError(
            f"{observation['task_name']} needs its earlier steps in view: use render_conversation."
        )
    return _opening(observation, history, REPLY_FORMAT if instructions else None)


def render_conversation(
    observations: Sequence[Observation],
    history: Sequence[Exchange],
    *,
    instructions: bool = True,
    with_tools: bool = False,
) -> list[Message]:
    """The episode as one conversation, which each step only adds to.

    `observations` holds the reset's, and then one for each step of `history`.
    """
    reply_format = tools.INSTRUCTIONS if with_tools else REPLY_FORMAT
    messages = _opening(observations[0], (), reply_format if instructions else None)
    calls: list[ToolCall] = []
    for exchange, before, after in zip(history, observations[:-1], observations[1:], strict=True):
        if not calls:  # Otherwise this step played a further call of the last message.
            messages.append(_repeated(exchange))
            calls = list(messages[-1].get("tool_calls", ()))
        shown = {**after, "feedback": exchange.feedback}
        text = tools.answer(before, shown if instructions else {**shown, "task_description": ""})
        sender = {"role": "tool", "tool_call_id": calls.pop(0)["id"]} if calls else {"role": "user"}
        messages.append({**sender, "content": text})
    return messages


def unplayed_calls(history: Sequence[Exchange]) -> list[ToolCall]:
    """One message may make several tool calls, and each of them is a step."""
    for played, exchange in enumerate(reversed(history), start=1):
        if exchange.message:
            return list(exchange.message.get("tool_calls", ())[played:])
    return []


def _repeated(exchange: Exchange) -> Message:
    message = exchange.message or {"role": "assistant", "content": format_action(exchange.action)}
    if "tool_calls" in message:
        return {**message, "tool_calls": list(map(repeatable, message["tool_calls"]))}
    return dict(message) if message["content"].strip() else {**message, "content": _EMPTY_REPLY}


def _opening(
    observation: Observation, history: Sequence[Exchange], reply_format: str | None
) -> list[Message]:
    lines = [render_scenario(observation), *_progress(observation, history)]
    user = {"role": "user", "content": "\n".join(lines)}
    if reply_format is None:
        return [user]
    outlined = observation["difficulty"] == 1 and bool(
        catalogue.rules_of(observation).outline_tokens
    )
    briefing = [observation["task_description"], *[_OUTLINE_NOTE] * outlined, reply_format]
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
