"""Run an environment's blocking methods without stopping the event loop."""

import asyncio
import contextvars
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .jobs import cancellable

T = TypeVar("T")

_WORKING = ThreadPoolExecutor(32, thread_name_prefix="environment")
# A call that waits for the sandbox must not take a thread from the others. The sandbox's own
# queue bounds how many wait, and a pool starts only the threads that it needs.
_WAITING = ThreadPoolExecutor(sys.maxsize, thread_name_prefix="environment-waiting")


async def in_thread(call: Callable[[], T], *, waits: bool = False) -> T:
    """Cancelling the caller also calls off the sandbox job that `call` is waiting for."""
    pool = _WAITING if waits else _WORKING
    with cancellable() as cancellation:
        context = contextvars.copy_context()
        try:
            return await asyncio.get_running_loop().run_in_executor(pool, context.run, call)
        except asyncio.CancelledError:
            cancellation.cancel()
            raise
