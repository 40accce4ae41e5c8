"""The best policy without reasoning, chosen on `train` seeds as the model's settings are."""

from dataclasses import asdict, replace

from ..agents.evaluation.baselines import best_player, suitable
from ..agents.evaluation.records import EpisodeRecord, Problem
from ..agents.policies.blind import blind_policies
from ..agents.policies.players import Player, PolicyPlayer

# Neither played in an evaluation, nor studied by a policy.
_FIRST_SEED = 10**11


def best_blind_policy(like: Problem, seeds: int, max_actions: int | None) -> tuple[str, Player]:
    """Of the audit's policies, learned ones too, the one that returns most on so many seeds."""
    train = replace(like, split="train")
    policies = blind_policies(train.task_name, asdict(train)).by_name
    players = {name: PolicyPlayer(policies[name].player) for name in suitable(policies, train)}
    episodes = [EpisodeRecord(replace(train, seed=_FIRST_SEED + n)) for n in range(seeds)]
    name, _ = best_player(players, episodes, max_actions)
    return name, players[name]
