"""What a store or a transcript keeps of an episode: its scenario, and each step's outcome."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

from pydantic import BaseModel

from ...contracts.model import Json
from .. import rubric
from .episode import Episode
from .family import Scenario
from .options import SCENARIO_VERSION


class ReplayError(RuntimeError):
    """A stored episode cannot be played here. The message gives the cause, as a clause."""


class StoredScenario(BaseModel, frozen=True):
    version: int  # of the generator that made it
    digest: str
    content: dict[str, Json]

    @classmethod
    def of(cls, content: Scenario, version: int = SCENARIO_VERSION) -> Self:
        return cls(version=version, digest=_digest(content), content=content)

    def checked_content(self) -> Scenario:
        if self.version > SCENARIO_VERSION:
            raise ReplayError(
                f"its scenario is of version {self.version}, and this release knows only up to "
                f"{SCENARIO_VERSION}"
            )
        if _digest(self.content) != self.digest:
            raise ReplayError("its scenario is damaged: it does not match its digest")
        return self.content


def _digest(content: Scenario) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]


class Outcome(BaseModel, frozen=True, allow_inf_nan=False):
    """What one step brought. A replay repeats it, whatever today's engine makes of the action."""

    reward: float
    signals: Mapping[str, float]
    feedback: str
    error: str | None
    phase: str  # after the step
    done: bool
    results: list[Json] = []  # of its jobs in the sandbox

    @classmethod
    def of(cls, after: Episode, results: Sequence[Json] = ()) -> Self:
        return cls(
            reward=after.reward or 0.0,
            signals=rubric.total_by_name(after.signals),
            feedback=after.feedback,
            error=after.error,
            phase=after.rules.name,
            done=after.done,
            results=list(results),
        )


def as_recorded(before: Episode, replayed: Episode, outcome: Outcome) -> Episode:
    """The episode after a replayed step, with what that step was paid at the time."""
    if outcome.phase not in before.setup.task.phase_names:
        raise ReplayError(f"one of its steps is in the phase {outcome.phase}, which its task lacks")
    signals = tuple(rubric.Signal(name, value) for name, value in outcome.signals.items())
    # A move that only today's engine credits is left unmade, or its reward could never be earned.
    unpaid = _gains(replayed.signals) and not _gains(signals)
    return replace(
        replayed,
        phases=before.phases if unpaid else replayed.phases,
        current=before.setup.task.phase_names.index(outcome.phase),
        done=outcome.done,
        dense_return=rubric.tidy(before.dense_return + rubric.total(signals)),
        had_mistake=before.had_mistake or any(map(rubric.is_mistake, signals)),
        reward=outcome.reward,
        signals=signals,
        feedback=outcome.feedback,
        error=outcome.error,
    )


def _gains(signals: Sequence[rubric.Signal]) -> bool:
    return any(signal.value > 0 for signal in signals)
