"""The one phase of a single-turn episode: one answer, which earns from 0 to 1."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace

from ...contracts.model import Json
from .. import rubric
from ..rubric import Signal
from .phase import Phase, Turn


@dataclass(frozen=True, slots=True)
class SingleTurn:
    """Until it is answered, all but its scene is the same whatever the right answer is."""

    scene: bytes
    # The first states of the task's guided phases on this scenario. They hold the answer key.
    guided: tuple[Phase, ...]
    shown: Mapping[str, Json] = field(default_factory=dict)  # fields of the observation
    counts: Mapping[str, int | bool] = field(default_factory=dict)  # fields of the state
    progress: float = 0.0

    @property
    def solved(self) -> bool:
        return self.progress == 1

    @property
    def flawless_return(self) -> float:
        return 1.0

    def answered(
        self,
        signals: tuple[Signal, ...],
        feedback: str,
        shown: Mapping[str, Json],
        counts: Mapping[str, int | bool],
    ) -> Turn:
        after = replace(
            self,
            shown={**self.shown, **shown},
            counts={**self.counts, **counts},
            progress=rubric.total(signals),
        )
        return Turn(after, signals, feedback, ends_phase=True)

    def close(self, *, voluntarily: bool) -> Turn:
        return Turn(self, (), "No answer was given.", ends_phase=True)

    def results(self) -> dict[str, Json]:
        return deepcopy(dict(self.shown))

    def counters(self) -> dict[str, int | bool]:
        return dict(self.counts)
