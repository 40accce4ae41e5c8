"""Whoever chooses the actions: a policy written in Python, or a chat model."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..contracts.model import Json
from .oracle import DONE
from .prompt import Exchange, Message, Observation, render_prompt
from .reply import parse_reply


@dataclass(frozen=True, slots=True)
class Situation:
    """All that a player may know."""

    observation: Observation
    history: tuple[Exchange, ...] = ()
    earlier: tuple[Observation, ...] = ()  # what was seen before each action of the history


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    truncated: bool = False  # it ran into the limit on tokens


@dataclass(frozen=True, slots=True)
class Choice:
    action: Mapping[str, Json] | None  # None: the reply held no action
    completion: Completion | None = None


class Player(Protocol):
    def choose(self, situations: Sequence[Situation]) -> list[Choice]:
        """One choice for each situation. Several threads may call this at once."""


class ChatModel(Protocol):
    def complete(self, prompts: Sequence[list[Message]]) -> list[Completion]:
        """One completion for each prompt, or a `ModelError`."""


Policy = Callable[[Observation], Mapping[str, Json]]


class PolicyPlayer:
    """Plays a policy written in Python. `begin` gives one that is good for one episode."""

    def __init__(self, begin: Callable[[], Policy]) -> None:
        self._begin = begin
        self._last = threading.local()

    def choose(self, situations: Sequence[Situation]) -> list[Choice]:
        return [Choice(self._act(situation)) for situation in situations]

    def _act(self, situation: Situation) -> Mapping[str, Json]:
        last, earlier = self._last, situation.earlier
        if not earlier or getattr(last, "observation", None) is not earlier[-1]:
            # A policy may remember things, so in a resumed episode it is shown what it missed.
            last.policy = self._begin()
            for observation in earlier:
                last.policy(observation)
        last.observation = situation.observation
        policy: Policy = last.policy
        return policy(situation.observation)


@dataclass(frozen=True, slots=True)
class CappedPlayer:
    """Lets the player take so many actions, and then sends DONE for it until the episode ends."""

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
    model: ChatModel
    instructions: bool = True

    def choose(self, situations: Sequence[Situation]) -> list[Choice]:
        prompts = [
            render_prompt(s.observation, s.history, instructions=self.instructions)
            for s in situations
        ]
        return [
            Choice(parse_reply(completion.text, situation.observation["phase"]), completion)
            for situation, completion in zip(situations, self.model.complete(prompts), strict=True)
        ]
