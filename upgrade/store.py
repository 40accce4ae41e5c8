"""Rewrite the episodes of format 1 in a Redis store in format 2, while servers go on using it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pydantic import BaseModel
from pydantic_core import from_json
from redis import Redis
from redis.exceptions import RedisError

from ..actions import quote
from ..contracts.model import Json
from ..server.web.stores import entries
from ..server.web.stores.redis_connection import check_address
from .first_release import Ask, EpisodeError, UpgradeError

_TIMEOUT_SECONDS = 10

# Swap the list and keep its expiry, unless it has changed since it was read.
# ARGV: the digest of its last entry, and the new entries.
_SWAP = """
local last = redis.call('LINDEX', KEYS[1], -1)
if not last or redis.sha1hex(last) ~= ARGV[1] then return 0 end
redis.call('RPUSH', KEYS[1], unpack(ARGV, 2))
redis.call('LTRIM', KEYS[1], 1 - #ARGV, -1)
return 1
"""


class _OldHeader(BaseModel):
    scene: str  # a digest
    options: dict[str, Json]


class _OldStep(BaseModel):
    action: dict[str, Json]
    grade: Json


@dataclass
class StoreReport:
    upgraded: int = 0
    current: int = 0  # those that needed nothing
    failures: dict[str, str] = field(default_factory=dict)  # by the episode's id

    def lines(self) -> Iterator[str]:
        yield f"Upgraded {self.upgraded} episodes. {self.current} were not in format 1."
        for episode_id, reason in self.failures.items():
            yield f"The episode {quote(episode_id)} is left as it was: {reason}."


def upgrade_store(address: str, ask: Ask) -> StoreReport:
    """Each episode is swapped in one step, so an upgrade that stops can be run again."""
    report = StoreReport()
    try:
        check_address(address)
    except ValueError as error:
        raise UpgradeError(f"The store's address cannot be used: {error}.") from None
    try:
        with Redis.from_url(address, socket_timeout=_TIMEOUT_SECONDS) as redis:
            prefix = entries.episode_key("")
            for key in set(redis.scan_iter(match=f"{prefix}*", count=1000, _type="list")):
                try:
                    _upgrade_episode(redis, key, ask, report)
                except EpisodeError as error:
                    report.failures[key.decode(errors="replace").removeprefix(prefix)] = str(error)
    except (RedisError, OSError) as error:
        done = f"{report.upgraded} episodes were upgraded, and running this again goes on."
        raise UpgradeError(f"The store failed: {error} {done}") from None
    return report


def _upgrade_episode(redis: Redis, key: bytes, ask: Ask, report: StoreReport) -> None:
    # A server of the first release may add a step meanwhile, and the episode may expire.
    while listed := _entries(redis, key):
        try:
            if from_json(listed[0]).get("format") != 1:
                report.current += 1
                return
            header = _OldHeader.model_validate_json(listed[0])
            steps = [_OldStep.model_validate_json(entry) for entry in listed[1:]]
        except (ValueError, AttributeError):
            raise EpisodeError("one of its entries is damaged") from None
        rewritten = _rewritten(header, steps, ask)
        if redis.register_script(_SWAP)([key], [entries.digest(listed[-1]), *rewritten]):
            report.upgraded += 1
            return


def _entries(redis: Redis, key: bytes) -> list[bytes]:
    listed: Json = redis.lrange(key, 0, -1)
    return list(listed)


def _rewritten(header: _OldHeader, steps: list[_OldStep], ask: Ask) -> list[bytes]:
    old = ask(header.options, [dict(step) for step in steps])
    if old.scene_digest != header.scene:
        raise EpisodeError("that interpreter gives its options another scenario")
    rewritten: list[entries.Entry] = [entries.Header(options=header.options, scenario=old.scenario)]
    rewritten += (
        entries.Step(action=step.action, outcomes=[outcome], reward=outcome.reward)
        for step, outcome in zip(steps, old.outcomes, strict=True)
    )
    return [entry.encode() for entry in rewritten]
