"""HTTP episodes in Redis, where any worker can rebuild them from their options and actions.

An episode is one list: a header, then an entry for each step. Every entry is unique, so the last
one says exactly which history a worker's rebuilt copy stands for.
"""

import contextlib
import hashlib
import logging
import secrets
from collections.abc import Iterator
from dataclasses import asdict

from cachetools import TTLCache
from pydantic import TypeAdapter
from pydantic_core import from_json, to_json
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from ...contracts.model import Json
from ..actions import read_action
from ..episode import Episode
from ..library import Library
from ..options import SCENARIO_VERSION, ResetError
from .games import build_episode
from .refusals import Refusal
from .stores import Step, Stored

# Raise it when an entry's layout changes.
STORE_FORMAT = 1

KEY_PREFIX = "contract-guardian"
_TIMEOUT_SECONDS = 3
_STEP = TypeAdapter(Step)

# Append, unless the last entry is no longer the expected one. A call that is repeated because its
# answer was lost finds its own entry, so no step is applied twice.
_APPEND = """
local last = redis.call('LINDEX', KEYS[1], -1)
if last and redis.sha1hex(last) == ARGV[1] then
    redis.call('RPUSH', KEYS[1], ARGV[2])
    return redis.call('EXPIRE', KEYS[1], ARGV[3])
end
return redis.call('LPOS', KEYS[1], ARGV[2]) and 1 or 0
"""


class RedisStore:
    def __init__(self, url: str, library: Library, cached: int, ttl_s: int) -> None:
        pool = BlockingConnectionPool.from_url(
            url,
            timeout=_TIMEOUT_SECONDS,
            socket_timeout=_TIMEOUT_SECONDS,
            socket_connect_timeout=_TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), retries=1),  # for connections that a restart left dead
        )
        self._redis = Redis.from_pool(pool)
        self._append = self._redis.register_script(_APPEND)
        self._library = library
        self._ttl_s = ttl_s
        self._rebuilt: TTLCache[str, Stored] = TTLCache(cached, ttl_s)
        self._reachable = True

    async def add(self, episode: Episode, address: str, step: Step | None = None) -> None:
        episode_id = episode.options.episode_id
        entries = [_entry({**_identity(episode), "options": asdict(episode.options)})]
        entries += [_entry(_STEP.dump_python(step))] if step else []
        key = _episode_key(episode_id)
        with self._reaching_redis():
            async with self._redis.pipeline() as together:
                together.delete(key)
                together.rpush(key, *entries)
                together.expire(key, self._ttl_s)
                together.set(_latest_key(address), episode_id, ex=self._ttl_s)
                await together.execute()
        self._remember(episode, entries[-1])

    async def load(self, episode_id: str | None, address: str) -> Stored | None:
        if episode_id is None:
            with self._reaching_redis():
                latest = await self._redis.getex(_latest_key(address), ex=self._ttl_s)
            if not isinstance(latest, bytes):
                return None
            episode_id = latest.decode()
        known = self._rebuilt.get(episode_id)
        entries = await self._entries(episode_id, known.episode.step_count if known else 0)
        if known and entries and _mark(entries[0]) == known.revision:
            episode = known.episode
        else:
            entries = await self._entries(episode_id, 0) if known else entries
            if not entries:
                return None
            episode = await self._restart(from_json(entries[0]))
        for entry in entries[1:]:
            step = _STEP.validate_json(entry)
            episode = episode.after(read_action(step.action), step.grade)
        return self._remember(episode, entries[-1])

    async def advance(self, before: Stored, step: Step, after: Episode) -> bool:
        key, entry = _episode_key(after.options.episode_id), _entry(_STEP.dump_python(step))
        with self._reaching_redis():
            appended = await self._append([key], [str(before.revision), entry, self._ttl_s])
        if appended:
            self._remember(after, entry)
        return bool(appended)

    async def close(self) -> None:
        await self._redis.aclose()

    async def _entries(self, episode_id: str, start: int) -> list[bytes]:
        with self._reaching_redis():
            entries: Json = await self._redis.lrange(_episode_key(episode_id), start, -1)
        return list(entries)

    async def _restart(self, header: Json) -> Episode:
        """Replaying actions against another scenario would pay the wrong rewards."""
        if header.get("format") != STORE_FORMAT:
            raise _incompatible(f"its format is {header.get('format')}, not {STORE_FORMAT}")
        if (version := header["scenario_version"]) != SCENARIO_VERSION:
            raise _incompatible(f"its scenario version is {version}, not {SCENARIO_VERSION}")
        try:
            episode = await build_episode(header["options"], self._library)
        except ResetError as error:
            raise _incompatible(str(error).removesuffix(".")) from None
        if header["scene"] != _identity(episode)["scene"]:
            raise _incompatible("the same options give another scenario here")
        return episode

    def _remember(self, episode: Episode, last_entry: bytes) -> Stored:
        stored = self._rebuilt[episode.options.episode_id] = Stored(episode, _mark(last_entry))
        return stored

    @contextlib.contextmanager
    def _reaching_redis(self) -> Iterator[None]:
        """Clients are not told the error, which names the store's address."""
        try:
            yield
        except (RedisError, OSError) as error:
            if self._reachable:
                logging.getLogger(__name__).warning("The episode store failed: %s", error)
            self._reachable = False
            message = (
                "The episode store is not answering. When it is back, step_count in /state shows "
                "whether this request reached it."
            )
            raise Refusal("STORE_UNAVAILABLE", message) from error
        self._reachable = True


def _episode_key(episode_id: str) -> str:
    return f"{KEY_PREFIX}:episode:{episode_id}"


def _latest_key(address: str) -> str:
    return f"{KEY_PREFIX}:latest:{address}"


def _identity(episode: Episode) -> dict[str, Json]:
    scene = _mark(b"".join(phase.scene for phase in episode.phases))
    return {"format": STORE_FORMAT, "scenario_version": SCENARIO_VERSION, "scene": scene}


def _entry(fields: dict[str, Json]) -> bytes:
    return to_json({**fields, "nonce": secrets.token_hex(8)})


def _mark(data: bytes) -> str:
    """SHA-1, because it is the digest that a Redis script can compute."""
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()


def _incompatible(reason: str) -> Refusal:
    message = f"This server cannot continue that episode: {reason}. POST /reset to start another."
    return Refusal("EPISODE_INCOMPATIBLE", message)
