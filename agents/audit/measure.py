"""Play one task at one difficulty with the oracle and with every policy that suits it."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from statistics import fmean

from pydantic_core import from_json

from ...contracts.model import Json
from ...server import catalogue, referee
from ...server.episode import Episode
from ...server.library import configured_library
from ...server.outline import estimate_tokens
from ..lazy import LAZY_POLICIES
from ..oracle import Action, Observation, oracle_plan, working_fixes
from ..prompt import render_prompt

_PROSE = ("description", "title", "version", "example", "examples", "default")


@dataclass(frozen=True, slots=True)
class Cell:
    """What to measure."""

    task: str
    difficulty: int
    split: str
    seeds: int
    with_policies: bool = True
    tokenizer: str | None = None
    spec: str | None = None


@dataclass(frozen=True, slots=True)
class Play:
    """Means over the seeds."""

    score: float
    total_reward: float
    perfect: float


@dataclass(frozen=True, slots=True)
class Measurement:
    cell: Cell
    oracle: Play
    distinct: float | None  # None for a debugging task, which is one project
    longest_prompt: int  # in tokens
    longest_outline: Mapping[str, int]  # by phase: at level 1, the same without the instructions
    policies: Mapping[str, Play]
    solved_by: Mapping[str, float]  # the share of incidents that each strategy can solve


def measure(cell: Cell) -> Measurement:
    count_tokens = token_counter(cell.tokenizer)
    endings: defaultdict[str, list[Play]] = defaultdict(list)
    contracts = set()
    solved_by: Counter[str] = Counter()
    outlines: dict[str, int] = {}
    prompt = 0

    def oracle(observation: Observation) -> list[Action]:
        nonlocal prompt
        messages = render_prompt(observation)
        prompt = max(prompt, sum(count_tokens(message["content"]) for message in messages))
        if cell.difficulty == 1:
            phase = observation["phase"]
            outlines[phase] = max(outlines.get(phase, 0), count_tokens(messages[-1]["content"]))
        if observation["phase"] == "fix_proposal" and cell.with_policies:
            solved_by.update(working_fixes(observation).keys())
        return oracle_plan(observation)

    for seed in range(cell.seeds):
        options = {"task": cell.task, "difficulty": cell.difficulty, "split": cell.split}
        start = catalogue.start({**options, "seed": seed, "spec": cell.spec}, configured_library())
        first = start.observation()
        contracts.add(contract_digest(first))
        endings["oracle"].append(_play_out(start, oracle))
        for name, policy in LAZY_POLICIES.items():
            if cell.with_policies and policy.suits(first):
                endings[name].append(_play_out(start, _one_at_a_time(policy.player(cell.seeds))))

    plays = {name: _mean(results) for name, results in endings.items()}
    return Measurement(
        cell,
        plays.pop("oracle"),
        None if cell.task in catalogue.DEBUGGING_TASKS else len(contracts) / cell.seeds,
        prompt,
        outlines,
        plays,
        {strategy: count / cell.seeds for strategy, count in sorted(solved_by.items())},
    )


def _one_at_a_time(act: Callable[[Observation], Action]) -> Callable[[Observation], list[Action]]:
    return lambda observation: [act(observation)]


def _play_out(episode: Episode, plan: Callable[[Observation], list[Action]]) -> Play:
    scenes = cache(from_json)
    while not episode.done:
        for action in plan({**scenes(episode.phase.scene), **episode.progress()}):
            episode = referee.play(episode, action)
    return Play(episode.score, episode.dense_return, episode.perfect)


def _mean(plays: list[Play]) -> Play:
    return Play(
        fmean(play.score for play in plays),
        fmean(play.total_reward for play in plays),
        fmean(play.perfect for play in plays),
    )


def contract_digest(observation: Observation) -> str:
    """Equal for two scenarios whose documents differ only in prose, examples and order of keys."""
    graph = observation["service_graph"]
    documents = [graph[f"producer_spec_{v}"] for v in ("v1", "v2")] if graph else None
    bare = _without_prose(documents or observation["api_spec"])
    return hashlib.sha256(json.dumps(bare, sort_keys=True).encode()).hexdigest()


def _without_prose(value: Json, *, names: bool = False) -> Json:
    if isinstance(value, list):
        return sorted((_without_prose(item) for item in value), key=repr)
    if not isinstance(value, dict):
        return value
    return {
        key: _without_prose(item, names=key == "properties" and not names)
        for key, item in value.items()
        if names or key not in _PROSE
    }


@cache
def token_counter(name: str | None) -> Callable[[str], int]:
    if name is None:
        return estimate_tokens
    try:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_pretrained(name)
    except Exception as error:  # the library raises no narrower type
        raise ValueError(f"The tokenizer {name} cannot be loaded: {error}") from None
    return lambda text: len(tokenizer.encode(text))
