"""What the classifiers learn, and what their rankings are checked against."""

from dataclasses import replace

from ....server import referee, rubric
from ....server.core.episode import Episode
from ....server.core.phase import Phase
from ..lazy import answers, guessing
from ..lazy.graph import propose
from ..lazy.scene import Scene


def right_guesses(scene: Scene, phase: Phase) -> list[bool]:
    """For each of the scene's candidates, whether the phase's answers hold it."""
    names = scene.read(guessing.candidates)
    if scene.observation["phase"] == "detection":
        return [answers.violation_at(phase, path) is not None for path in names]
    if scene.observation["phase"] == "tracing":
        return [name in answers.affected(phase) for name in names]
    working = dict(answers.working_patches(phase))
    return [strategy in working for strategy in names]


def outcomes(scene: Scene, episode: Episode) -> list[float]:
    """How right a guess at each candidate is, from 0 to 1, in a new episode.

    A guided fix that fails can still mend most consumers, so it is rated by its reward: 0 is that
    of a fix which mends nothing, and 1 that of one which passes.
    """
    name = scene.observation["phase"]
    if name != "fix_proposal" or episode.options.mode == "single_turn":
        return list(map(float, right_guesses(scene, answers.keys_of(episode)[name])))
    index = episode.setup.task.phase_names.index(name)
    affected = sorted(answers.affected(episode.phases[index]))
    worst, best = rubric.CONSUMER_BROKEN.value * len(affected), rubric.FIX_VALIDATED.value
    rated = []
    for strategy in scene.read(guessing.candidates):
        proposal = propose(strategy, scene.observation, affected)
        played = referee.play(replace(episode, current=index), proposal)
        malformed = rubric.MALFORMED_PATCH in played.signals
        rated.append(0.0 if malformed else max(played.dense_return - worst, 0) / (best - worst))
    return rated


def traced_before(phase: str, episode: Episode) -> tuple[str, ...]:
    """The consumers that a whole trace would have shown before this phase."""
    names = episode.setup.task.phase_names
    if episode.options.mode == "single_turn" or "tracing" not in names[: names.index(phase)]:
        return ()
    return tuple(sorted(answers.affected(episode.phases[names.index("tracing")])))
