"""Players choose the actions. A player is a policy written in Python, or a chat model."""

import contextlib
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Literal, Protocol

from ...contracts.model import Json
from ...server import catalogue
from .. import tool_calls
from ..errors import ModelError, RequestRefused
from ..oracle import DONE
from ..prompt import (
    Exchange,
    Message,
    Observation,
    Prompt,
    PromptForm,
    render_conversation,
    render_prompt,
    unplayed_calls,
)
from ..reply import has_thinking, parse_reply

# What becomes of a reply that runs into the limit on tokens. `retry` asks again with a higher
# limit and then fails. `malformed` makes the limit part of the test: the reply costs a step.
CutOffRule = Literal["retry", "malformed"]

# Each try doubles the limit on tokens, up to this multiple of MAX_TOKENS.
_MAX_FACTOR = 8
_MAX_FACTOR_FOR_REASONING = 64
_MAX_TRIES_IF_FILTERED = 4


@dataclass(frozen=True, slots=True)
class Situation:
    """All that a player may know."""

    observation: Observation
    history: tuple[Exchange, ...] = ()
    earlier: tuple[Observation, ...] = ()  # what was seen before each action of the history

    def prompt(self, form: PromptForm = "fresh", *, instructions: bool = True) -> Prompt:
        """A task that needs a conversation gets one even if `form` is `fresh`."""
        phases = catalogue.task_of(self.observation).phases
        if form == "fresh" and not any(rules.needs_conversation for rules in phases):
            return Prompt(render_prompt(self.observation, self.history, instructions=instructions))
        messages = render_conversation(
            (*self.earlier, self.observation),
            self.history,
            instructions=instructions,
            with_tools=form == "tools",
        )
        return Prompt(messages, tool_calls.definitions(self.observation) if form == "tools" else ())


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
    reasoning: str = ""  # if the endpoint sent it apart from the text
    reasons: bool = False  # also where the endpoint only counts the reasoning's tokens
    call_message: Message | None = None  # the whole message, if it calls tools
    refused: tuple[str, ...] = ()  # the parts of the request that the endpoint would not take


@dataclass(frozen=True, slots=True)
class Choice:
    action: Mapping[str, Json] | None  # None: the reply held no action
    completion: Completion | None = None
    fault: str | None = None  # why a tool call stands for no action


class Player(Protocol):
    def choose(self, situations: Sequence[Situation]) -> list[Choice]:
        """One choice for each situation. Several threads may call this at once."""


class ChatModel(Protocol):
    def complete(self, prompts: Sequence[Prompt], max_tokens: int) -> list[Completion]:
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


@dataclass(slots=True)
class ModelPlayer:
    """Never takes an action from an unfinished reply: the model might have gone on to change it."""

    model: ChatModel
    max_tokens: int
    instructions: bool = True
    cut_off: CutOffRule = "retry"
    form: PromptForm = "fresh"
    # Once reasoning has needed more room, later steps start with it, and waste no tries.
    _first_factor: int = field(default=1, init=False)

    def choose(self, situations: Sequence[Situation]) -> list[Choice]:
        waiting = [unplayed_calls(situation.history) for situation in situations]
        prompts = [
            situation.prompt(self.form, instructions=self.instructions)
            for situation, calls in zip(situations, waiting, strict=True)
            if not calls
        ]
        completions = iter(self._complete(prompts) if prompts else ())
        return [
            _called(s.observation, calls[0], None)
            if calls
            else self._read(s.observation, next(completions))
            for s, calls in zip(situations, waiting, strict=True)
        ]

    def _read(self, observation: Observation, completion: Completion) -> Choice:
        if completion.ending is not Ending.FINISHED:
            return Choice(None, completion)
        if completion.call_message and self.form == "tools":
            return _called(observation, completion.call_message["tool_calls"][0], completion)
        action = parse_reply(completion.text, observation["phase"])
        return Choice(action, replace(completion, call_message=None))

    def _complete(self, prompts: Sequence[Prompt]) -> list[Completion]:
        """Ask again for the unfinished replies. A completion's usage counts all its tries."""
        factor, completions = self._first_try(prompts)
        tries = 1
        while again := self._unusable(completions):
            worst = completions[again[0]]
            failure = self._failure(worst, self.max_tokens * factor)
            if worst.ending is Ending.FILTERED:
                if tries >= _MAX_TRIES_IF_FILTERED:
                    raise ModelError(failure)
            elif factor >= (_MAX_FACTOR_FOR_REASONING if _is_reasoning(worst) else _MAX_FACTOR):
                raise ModelError(failure)
            else:
                factor *= 2
            limit, tries = self.max_tokens * factor, tries + 1
            try:
                answers = self.model.complete([prompts[index] for index in again], limit)
            except ModelError as error:
                raise ModelError(f"{failure} Asking again with {limit} failed: {error}") from error
            for index, answer in zip(again, answers, strict=True):
                completions[index] = replace(answer, usage=completions[index].usage + answer.usage)
            if _is_reasoning(worst):
                self._first_factor = max(self._first_factor, min(factor, _MAX_FACTOR))
        return completions

    def _first_try(self, prompts: Sequence[Prompt]) -> tuple[int, list[Completion]]:
        if (factor := self._first_factor) > 1:
            # A longer prompt may leave less room in the model's context.
            with contextlib.suppress(RequestRefused):
                return factor, self.model.complete(prompts, self.max_tokens * factor)
        return 1, self.model.complete(prompts, self.max_tokens)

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


def _is_reasoning(unfinished: Completion) -> bool:
    """A reply that used up its tokens and has no text spent them on reasoning that is hidden."""
    text = unfinished.text
    return unfinished.reasons or has_thinking(text) or not text.strip()


def _called(
    observation: Observation, call: tool_calls.ToolCall, completion: Completion | None
) -> Choice:
    try:
        return Choice(tool_calls.action_of(observation, call), completion)
    except tool_calls.UnusableCall as fault:
        return Choice(None, completion, str(fault))
