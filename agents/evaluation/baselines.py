"""What a score is compared with: the oracle, and the best policy that does no reasoning."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from statistics import fmean

from ...server import catalogue
from ..oracle import oracle
from ..policies.lazy import LAZY_POLICIES
from ..policies.players import Player, PolicyPlayer, capped
from .details import Detail
from .records import EpisodeRecord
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

    def play(name: str) -> list[Detail]:
        player = capped(policy_player(name, len(episodes)), max_actions)
        played = play_all(episodes, player)
        return [Detail.of(record, threshold) for record in played]

    if not catalogue.family_of(episodes[0].problem.task_name).generated:
        episodes = episodes[:1]  # every seed is the same project
    first = LocalSession().reset(asdict(episodes[0].problem))
    lazy = {name: play(name) for name, policy in LAZY_POLICIES.items() if policy.suits(first)}
    best = max(lazy, key=lambda name: fmean(d.total_reward for d in lazy[name]), default=None)
    return Baselines(play("oracle"), best, lazy[best] if best else [])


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
