"""The best policy without reasoning, chosen on `train` seeds as the model's settings are."""

from dataclasses import asdict, replace
from statistics import fmean

from ..agents.evaluation.records import EpisodeRecord, Problem
from ..agents.evaluation.runner import play_all
from ..agents.evaluation.sessions import LocalSession
from ..agents.policies import learned
from ..agents.policies.lazy import LAZY_POLICIES
from ..agents.policies.lazy.answers import study_episodes
from ..agents.policies.players import Player, PolicyPlayer, capped

_FITTING_SEEDS = 300
# Neither played in an evaluation, nor studied by a policy.
_FIRST_SEED = 10**11


def best_blind_policy(like: Problem, seeds: int, max_actions: int | None) -> tuple[str, Player]:
    """Of the audit's policies, learned ones too, the one that returns most on so many seeds."""
    train = replace(like, split="train")
    policies = dict(LAZY_POLICIES)
    if learned.available() and learned.has_views(like.task_name):
        policies |= learned.learn(study_episodes(asdict(train), _FITTING_SEEDS)).policies()
    first = LocalSession().reset(asdict(train))
    players = {name: PolicyPlayer(one.player) for name, one in policies.items() if one.suits(first)}
    episodes = [EpisodeRecord(replace(train, seed=_FIRST_SEED + n)) for n in range(seeds)]

    def mean_return(name: str) -> float:
        played = play_all(episodes, capped(players[name], max_actions))
        return fmean(sum(step.reward for step in record.steps) for record in played)

    best = max(players, key=mean_return)
    return best, players[best]
