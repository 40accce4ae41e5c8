"""What a score is read against: the oracle, and the best policy that does no reasoning."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from statistics import fmean

from .lazy import LAZY_POLICIES
from .oracle import oracle
from .players import Player, PolicyPlayer, capped
from .records import Playthrough, Problem
from .runner import play_all
from .scores import Detail
from .sessions import LocalSession

POLICY_NAMES = ("oracle", *LAZY_POLICIES)

# A memoriser is fitted on as many other seeds as are played, up to this.
_MAX_STUDY = 200


@dataclass(frozen=True, slots=True)
class Baselines:
    """For the episodes of one task."""

    oracle: Sequence[Detail]
    lazy_name: str
    lazy: Sequence[Detail]


def policy_player(name: str, seeds: int) -> Player:
    if name == "oracle":
        return PolicyPlayer(lambda: oracle)
    return PolicyPlayer(partial(LAZY_POLICIES[name].player, min(seeds, _MAX_STUDY)))


def play_baselines(problems: Sequence[Problem], max_actions: int | None) -> Baselines:
    """The best policy is the one with the highest mean return on these very episodes."""

    def play(name: str) -> list[Detail]:
        player = capped(policy_player(name, len(problems)), max_actions)
        played = play_all([Playthrough(problem) for problem in problems], player)
        return [Detail.of(playthrough, threshold=1) for playthrough in played]

    first = LocalSession().reset(asdict(problems[0]))
    lazy = {name: play(name) for name, policy in LAZY_POLICIES.items() if policy.suits(first)}
    best = max(lazy, key=lambda name: fmean(detail.total_reward for detail in lazy[name]))
    return Baselines(play("oracle"), best, lazy[best])
