"""Judge a generated scenario from scratch, and compare the result with the generator's key."""

from pydantic_core import from_json

from ...debugging.grader import shared_grader
from ...server.core.episode import Episode
from ...server.core.family import DONE
from ...server.core.phase import Phase
from ...server.core.single_turn import SingleTurn
from ...server.families.detection.grading import Detection
from ...server.families.workspace.phase import Workspace
from ...server.families.workspace.scenarios import built_for
from ...server.fix_validator import Fixing
from ...server.impact_tracer import Tracing
from ...workspace.grader import shared_runner
from ..oracle import Action
from ..policies.lazy.answers import working_patches

_DRAWS = 3


def judged_from_scratch(episode: Episode) -> tuple[Phase, ...]:
    return episode.setup.task.restore(episode.setup.scenario()).phases


def agrees(generated: Phase, judged: Phase) -> bool:
    same_scene = generated.scene == judged.scene or from_json(generated.scene) == from_json(
        judged.scene
    )
    return same_scene and _key(generated) == _key(judged)


def breaks_as_meant(episode: Episode) -> bool:
    """Whether a workspace's change breaks whom its generator meant to, on each draw of traffic."""
    if not (isinstance(episode.phase, Workspace) and episode.phase.scenario.changed):
        return True
    confined = shared_grader().status().confined
    verdicts = shared_runner().ask(
        "review", episode.phase.scenario, confined=confined, draws=_DRAWS
    )
    meant = built_for(episode.options).victims
    return all(sorted(verdict["broken"]) == meant for verdict in verdicts)


def _key(phase: Phase) -> object:
    if isinstance(phase, SingleTurn):
        return list(map(_key, phase.guided))
    if isinstance(phase, Detection):
        return set(phase.puzzle.findings), dict(phase.puzzle.by_place)
    if isinstance(phase, Tracing):
        return phase.consumers, phase.affected
    if isinstance(phase, Fixing):
        return dict(phase.release.affected), dict(phase.ruled_out)
    return phase.flawless_return


def flawless_moves(judged: Phase) -> list[Action] | None:
    """The oracle's moves, read from a judgement that is already made.

    None for other families and for a single turn, which the oracle itself then plays.
    """
    if isinstance(judged, Detection):
        findings = judged.puzzle.findings
        reports = [
            {"field_path": f.field_path, "violation_type": f.violation_type} for f in findings
        ]
        return [*reports, DONE]
    if isinstance(judged, Tracing):
        return [{"action_type": "trace_impact", "affected_services": sorted(judged.affected)}]
    if isinstance(judged, Fixing):
        for strategy, patch in working_patches(judged):
            return [{"action_type": "propose_fix", "fix_strategy": strategy, "spec_patch": patch}]
        return [DONE]
    return None
