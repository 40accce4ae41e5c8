"""Play one action on an episode. This is the edge at which a job runs in the sandbox."""

from collections.abc import Callable, Mapping

from ..actions import quote
from ..contracts.model import Json
from . import catalogue
from .core.episode import Episode
from .core.history import Outcome, ReplayError, as_recorded
from .core.jobs import Job
from .core.options import ResetError
from .core.recording import Recording


def play(
    episode: Episode,
    action: Mapping[str, Json],
    run_job: Callable[[Job], Json] = lambda job: job.run(),
) -> Episode:
    """The episode one step on. A `GraderError` passes through, and then no step was used."""
    rules = episode.rules
    move = catalogue.registry().reader.read(action, rules.graders, rules.may_be_empty)
    return episode.after(move, run_job)


def replay(episode: Episode, action: Mapping[str, Json], outcome: Outcome) -> Episode:
    """Play a stored step again. It runs no job, and pays what it paid. Raises `ReplayError`."""
    results = list(outcome.results)

    def stored_result(job: Job) -> Json:
        if not results:
            raise ReplayError("one of its steps needs a verdict that was not stored")
        return results.pop(0)

    if episode.done:
        return play(episode, action)
    try:
        return as_recorded(episode, play(episode, action, stored_result), outcome)
    except (KeyError, TypeError):
        raise ReplayError("one of its stored verdicts is damaged") from None


def play_recorded(episode: Episode, action: Mapping[str, Json], recording: Recording) -> Episode:
    """Replay the step if the recording holds its outcome, and otherwise play it and note that."""
    if recording.stored_outcomes is not None:
        if not recording.stored_outcomes:
            raise ReplayError("the environment takes more steps here than were stored")
        return replay(episode, action, recording.stored_outcomes.popleft())
    if recording.new_outcomes is None:
        return play(episode, action)
    results: list[Json] = []

    def run_and_keep(job: Job) -> Json:
        results.append(job.run())
        return results[-1]

    after = play(episode, action, run_and_keep)
    recording.new_outcomes.append(Outcome.of(after, results))
    return after


def task_started_by(action: Mapping[str, Json]) -> str | None:
    """The task that an action names for a caller with no episode, if it is one that may.

    Raises:
        ResetError: The task does not begin with a phase that takes this action.
    """
    kind, named = catalogue.registry().reader.kind_of(action), action.get("task_name")
    if not (kind and kind.starts_episode and named):
        return None
    valid = [task.name for task in catalogue.tasks().values() if kind in task.phases[0].graders]
    if named not in valid:
        raise ResetError(f"Unknown task_name {quote(named)}. Valid choices: {', '.join(valid)}.")
    return str(named)
