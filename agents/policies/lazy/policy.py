"""The shape of a policy that does no reasoning."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from random import Random

from ....server import catalogue
from ...oracle import DONE, Action, Observation
from .scene import Scene

DEFAULT_STUDY = 200
ANY_PHASE = "*"  # the key of a script that plays every phase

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


@dataclass(frozen=True, slots=True)
class LazyPolicy:
    summary: str
    scripts: Mapping[str, Script]  # by phase; where it has none, or its script ends, it sends DONE
    applies: Callable[[Observation], bool] = lambda observation: True

    def suits(self, observation: Observation) -> bool:
        """Whether the policy has anything to try in the episode that this observation begins."""
        phases = (ANY_PHASE, *catalogue.task_of(observation).phase_names)
        return any(phase in self.scripts for phase in phases) and self.applies(observation)

    def player(
        self, study: int = DEFAULT_STUDY, scenes: Mapping[str, Scene] | None = None
    ) -> Callable[[Observation], Action]:
        """A function from observation to action, good for one episode.

        Policies that play the same episode can share its `scenes`, by phase.
        """
        running: dict[str, Moves] = {}

        def act(observation: Observation) -> Action:
            phase = observation["phase"]
            try:
                if phase in running:
                    return running[phase].send(observation)
                script = self.scripts.get(phase) or self.scripts.get(ANY_PHASE)
                if script and self.applies(observation):
                    scene = scenes[phase] if scenes else Scene(observation)
                    phases = catalogue.task_of(observation).phase_names
                    means = Means(Random(observation["seed"]), study, scene, phases)
                    running[phase] = script(observation, means)
                    return next(running[phase])
            except StopIteration:
                pass
            return dict(DONE)

        return act
