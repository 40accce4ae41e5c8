"""Play the trained model where it should fail, and where it was not trained."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import cycle, islice
from typing import Any

from ..agents.evaluation.files import replace_keeping_copy
from ..agents.evaluation.intervals import mean_of
from ..agents.oracle import Observation
from ..agents.policies.lazy import LAZY_POLICIES, UNIFORM_GUESS
from ..agents.policies.local_model import LocalModel
from ..agents.policies.players import ChatModel, ModelPlayer, Player, Situation
from ..agents.prompt import render_prompt
from ..server import catalogue, referee
from ..server.core.episode import Episode
from ..server.core.options import DIFFICULTIES, ResetError
from ..server.domains.library import configured_library
from .results import CHECKS_NAME, Check, CheckName, Checks, read_checks
from .settings import Settings
from .swapping import can_swap, mixed, renamed

# A higher level has about twice the candidates, and a worked answer has a line for each.
_ROOM_A_LEVEL_UP = 2
_PLAYED_WITH = {"base_model", "dtype", "load_in_4bit", "max_completion_tokens"}


@dataclass(frozen=True, slots=True)
class _Trial:
    episode: Episode
    shown: Observation
    names: Mapping[str, str] = field(default_factory=dict)  # from those shown to the episode's


def write_checks(settings: Settings) -> None:
    """Each check is saved as it ends, and is not played again while its inputs are the same."""
    saved = {check.digest: check for check in read_checks(settings.output_dir)}
    weights = hashlib.sha256((settings.grpo_dir / "adapter_model.safetensors").read_bytes())
    load, found = cache(partial(_model, settings)), []
    for name, trials in _trials(settings):
        if not trials:
            continue
        inputs = weights.copy()
        inputs.update(_inputs(settings, name, trials).encode())
        if (digest := inputs.hexdigest()) not in saved:
            saved[digest] = _check(settings, name, trials, load(), digest)
            unfinished = settings.output_dir / f"{CHECKS_NAME}.part"
            unfinished.write_text(_text(list(saved.values())), encoding="utf-8")
            unfinished.replace(settings.output_dir / CHECKS_NAME)
        found.append(saved[digest])
    replace_keeping_copy(settings.results / CHECKS_NAME, _text(found))


def _text(checks: list[Check]) -> str:
    return Checks(checks=checks).model_dump_json(indent=2) + "\n"


def _inputs(settings: Settings, name: CheckName, trials: Sequence[_Trial]) -> str:
    prompts = [render_prompt(one.shown, instructions=settings.instructions) for one in trials]
    return json.dumps([name, settings.model_dump_json(include=_PLAYED_WITH), prompts])


def _check(
    settings: Settings, name: CheckName, trials: Sequence[_Trial], model: ChatModel, digest: str
) -> Check:
    options = trials[0].episode.options
    room = _ROOM_A_LEVEL_UP if options.difficulty > settings.train_difficulty else 1
    max_tokens = room * settings.max_completion_tokens
    player = ModelPlayer(model, max_tokens, settings.instructions, cut_off="malformed")
    guess = LAZY_POLICIES[UNIFORM_GUESS].player()
    guessed = [referee.play(one.episode, guess(one.episode.observation())) for one in trials]
    return Check(
        name=name,
        task=options.task_name,
        episodes=len(trials),
        model=mean_of(_rewards(trials, player, settings.eval_batch_size // room**2 or 1)),
        guess=mean_of([episode.total_reward for episode in guessed]),
        digest=digest,
    )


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


def _model(settings: Settings) -> ChatModel:
    adapter = str(settings.grpo_dir)
    return LocalModel(
        settings.base_model, adapter, settings.dtype, settings.load_in_4bit, temperature=0
    )


def _rewards(trials: Sequence[_Trial], player: Player, batch_size: int) -> list[float]:
    rewards = []
    for start in range(0, len(trials), batch_size):
        batch = trials[start : start + batch_size]
        choices = player.choose([Situation(trial.shown) for trial in batch])
        for trial, choice in zip(batch, choices, strict=True):
            action = renamed(dict(choice.action or {}), trial.names)
            rewards.append(referee.play(trial.episode, action).total_reward)
    return rewards
