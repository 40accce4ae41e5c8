"""The answers that an episode holds. Policies may study them, but only on other seeds."""

from collections.abc import Iterator, Mapping
from functools import cache

from pydantic_core import from_json

from ....contracts.migration import STRATEGIES, passing_patch
from ....contracts.model import Json
from ....contracts.paths import place
from ....server import catalogue
from ....server.core.episode import Episode
from ....server.core.phase import Phase
from ....server.core.single_turn import SingleTurn
from ....server.domains.library import configured_library
from ....server.families.detection.grading import Detection
from ....server.families.incidents import INCIDENT
from ....server.fix_validator import Fixing
from ....server.impact_tracer import Tracing
from ....server.service_graph.levels import LEVELS
from .scene import Scene

# Far from the seeds that an audit or an evaluation plays.
_FIRST_STUDY_SEED = 10**12


def study_episodes(options: Mapping[str, Json], count: int) -> Iterator[Episode]:
    for seed in range(_FIRST_STUDY_SEED, _FIRST_STUDY_SEED + count):
        yield catalogue.start({**options, "seed": seed}, configured_library())


def scenes_of(episode: Episode) -> dict[str, Scene]:
    """Each phase of a new episode by name, as a player would be shown it."""
    fields = episode.changing_fields()
    return {
        name: Scene({**fields, **from_json(phase.scene), "phase": name})
        for name, phase in keys_of(episode).items()
    }


def keys_of(episode: Episode) -> dict[str, Phase]:
    """The guided phases of a new episode by name. They hold the answers, in either mode."""
    first = episode.phases[0]
    phases = first.guided if isinstance(first, SingleTurn) else episode.phases
    names = catalogue.tasks()[episode.options.task_name].phase_names
    return dict(zip(names, phases, strict=True))


@cache
def most_faults(task: str, difficulty: int) -> int:
    """The most faults, or affected consumers, that a single-turn scenario of the level has."""
    if catalogue.tasks()[task].kind == INCIDENT:
        return LEVELS[difficulty - 1].most_affected
    (guided,) = study_episodes({"task": task, "difficulty": difficulty}, 1)
    return int(guided.observation()["violations_remaining"])


def violation_at(phase: Phase, path: str) -> str | None:
    assert isinstance(phase, Detection)
    finding = phase.puzzle.by_place.get(place(path))
    return finding.violation_type if finding else None


def affected(phase: Phase) -> frozenset[str]:
    assert isinstance(phase, Tracing | Fixing)
    return phase.affected if isinstance(phase, Tracing) else frozenset(phase.release.affected)


def working_patches(phase: Phase) -> Iterator[tuple[str, Json]]:
    """Each strategy that is allowed and passes, with its patch. Each costs a replay."""
    assert isinstance(phase, Fixing)
    for strategy in STRATEGIES:
        if strategy not in phase.ruled_out and (patch := passing_patch(phase.release, strategy)):
            yield strategy, patch
