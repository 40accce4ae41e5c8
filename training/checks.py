"""Play the trained model where it should fail, and where it was not trained."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Any

from ..agents.evaluation.agent import local_agent
from ..agents.evaluation.config import Variables
from ..agents.evaluation.files import replace_keeping_copy
from ..agents.evaluation.intervals import mean_of
from ..agents.oracle import Observation
from ..agents.policies.lazy import LAZY_POLICIES, UNIFORM_GUESS
from ..agents.policies.players import Player, Situation
from ..server import catalogue, referee
from ..server.core.episode import Episode
from ..server.core.options import DIFFICULTIES, ResetError
from ..server.domains.library import configured_library
from .results import CHECKS_NAME, Check, CheckName, Checks
from .settings import Settings
from .swapping import can_swap, mixed, renamed

# A higher level has about twice the candidates, and a worked answer has a line for each.
_ROOM_A_LEVEL_UP = 2


@dataclass(frozen=True, slots=True)
class _Trial:
    episode: Episode
    shown: Observation
    names: Mapping[str, str] = field(default_factory=dict)  # from those shown to the episode's


def write_checks(settings: Settings) -> None:
    found = []
    for name, trials in _trials(settings):
        if not trials:
            continue
        options = trials[0].episode.options
        room = _ROOM_A_LEVEL_UP if options.difficulty > settings.train_difficulty else 1
        player = _model(settings, room * settings.max_completion_tokens)
        guess = LAZY_POLICIES[UNIFORM_GUESS].player()
        guessed = [referee.play(one.episode, guess(one.episode.observation())) for one in trials]
        found.append(
            Check(
                name=name,
                task=options.task_name,
                episodes=len(trials),
                model=mean_of(_rewards(trials, player, settings.eval_batch_size // room**2 or 1)),
                guess=mean_of([episode.total_reward for episode in guessed]),
            )
        )
    text = Checks(checks=found).model_dump_json(indent=2)
    replace_keeping_copy(settings.results / CHECKS_NAME, text + "\n")


def _trials(settings: Settings) -> Iterator[tuple[CheckName, Sequence[_Trial]]]:
    count, level = settings.control_seeds, settings.train_difficulty
    for task in settings.scored_tasks:
        options = {"task_name": task, "mode": "single_turn", "split": settings.eval_split}
        episodes = [_start(options, seed, level) for seed in range(count)]
        if can_swap(episodes[0].observation()):
            donors = [_start(options, count + seed, level).observation() for seed in range(count)]
            pairs = [
                (own, own.observation(), other) for own, other in zip(episodes, donors, strict=True)
            ]
            yield "first_half_kept", [_Trial(own, mixed(a, b)[0]) for own, a, b in pairs]
            yield "second_half_kept", [_Trial(own, *mixed(b, a)) for own, a, b in pairs]
        yield "real_documents", _unchanged(_from_documents(options, level, count))
        if level + 1 in DIFFICULTIES:
            harder = [_start(options, seed, level + 1) for seed in range(-(-count // 4))]
            yield "next_level", _unchanged(harder)


def _start(options: Mapping[str, Any], seed: int, level: int) -> Episode:
    return catalogue.start({**options, "seed": seed, "difficulty": level}, configured_library())


def _unchanged(episodes: Sequence[Episode]) -> list[_Trial]:
    return [_Trial(episode, episode.observation()) for episode in episodes]


def _from_documents(options: Mapping[str, Any], level: int, count: int) -> list[Episode]:
    """From each document of `SPECS_DIR` that supports the task, in turn."""
    usable = []
    for name in configured_library().documents:
        try:
            _start({**options, "spec": name}, 0, level)
        except ResetError:
            continue
        usable.append(name)
    names = islice(cycle(usable), count)
    return [_start({**options, "spec": name}, seed, level) for seed, name in enumerate(names)]


def _model(settings: Settings, max_tokens: int) -> Player:
    variables = Variables.read().model_copy(
        update={
            **settings.model_dump(include={"dtype", "load_in_4bit"}),
            "temperature": 0,
            "max_tokens": max_tokens,
        }
    )
    return local_agent(
        variables,
        settings.base_model,
        str(settings.grpo_dir),
        instructions=settings.instructions,
        cut_off="malformed",
        form="fresh",
    ).player


def _rewards(trials: Sequence[_Trial], player: Player, batch_size: int) -> list[float]:
    rewards = []
    for start in range(0, len(trials), batch_size):
        batch = trials[start : start + batch_size]
        choices = player.choose([Situation(trial.shown) for trial in batch])
        for trial, choice in zip(batch, choices, strict=True):
            action = renamed(dict(choice.action or {}), trial.names)
            rewards.append(referee.play(trial.episode, action).total_reward)
    return rewards
