"""The judge's view of an edited service, which runs confined. Nothing that it sends is trusted."""

import contextlib
import os
import socket
from collections.abc import Callable, Iterator
from typing import Annotated, Any, TypeVar

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from ...sandbox.channel import Channel, Message
from .network import UNAVAILABLE, TooMuchWork
from .replica import Operate, Reply, Work
from .stores import WRITES, Store, write

T = TypeVar("T")

MAX_MESSAGE_BYTES = 256 * 1024
MAX_BYTES_SENT = 64 << 20
# Both count what the service does, and not the time that passes while the machine is busy.
MAX_PROCESSOR_SECONDS_TO_ANSWER = 2
MAX_IDLE_SECONDS = 2
MAX_ERROR_CHARACTERS = 300

_WATCH_SECONDS = 0.02
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")

_Version = Annotated[int, Field(ge=0, le=9)]
_Name = Annotated[str, Field(max_length=2000)]
_Names = Annotated[list[_Name], Field(max_length=200)]


def _checker(**fields: object) -> Callable[[object], Any]:
    shape = TypedDict("Shape", fields)  # type: ignore[misc]
    return TypeAdapter(with_config(ConfigDict(strict=True, extra="forbid"))(shape)).validate_python


_STARTED = _checker(topics=_Names, error=str | None)
_REPLY = _checker(status=int, body=str, version=_Version, error=str | None)
_OPERATIONS = {
    "call": _checker(service=_Name, method=_Name, path=_Name, body=str, version=_Version),
    "publish": _checker(
        topic=_Name, body=str, version=_Version, only=_Names | None, exclude=_Names
    ),
    "effect": _checker(kind=_Name, body=str),
    "put": _checker(key=_Name, body=str, version=_Version),
    "delete": _checker(key=_Name),
}


class _Stopped(Exception):
    """The message ends the sentence "It was stopped because"."""


class _WatchedSocket(socket.socket):
    """Waits for as long as the process at the other end is only short of a processor."""

    def __init__(self, descriptor: int, process_stat: int | None) -> None:
        super().__init__(fileno=descriptor)
        self._process_stat = process_stat
        self._idle_seconds = 0.0
        self._received = 0

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        data = self._patiently(super().recv, size)
        self._received += len(data)
        if self._received > MAX_BYTES_SENT:
            raise _Stopped(f"it sent over {MAX_BYTES_SENT >> 20} MiB")
        return data

    def sendall(self, data: Any, flags: int = 0, /) -> None:
        rest = memoryview(data)  # so that a large store is not copied after each part
        while rest:
            rest = rest[self._patiently(self.send, rest) :]

    def _patiently(self, transfer: Callable[[Any], T], argument: Any) -> T:
        ticks_seen: list[int] = []
        while True:
            try:
                return transfer(argument)
            except TimeoutError:
                if self._process_stat is not None:
                    self._watch(self._process_stat, ticks_seen)

    def _watch(self, process_stat: int, ticks_seen: list[int]) -> None:
        # The fields after the process's name are those of proc_pid_stat(5), from the third.
        fields = os.pread(process_stat, 1024, 0).rpartition(b")")[2].split()
        ticks_seen.append(int(fields[11]) + int(fields[12]))
        if fields[0] == b"S" and ticks_seen[-2:] == [ticks_seen[-1]] * 2:
            self._idle_seconds += _WATCH_SECONDS
        if self._idle_seconds > MAX_IDLE_SECONDS:
            raise _Stopped(f"it slept or waited for {MAX_IDLE_SECONDS} s")
        if ticks_seen[-1] - ticks_seen[0] > MAX_PROCESSOR_SECONDS_TO_ANSWER * _TICKS_PER_SECOND:
            raise _Stopped(f"one answer took {MAX_PROCESSOR_SECONDS_TO_ANSWER} s of processor time")


class RemoteReplica:
    """Once it has failed, it is down: it answers 503, and loses its messages.

    A switch between processes costs more than most operations do. So the service reads from a copy
    of its store, and waits only for the answer to a call.
    """

    is_generated = False

    def __init__(self, connection: int, process_stat: int | None, label: str) -> None:
        watched = _WatchedSocket(connection, process_stat)
        self._channel = Channel(watched, max_bytes=MAX_MESSAGE_BYTES, reads_ahead=True)
        watched.settimeout(_WATCH_SECONDS)
        self.label = label
        self.topics: frozenset[str] = frozenset()
        self.failure: str | None = None
        self._copy: Store = {}  # what the service's process holds
        with self._recording_failure():
            started = _STARTED(self._channel.receive())
            self.topics = frozenset(started["topics"])
            if started["error"]:
                self.failure = f"It did not start: {started['error'][:MAX_ERROR_CHARACTERS]}"

    def handle(self, work: Work, operate: Operate, store: Store) -> Reply:
        message = self._exchange(store, work=work)
        while message and "reply" not in message:
            operation, arguments = message["operation"], message["arguments"]
            try:
                result = operate(operation, arguments)
            except TooMuchWork as error:
                self.failure = self.failure or f"It was stopped because {error}."
                break
            if operation in WRITES:
                write(self._copy, operation, arguments)
            message = self._exchange(store, **({"result": result} if operation == "call" else {}))
        if not message or self.failure:
            return {**UNAVAILABLE, "error": self.failure}
        reply = message["reply"]
        return {**reply, "error": reply["error"] and reply["error"][:MAX_ERROR_CHARACTERS]}

    def _exchange(self, store: Store, **sent: object) -> Message | None:
        """Send a message, if there is one, and take the service's next one, checked."""
        if self.failure is None:
            with self._recording_failure():
                if sent:
                    if store != self._copy:
                        sent["store"] = self._copy = dict(store)
                    self._channel.send(**sent)
                message = self._channel.receive()
                if "reply" in message:
                    return {"reply": _REPLY(message["reply"])}
                check = _OPERATIONS[message["operation"]]
                return {"operation": message["operation"], "arguments": check(message["arguments"])}
        return None

    @contextlib.contextmanager
    def _recording_failure(self) -> Iterator[None]:
        try:
            yield
        except _Stopped as error:
            self.failure = f"It was stopped because {error}."
        except OSError:
            self.failure = "It exited, or passed its limit of memory or processor time."
        except (ValidationError, KeyError, TypeError):
            self.failure = "It was stopped because it sent the platform a message of no known form."
        except ValueError as error:
            self.failure = f"It was stopped because {error!s:.100}."
