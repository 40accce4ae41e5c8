"""What the playground's routes are asked, and the episode that a question describes."""

from dataclasses import replace
from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ConfigDict, ValidationError

from ...actions import quote
from ...contracts.model import Json
from .. import referee
from ..core.episode import Episode
from ..core.jobs import Job
from .refusals import Refusal
from .wire import read_object


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    scenario: dict[str, Any]  # reset options
    actions: list[dict[str, Any]] = []  # those played so far


QuestionT = TypeVar("QuestionT", bound=Question)


class _NeedsSandbox(Exception):
    """The action would run code, which the playground's routes never do."""


async def read_question(request: Request, kind: type[QuestionT]) -> QuestionT:
    try:
        return kind.model_validate(read_object(await request.body()))
    except ValidationError as error:
        fault = error.errors()[0]
        where = quote(".".join(map(str, fault["loc"])))
        raise Refusal("VALIDATION_ERROR", f"{where}: {fault['msg']}.") from None


def replay(episode: Episode, actions: list[dict[str, Json]]) -> Episode:
    """The episode after the actions. One that would run code only uses its step."""

    def refuse(job: Job) -> Json:
        raise _NeedsSandbox

    for action in actions[: episode.max_steps]:
        try:
            episode = referee.play(episode, action, refuse)
        except _NeedsSandbox:
            episode = replace(episode, step_count=episode.step_count + 1)
    return episode
