"""The shape of a policy that does no reasoning."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from random import Random

from ..oracle import DONE, Action, Observation

DEFAULT_STUDY = 200

# Yields actions for one phase, and is sent the observation that each brings.
Moves = Generator[Action, Observation, None]


@dataclass(frozen=True, slots=True)
class Means:
    """What a script may use beside the observation."""

    rng: Random
    study: int  # how many other seeds a memoriser is fitted on


Script = Callable[[Observation, Means], Moves]


@dataclass(frozen=True, slots=True)
class LazyPolicy:
    summary: str
    scripts: Mapping[str, Script]  # by phase; where it has none, or its script ends, it sends DONE
    applies: Callable[[Observation], bool] = lambda observation: True

    def suits(self, observation: Observation) -> bool:
        """Whether the policy has anything to try in the episode that this observation begins."""
        cascade = observation["task_name"] == "multi_service_cascade_fix"
        phases = ("tracing", "fix_proposal") if cascade else (observation["phase"],)
        return any(phase in self.scripts for phase in phases) and self.applies(observation)

    def player(self, study: int = DEFAULT_STUDY) -> Callable[[Observation], Action]:
        """A function from observation to action, good for one episode."""
        running: dict[str, Moves] = {}

        def act(observation: Observation) -> Action:
            phase = observation["phase"]
            try:
                if phase in running:
                    return running[phase].send(observation)
                if phase in self.scripts and self.applies(observation):
                    means = Means(Random(observation["seed"]), study)
                    running[phase] = self.scripts[phase](observation, means)
                    return next(running[phase])
            except StopIteration:
                pass
            return dict(DONE)

        return act
