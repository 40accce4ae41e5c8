"""Keep the files of earlier runs, and keep runs that overlap out of each other's files."""

import contextlib
import hashlib
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import RunError

# The name starts with a dot, because `openenv push` skips such names without being told to.
RUNS_FOLDER = ".runs"


def keep_copy(path: Path) -> Path | None:
    """Copy a file that is about to be replaced, and give the copy's path.

    The copy's name holds a hash of its content, so it can never replace a different file.
    """
    if not path.is_file() or not (content := path.read_bytes()):
        return None
    written = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    digest = hashlib.sha256(content).hexdigest()[:12]
    copy = _runs_folder(path) / f"{written:%Y-%m-%dT%H%M%S}-{digest}-{path.name}"
    shutil.copy2(path, copy)
    return copy


def replace_keeping_copy(path: Path, text: str) -> Path | None:
    """Write the file, and give the path at which its earlier content is kept, if it had any."""
    with _lock(path):
        copy = keep_copy(path)
        path.write_text(text, encoding="utf-8")
    return copy


@contextlib.contextmanager
def claim_transcript(path: Path, *, may_rename: bool) -> Iterator[Path]:
    """Reserve a transcript's path for this run. If another run holds it, take a numbered one."""
    numbered = (path.with_name(f"{number}-{path.name}") for number in count(2))
    with contextlib.ExitStack() as stack:
        while True:
            try:
                stack.enter_context(_lock(path, timeout=0))
                break
            except Timeout:
                if not may_rename:
                    raise RunError(
                        f"Another run is writing {path}. Wait for it, or give this run a "
                        "--transcript of its own."
                    ) from None
                path = next(numbered)
        yield path


def _lock(path: Path, timeout: float = -1) -> contextlib.AbstractContextManager[object]:
    """The system releases the lock when its process ends, so a crash leaves none behind."""
    if path.exists() and not path.is_file():  # a device such as /dev/null has nothing to protect
        return contextlib.nullcontext()
    real = path.resolve()
    return FileLock(_runs_folder(real) / f"{real.name}.lock", timeout=timeout)


def _runs_folder(path: Path) -> Path:
    folder = path.parent / RUNS_FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    return folder
