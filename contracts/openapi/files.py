"""Finding the files of a document: on disk, or in a git revision such as `main:openapi.yaml`."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeAlias

from ..errors import DocumentError, MissingFile
from ..model import Api, SourceFile

StrPath: TypeAlias = str | os.PathLike[str]

# Opens a file by its path from the main file's folder. The main file itself is "".
Opener: TypeAlias = Callable[[str], SourceFile]

MAX_BYTES = 64_000_000  # for one file

# Only braces can hold a colon in a revision, as in `main@{2030-01-01 12:00}`.
_IN_REVISION = re.compile(r"((?:[^:{]|\{[^}]*\})+):(.*)", re.DOTALL)
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
_URL = re.compile(r"(?i)https?:[\\/]")


@contextmanager
def open_document(name: StrPath) -> Iterator[Opener]:
    """An existing file wins over a revision of the same name. Raises `DocumentError`."""
    text = os.fspath(name)
    is_file = os.path.lexists(text) or _DRIVE.match(text) or os.path.splitdrive(text)[0]
    if not is_file and _URL.match(text):
        raise DocumentError(f"{text}: URLs are never fetched; download the document first")
    parts = None if is_file or text.startswith(("/", ".")) else _IN_REVISION.fullmatch(text)
    if parts is None:
        yield lambda file: _neighbour(Path(text), file) if file else read_file(text)
    else:
        with _open_in_revision(parts[1], parts[2].replace(os.sep, "/")) as opener:
            yield opener


def read_file(name: StrPath) -> SourceFile:
    """A file on disk. Raises `DocumentError`."""
    path = Path(name)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise DocumentError(f"{path}: {error.strerror}") from None
    return _checked(SourceFile(str(path), os.path.normpath(path), os.path.realpath(path), content))


def _neighbour(main: Path, file: str) -> SourceFile:
    path = main.parent / file
    if not os.path.isfile(path):  # noqa: PTH113 (`Path.is_file` raises on a bad name)
        raise MissingFile(f"{path}: there is no such file")
    return read_file(path)


@contextmanager
def _open_in_revision(name: str, main: str) -> Iterator[Opener]:
    from .git import open_revision  # files on disk do not pay for `subprocess`

    def read(file: str) -> SourceFile:
        top = revision.from_top(main)
        path = posixpath.join(posixpath.dirname(top), file) if file else top
        plain = posixpath.normpath(path)
        shown = f"{name}:{plain if file else main}"
        with _naming(shown):
            content = revision.read(path, MAX_BYTES + 1)
        on_disk = posixpath.relpath(f"/{plain}", f"/{revision.folder}")
        return _checked(SourceFile(shown, on_disk, f"{revision.tree}:{plain}", content, name))

    with ExitStack() as stack:
        with _naming(f"{name}:{main}"):
            revision = stack.enter_context(open_revision(name))
        yield read


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except DocumentError as error:
        raise type(error)(f"{name}: {error}") from None


def _checked(file: SourceFile) -> SourceFile:
    if len(file.content) > MAX_BYTES:
        raise DocumentError(f"{file.name}: larger than the limit of {MAX_BYTES // 1_000_000} MB")
    return file


def shared_file_warnings(base: Api, revision: Api) -> list[str]:
    """Name the files that two documents both refer to, in which no change can be seen.

    An old main file saved beside the new one follows the new files. Raises `DocumentError` if
    that leaves nothing to compare.
    """
    if not base.files or not revision.files:
        return []
    old, new = base.files[""], revision.files[""]
    theirs = {file.identity for file in revision.files.values()}
    shared = [file.name for file in base.files.values() if file.identity in theirs]
    if not shared or old.identity == new.identity:
        return []
    more = f" and {len(shared) - 3} more" if len(shared) > 3 else ""
    problem = (
        f"both documents read the same {', '.join(shared[:3])}{more}, so no change there can be "
        f"seen; to compare with earlier files, name a git revision such as main:./{new.path}, "
        "or a copy of the whole folder"
    )
    if len(shared) == len(base.files) - 1 and old.text.split() == new.text.split():
        raise DocumentError(f"{old.name}: it is a copy of {new.name}, and {problem}")
    return [problem]
