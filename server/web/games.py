"""Start and play episodes for the server: slow work off the event loop, and every move logged."""

import asyncio
from collections.abc import Mapping

from ...contracts.model import Json
from ...debugging.errors import GraderUnavailable
from ...debugging.grader import SandboxStatus, shared_grader
from .. import catalogue, referee
from ..actions import quote, read_action
from ..episode import Episode
from ..library import Library
from ..repair import Grade
from .logs import EpisodeLog
from .refusals import Refusal
from .stores import Step, Store, Stored


async def sandbox_status() -> SandboxStatus:
    return await asyncio.to_thread(shared_grader().status)


async def build_episode(options: Mapping[str, Json], library: Library) -> Episode:
    if options.get("spec") is None:
        return catalogue.start(options, library)
    # A user's document can be of any size.
    return await asyncio.to_thread(catalogue.start, options, library)


async def _begin(options: Mapping[str, Json], library: Library) -> Episode:
    episode = await build_episode(options, library)
    if episode.options.task_name in catalogue.DEBUGGING_TASKS:
        status = await sandbox_status()
        if not status.available:
            raise GraderUnavailable(status.reason)
    return episode


class Games:
    """A WebSocket session keeps its own episode and passes it in; HTTP episodes are stored."""

    def __init__(self, library: Library, store: Store, log: EpisodeLog) -> None:
        self._library = library
        self._store = store
        self._log = log

    async def reset(self, options: Mapping[str, Json]) -> Episode:
        episode = await _begin(options, self._library)
        self._log.started(episode)
        return episode

    async def step(self, episode: Episode | None, action: Mapping[str, Json]) -> Episode:
        if episode is None:
            return await self._step_unstarted(action, address=None)
        move = read_action(action)
        grade = await referee.grade_async(episode, move) if episode.needs_grade(move) else None
        after = episode.after(move, grade)
        self._log.stepped(episode, action, after)
        return after

    async def reset_stored(self, options: Mapping[str, Json], address: str) -> Episode:
        episode = await _begin(options, self._library)
        await self._store.add(episode, address)
        self._log.started(episode)
        return episode

    async def find_stored(self, episode_id: str | None, address: str) -> Stored:
        if stored := await self._store.load(episode_id, address):
            return stored
        which = "for this address" if episode_id is None else quote(episode_id)
        message = f"There is no episode {which}, or it has expired. POST /reset to start one."
        raise Refusal("NO_EPISODE", message)

    async def step_stored(
        self, episode_id: str | None, address: str, action: Mapping[str, Json]
    ) -> Episode:
        """A step that loses a race is played again on top of the winner, with the same verdict."""
        if episode_id is None and _names_a_task(action):
            return await self._step_unstarted(action, address)
        move = read_action(action)
        grades: dict[str, Grade | None] = {}  # by task: a reset can give the id to another
        while True:
            stored = await self.find_stored(episode_id, address)
            before = stored.episode
            episode_id, task = before.options.episode_id, before.options.task_name
            if before.needs_grade(move) and task not in grades:
                grades[task] = await referee.grade_async(before, move)
            step = Step(action, grades.get(task))
            after = before.after(move, step.grade)
            if before.done or await self._store.advance(stored, step, after):
                self._log.stepped(before, action, after)
                return after

    async def _step_unstarted(self, action: Mapping[str, Json], address: str | None) -> Episode:
        """Nothing is kept before the verdict, so that a refused diff leaves no episode behind."""
        if not _names_a_task(action):
            raise Refusal("NO_EPISODE", "This session has no episode. Reset to start one.")
        if not (task := referee.task_started_by(action)):
            valid = ", ".join(catalogue.DEBUGGING_TASKS)
            message = f"Unknown task_name {quote(action['task_name'])}. Valid choices: {valid}."
            raise Refusal("VALIDATION_ERROR", message)
        before, move = await _begin({"task_name": task}, self._library), read_action(action)
        step = Step(action, await referee.grade_async(before, move))
        after = before.after(move, step.grade)
        if address is not None:
            await self._store.add(after, address, step)
        self._log.started(before)
        self._log.stepped(before, action, after)
        return after


def _names_a_task(action: Mapping[str, Json]) -> bool:
    return action.get("action_type") == "submit_patch" and bool(action.get("task_name"))
