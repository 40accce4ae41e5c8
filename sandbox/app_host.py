"""The untrusted process: confine it, load the patched app, and answer the judge's requests.

Nothing that this process says after its first message is trusted. It has no verdict to forge:
all it can do is answer HTTP requests. Its fork server imports no test and no solution.
"""

import asyncio
import contextlib
import importlib
import os
import pkgutil
import socket
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Query
from pydantic import BaseModel

from . import confinement, forkserver
from .asgi_driver import AsgiDriver
from .channel import Channel, Message
from .memory_importer import MemoryImporter

# Imported once here, so that no child has to.
_COMMON_MODULES = ("decimal", "fastapi.security", "hashlib", "sqlite3", "ssl", "uuid")
_THREAD_STACK_BYTES = 4 << 20


class _Host:
    """Serves one app. Only one thread at a time talks to the judge."""

    def __init__(self, channel: Channel, files: Mapping[str, str]) -> None:
        self._channel = channel
        self._files = files
        self._channel_lock = threading.Lock()

    def run(self) -> None:
        sys.meta_path.insert(0, MemoryImporter(self._files))
        try:
            if "infra/link.py" in self._files:
                importlib.import_module("infra.link").attach(self._call_backend)
            asyncio.run(self._serve(pkgutil.resolve_name("app.main:app")))
        except BaseException as error:
            self._print_traceback(error)
            os._exit(1)

    async def _serve(self, app: FastAPI) -> None:
        driver = AsgiDriver(app, on_error=self._print_traceback)
        await driver.start()
        reply: Message = {"started": True}
        while True:
            with self._channel_lock:
                self._channel.send(**reply)
                request = self._channel.receive()
            reply = (
                _override(app, **request) if "target" in request else await driver.request(request)
            )

    def _call_backend(self, operation: str, arguments: list[Any]) -> Any:
        with self._channel_lock:
            self._channel.send(operation=operation, arguments=arguments)
            reply = self._channel.receive()
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply["result"]

    def _print_traceback(self, error: BaseException) -> None:
        frames = [
            traceback.FrameSummary(frame.f_code.co_filename, line, frame.f_code.co_name)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename in self._files
        ]
        lines = [*traceback.format_list(frames), *traceback.format_exception_only(error)]
        print("Traceback (project frames only):\n", *lines, sep="", end="", file=sys.stderr)


def _override(app: FastAPI, target: str, active: bool) -> Message:
    """Replace a dependency with one that does nothing, or put it back."""
    with contextlib.suppress(ImportError, AttributeError, KeyError):
        dependency = pkgutil.resolve_name(target)
        if active:
            app.dependency_overrides[dependency] = lambda: None
        else:
            del app.dependency_overrides[dependency]
    return {}


def _run_job(layers: Mapping[str, Callable[[], None]], descriptors: list[int]) -> None:
    job_socket, judge_socket, log = descriptors
    with socket.socket(fileno=job_socket) as connection:
        grader = Channel(connection)
        job = grader.receive()
        os.dup2(log, 1)
        os.dup2(log, 2)
        sys.stdout = sys.stderr  # Line-buffered, so that nothing is lost when the app is killed.
        failures = confinement.confine(layers if job["confined"] else {}, job["limits"])
        grader.send(failures=failures)
    if not failures:
        _Host(Channel(socket.socket(fileno=judge_socket)), job["files"]).run()


async def _warm_up() -> None:
    """Do FastAPI's first-request work here, so that each child does not repeat it."""
    for name in (*confinement.APP_PACKAGES, *_COMMON_MODULES):
        with contextlib.suppress(ImportError):
            importlib.import_module(name)

    class Body(BaseModel):
        name: str

    app = FastAPI()

    @app.post("/", dependencies=[Depends(lambda: None)])
    def echo(body: Body, count: Annotated[int, Query(ge=1)] = 1) -> Body:
        return body

    driver = AsgiDriver(app, on_error=traceback.print_exception)
    post = {"method": "POST", "headers": [("content-type", "application/json")]}
    for _ in range(10):
        await driver.request({**post, "path": "/", "body": '{"name": "a"}'})
        await driver.request({**post, "path": "/?count=0", "body": "{}"})
    app.openapi()


def prepare_to_fork() -> dict[str, Callable[[], None]]:
    """Warm FastAPI up, and build the layers that confine a child which runs an app."""
    threading.stack_size(_THREAD_STACK_BYTES)
    asyncio.run(_warm_up())
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join()  # A thread that is alive at a fork could leave a lock held in the child.
    return {
        "landlock": confinement.prepare(partial(confinement.file_rules, confinement.APP_PACKAGES)),
        "seccomp": confinement.prepare(confinement.call_filter),
    }


if __name__ == "__main__":
    forkserver.serve(partial(_run_job, prepare_to_fork()))
