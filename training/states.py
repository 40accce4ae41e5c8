"""The states that a model is trained on. All come from the `train` split."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import count, cycle, islice
from random import Random
from typing import TypedDict

from ..agents.evaluation.records import EpisodeRecord, Problem
from ..agents.evaluation.runner import ActiveEpisode
from ..agents.evaluation.sessions import LocalSession
from ..agents.explain import worked_answer
from ..agents.oracle import DONE, Action, oracle
from ..agents.policies.lazy import LAZY_POLICIES
from ..agents.policies.players import Choice, Situation
from ..agents.prompt import Message, Observation, render_prompt
from ..agents.reply import format_action
from ..server import catalogue
from ..server.families.detection import PAYLOAD
from .reward import is_unfinished, state_text
from .settings import Settings

# Each stage trains on a range of seeds of its own. None uses the first range, which is the one
# that `inference.py` plays.
_SEEDS_PER_STAGE = 10**6
# A payload has a dozen kinds of rule to learn. Given an equal share of the worked answers, a small
# model has mastered tracing while it still guesses at payloads.
_PAYLOAD_TURNS = 4

# Policies whose mistakes are those of a model that knows the format and guesses.
_GUESSERS = ("constrained-fields", "differences", "rule-fields", "always-")
_GUESS_RATE = 0.6
_MAX_GUESSES = 3
_GUESSES_PER_POLICY = 8
# A state in which only DONE is left to send is drawn less often. The model learns it at once, and
# from then on all its replies earn the same and teach nothing.
_CLOSING_WEIGHT = 0.2


class Example(TypedDict):
    prompt: list[Message]
    reply: str


class Row(TypedDict):
    prompt: list[Message]
    state: str


def problems(settings: Settings, stage: int) -> Iterator[Problem]:
    """An endless run of problems, which takes the tasks in turn."""
    first = (2 * settings.train_seed + stage) * _SEEDS_PER_STAGE
    tasks = [task for task in settings.train_tasks for _ in range(_turns(task, settings))]
    for seed, task in zip(count(first), cycle(tasks)):
        yield Problem(task, seed, settings.train_difficulty, "train", settings.mode)


def _turns(task: str, settings: Settings) -> int:
    is_worked_payload = settings.mode == "single_turn" and catalogue.tasks()[task].kind == PAYLOAD
    return _PAYLOAD_TURNS if is_worked_payload else 1


def warm_examples(settings: Settings, size: int) -> list[Example]:
    """One example from each of the first episodes of the warm start's run of problems."""
    make = _worked_example if settings.mode == "single_turn" else _oracle_example
    return [make(one, settings) for one in islice(problems(settings, stage=1), size)]


def _worked_example(problem: Problem, settings: Settings) -> Example:
    observation = LocalSession().reset(asdict(problem))
    prompt = render_prompt(observation, instructions=settings.instructions)
    return {"prompt": prompt, "reply": worked_answer(observation, short=True)}


def _oracle_example(problem: Problem, settings: Settings) -> Example:
    """The oracle's move, in one state of a guided episode.

    Shown only flawless play, a model learns to send DONE after any first move. GRPO then never
    samples a second try, and cannot reward one.
    """
    state = _draw_state(problem)
    return {"prompt": _prompt(state, settings), "reply": format_action(oracle(state.observation))}


def guided_rows(settings: Settings) -> list[Row]:
    """One state from each episode."""
    rows: list[Row] = []
    size = settings.max_steps * settings.prompts_per_step
    for problem in islice(problems(settings, stage=2), size):
        state = _draw_state(problem)
        played = state_text(problem, [exchange.action for exchange in state.history])
        rows.append({"prompt": _prompt(state, settings), "state": played})
    return rows


def _prompt(state: Situation, settings: Settings) -> list[Message]:
    return state.prompt(instructions=settings.instructions).messages


def _draw_state(problem: Problem) -> Situation:
    """Play the episode with a mix of right moves and guesses, and pick one of its states."""
    rng = Random(problem.seed)
    act = _fallible_player(rng)
    episode, states = ActiveEpisode(LocalSession(), EpisodeRecord(problem)), []
    while not episode.record.done:
        states.append(episode.situation)
        episode.play(Choice(act(episode.situation.observation)))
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
    """In tracing, flag any one consumer. Otherwise, the first moves of the guessing policies."""
    if observation["phase"] == "tracing":
        for consumer in observation["service_graph"]["consumers"]:
            yield {"action_type": "trace_impact", "affected_services": [consumer["name"]]}
        return
    for name, policy in LAZY_POLICIES.items():
        if name.startswith(_GUESSERS) and policy.suits(observation):
            yield from islice(
                iter(partial(policy.player(), observation), DONE), _GUESSES_PER_POLICY
            )
