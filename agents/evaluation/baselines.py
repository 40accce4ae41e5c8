"""What a score is compared with: the oracle, and the best policy that does no reasoning."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from statistics import fmean

from ...server import catalogue
from ...server.rubric import tidy
from ..oracle import oracle
from ..policies.lazy import LAZY_POLICIES, LazyPolicy
from ..policies.players import Player, PolicyPlayer, capped
from .details import Detail
from .records import EpisodeRecord, Problem
from .runner import play_all
from .sessions import LocalSession
from .summary import BaselineSummary, grouped, summaries

POLICY_NAMES = ("oracle", *LAZY_POLICIES)

# A memorising policy is fitted on as many other seeds as it will play, but on no more than this.
_MAX_FITTING_SEEDS = 200
_BEST_OF_EACH_TASK = "each task's best"


@dataclass(frozen=True, slots=True)
class Baselines:
    """The baselines' episodes of one task. `lazy` is empty if no such policy suits the task."""

    oracle: Sequence[Detail]
    lazy_name: str | None
    lazy: Sequence[Detail]


def policy_player(name: str, seeds: int) -> Player:
    if name == "oracle":
        return PolicyPlayer(lambda: oracle)
    return PolicyPlayer(partial(LAZY_POLICIES[name].player, min(seeds, _MAX_FITTING_SEEDS)))


def play_baselines(
    episodes: Sequence[EpisodeRecord], max_actions: int | None, threshold: float
) -> Baselines:
    """Play one task's episodes. The best policy is the one with the highest mean return on them."""
    episodes = distinct(episodes)

    def details(records: Sequence[EpisodeRecord]) -> list[Detail]:
        return [Detail.of(record, threshold) for record in records]

    perfect = details(play_all(episodes, capped(policy_player("oracle", 1), max_actions)))
    names = suitable(LAZY_POLICIES, episodes[0].problem)
    if not names:
        return Baselines(perfect, None, [])
    players = {name: policy_player(name, len(episodes)) for name in names}
    best, played = best_player(players, episodes, max_actions)
    return Baselines(perfect, best, details(played))


def distinct(episodes: Sequence[EpisodeRecord]) -> Sequence[EpisodeRecord]:
    """Of one task's episodes. Every seed of a fixed project is the same."""
    is_generated = catalogue.family_of(episodes[0].problem.task_name).generated
    return episodes if is_generated else episodes[:1]


def suitable(policies: Mapping[str, LazyPolicy], problem: Problem) -> list[str]:
    first = LocalSession().reset(asdict(problem))
    return [name for name, policy in policies.items() if policy.suits(first)]


def best_player(
    players: Mapping[str, Player], episodes: Sequence[EpisodeRecord], max_actions: int | None
) -> tuple[str, list[EpisodeRecord]]:
    """The name of the first with the highest mean return on the episodes, and what it played."""
    played = ((name, play_all(episodes, capped(one, max_actions))) for name, one in players.items())
    return max(played, key=lambda each: fmean(map(_total_reward, each[1])))


def _total_reward(record: EpisodeRecord) -> float:
    return tidy(sum(step.reward for step in record.steps))


def summarise_baselines(
    baselines: Mapping[str, Baselines], details: Sequence[Detail]
) -> dict[str, BaselineSummary]:
    """For each task of `details`, and for each total whose tasks all have the baseline."""
    best = summaries([detail for task in baselines.values() for detail in task.oracle])
    lazy = summaries([detail for task in baselines.values() for detail in task.lazy])
    found = {}
    for name, group in grouped(details).items():
        tasks = {detail.task for detail in group}
        if not tasks <= baselines.keys():
            continue
        has_lazy = all(baselines[task].lazy for task in tasks)
        policy = baselines[name].lazy_name if name in tasks else _BEST_OF_EACH_TASK
        found[name] = BaselineSummary(
            oracle=best[name],
            no_reasoning=lazy[name] if has_lazy else None,
            no_reasoning_policy=policy if has_lazy else None,
        )
    return found
