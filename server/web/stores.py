"""Where HTTP episodes wait between requests. A WebSocket session holds its own."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from cachetools import TTLCache

from ...contracts.model import Json
from ..episode import Episode
from ..repair import Grade


@dataclass(frozen=True, slots=True)
class Stored:
    episode: Episode
    revision: object  # the store's own mark of what it held when this was read


@dataclass(frozen=True, slots=True)
class Step:
    action: Mapping[str, Json]
    grade: Grade | None


class Store(Protocol):
    """There are no locks, so a worker that dies holds nothing up. Any call may raise `Refusal`."""

    async def add(self, episode: Episode, address: str, step: Step | None = None) -> None:
        """Keep a new episode, one `step` in if that is given, as the address's latest."""

    async def load(self, episode_id: str | None, address: str) -> Stored | None:
        """The episode with that id, or without one the address's latest."""

    async def advance(self, before: Stored, step: Step, after: Episode) -> bool:
        """Keep the step, unless the episode has changed since it was read."""

    async def close(self) -> None: ...


class MemoryStore:
    """When it is full, the episode that was used longest ago makes room."""

    def __init__(self, capacity: int, ttl_s: float) -> None:
        self._episodes: TTLCache[str, Episode] = TTLCache(capacity, ttl_s)
        self._latest: TTLCache[str, str] = TTLCache(capacity, ttl_s)

    async def add(self, episode: Episode, address: str, step: Step | None = None) -> None:
        self._episodes[episode.options.episode_id] = episode
        self._latest[address] = episode.options.episode_id

    async def load(self, episode_id: str | None, address: str) -> Stored | None:
        if episode_id is None and (episode_id := self._latest.get(address)):
            self._latest[address] = episode_id  # its time starts again
        episode = self._episodes.get(episode_id or "")
        return None if episode is None else Stored(episode, revision=episode)

    async def advance(self, before: Stored, step: Step, after: Episode) -> bool:
        if self._episodes.get(after.options.episode_id) is not before.revision:
            return False
        self._episodes[after.options.episode_id] = after
        return True

    async def close(self) -> None:
        self._episodes.clear()
