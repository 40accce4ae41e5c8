"""The shape of a policy that does no reasoning."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from random import Random

from ....server import catalogue
from ...oracle import DONE, Action, Observation
from .scene import Scene

DEFAULT_STUDY = 200
ANY_PHASE = "*"  # the key of a script that plays every phase

# By phase: the single-turn answer that nothing is wrong.
NO_FAULTS: Mapping[str, Action] = {
    "detection": {"action_type": "report_violations", "violations": []},
    "tracing": {"action_type": "trace_impact", "affected_services": []},
}

# Yields actions for one phase, and is sent the observation that each brings.
Moves = Generator[Action, Observation, None]


@dataclass(frozen=True, slots=True)
class Means:
    """What a script may use beside the observation."""

    rng: Random
    study: int  # how many other seeds a memoriser is fitted on
    scene: Scene
    phases: tuple[str, ...]  # of the task


Script = Callable[[Observation, Means], Moves]


def phases_of(observation: Observation) -> tuple[str, ...]:
    """Those of the task's guided form. A single turn answers them all at once."""
    return catalogue.tasks()[observation["task_name"]].phase_names


def is_single_turn(observation: Observation) -> bool:
    return observation.get("mode") == "single_turn"


@dataclass(frozen=True, slots=True)
class LazyPolicy:
    summary: str
    scripts: Mapping[str, Script]  # by phase; where it has none, or its script ends, it sends DONE
    applies: Callable[[Observation], bool] = lambda observation: True

    def suits(self, observation: Observation) -> bool:
        """Whether the policy has anything to try in the episode that this observation begins."""
        phases = (ANY_PHASE, *phases_of(observation))
        return any(phase in self.scripts for phase in phases) and self.applies(observation)

    def player(
        self, study: int = DEFAULT_STUDY, scenes: Mapping[str, Scene] | None = None
    ) -> Callable[[Observation], Action]:
        """A function from observation to action, good for one episode.

        Policies that play the same episode can share its `scenes`, by phase.
        """
        running: dict[str, Moves] = {}

        def begin(observation: Observation) -> Moves:
            phase = observation["phase"]
            script = self.scripts.get(phase) or self.scripts.get(ANY_PHASE)
            if script and self.applies(observation):
                scene = scenes[phase] if scenes else Scene(observation)
                means = Means(Random(observation["seed"]), study, scene, phases_of(observation))
                yield from script(observation, means)

        def act(observation: Observation) -> Action:
            if is_single_turn(observation):
                return _single_answer(observation, begin)
            phase = observation["phase"]
            try:
                if phase in running:
                    return running[phase].send(observation)
                running[phase] = begin(observation)
                return next(running[phase])
            except StopIteration:
                return dict(DONE)

        return act


def _single_answer(observation: Observation, begin: Callable[[Observation], Moves]) -> Action:
    """The first move of each phase's script, as one action. A fix is told whom the trace named."""
    answer: Action = {}
    for phase in phases_of(observation):
        traced = answer.get("affected_services", [])
        seen = {**observation, "phase": phase, "consumers_traced": traced}
        answer |= next(begin(seen), NO_FAULTS.get(phase, DONE))
    return answer
