"""Play one action on an episode. This is the edge at which a diff's tests are run."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import Future

from ..contracts.model import Json
from ..debugging.catalogue import load_project
from ..debugging.grader import Verdict, shared_grader
from ..debugging.patches import PatchError
from .actions import Diff, Move, read_action
from .catalogue import DEBUGGING_TASKS
from .episode import Episode
from .repair import Grade


def play(episode: Episode, action: Mapping[str, Json]) -> Episode:
    """The episode one step on. A `GraderError` passes through, and then no step was used."""
    move = read_action(action)
    return episode.after(move, grade(episode, move))


def grade(episode: Episode, move: Move) -> Grade | None:
    pending = _submit(episode, move)
    try:
        return pending.result() if pending else None
    except PatchError as error:
        return str(error)


async def grade_async(episode: Episode, move: Move) -> Grade | None:
    pending = _submit(episode, move)
    try:
        return await asyncio.wrap_future(pending) if pending else None
    except PatchError as error:
        return str(error)


def _submit(episode: Episode, move: Move) -> Future[Verdict] | None:
    if not (isinstance(move, Diff) and episode.needs_grade(move)):
        return None
    project = load_project(episode.options.task_name)
    return shared_grader().submit(project, move.text, hidden=move.submitted)


def task_started_by(action: Mapping[str, Json]) -> str | None:
    """The debugging task that a `submit_patch` names, for a caller who has no episode."""
    named = action.get("task_name") if action.get("action_type") == "submit_patch" else None
    return named if named in DEBUGGING_TASKS else None
