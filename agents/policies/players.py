"""Players choose the actions. A player is a policy written in Python, or a chat model."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Literal, Protocol

from ...contracts.model import Json
from ..errors import ModelError
from ..oracle import DONE
from ..prompt import Exchange, Message, Observation, render_prompt
from ..reply import parse_reply

# What becomes of a reply that runs into the limit on tokens. `retry` asks again with a higher
# limit and then fails. `malformed` makes the limit part of the test: the reply costs a step.
CutOffRule = Literal["retry", "malformed"]

# The limit on tokens of each try, as a multiple of MAX_TOKENS.
_LIMIT_FACTORS = (1, 2, 4, 8)


@dataclass(frozen=True, slots=True)
class Situation:
    """All that a player may know."""

    observation: Observation
    history: tuple[Exchange, ...] = ()
    earlier: tuple[Observation, ...] = ()  # what was seen before each action of the history


@dataclass(frozen=True, slots=True)
class Usage:
    """The token counts leave out `uncounted_requests`, for which the endpoint reported none."""

    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    uncounted_requests: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.requests + other.requests,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.uncounted_requests + other.uncounted_requests,
        )


class Ending(Enum):
    FINISHED = "finished"
    CUT_OFF = "cut off"  # by the limit on tokens
    FILTERED = "filtered"  # by the endpoint's content filter


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    ending: Ending
    usage: Usage


@dataclass(frozen=True, slots=True)
class Choice:
    action: Mapping[str, Json] | None  # None: the reply held no action
    completion: Completion | None = None


class Player(Protocol):
    def choose(self, situations: Sequence[Situation]) -> list[Choice]:
        """One choice for each situation. Several threads may call this at once."""


class ChatModel(Protocol):
    def complete(self, prompts: Sequence[list[Message]], max_tokens: int) -> list[Completion]:
        """One completion for each prompt, or a `ModelError`."""


Policy = Callable[[Observation], Mapping[str, Json]]


class PolicyPlayer:
    """Plays a policy written in Python. `begin` makes a fresh policy for each episode."""

    def __init__(self, begin: Callable[[], Policy]) -> None:
        self._begin = begin
        self._last = threading.local()

    def choose(self, situations: Sequence[Situation]) -> list[Choice]:
        return [Choice(self._act(situation)) for situation in situations]

    def _act(self, situation: Situation) -> Mapping[str, Json]:
        last, earlier = self._last, situation.earlier
        if not earlier or getattr(last, "observation", None) is not earlier[-1]:
            # This is not the episode that the thread played last. A policy may keep state, so
            # the fresh one is first shown the episode's earlier observations.
            last.policy = self._begin()
            for observation in earlier:
                last.policy(observation)
        last.observation = situation.observation
        policy: Policy = last.policy
        return policy(situation.observation)


@dataclass(frozen=True, slots=True)
class CappedPlayer:
    """Lets the player take `max_actions` actions, and then sends DONE until the episode ends."""

    player: Player
    max_actions: int

    def choose(self, situations: Sequence[Situation]) -> list[Choice]:
        asked = [s for s in situations if len(s.history) < self.max_actions]
        choices = iter(self.player.choose(asked) if asked else ())
        return [
            next(choices) if len(s.history) < self.max_actions else Choice(DONE) for s in situations
        ]


def capped(player: Player, max_actions: int | None) -> Player:
    return player if max_actions is None else CappedPlayer(player, max_actions)


@dataclass(frozen=True, slots=True)
class ModelPlayer:
    """Never takes an action from an unfinished reply: the model might have gone on to change it."""

    model: ChatModel
    max_tokens: int
    instructions: bool = True
    cut_off: CutOffRule = "retry"

    def choose(self, situations: Sequence[Situation]) -> list[Choice]:
        prompts = [
            render_prompt(s.observation, s.history, instructions=self.instructions)
            for s in situations
        ]
        return [
            Choice(parse_reply(completion.text, situation.observation["phase"]), completion)
            if completion.ending is Ending.FINISHED
            else Choice(None, completion)
            for situation, completion in zip(situations, self._complete(prompts), strict=True)
        ]

    def _complete(self, prompts: Sequence[list[Message]]) -> list[Completion]:
        """Ask again for the unfinished replies. A completion's usage counts all its tries."""
        completions = self.model.complete(prompts, self.max_tokens)
        limit = self.max_tokens
        for factor in _LIMIT_FACTORS[1:]:
            if not (again := self._unusable(completions)):
                break
            failure = self._failure(completions[again[0]], limit)
            limit = self.max_tokens * (factor if self.cut_off == "retry" else 1)
            try:
                answers = self.model.complete([prompts[index] for index in again], limit)
            except ModelError as error:
                raise ModelError(f"{failure} Asking again with {limit} failed: {error}") from error
            for index, answer in zip(again, answers, strict=True):
                completions[index] = replace(answer, usage=completions[index].usage + answer.usage)
        if again := self._unusable(completions):
            raise ModelError(self._failure(completions[again[0]], limit))
        return completions

    def _unusable(self, completions: Sequence[Completion]) -> list[int]:
        usable = {Ending.FINISHED} if self.cut_off == "retry" else {Ending.FINISHED, Ending.CUT_OFF}
        return [index for index, one in enumerate(completions) if one.ending not in usable]

    @staticmethod
    def _failure(completion: Completion, limit: int) -> str:
        if completion.ending is Ending.FILTERED:
            return "The endpoint filtered or refused a reply, so the model cannot be scored on it."
        return (
            f"A reply was cut off at {limit} tokens. Raise MAX_TOKENS. For a model that never "
            "stops, begin a new run with `--cut-off malformed`, which charges for such replies."
        )
