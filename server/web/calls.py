"""A client's message as a call on its environment, and the observation as a reply."""

from collections.abc import Mapping
from copy import deepcopy
from typing import NamedTuple

from pydantic_core import from_json, to_json

from ...contracts.model import Json
from ...models import ValidatorAction, ValidatorObservation
from .. import referee
from ..core.encoding import encode_json
from ..core.episode import Episode
from ..core.options import read_options
from ..environment import NoEpisodeError, ValidatorEnvironment
from .stock import StockEnvironment

_BESIDE_THE_OBSERVATION = ("reward", "done")


class Reply(NamedTuple):
    """OpenEnv's `{observation, reward, done}`. Replies share the scene, so keeping one is cheap."""

    fields: bytes  # a JSON object
    scene: bytes | None  # another, with the rest of the observation
    reward: float | None
    done: bool

    def encode(self, opening: bytes = b"", closing: bytes = b"") -> bytes:
        """Joined in one go with what surrounds it, so that the scene is copied once."""
        fields, scene, reward = self.fields, self.scene, encode_json(self.reward)
        end = b',"reward":%b,"done":%b}%b' % (reward, b"true" if self.done else b"false", closing)
        start = opening + b'{"observation":'
        if scene is None:
            return b"".join((start, fields, end))
        return b"".join((start, fields[:-1], b",", memoryview(scene)[1:], end))

    def observation(self) -> dict[str, Json]:
        """As a client reads it, with `reward` and `done`."""
        return {**from_json(self.encode())["observation"], "reward": self.reward, "done": self.done}


class Played(NamedTuple):
    """One call that the environment answered."""

    before: Episode | None  # None if the call began the episode
    action: Mapping[str, Json] | None  # None for a reset
    after: Episode
    observation: ValidatorObservation
    reply: Reply
    options: Mapping[str, Json] | None = None  # of a reset, as the client sent them


async def reset(environment: ValidatorEnvironment, options: Mapping[str, Json]) -> Played:
    before = environment.episode
    try:
        if "self" in options:  # Python could not pass this one on, so it is refused here.
            read_options({"self": None}, ())
        observation = await environment.reset_async(**_lent(environment, options))
        return _played(environment, None, None, observation)._replace(options=options)
    except BaseException:
        environment.episode = before  # A subclass may fail after its base class has reset.
        raise


async def step(environment: ValidatorEnvironment, action: Mapping[str, Json]) -> Played:
    before = environment.episode
    try:
        if type(environment) is StockEnvironment:  # It takes the JSON object as it is.
            observation = await environment.step_async(action)
        else:
            observation = await environment.step_async(
                ValidatorAction.model_validate(_lent(environment, action))
            )
        return _played(environment, before, action, observation)
    except BaseException:
        environment.episode = before  # A refusal uses no step, even if a subclass failed late.
        raise


async def first_step(
    environment: ValidatorEnvironment, action: Mapping[str, Json], episode_id: str | None = None
) -> Played:
    """A step with no episode, which may name its task. A subclass always sees a reset first."""
    if not (task_name := referee.task_started_by(action)):
        raise NoEpisodeError
    options = {"task_name": task_name, "episode_id": episode_id}
    await reset(environment, options)
    try:
        return (await step(environment, action))._replace(before=None, options=options)
    except BaseException:
        environment.episode = None  # A refused step leaves no episode behind.
        raise


def _lent(environment: ValidatorEnvironment, sent: Mapping[str, Json]) -> Mapping[str, Json]:
    """A subclass may edit what it is given, but the store and the log need what was sent."""
    return sent if type(environment) is StockEnvironment else deepcopy(sent)


def _played(
    environment: ValidatorEnvironment,
    before: Episode | None,
    action: Mapping[str, Json] | None,
    observation: ValidatorObservation,
) -> Played:
    if (after := environment.episode) is None:
        raise TypeError(f"{type(environment).__name__}.reset must call super().reset.")
    if type(environment) is StockEnvironment:
        fields = vars(observation).copy()
        reward, done = fields.pop("reward"), fields.pop("done")
        reply = Reply(encode_json(fields), after.phase.scene, reward, done)
    else:
        left_out = {*_BESIDE_THE_OBSERVATION, *(() if observation.metadata else ("metadata",))}
        encoded = observation.model_dump_json(exclude=left_out).encode()
        reply = Reply(encoded, None, observation.reward, observation.done)
    return Played(before, action, after, observation, reply)


def encode_state(environment: ValidatorEnvironment) -> bytes:
    return to_json(environment.state)
