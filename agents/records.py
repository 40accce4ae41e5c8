"""What is kept of an episode."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..server.rubric import MIN_SCORE, tidy
from .players import Choice
from .prompt import Exchange, Observation

NO_ACTION = "The reply held no JSON action."


@dataclass(frozen=True, slots=True)
class Problem:
    """The reset options of an episode."""

    task_name: str
    seed: int
    difficulty: int
    split: str


@dataclass(frozen=True, slots=True)
class Step:
    action: Mapping[str, Any]
    reward: float
    signals: Mapping[str, float]
    feedback: str
    error: str | None
    score: float
    perfect: bool
    done: bool
    # These are about a model's reply.
    reply: str | None = None
    parsed: bool = True
    truncated: bool = False

    @property
    def exchange(self) -> Exchange:
        return Exchange(self.action, self.feedback)


def action_of(choice: Choice) -> Mapping[str, Any]:
    """A reply that did not parse is played as the empty action, which every phase refuses."""
    return {} if choice.action is None else choice.action


def signals_of(observations: Iterable[Observation]) -> dict[str, float]:
    """What each reward signal paid in all."""
    signals: dict[str, float] = {}
    for observation in observations:
        for entry in observation["reward_breakdown"]:
            signals[entry["signal"]] = tidy(signals.get(entry["signal"], 0.0) + entry["value"])
    return signals


def record_step(choice: Choice, observation: Observation) -> Step:
    parsed, completion = choice.action is not None, choice.completion
    return Step(
        action=action_of(choice),
        reward=observation["reward"],
        signals=signals_of([observation]),
        feedback=observation["feedback"] if parsed else NO_ACTION,
        error=observation["error"] if parsed else NO_ACTION,
        score=observation["score"],
        perfect=observation["perfect"],
        done=observation["done"],
        reply=completion.text if completion else None,
        parsed=parsed,
        truncated=completion.truncated if completion else False,
    )


@dataclass(frozen=True, slots=True)
class Playthrough:
    """An episode as far as it was played."""

    problem: Problem
    steps: tuple[Step, ...] = ()

    @property
    def done(self) -> bool:
        return bool(self.steps) and self.steps[-1].done

    @property
    def score(self) -> float:
        return self.steps[-1].score if self.steps else MIN_SCORE

    def succeeded(self, threshold: float) -> bool:
        return self.done and self.score >= threshold
