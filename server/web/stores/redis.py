"""HTTP episodes in Redis, where any worker can rebuild one by replaying its entries."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from functools import partial

from cachetools import TTLCache
from redis.asyncio import Redis
from redis.exceptions import RedisError

from ....contracts.model import Json
from ...core.episode import Episode
from ...core.history import ReplayError, StoredScenario
from ...core.threads import in_thread
from ...environment import ValidatorEnvironment
from ..calls import Played
from ..refusals import Refusal
from ..stock import StockEnvironment
from . import entries, redis_connection, replaying
from .shortening import is_large, shortened
from .store import Stored

# Both scripts write only if the last entry is the expected one. A call that is repeated because
# its answer was lost finds its own entry, so nothing is applied twice. Each begins with a write
# that a full Redis refuses, because a script that has written anything is let through.
#
# KEYS: the episode and its clients. ARGV: the expected digest, the seconds to live, the id, and
# the entries.
_ADD = """
if redis.call('LINDEX', KEYS[1], 0) == ARGV[4] then return 1 end
local last = redis.call('LINDEX', KEYS[1], -1)
if (last and redis.sha1hex(last) or '') ~= ARGV[1] then return 0 end
redis.call('RPUSH', KEYS[1], unpack(ARGV, 4))
redis.call('LTRIM', KEYS[1], 3 - #ARGV, -1)
redis.call('EXPIRE', KEYS[1], ARGV[2])
for index = 2, #KEYS do redis.call('SET', KEYS[index], ARGV[3], 'EX', ARGV[2]) end
return 1
"""
# KEYS: the episode and its clients. ARGV: the expected digest, the seconds to live, the entry.
_APPEND = """
local last = redis.call('LINDEX', KEYS[1], -1)
if last and redis.sha1hex(last) == ARGV[1] then
    redis.call('RPUSH', KEYS[1], ARGV[3])
    for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, ARGV[2]) end
    return 1
end
return redis.call('LPOS', KEYS[1], ARGV[3]) and 1 or 0
"""


class RedisStore:
    def __init__(
        self,
        address: str,
        new_environment: Callable[[], ValidatorEnvironment],
        cached: int,
        ttl_s: int,
    ) -> None:
        self._redis = Redis.from_pool(redis_connection.connection_pool(address))
        self._add = self._redis.register_script(_ADD)
        self._append = self._redis.register_script(_APPEND)
        self._new_environment = new_environment
        self._ttl_s = ttl_s
        # An episode is taken out while it is played, so a step that is not kept leaves no trace.
        self._rebuilt: TTLCache[str, Stored] = TTLCache(cached, ttl_s)
        self._last_failure = ""

    def new_environment(self) -> ValidatorEnvironment:
        environment = self._new_environment()
        environment.recording.new_outcomes = []
        return environment

    async def latest(self, client: str) -> str | None:
        with self._reaching_redis():
            latest = await self._redis.get(entries.latest_key(client))
        return latest.decode() if isinstance(latest, bytes) else None

    async def forget(self, client: str) -> None:
        with self._reaching_redis():
            await self._redis.delete(entries.latest_key(client))

    async def load(self, episode_id: str) -> Stored | None:
        stored = self._rebuilt.pop(episode_id, None)
        listed = await self._entries(episode_id, stored.steps if stored else 0)
        if stored and not (listed and entries.digest(listed[0]) == stored.revision):
            stored, listed = None, await self._entries(episode_id, 0)
        if not listed:
            return None
        try:
            stored = stored or await replaying.replay_header(self.new_environment(), listed[0])
            for entry in listed[1:]:
                await replaying.replay_step(stored, entry)
        except ReplayError as error:
            message = f"This server cannot continue that episode: {error}."
            raise Refusal("EPISODE_INCOMPATIBLE", message) from None
        stored.revision = entries.digest(listed[-1])
        return stored

    def release(self, stored: Stored) -> None:
        self._rebuilt[stored.episode_id] = stored

    async def add(
        self,
        stored: Stored,
        first: Played,
        request_id: str | None,
        replacing: Stored | None,
    ) -> bool:
        given = None if type(stored.environment) is StockEnvironment else first.options
        setup = first.after.setup
        header = entries.Header(
            options=setup.options.model_dump(),
            given=None if given is None else dict(given),
            hides_seed=setup.hides_seed,
            drew_id=stored.drew_id,
            clients=stored.clients,
            scenario=StoredScenario.of(setup.scenario()),
        )
        steps = []
        if first.action is None:
            header.outcomes = stored.environment.recording.new_outcomes or []
        else:
            steps.append(await _step_entry(stored, first, request_id))
        listed = [header.encode(), *steps]
        expected = replacing.revision if replacing else ""
        with self._reaching_redis():
            written = await self._add(
                _keys(stored), [expected, self._ttl_s, stored.episode_id, *listed]
            )
        return self._note_written(stored, listed[-1]) if written else False

    async def append(self, stored: Stored, played: Played, request_id: str | None) -> bool:
        entry = await _step_entry(stored, played, request_id)
        with self._reaching_redis():
            written = await self._append(_keys(stored), [stored.revision, self._ttl_s, entry])
        return self._note_written(stored, entry) if written else False

    async def close(self) -> None:
        await self._redis.aclose()

    def _note_written(self, stored: Stored, last_entry: bytes) -> bool:
        stored.revision, self._last_failure = entries.digest(last_entry), ""
        stored.environment.recording.new_outcomes = []
        self.release(stored)
        return True

    async def _entries(self, episode_id: str, start: int) -> list[bytes]:
        with self._reaching_redis():
            listed: Json = await self._redis.lrange(entries.episode_key(episode_id), start, -1)
        return list(listed)

    @contextlib.contextmanager
    def _reaching_redis(self) -> Iterator[None]:
        try:
            yield
        except (RedisError, OSError) as error:
            message = redis_connection.describe(error)
            if message != self._last_failure:
                logging.getLogger(__name__).warning("The episode store failed: %s", error)
            self._last_failure = message
            full = redis_connection.is_full(error)
            raise Refusal("STORE_FULL" if full else "STORE_UNAVAILABLE", message) from error


async def _step_entry(stored: Stored, played: Played, request_id: str | None) -> bytes:
    action, after = played.action or {}, played.after
    step = entries.Step(
        action=dict(action),
        outcomes=stored.environment.recording.new_outcomes or [],
        reward=played.reply.reward,
        seed=after.options.seed,
        request_id=request_id,
    )
    # Another subclass may read any part of an action.
    if type(stored.environment) is StockEnvironment and is_large(action):
        if after.error:
            step.action = {}  # also malformed, and the outcome holds the real reason
        else:
            before = played.before or Episode(after.setup, after.setup.phases)
            results = step.outcomes[0].results
            step.action = dict(await in_thread(partial(shortened, action, before, after, results)))
    return step.encode()


def _keys(stored: Stored) -> list[str]:
    return [entries.episode_key(stored.episode_id), *map(entries.latest_key, stored.clients)]
