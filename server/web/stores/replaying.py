"""Rebuild an episode from its entries. Whatever stops that is a `ReplayError`."""

from collections import deque
from dataclasses import replace

from pydantic import ValidationError
from pydantic_core import from_json

from ... import catalogue
from ...core.history import ReplayError
from ...core.threads import in_thread
from ...environment import ValidatorEnvironment
from .. import calls
from .entries import STORE_FORMAT, Header, Step
from .store import Stored


async def replay_header(environment: ValidatorEnvironment, entry: bytes) -> Stored:
    header = _read_header(entry)
    episode = await in_thread(lambda: catalogue.restore(header.options, header.scenario))
    setup = replace(episode.setup, hides_seed=header.hides_seed)
    environment.recording.episode = replace(episode, setup=setup)
    environment.recording.stored_outcomes = deque(header.outcomes)
    given = header.options if header.given is None else header.given
    played = await calls.reset(environment, given)
    environment.recording.stored_outcomes = None
    if played.after.options.model_dump() != episode.options.model_dump():
        raise ReplayError("the environment's reset starts another episode here")
    return Stored(
        episode.options.episode_id, environment, header.clients, played.reply, header.drew_id
    )


def _read_header(entry: bytes) -> Header:
    try:
        stored_format = from_json(entry).get("format")
        if stored_format == STORE_FORMAT:
            return Header.model_validate_json(entry)
    except (ValueError, AttributeError):
        raise ReplayError("its first entry is damaged") from None
    if stored_format == 1:
        raise ReplayError(
            "it is in format 1, which holds a seed and no scenario. Whoever runs the server can "
            "mend that with `contract-guardian upgrade redis://... --old-python PYTHON`"
        )
    raise ReplayError(f"its format is {stored_format}, and this server's is {STORE_FORMAT}")


async def replay_step(stored: Stored, entry: bytes) -> None:
    try:
        step = Step.model_validate_json(entry)
    except ValidationError:
        raise ReplayError("one of its steps is damaged") from None
    recording = stored.environment.recording
    recording.stored_outcomes = deque(step.outcomes)
    played = await calls.step(stored.environment, step.action)
    recording.stored_outcomes = None
    if step.seed not in (None, played.after.options.seed):
        raise ReplayError("one of its steps starts another scenario here")
    if step.reward not in (None, played.reply.reward):
        raise ReplayError("one of its steps earns another reward here")
    stored.count(played.reply, step.request_id)
