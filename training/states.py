"""The states that a model is trained on. All come from the `train` split."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import count, cycle, islice
from random import Random
from typing import TypedDict

from ..agents.lazy import LAZY_POLICIES
from ..agents.oracle import DONE, Action, oracle
from ..agents.players import Choice, Situation
from ..agents.prompt import Message, Observation, render_prompt
from ..agents.records import Playthrough, Problem
from ..agents.reply import format_action
from ..agents.runner import Game
from ..agents.sessions import LocalSession
from .reward import is_unfinished
from .settings import Settings

# Each stage has seeds of its own, and the low ones that `inference.py` plays are left for tuning.
_SEEDS_PER_STAGE = 10**6

# Policies whose mistakes are those of a model that knows the format and guesses.
_GUESSERS = ("constrained-fields", "differences", "rule-fields", "always-")
_GUESS_RATE = 0.6
_MAX_GUESSES = 3
_GUESSES_PER_POLICY = 8
# A state with nothing left to do but send DONE is learnt at once, and its groups have no variance.
_CLOSING_WEIGHT = 0.2


class Example(TypedDict):
    prompt: list[Message]
    reply: str


class Row(TypedDict):
    """`state` is JSON text, because a dataset would merge the keys of different actions."""

    prompt: list[Message]
    state: str


def problems(settings: Settings, stage: int) -> Iterator[Problem]:
    """Endless, with the tasks in turn."""
    first = (2 * settings.train_seed + stage) * _SEEDS_PER_STAGE
    for seed, task in zip(count(first), cycle(settings.train_tasks)):
        yield Problem(task, seed, settings.train_difficulty, "train")


def oracle_examples(settings: Settings) -> list[Example]:
    """The oracle's move, in one state of each episode.

    Shown only flawless play, a model learns to send DONE after any first move. GRPO then never
    samples a second try, and cannot reward one.
    """
    examples: list[Example] = []
    for problem in islice(problems(settings, stage=1), settings.warm_examples):
        state = _draw_state(problem)
        reply = format_action(oracle(state.observation))
        examples.append({"prompt": _prompt(state, settings), "reply": reply})
    return examples


def grpo_rows(settings: Settings) -> list[Row]:
    """One state from each episode."""
    rows: list[Row] = []
    size = settings.max_steps * settings.prompts_per_step
    for problem in islice(problems(settings, stage=2), size):
        state = _draw_state(problem)
        played = {"options": asdict(problem), "actions": [e.action for e in state.history]}
        rows.append({"prompt": _prompt(state, settings), "state": json.dumps(played)})
    return rows


def _prompt(state: Situation, settings: Settings) -> list[Message]:
    return render_prompt(state.observation, state.history, instructions=settings.instructions)


def _draw_state(problem: Problem) -> Situation:
    """From anywhere in an episode that is played with a mix of right moves and guesses."""
    rng = Random(problem.seed)
    act = _fallible_player(rng)
    game, states = Game(LocalSession(), Playthrough(problem)), []
    while not game.playthrough.done:
        states.append(game.situation)
        game.play(Choice(act(game.situation.observation)))
    weights = [1 if is_unfinished(state.observation) else _CLOSING_WEIGHT for state in states]
    return rng.choices(states, weights)[0]


def _fallible_player(rng: Random) -> Callable[[Observation], Action]:
    guesses = 0

    def act(observation: Observation) -> Action:
        nonlocal guesses
        if guesses == _MAX_GUESSES or not is_unfinished(observation) or rng.random() > _GUESS_RATE:
            return oracle(observation)
        guesses += 1
        options = list(_guesses(observation))
        return rng.choice(options) if options else oracle(observation)

    return act


def _guesses(observation: Observation) -> Iterator[Action]:
    """Each consumer alone, or what the guessers would try if the observation never changed."""
    if observation["phase"] == "tracing":
        for consumer in observation["service_graph"]["consumers"]:
            yield {"action_type": "trace_impact", "affected_services": [consumer["name"]]}
        return
    for name, policy in LAZY_POLICIES.items():
        if name.startswith(_GUESSERS) and policy.suits(observation):
            yield from islice(
                iter(partial(policy.player(), observation), DONE), _GUESSES_PER_POLICY
            )
