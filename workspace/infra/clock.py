"""The time and the id of the public request that led to the work at hand."""

from datetime import datetime

from . import runtime


def now() -> datetime:
    """The time in UTC. It stands still for one request and for all that follows from it."""
    return datetime.fromisoformat(runtime.current.get().work["now"])


def request_id() -> str:
    return str(runtime.current.get().work["request_id"])
