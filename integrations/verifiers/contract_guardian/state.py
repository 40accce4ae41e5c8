"""What a rollout's episode, its tools and its reward share."""

from typing import Any

import verifiers.v1 as vf

from api_contract_validator.agents.rollout import Result


class EpisodeData(vf.TaskData):
    reset: dict[str, Any]  # the reset options, which the agent is never sent


class EpisodeState(vf.State):
    result: Result | None = None  # if the episode ended now
    failure: str | None = None  # of the sandbox, which must not become a reward
