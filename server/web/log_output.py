"""Write lines to stdout and to a rotated file, in batches, from background threads.

A write can stop half-way, when the disk is full or its worker is killed. Whoever writes next ends
the unfinished line first, so that only that one record is lost.
"""

import contextlib
import logging
import os
import re
import stat
import sys
import threading
from collections import deque
from collections.abc import Iterator
from io import FileIO
from logging.handlers import QueueListener
from pathlib import Path

from concurrent_log_handler import ConcurrentRotatingFileHandler

MAX_FILE_BYTES = 50 * 2**20
OLD_FILES = 4
MAX_WAITING_RECORDS = 20_000

_BATCH_SECONDS = 0.1
_CLOSE_SECONDS = 2
# A pipe takes a write of up to this size whole or not at all.
_ATOMIC_BYTES = 4096
# As many whole lines as fit in one such write, or else one longer line.
_PIPE_CHUNK = re.compile(rb"(?s:.{1,%d}\n)|.*\n" % (_ATOMIC_BYTES - 1))

_logger = logging.getLogger(__name__)
_stdout_thread_lock = threading.Lock()


class LogOutput:
    """Sends lines to stdout and to `folder/episodes.jsonl`, which other workers may share."""

    def __init__(self, folder: Path) -> None:
        path = folder / "episodes.jsonl"
        self._stdout = _Listener("stdout", _StdoutHandler(folder))
        self._file = _Listener(str(path), _SharedFileHandler(path))

    def write(self, line: bytes) -> None:
        """Queue one line, with its newline. Never blocks or raises."""
        # Not a `QueueHandler`, which would build a record and take a lock for every line.
        self._stdout.waiting.append(line)
        self._file.waiting.append(line)

    def close(self) -> None:
        """Write what is waiting, but give up on a destination that is stuck."""
        self._file.stop()
        self._stdout.stop()


class _BatchQueue:
    """A queue for a `QueueListener`, which hands out all the waiting lines as one record."""

    def __init__(self) -> None:
        self.waiting: deque[bytes] = deque(maxlen=MAX_WAITING_RECORDS)
        self.has_overflowed = False
        self.is_finished = threading.Event()
        self._is_closing = threading.Event()

    def put_nowait(self, sentinel: None) -> None:
        """The listener calls this to stop itself."""
        self._is_closing.set()

    def get(self, block: bool = True) -> logging.LogRecord | None:
        """The next batch, or the listener's sentinel once the last batch has been handled."""
        while True:
            is_closing = self._is_closing.wait(_BATCH_SECONDS)
            if count := len(self.waiting):
                self.has_overflowed |= count == self.waiting.maxlen
                lines = b"".join([self.waiting.popleft() for _ in range(count)])
                return logging.makeLogRecord({"msg": lines.decode(errors="replace")})
            if is_closing:
                self.is_finished.set()
                return None


class _Listener(QueueListener):
    """One destination, with a thread and a queue of its own so that it cannot stall the other."""

    def __init__(self, name: str, handler: logging.Handler) -> None:
        self._batches = _BatchQueue()
        super().__init__(self._batches, handler)
        self.waiting = self._batches.waiting
        self._name = name
        self._warned: set[str] = set()
        self.start()

    def handle(self, record: logging.LogRecord) -> None:
        if self._batches.has_overflowed:
            self._warn_once("slow", "it is too slow, so the oldest were dropped")
        try:
            # Not `handle`, which holds a lock that `logging` waits for when the process exits.
            self.handlers[0].emit(record)
        except Exception as error:
            self._warn_once("failed", error)

    def stop(self) -> None:
        """Unlike the base class, wait only for a limited time."""
        self.enqueue_sentinel()
        if self._batches.is_finished.wait(_CLOSE_SECONDS):
            self.handlers[0].close()

    def _warn_once(self, kind: str, reason: object) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            _logger.warning("Episode records are not reaching %s: %s", self._name, reason)


class _SharedFileHandler(ConcurrentRotatingFileHandler):
    """The base class calls `doRollover` and `do_write` under a lock that all workers share."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, maxBytes=MAX_FILE_BYTES, backupCount=OLD_FILES, encoding="utf-8")
        self._folder = path.parent

    def emit(self, record: logging.LogRecord) -> None:
        if not self._folder.is_dir():
            self._folder.mkdir(parents=True, exist_ok=True)
        super().emit(record)

    def doRollover(self) -> None:
        # End an unfinished line, or joining the old files would run it into the next one.
        with contextlib.suppress(OSError):
            self.do_write("")
        super().doRollover()

    def do_write(self, msg: str) -> None:
        # Unbuffered: a buffer would keep the rest of a failed write, and send it later.
        with FileIO(self.baseFilename, "a+") as file:
            _write_all(file.fileno(), _missing_newline(file) + msg.encode())

    def handleError(self, record: logging.LogRecord) -> None:
        raise OSError(sys.exception())


class _StdoutHandler(logging.Handler):
    """Writes to a stdout that other workers may share."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._is_mid_line = False

    def emit(self, record: logging.LogRecord) -> None:
        descriptor, lines = sys.stdout.fileno(), record.getMessage().encode()
        status = os.fstat(descriptor)
        # The reader is closed last, because closing it would release the lock on the same file.
        with _stdout_thread_lock, _reader_of(descriptor, status) as reader, _locked(descriptor):
            if reader:
                _write_all(descriptor, _missing_newline(reader) + lines)
            else:
                self._write_to_stream(descriptor, status, lines)

    def _write_to_stream(self, descriptor: int, status: os.stat_result, lines: bytes) -> None:
        """A pipe cannot be read back, so a marker file exists while a line may be unfinished."""
        marker = self._folder / f".unfinished-line-{status.st_dev}-{status.st_ino}"
        if self._is_mid_line or os.path.lexists(marker):
            _write_all(descriptor, b"\n")
            self._mark(marker, is_mid_line=False)
        is_file = stat.S_ISREG(status.st_mode)
        for chunk in [lines] if is_file else _PIPE_CHUNK.findall(lines):
            if is_file or len(chunk) > _ATOMIC_BYTES:
                self._mark(marker, is_mid_line=True)
            _write_all(descriptor, chunk)
            if self._is_mid_line:
                self._mark(marker, is_mid_line=False)

    def _mark(self, marker: Path, *, is_mid_line: bool) -> None:
        self._is_mid_line = is_mid_line
        with contextlib.suppress(OSError):  # An unwritable folder must not stop stdout.
            if is_mid_line:
                self._folder.mkdir(parents=True, exist_ok=True)
                marker.touch()
            else:
                marker.unlink()


def _reader_of(
    descriptor: int, status: os.stat_result
) -> contextlib.AbstractContextManager[FileIO | None]:
    """The file that stdout is redirected to, opened for reading, if there is one and it may be."""
    if stat.S_ISREG(status.st_mode):
        with contextlib.suppress(OSError):
            return FileIO(f"/proc/self/fd/{descriptor}")
    return contextlib.nullcontext()


@contextlib.contextmanager
def _locked(descriptor: int) -> Iterator[None]:
    """Keep other workers from writing. Not `flock`, whose lock they would all inherit together."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):  # Only Linux can lock a pipe or a terminal.
                fcntl.lockf(descriptor, fcntl.LOCK_EX)
                stack.callback(fcntl.lockf, descriptor, fcntl.LOCK_UN)
        yield


def _missing_newline(file: FileIO) -> bytes:
    """A newline if the file's last line lacks one, and otherwise nothing."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
    return b"" if file.read(1) in (b"", b"\n") else b"\n"


def _write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]
