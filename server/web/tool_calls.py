"""A tool call on a served episode, whichever route it came by.

Tools read the environment's last reply and never the episode, so they show nothing that `/step`
did not show, even under a subclass that changes observations.
"""

from dataclasses import dataclass
from typing import Literal

from ...contracts.model import Json
from .. import tools
from ..core.family import Action
from .calls import Reply

# OpenEnv's names for why a call failed.
ErrorType = Literal["tool_not_found", "invalid_args", "execution_error"]


@dataclass(frozen=True, slots=True)
class ToolResult:
    text: str
    error: ErrorType | None
    reward: float | None
    done: bool

    @property
    def for_trainer(self) -> dict[str, Json]:
        return {"reward": self.reward, "done": self.done}

    def to_mcp(self) -> dict[str, Json]:
        """The reward is in `_meta`, which clients do not show to a model."""
        content = [{"type": "text", "text": self.text}]
        return {"content": content, "isError": bool(self.error), "_meta": self.for_trainer}


def listed_for_mcp(shown: Reply) -> dict[str, Json]:
    listed = [
        {
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool.input_schema,
            "annotations": {"readOnlyHint": not tool.uses_step, "openWorldHint": False},
        }
        for tool in tools.tools_for(shown.observation())
    ]
    return {"tools": listed}


def read_call(shown: Reply, name: Json, arguments: Json) -> Action | ToolResult:
    """The action to play for a call, or the call's result if it uses no step.

    A call is free only if its answer says nothing that the player has not been shown.
    """

    def free(text: str, error: ErrorType | None = None) -> ToolResult:
        return ToolResult(text, error, 0.0, shown.done)

    observation = shown.observation()
    if not isinstance(arguments, dict | None):
        return free("arguments must be a JSON object.", "invalid_args")
    try:
        tool = tools.find_tool(observation, name)
    except tools.UnknownTool as error:
        return free(str(error), "tool_not_found")
    if not tool.uses_step:
        if arguments:
            return free(f"{tool.name} takes no arguments.", "invalid_args")
        return free(tools.scenario_text(observation))
    if shown.done:
        return free(tools.ENDED, "execution_error")
    return tool.action(arguments or {})


def result_of_step(before: Reply, after: Reply) -> ToolResult:
    observation = after.observation()
    text = tools.answer(before.observation(), observation)
    error: ErrorType | None = "invalid_args" if observation["error"] else None
    return ToolResult(text, error, after.reward, after.done)
