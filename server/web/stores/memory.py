"""HTTP episodes in one worker's memory."""

from collections.abc import Callable

from cachetools import TTLCache

from ...environment import ValidatorEnvironment
from ..calls import Played
from .store import Stored


class MemoryStore:
    """When it is full, the episode that was stepped longest ago makes room.

    A worker plays one request of an episode at a time, so a step cannot lose a race here.
    """

    def __init__(
        self, new_environment: Callable[[], ValidatorEnvironment], capacity: int, ttl_s: float
    ) -> None:
        self._new_environment = new_environment
        self._episodes: TTLCache[str, Stored] = TTLCache(capacity, ttl_s)
        # A client that has no cookie yet is known by two keys.
        self._latest: TTLCache[str, str] = TTLCache(2 * capacity, ttl_s)

    def new_environment(self) -> ValidatorEnvironment:
        return self._new_environment()

    async def latest(self, client: str) -> str | None:
        return self._latest.get(client)

    async def forget(self, client: str) -> None:
        self._latest.pop(client, None)

    async def load(self, episode_id: str) -> Stored | None:
        return self._episodes.get(episode_id)

    def release(self, stored: Stored) -> None:
        """It never left."""

    async def add(
        self, stored: Stored, first: Played, request_id: str | None, replacing: Stored | None
    ) -> bool:
        if self._episodes.get(stored.episode_id) is not replacing:
            return False
        self._episodes[stored.episode_id] = stored
        self._latest.update(dict.fromkeys(stored.clients, stored.episode_id))
        return True

    async def append(self, stored: Stored, played: Played, request_id: str | None) -> bool:
        # Storing an entry again starts its time again.
        self._episodes[stored.episode_id] = stored
        for client in stored.clients:
            if latest := self._latest.get(client):
                self._latest[client] = latest
        return True

    async def close(self) -> None:
        self._episodes.clear()
