"""The conversation: each reply is a step, and the step's answer is the next user message."""

import asyncio

import verifiers.v1 as vf
from verifiers.v1.harnesses.null import NullHarnessConfig
from verifiers.v1.utils.loaders import harness_class

from api_contract_validator.agents.rollout import Rollout

from .taskset import EpisodeTask, replies


class EpisodeEnvConfig(vf.EnvConfig):
    # The model only talks, so it needs no container. Verifiers' own default is a cloud runtime.
    agent: vf.AgentConfig = vf.AgentConfig(
        harness=NullHarnessConfig(id="null"), runtime=vf.SubprocessConfig()
    )


class EpisodeEnv(vf.Env[EpisodeEnvConfig]):
    def __init__(self, config: EpisodeEnvConfig) -> None:
        harness = config.agent.harness.id if config.agent.harness else "bash"
        if harness_class(harness).EXECUTES_CODE and config.agent.runtime.type == "subprocess":
            raise ValueError(
                f"The {harness} harness would run the model's commands on this machine, where the "
                "oracle is. Set env.agent.runtime.type to a container, such as docker."
            )
        super().__init__(config)

    async def run(self, task: EpisodeTask, agents: vf.Agents) -> None:
        if task.config.tools:
            await agents.agent.run(task)
            return
        rollout = await asyncio.to_thread(Rollout, task.data.reset)
        async with agents.agent.interaction(task) as interaction:
            answer = None  # The task's prompt opens the conversation.
            while not (rollout.done or (segment := await interaction.turn(answer)).terminated):
                _, cut_off = replies(interaction.trace)[-1]
                answer = await asyncio.to_thread(rollout.reply, segment.last_reply, cut_off=cut_off)
            interaction.trace.state.result = await asyncio.to_thread(rollout.finish)
