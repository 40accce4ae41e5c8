"""An Inspect AI task for each registered family, such as `api_contract_validator/detection`."""

from dataclasses import asdict
from functools import partial
from typing import Any

from anyio import CancelScope, to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    ModelOutput,
    get_model,
)
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolCall, ToolCallError, ToolInfo, ToolParams

from ..agents.errors import ModelError
from ..agents.rollout import Rollout
from ..server import catalogue
from ..server import tools as episode_tools
from ..server.core.family import Family
from ..server.core.options import DEFAULT_DIFFICULTY, SCENARIO_VERSION
from .selection import Selection, check_gradable, episode_name

_MESSAGES = {
    "system": ChatMessageSystem,
    "user": ChatMessageUser,
    "assistant": ChatMessageAssistant,
}
_SCORED = ("score", "reward", "progress", "perfect", "cut_off")
_RESULT = "episode"  # the key in a sample's store


@solver
def play_episode(tools: bool = False) -> Solver:
    """Play the sample's episode, by written replies or by tool calls."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        reset = state.metadata["reset"]
        await to_thread.run_sync(check_gradable, reset["task_name"])
        rollout = await to_thread.run_sync(Rollout, reset)
        try:
            await (_play_with_tools if tools else _play_with_replies)(state, rollout)
        finally:  # Inspect enforces its limits by raising, and scores the sample all the same.
            with CancelScope(shield=True):
                state.store.set(_RESULT, asdict(await to_thread.run_sync(rollout.finish)))
        return state

    return solve


async def _play_with_replies(state: TaskState, rollout: Rollout) -> None:
    while not rollout.done:
        prompt = rollout.prompt()
        state.messages = [_MESSAGES[one["role"]](content=one["content"]) for one in prompt]
        output = await _ask(state, [])
        await to_thread.run_sync(
            partial(rollout.reply, output.completion, cut_off=_is_cut_off(output))
        )


async def _play_with_tools(state: TaskState, rollout: Rollout) -> None:
    """Inspect's own tool loop refuses a faulty call for free, and the server charges for one."""
    offered = [
        ToolInfo(
            name=tool.name,
            description=tool.description,
            parameters=ToolParams.model_validate(tool.input_schema),
        )
        for tool in episode_tools.tools_for(rollout.observation)
    ]
    state.messages = [
        ChatMessageSystem(content=episode_tools.INSTRUCTIONS),
        ChatMessageUser(content=episode_tools.briefing(rollout.observation)),
    ]
    for _ in range(rollout.max_turns):
        output = await _ask(state, offered)
        if _is_cut_off(output) or not output.message.tool_calls:
            return
        for call in output.message.tool_calls:
            state.messages.append(await to_thread.run_sync(_answer, rollout, call))
        if rollout.done:
            return


def _answer(rollout: Rollout, call: ToolCall) -> ChatMessageTool:
    text, error = "", None
    if call.parse_error:  # On the server too, arguments that are no JSON object use no step.
        error = ToolCallError("parsing", call.parse_error)
    else:
        try:
            text = rollout.call(call.function, call.arguments)
        except episode_tools.UnknownTool as unknown:
            error = ToolCallError("parsing", str(unknown))
    return ChatMessageTool(content=text, tool_call_id=call.id, function=call.function, error=error)


async def _ask(state: TaskState, offered: list[ToolInfo]) -> ModelOutput:
    state.output = output = await get_model().generate(state.messages, offered)
    if output.stop_reason == "content_filter":
        raise ModelError("The endpoint filtered a reply, so the model cannot be scored on it.")
    if _is_cut_off(output):
        state.store.set("cut_off", True)
    state.messages.append(output.message)
    return output


def _is_cut_off(output: ModelOutput) -> bool:
    return output.stop_reason in ("max_tokens", "model_length")


@scorer(metrics={name: [mean(), stderr()] for name in _SCORED})
def episode() -> Scorer:
    """The environment's own numbers. `score` is the one that `inference.py` reports."""

    async def score(state: TaskState, target: Target) -> Score:
        if (result := state.store.get(_RESULT)) is None:
            raise ValueError("No episode was played. These tasks need their own solver.")
        measures = {**result, "cut_off": state.store.get("cut_off", False)}
        return Score(value={name: float(measures[name]) for name in _SCORED}, metadata=result)

    return score


def _register(family: Family) -> Any:
    def build(
        tasks: str | list[str] = family.name,
        seeds: int = 1,
        first_seed: int = 0,
        difficulty: int = DEFAULT_DIFFICULTY,
        split: str = "eval",
        mode: str = "guided",
        tools: bool = False,
    ) -> Task:
        given = {"tasks": tasks, "seeds": seeds, "first_seed": first_seed}
        given |= {"difficulty": difficulty, "split": split, "mode": mode}
        chosen = Selection.model_validate(given)
        own = catalogue.groups()[family.name]
        if others := [name for name in chosen.playable if name not in own]:
            raise ValueError(f"{others[0]} is not in {family.name}, which has {', '.join(own)}.")
        samples = [
            # The solver builds the scenario, so that `--limit` builds no more than it plays.
            Sample(
                catalogue.tasks()[reset["task_name"]].summary,
                id=episode_name(reset),
                metadata={"task_name": reset["task_name"], "reset": reset},
            )
            for reset in chosen.resets()
        ]
        return Task(samples, solver=play_episode(tools), scorer=episode(), version=SCENARIO_VERSION)

    return task(name=family.name)(build)


TASKS = {family.name: _register(family) for family in catalogue.registry().families}
