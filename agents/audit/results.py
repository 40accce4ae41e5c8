"""What an audit measures, and what it finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from ...server import catalogue
from ...server.core.episode import Episode
from ...server.core.options import Mode
from ...server.domains.library import configured_library
from .estimates import Estimate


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
    mode: Mode = "guided"

    def options(self) -> dict[str, str | int | None]:
        return {key: getattr(self, key) for key in ("task", "difficulty", "split", "spec", "mode")}

    def start(self, seed: int) -> Episode:
        return catalogue.start({**self.options(), "seed": seed}, configured_library())


@dataclass(frozen=True, slots=True)
class Play:
    """Means over the seeds."""

    score: float
    total_reward: float
    perfect: float

    @staticmethod
    def of(episode: Episode) -> "Play":
        return Play(episode.score, episode.dense_return, episode.perfect)

    @staticmethod
    def mean(plays: Sequence["Play"]) -> "Play":
        return Play(
            fmean(play.score for play in plays),
            fmean(play.total_reward for play in plays),
            fmean(play.perfect for play in plays),
        )


@dataclass(frozen=True, slots=True)
class Measurement:
    cell: Cell
    oracle: Play
    misjudged: tuple[int, ...]  # the seeds whose key differs from a judgement from scratch
    distinct: float | None  # None for a debugging task, which is one project
    longest_prompt: int  # in tokens
    longest_outline: Mapping[str, int]  # by phase: at level 1, the same without the instructions
    policies: Mapping[str, Play] = field(default_factory=dict)
    # The share of incidents that each strategy can solve.
    solved_by: Mapping[str, float] = field(default_factory=dict)
    # By phase and view: how often a right guess is ranked above a wrong one of the same scenario.
    auc: Mapping[str, Mapping[str, Estimate]] = field(default_factory=dict)
    # By learned policy: its return, less that of a uniform guess.
    over_uniform: Mapping[str, Estimate] = field(default_factory=dict)
