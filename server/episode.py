"""An episode as a frozen value. It is a pure function of its options and its actions."""

from dataclasses import dataclass, replace
from typing import Self

from pydantic_core import from_json

from ..contracts.model import Json
from . import rubric
from .actions import Diff, Done, Hint, Malformed, Move, Proposal, Report, Trace
from .detection import Detection
from .fix_validator import Fixing
from .impact_tracer import Tracing
from .options import ResetOptions
from .phase import Phase, Turn
from .repair import Grade, Repair
from .rubric import Signal


@dataclass(frozen=True, slots=True)
class Episode:
    options: ResetOptions
    max_steps: int
    phases: tuple[Phase, ...]
    current: int = 0
    step_count: int = 0
    done: bool = False
    dense_return: float = 0.0
    blemished: bool = False
    # What the last step brought.
    reward: float | None = None
    signals: tuple[Signal, ...] = ()
    feedback: str = ""
    error: str | None = None

    @property
    def phase(self) -> Phase:
        return self.phases[self.current]

    @property
    def score(self) -> float:
        scores = [rubric.bounded_score(phase.share) for phase in self.phases]
        return rubric.tidy(sum(scores) / len(scores))

    @property
    def perfect(self) -> bool:
        return self.done and not self.blemished and all(phase.solved for phase in self.phases)

    @property
    def flawless_return(self) -> float:
        return rubric.tidy(sum(phase.flawless_return for phase in self.phases))

    def needs_grade(self, move: Move) -> bool:
        """Whether the move is a diff whose tests must be run before `after` can play it."""
        phase = self.phase
        return not self.done and isinstance(phase, Repair) and phase.takes(move)

    def after(self, move: Move, grade: Grade | None = None) -> Self:
        """The episode one step on."""
        if self.done:
            error = "The episode has ended. Reset to start another."
            return replace(self, reward=0.0, signals=(), error=error)

        played = _play(self.phase, move, grade)
        error_text = played.reason if isinstance(played, Malformed) else None
        if isinstance(played, Malformed):
            played = Turn(self.phase, (rubric.MALFORMED_ACTION,), f"Malformed: {played.reason}")

        phases = list(self.phases)
        phases[self.current] = played.phase
        signals, feedback = played.signals, played.feedback
        current = self.current + played.ends_phase
        if self.step_count + 1 == self.max_steps and current < len(phases):
            # Phases never reached are closed too, or stalling would be cheaper than giving up.
            feedback += " The step budget is spent."
            for index in range(current, len(phases)):
                closing = phases[index].close(voluntarily=False)
                phases[index] = closing.phase
                signals += closing.signals
            done, current = True, self.current
        else:
            done = current == len(phases)

        reward = rubric.total(signals)
        dense_return = rubric.tidy(self.dense_return + reward)
        if self.options.reward_mode == "final":
            reward = rubric.final_reward(dense_return, self.flawless_return) if done else 0.0
        return type(self)(
            options=self.options,
            max_steps=self.max_steps,
            phases=tuple(phases),
            current=min(current, len(phases) - 1),
            step_count=self.step_count + 1,
            done=done,
            dense_return=dense_return,
            blemished=self.blemished or any(map(rubric.is_blemish, signals)),
            reward=reward,
            signals=signals,
            feedback=feedback,
            error=error_text,
        )

    def progress(self) -> dict[str, Json]:
        """The observation, less `reward`, `done` and the fields in `phase.scene`."""
        options = self.options
        fields: dict[str, Json] = {
            "episode_id": options.episode_id,
            "task_name": options.task_name,
            "seed": options.seed,
            "difficulty": options.difficulty,
            "split": options.split,
            "phase": self.phase.name,
            "feedback": self.feedback,
            "error": self.error,
            "step_count": self.step_count,
            "max_steps": self.max_steps,
            "score": self.score,
            "perfect": self.perfect,
            "reward_breakdown": [{"signal": s.name, "value": s.value} for s in self.signals],
            "violations_found": [],
            "violations_remaining": 0,
            "consumers_traced": [],
            "total_consumers": 0,
            "fix_validation_results": {},
            "test_results": {},
        }
        for phase in self.phases[: self.current + 1]:
            fields.update(phase.progress())
        return fields

    def observation(self) -> dict[str, Json]:
        """Every field of `ValidatorObservation`, as a fresh JSON object."""
        scene = from_json(self.phase.scene)
        return {**self.progress(), **scene, "reward": self.reward, "done": self.done}

    def state(self) -> dict[str, Json]:
        """The fields of `ValidatorState` that apply to this task."""
        fields: dict[str, Json] = {
            "episode_id": self.options.episode_id,
            "step_count": self.step_count,
            "task_name": self.options.task_name,
            "phase": self.phase.name,
            "score": self.score,
            "done": self.done,
            "total_reward": self.dense_return,
        }
        for phase in self.phases:
            fields.update(phase.counters())
        return fields


def _play(phase: Phase, move: Move, grade: Grade | None) -> Turn | Malformed:
    match phase, move:
        case _, Malformed():
            return move
        case _, Done():
            return phase.close(voluntarily=True)
        case Detection(), Report():
            return phase.report(move)
        case Detection(), Hint():
            return phase.hint()
        case Tracing(), Trace():
            return phase.trace(move)
        case Fixing(), Proposal():
            return phase.propose(move)
        case Repair(), Diff() if not phase.takes(move):
            return Malformed(f"This episode's task is {phase.task_name}. Reset to play another.")
        case Repair(), Diff():
            if grade is None:
                raise ValueError("a diff is played together with its grade")
            return phase.apply(move, grade)
    return Malformed(f"Wrong phase: {phase.name} takes {phase.moves}.")
