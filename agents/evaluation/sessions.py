"""One episode at a time, in process or on a server, with observations as plain JSON."""

import contextlib
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol

from ...contracts.model import Json
from ...debugging.grader import shared_grader
from ...sandbox.errors import GraderBusy, GraderError
from ...server import catalogue, referee
from ...server.core.episode import Episode
from ...server.core.history import Outcome, StoredScenario
from ..errors import EnvironmentFailure
from ..prompt import Observation

_BUSY_PAUSE_SECONDS = 0.1


class Session(Protocol):
    """Every failure is an `EnvironmentFailure`, never an observation."""

    def reset(self, options: Mapping[str, Json]) -> Observation: ...

    def step(self, action: Mapping[str, Json]) -> Observation: ...

    def close(self) -> None: ...


class LocalSession:
    """Plays in this process, without importing OpenEnv."""

    _episode: Episode

    def reset(self, options: Mapping[str, Json]) -> Observation:
        self._episode = catalogue.start(options)
        return self._episode.observation()

    def restore(
        self,
        options: Mapping[str, Json],
        scenario: StoredScenario,
        steps: Iterable[tuple[Mapping[str, Json], Outcome]],
    ) -> list[Observation]:
        """Take up a stored episode, and give every observation so far. Raises `ReplayError`."""
        self._episode = catalogue.restore(options, scenario)
        seen: list[Observation] = [self._episode.observation()]
        for action, outcome in steps:
            self._episode = referee.replay(self._episode, action, outcome)
            seen.append(self._episode.observation())
        return seen

    def step(self, action: Mapping[str, Json]) -> Observation:
        while True:
            try:
                self._episode = referee.play(self._episode, action)
            except GraderBusy:  # with this run's own diffs, so a place will come free
                time.sleep(_BUSY_PAUSE_SECONDS)
            except GraderError as error:
                raise EnvironmentFailure(f"A diff could not be graded. {error}") from error
            else:
                return self._episode.observation()

    def close(self) -> None:
        """There is nothing to release."""


def open_session(url: str | None = None) -> Session:
    if url is None:
        return LocalSession()
    from .remote import RemoteSession

    return RemoteSession(url)


def why_no_sandbox(url: str | None = None) -> str | None:
    """Why the environment cannot grade the debugging tasks, or None if it can."""
    if url is None:
        status = shared_grader().status()
        return None if status.available else status.reason
    from .remote import why_no_remote_sandbox

    return why_no_remote_sandbox(url)


@contextlib.contextmanager
def environment_at(url: str | None, image: str | None = None) -> Iterator[str | None]:
    """The address of a server that answers and holds our scenarios, or None for in process."""
    if url is None and image is None:
        yield None
        return
    from .remote import check_server, container

    with contextlib.nullcontext(url) if url else container(str(image)) as address:
        check_server(address)
        yield address
