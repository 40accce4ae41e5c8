"""The tasks, and their reward."""

import asyncio
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import verifiers.v1 as vf
from pydantic import Field

from api_contract_validator.agents.errors import EnvironmentFailure
from api_contract_validator.agents.evaluation.config import TaskNames, task_names
from api_contract_validator.agents.rollout import Result, Rollout
from api_contract_validator.integrations.selection import Selection, check_gradable, episode_name
from api_contract_validator.server import catalogue, tools
from api_contract_validator.server.core.options import RewardMode

from .state import EpisodeData, EpisodeState

Trace = vf.Trace[Any, Any, Any]


class EpisodeTaskConfig(vf.TaskConfig):
    tools: bool = False
    """Play by tool calls over MCP, and not by written replies."""


class EpisodeTask(vf.Task[EpisodeData, EpisodeState, EpisodeTaskConfig]):
    @property
    def key(self) -> str:
        return episode_name(self.data.reset)

    @classmethod
    def toolsets(cls, config: EpisodeTaskConfig) -> list[vf.Toolset]:
        from .toolset import EpisodeTools  # Verifiers also runs that module as a program.

        return [EpisodeTools(vf.ToolsetConfig())] if config.tools else []

    async def setup(self, trace: Trace, runtime: vf.Runtime) -> None:
        await asyncio.to_thread(check_gradable, self.data.reset["task_name"])

    @vf.reward
    async def episode_reward(self, trace: Trace) -> float:
        """The sum of the rewards that the server would have paid."""
        if trace.state.failure:
            raise EnvironmentFailure(trace.state.failure)
        # `info` is saved with a trace and `state` is not, so a saved one is scored alike.
        if "episode" not in trace.info:
            result = trace.state.result or await asyncio.to_thread(self._play_replies, trace)
            trace.info["episode"] = asdict(result)
        played = trace.info["episode"]
        trace.record_metrics({name: float(played[name]) for name in _METRICS})
        trace.record_metric("cut_off", float(any(cut for _, cut in replies(trace))))
        return played["reward"]

    async def validate(self, runtime: vf.Runtime) -> bool:
        def oracle_is_perfect() -> bool:
            rollout = Rollout(self.data.reset)
            rollout.play_flawlessly()
            return rollout.finish().perfect

        return await asyncio.to_thread(oracle_is_perfect)

    def _play_replies(self, trace: Trace) -> Result:
        """For a trace that no episode answered, as under another `Env`, or with no tool call."""
        rollout = Rollout(self.data.reset)
        for text, cut_off in [] if self.config.tools else replies(trace):
            rollout.reply(text, cut_off=cut_off)
        return rollout.finish()


_METRICS = ("score", "progress", "perfect", "steps")


def replies(trace: Trace) -> list[tuple[str, bool]]:
    """What the model wrote, and whether the limit on tokens cut it off."""
    cut = {call.node for call in trace.calls if call.finish_reason == "length"}
    return [
        (node.message.content or "", index in cut)
        for index, node in enumerate(trace.nodes)
        if node.sampled
    ]


class EpisodeTasksetConfig(vf.TasksetConfig, Selection):
    tasks: TaskNames = Field(default_factory=lambda: task_names("contract"), min_length=1)
    reward_mode: RewardMode = "final"
    task: EpisodeTaskConfig = EpisodeTaskConfig()


class EpisodeTaskset(vf.Taskset[EpisodeTask, EpisodeTasksetConfig]):
    def load(self) -> Iterator[EpisodeTask]:
        for reset in self.config.resets():
            rollout = Rollout(reset)
            if self.config.task.tools:
                system, user = tools.INSTRUCTIONS, tools.briefing(rollout.observation)
            else:
                system, user = (message["content"] for message in rollout.prompt())
            data = EpisodeData(
                reset=reset,
                name=episode_name(reset),
                description=catalogue.tasks()[reset["task_name"]].summary,
                system_prompt=system,
                # As a message it goes in a file. A plain string must fit on a command line.
                prompt=[vf.UserMessage(content=user)],
            )
            yield EpisodeTask(data, self.config.task)
