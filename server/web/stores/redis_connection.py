"""Connecting to Redis, and saying why that failed."""

import re
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from redis import exceptions
from redis.asyncio import BlockingConnectionPool
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

_TIMEOUT_SECONDS = 3
_UNREADABLE = "the host or the port cannot be read; percent-encode any symbols in a password"


def connection_pool(address: str) -> BlockingConnectionPool:
    return BlockingConnectionPool.from_url(
        address,
        timeout=_TIMEOUT_SECONDS,
        socket_timeout=_TIMEOUT_SECONDS,
        socket_connect_timeout=_TIMEOUT_SECONDS,
        retry=Retry(NoBackoff(), retries=1),  # for connections that a restart left dead
    )


def check_address(address: str) -> None:
    """Raises a `ValueError` that does not repeat the address, which may hold a password."""
    if not address.startswith(("redis://", "rediss://", "unix://")):
        raise ValueError("must be memory, or a redis://, rediss:// or unix:// address")
    try:
        parts = urlsplit(address)
    except ValueError:  # whose message may quote the password
        raise ValueError(_UNREADABLE) from None
    # The library would take any other path for database 0.
    if parts.scheme != "unix" and not re.fullmatch(r"/?\d*/?", parts.path):
        raise ValueError("the path of the address must be a database's number")
    if not _is_usable(address.partition("?")[0]):
        raise ValueError(_UNREADABLE)
    for name, values in parse_qs(parts.query).items():
        if name == "decode_responses":
            raise ValueError("the option decode_responses cannot be used, as entries are bytes")
        if not _is_usable(f"{address.partition('?')[0]}?{urlencode({name: values[0]})}"):
            raise ValueError(f"the option {name} is unknown, or its value cannot be read")
    if parts.scheme == "rediss":
        try:
            _connection(address).ssl_context.get()
        except (TypeError, ValueError, OSError):
            raise ValueError("a certificate or a key in the ssl options cannot be read") from None


def _is_usable(address: str) -> bool:
    try:
        connection = _connection(address)
        connection.pack_command("GET", "key")
    except (TypeError, ValueError, LookupError, AttributeError, exceptions.RedisError):
        return False
    timeouts = connection.socket_timeout, connection.socket_connect_timeout
    return all(seconds > 0 for seconds in timeouts) and connection.db >= 0


def _connection(address: str) -> Any:
    """The library reads options only as it makes a connection object. That opens no socket."""
    return connection_pool(address).make_connection()  # type: ignore[no-untyped-call]


def is_full(error: Exception) -> bool:
    return isinstance(error, exceptions.OutOfMemoryError) or "maxmemory" in str(error)


def describe(error: Exception) -> str:
    """For clients, who are not shown the error itself, because that names the address."""
    if is_full(error):
        return "The episode store is full: Redis has reached its maxmemory. Nothing was changed."
    if isinstance(error, exceptions.AuthenticationError | exceptions.NoPermissionError):
        return "The episode store refused this server's credentials. Nothing was changed."
    if isinstance(error, exceptions.ReadOnlyError):
        return "The episode store is a read-only replica. Nothing was changed."
    if isinstance(error, exceptions.ResponseError):
        return "The episode store refused the request. The server's log says why."
    return (
        "The episode store is not answering, and this request may have reached it. "
        "A step is safe to send again with the same request_id."
    )
