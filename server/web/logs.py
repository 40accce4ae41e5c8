"""One-line JSON records of every episode, on stdout and in a rotated file."""

import contextlib
import logging
import re
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path

from concurrent_log_handler import ConcurrentRotatingFileHandler
from pydantic_core import to_json

from ...contracts.model import Json
from ..episode import Episode
from ..options import SCENARIO_VERSION, ResetOptions

# Raise it when a record's field is removed or changes its meaning.
LOG_FORMAT = 1

MAX_ACTION_BYTES = 2048
MAX_FILE_BYTES = 50 * 2**20
OLD_FILES = 4
MAX_WAITING_RECORDS = 20_000
_FLUSH_SECONDS = 0.1

# Whole lines, up to the 4,096 bytes that a pipe takes in one piece, so that workers never mix.
_PIPE_CHUNK = re.compile(rb"(?s:.{1,4095}\n)|.*\n")
_OPTION_NAMES = tuple(field.name for field in fields(ResetOptions))

_logger = logging.getLogger(__name__)


class _Outlet:
    """Writes in batches from its own thread, so that a slow disk or reader never stalls a step."""

    def __init__(self, name: str, write: Callable[[bytes], None]) -> None:
        self.waiting: deque[bytes] = deque(maxlen=MAX_WAITING_RECORDS)
        self._name = name
        self._write = write
        self._warned: set[str] = set()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="episode-log", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(timeout=2)

    def _run(self) -> None:
        while not self._closing.wait(_FLUSH_SECONDS):
            self._flush()
        self._flush()

    def _flush(self) -> None:
        if len(self.waiting) == MAX_WAITING_RECORDS:
            self._warn_once("slow", "it is too slow, so the oldest were dropped")
        lines = [self.waiting.popleft() for _ in range(len(self.waiting))]
        try:
            if lines:
                self._write(b"".join(lines))
        except OSError as error:
            self._warn_once("failed", error)

    def _warn_once(self, kind: str, reason: object) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            _logger.warning("Episode records are not reaching %s: %s", self._name, reason)


def _write_stdout(lines: bytes) -> None:
    with open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
        for chunk in _PIPE_CHUNK.findall(lines):
            stdout.write(chunk)
            stdout.flush()


class _SharedFile(ConcurrentRotatingFileHandler):
    """A file that several workers can append to and rotate."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, maxBytes=MAX_FILE_BYTES, backupCount=OLD_FILES, encoding="utf-8")
        self.terminator = ""

    def write(self, lines: bytes) -> None:
        Path(self.baseFilename).parent.mkdir(parents=True, exist_ok=True)
        self.handle(logging.makeLogRecord({"msg": lines.decode()}))

    def handleError(self, record: logging.LogRecord) -> None:
        raise OSError(sys.exception())


class EpisodeLog:
    """Keeps nothing until it is opened."""

    def __init__(self) -> None:
        self._outlets: list[_Outlet] = []
        self._resources = contextlib.ExitStack()

    def open(self, folder: Path) -> None:
        path = folder / "episodes.jsonl"
        file = self._resources.enter_context(contextlib.closing(_SharedFile(path)))
        self._outlets = [_Outlet("stdout", _write_stdout), _Outlet(str(path), file.write)]
        for outlet in self._outlets:
            self._resources.callback(outlet.close)

    def close(self) -> None:
        self._outlets = []
        self._resources.close()

    def started(self, episode: Episode) -> None:
        options = {name: getattr(episode.options, name) for name in _OPTION_NAMES}
        details = {"max_steps": episode.max_steps, "scenario_version": SCENARIO_VERSION}
        self._record("episode_start", episode, {**options, **details})

    def stepped(self, before: Episode, action: Mapping[str, Json], after: Episode) -> None:
        if before.done:
            return
        fits = len(to_json(action)) <= MAX_ACTION_BYTES
        step = {
            "step": after.step_count,
            "phase": before.phase.name,
            "action": action if fits else None,
            "reward": after.reward,
            "signals": [signal.name for signal in after.signals],
            "error": after.error,
            "done": after.done,
        }
        self._record("step", after, step)
        if after.done:
            end = {
                "steps": after.step_count,
                "total_reward": after.dense_return,
                "score": after.score,
                "perfect": after.perfect,
            }
            self._record("episode_end", after, end)

    def _record(self, event: str, episode: Episode, details: Mapping[str, Json]) -> None:
        record = {
            "format": LOG_FORMAT,
            "time": time.time(),
            "event": event,
            "episode_id": episode.options.episode_id,
            "task_name": episode.options.task_name,
            **details,
        }
        line = to_json(record, inf_nan_mode="strings", ensure_ascii=True) + b"\n"
        for outlet in self._outlets:
            outlet.waiting.append(line)
