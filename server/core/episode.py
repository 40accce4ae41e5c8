"""An episode as a frozen value: a pure function of its options, its moves and its jobs' results."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from pydantic_core import from_json

from ...actions import KEYWORD_MOVES, Done, Move
from ...contracts.model import Json
from .. import rubric
from ..rubric import Signal
from .family import Composed, PhaseRules, Scenario, Task
from .jobs import Job
from .moves import Malformed
from .options import ResetOptions
from .phase import Phase, Turn


@dataclass(frozen=True, slots=True)
class Setup:
    """What a reset settles."""

    task: Task
    options: ResetOptions
    scenario: Callable[[], Scenario]
    phases: tuple[Phase, ...]  # as they begin
    max_steps: int
    flawless_return: float
    # A second episode on the same seed would give this one's answers away.
    hides_seed: bool


@dataclass(frozen=True, slots=True)
class Episode:
    setup: Setup
    phases: tuple[Phase, ...]
    current: int = 0
    step_count: int = 0
    done: bool = False
    dense_return: float = 0.0
    had_mistake: bool = False
    # What the last step brought.
    reward: float | None = None
    signals: tuple[Signal, ...] = ()
    feedback: str = ""
    error: str | None = None

    @property
    def options(self) -> ResetOptions:
        return self.setup.options

    @property
    def max_steps(self) -> int:
        return self.setup.max_steps

    @property
    def flawless_return(self) -> float:
        return self.setup.flawless_return

    @property
    def phase(self) -> Phase:
        return self.phases[self.current]

    @property
    def rules(self) -> PhaseRules:
        return self.setup.task.phases[self.current]

    @property
    def score(self) -> float:
        return rubric.score(self.dense_return, self.setup.flawless_return)

    @property
    def progress(self) -> float:
        return rubric.tidy(sum([phase.progress for phase in self.phases]) / len(self.phases))

    @property
    def perfect(self) -> bool:
        return self.done and not self.had_mistake and all(phase.solved for phase in self.phases)

    @property
    def total_reward(self) -> float:
        """The sum of the rewards that were paid."""
        return self._paid_in_all(self.dense_return, self.done)

    def _paid_in_all(self, dense_return: float, done: bool) -> float:
        if self.setup.options.reward_mode == "dense":
            return dense_return
        return rubric.final_reward(dense_return, self.flawless_return) if done else 0.0

    def after(self, move: Move | Malformed, run_job: Callable[[Job], Json]) -> Self:
        """The episode one step on. `run_job` gives the result of a job that the move needs."""
        if self.done:
            error = "The episode has ended. Reset to start another."
            return replace(self, reward=0.0, signals=(), error=error)
        played = self._grade(move)
        if isinstance(played, Job):
            played = played.finish(run_job(played))
        if isinstance(played, Malformed):
            phase = self.rules.after_malformed(self.phase)
            turn = Turn(phase, (self.rules.malformed,), f"Malformed: {played.reason}")
            return self._pay(turn, played.reason)
        return self._pay(played, None)

    def _grade(self, move: Move | Malformed) -> Turn | Job | Malformed:
        graders = self.rules.graders
        if isinstance(move, Malformed):
            return move
        if grader := graders.get(type(move)):
            return grader(self.phase, move)
        if type(move) is Done:
            return self.phase.close(voluntarily=True)
        names = [name for kind in graders for name in kind.action_types]
        names += [word for word, meant in KEYWORD_MOVES.items() if type(meant) in graders]
        return Malformed(f"Wrong phase: {self.rules.name} takes {', '.join(names)} or DONE.")

    def _pay(self, turn: Turn, error: str | None) -> Self:
        phases = list(self.phases)
        phases[self.current] = turn.phase
        signals, feedback = turn.signals, turn.feedback
        current = self.current + turn.ends_phase
        if self.step_count + 1 == self.setup.max_steps and current < len(phases):
            # Phases never reached are closed too, or stalling would be cheaper than giving up.
            if self.setup.max_steps > 1:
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
        if self.setup.options.reward_mode == "final":
            reward = self._paid_in_all(dense_return, done)
        return type(self)(
            self.setup,
            tuple(phases),
            current=min(current, len(phases) - 1),
            step_count=self.step_count + 1,
            done=done,
            dense_return=dense_return,
            had_mistake=self.had_mistake or any(map(rubric.is_mistake, signals)),
            reward=reward,
            signals=signals,
            feedback=feedback,
            error=error,
        )

    def observation(self) -> dict[str, Json]:
        """Every field of `ValidatorObservation`, as a fresh JSON object."""
        scene = from_json(self.phase.scene)
        return {**self.changing_fields(), **scene, "reward": self.reward, "done": self.done}

    def changing_fields(self) -> dict[str, Json]:
        """The observation, less `reward`, `done` and the fields in `phase.scene`."""
        options = self.setup.options
        fields: dict[str, Json] = {
            "episode_id": options.episode_id,
            "task_name": options.task_name,
            "seed": self._shown_seed(),
            "difficulty": options.difficulty,
            "split": options.split,
            "mode": options.mode,
            "phase": self.rules.name,
            "feedback": self.feedback,
            "error": self.error,
            "step_count": self.step_count,
            "max_steps": self.setup.max_steps,
            "score": self.score,
            "progress": self.progress,
            "perfect": self.perfect,
            "reward_breakdown": [{"signal": s.name, "value": s.value} for s in self.signals],
            "violations_found": [],
            "violations_remaining": 0,
            "consumers_traced": [],
            "total_consumers": 0,
            "fix_validation_results": {},
            "test_results": {},
            "tool_output": "",
            "verdict": {},
        }
        for phase in self.phases[: self.current + 1]:
            fields.update(phase.results())
        return fields

    def state(self) -> dict[str, Json]:
        """The fields of `ValidatorState` that apply to this task."""
        fields: dict[str, Json] = {
            "episode_id": self.options.episode_id,
            "step_count": self.step_count,
            "task_name": self.options.task_name,
            "mode": self.options.mode,
            "phase": self.rules.name,
            "seed": self._shown_seed(),
            "score": self.score,
            "progress": self.progress,
            "done": self.done,
            "total_reward": self.total_reward,
        }
        for phase in self.phases:
            fields.update(phase.counters())
        return fields

    def _shown_seed(self) -> int | None:
        return None if self.setup.hides_seed and not self.done else self.setup.options.seed


def begin(task: Task, options: ResetOptions, composed: Composed) -> Episode:
    phases = composed.phases
    flawless_return = rubric.tidy(sum(phase.flawless_return for phase in phases))
    hides_seed = "seed" not in options.model_fields_set
    budget = task.max_steps(options.difficulty)
    return Episode(
        Setup(task, options, composed.scenario, phases, budget, flawless_return, hides_seed), phases
    )
