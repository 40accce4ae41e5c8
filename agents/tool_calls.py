"""A task's tools in the form of OpenAI's chat API, and the actions that calls to them stand for."""

import json
from collections.abc import Mapping

from ..actions import unknown
from ..contracts.model import Json
from ..server.core.family import Action, Observation
from ..server.tools import Tool, tools_for
from .reply import can_be_sent

# An entry of a message's `tool_calls`: an `id`, and a `function` with `name` and `arguments`.
ToolCall = Mapping[str, Json]


class UnusableCall(ValueError):
    """The call stands for no action. The message is written for the model."""


def definitions(observation: Observation) -> list[dict[str, Json]]:
    """The `tools` of a request. They are the same all through an episode."""
    return [
        {
            "type": "function",
            "function": {
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.input_schema,
            },
        }
        for tool in _offered(observation).values()
    ]


def action_of(observation: Observation, call: ToolCall) -> Action:
    """Raises `UnusableCall`. Whether the arguments are right is for the environment to judge."""
    tools, name = _offered(observation), call["function"]["name"]
    if name not in tools:
        raise UnusableCall(unknown("tool", name, list(tools)))
    arguments = _arguments(call)
    if arguments is None:
        raise UnusableCall(f"The arguments of {name} are not a JSON object.")
    action = tools[name].action(arguments)
    if not can_be_sent(action):
        raise UnusableCall(f"The arguments of {name} are too large or too deep, or not plain JSON.")
    return action


def repeatable(call: ToolCall) -> ToolCall:
    """The call as later requests repeat it. Servers parse its arguments, and refuse broken ones."""
    try:
        if isinstance(json.loads(call["function"]["arguments"]), dict):
            return call
    except (ValueError, RecursionError):
        pass
    arguments = json.dumps(_arguments(call) or {})
    return {**call, "function": {**call["function"], "arguments": arguments}}


def _offered(observation: Observation) -> dict[str, Tool]:
    """The first message shows the scenario, so the tool that would show it is left out."""
    return {tool.name: tool for tool in tools_for(observation) if tool.uses_step}


def _arguments(call: ToolCall) -> dict[str, Json] | None:
    try:
        # As in a reply's text, a diff's line breaks may be left unescaped.
        value = json.loads(call["function"]["arguments"].strip() or "{}", strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
