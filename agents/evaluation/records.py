"""What is kept of an episode."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from pydantic import FiniteFloat

from ...server import catalogue
from ...server.core.history import Outcome, StoredScenario
from ...server.core.options import Mode
from ...server.rubric import MIN_SCORE, Signal, total_by_name
from ..policies.players import Choice, Ending, Usage
from ..prompt import Exchange, Observation

NO_ACTION = "The reply held no JSON action."
CUT_OFF = "The reply was cut off at the limit on tokens."


@dataclass(frozen=True, slots=True)
class Problem:
    """The reset options of an episode."""

    task_name: str
    seed: int
    difficulty: int
    split: str
    mode: Mode = "guided"

    def __str__(self) -> str:
        where = self.split if self.mode == "guided" else f"{self.split}, {self.mode}"
        return f"{self.task_name} (seed {self.seed}, difficulty {self.difficulty}, {where})"


class Attempt(NamedTuple):
    """Names an episode of a run, which may play one problem several times."""

    problem: Problem
    sample: int = 0


@dataclass(frozen=True, slots=True)
class Step:
    """`score` and `task_succeeded` are None, and `phase` is empty, only in format 1."""

    action: Mapping[str, Any]
    reward: FiniteFloat
    signals: Mapping[str, FiniteFloat]
    feedback: str
    error: str | None
    score: FiniteFloat | None
    progress: FiniteFloat
    perfect: bool
    task_succeeded: bool | None  # False while the task has a fix that has not passed
    done: bool
    phase: str = ""  # after the step
    results: list[Any] = field(default_factory=list)  # the sandbox's verdicts
    # The rest describe a model's reply.
    reply: str | None = None
    reasoning: str | None = None
    call_message: dict[str, Any] | None = None  # with the first step of a reply that calls tools
    refused: tuple[str, ...] = ()
    parsed: bool = True
    truncated: bool = False
    usage: Usage = field(default_factory=Usage)

    @property
    def exchange(self) -> Exchange:
        written = None if self.reply is None else {"role": "assistant", "content": self.reply}
        return Exchange(self.action, self.feedback, self.call_message or written)

    @property
    def outcome(self) -> Outcome:
        return Outcome(**{name: getattr(self, name) for name in Outcome.model_fields})


def action_of(choice: Choice) -> Mapping[str, Any]:
    """A reply that did not parse is played as the empty action, which every phase refuses."""
    return {} if choice.action is None else choice.action


def signals_of(observations: Iterable[Observation]) -> dict[str, float]:
    """What each reward signal paid in all."""
    entries = (entry for observation in observations for entry in observation["reward_breakdown"])
    return total_by_name(Signal(entry["signal"], entry["value"]) for entry in entries)


def record_step(choice: Choice, observation: Observation) -> Step:
    parsed, completion = choice.action is not None, choice.completion
    truncated = completion is not None and completion.ending is Ending.CUT_OFF
    why_unparsed = choice.fault or (CUT_OFF if truncated else NO_ACTION)
    return Step(
        action=action_of(choice),
        reward=observation["reward"],
        signals=signals_of([observation]),
        feedback=observation["feedback"] if parsed else why_unparsed,
        error=observation["error"] if parsed else why_unparsed,
        done=observation["done"],
        phase=observation["phase"],
        results=catalogue.rules_of(observation).job_results(observation),
        reply=completion.text if completion else None,
        reasoning=(completion.reasoning or None) if completion else None,
        call_message=completion.call_message if completion else None,
        refused=completion.refused if completion else (),
        parsed=parsed,
        truncated=truncated,
        usage=completion.usage if completion else Usage(),
        **_measures(observation),
    )


def measured_again(step: Step, observation: Observation) -> Step:
    """A saved step, with the measures of the observation that replaying it gave."""
    return replace(step, **_measures(observation))


def _measures(observation: Observation) -> dict[str, Any]:
    return {
        "score": observation["score"],
        "progress": observation["progress"],
        "perfect": observation["perfect"],
        "task_succeeded": catalogue.tasks()[observation["task_name"]].succeeded(observation),
    }


@dataclass(frozen=True, slots=True)
class EpisodeRecord:
    """An episode as far as it was played."""

    problem: Problem
    steps: tuple[Step, ...] = ()
    # Only an episode that was read from a transcript holds one. Others are made from their seed.
    scenario: StoredScenario | None = None
    sample: int = 0

    @property
    def attempt(self) -> Attempt:
        return Attempt(self.problem, self.sample)

    @property
    def done(self) -> bool:
        return bool(self.steps) and self.steps[-1].done

    @property
    def score(self) -> float:
        score = self.steps[-1].score if self.steps else MIN_SCORE
        if score is None:
            raise ValueError("An episode of a format-1 transcript has no score until replayed.")
        return score

    def succeeded(self, threshold: float) -> bool:
        return self.done and self.score >= threshold and bool(self.steps[-1].task_succeeded)
