"""List, read and search a repository's files."""

import posixpath
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate

import re2

from ..actions import quote
from .errors import ToolError
from .scenario import Files

MAX_OUTPUT_BYTES = 16_000
MAX_PATTERN_CHARACTERS = 500
MAX_LINE_BYTES = 300  # of a line that a search shows

_ROOM_FOR_THE_NOTE = 200
_PATTERN_OPTIONS = re2.Options()
_PATTERN_OPTIONS.never_nl = _PATTERN_OPTIONS.never_capture = True
_PATTERN_OPTIONS.log_errors = False
_PATTERN_OPTIONS.max_mem = 1 << 20  # which bounds the time for each byte too


def checked_path(path: str | None) -> str:
    """The path from the repository's root, which is the empty text."""
    plain = posixpath.normpath((path or "").strip() or ".")
    if plain in (".", "/"):
        return ""
    if plain.startswith("/") or plain.split("/")[0] == "..":
        raise ToolError(f"{quote(path)} is outside the repository. Give a path from its root.")
    return plain


def list_files(files: Files, path: str | None) -> str:
    """Every file under the path, or only the folders where that would be too much."""
    paths = _under(files, path)
    listing = "\n".join(paths)
    if len(listing.encode()) <= MAX_OUTPUT_BYTES:
        return listing
    depth = max(checked_path(path).count("/") + 2, 2)
    counts = Counter("/".join(each.split("/")[:depth]) for each in paths)
    lines = (
        name if name in files else f"{name}/ ({count} files)" for name, count in counts.items()
    )
    return cut(lines, "List one folder to see the rest.")


def read_file(files: Files, path: str, start_line: int | None, end_line: int | None) -> str:
    """The lines as they are, so that they can be copied into an edit."""
    path = checked_path(path)
    if path not in files:
        _under(files, path)
        raise ToolError(f"{quote(path)} is a folder. Use list_files.")
    lines = files[path].removesuffix("\n").split("\n")
    first = 1 if start_line is None else start_line
    if not 1 <= first <= len(lines):
        raise ToolError(f"start_line must be from 1 to {len(lines)} for {path}.")
    if end_line is not None and end_line < first:
        raise ToolError("end_line is before start_line.")
    return cut(lines[first - 1 : end_line], "Read on with start_line {next}.", first)


def search(files: Files, pattern: str, path: str | None) -> str:
    """Each matching line as `path:number: text`. RE2 takes time linear in the text."""
    if len(pattern) > MAX_PATTERN_CHARACTERS:
        raise ToolError(f"The pattern is longer than {MAX_PATTERN_CHARACTERS} characters.")
    try:
        compiled = re2.compile(b"(?m)" + pattern.encode(errors="replace"), _PATTERN_OPTIONS)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise ToolError(
            f"The pattern cannot be used: {quote(reason)}. It must be in RE2's syntax, which has "
            "no backreferences and no lookaround, since those would backtrack."
        ) from None
    lines = _matching_lines(files, _under(files, path), compiled)
    return cut(lines, "Narrow the pattern or the path to see the rest.") or "No line matches."


def cut(lines: Iterable[str], advice: str, first_number: int = 1) -> str:
    """As many whole lines as fit an answer. `{next}` in the advice is the first line left out."""
    kept: list[str] = []
    room = MAX_OUTPUT_BYTES - _ROOM_FOR_THE_NOTE
    for line in lines:
        encoded = line.encode()
        if len(encoded) >= room:
            kept = kept or [encoded[:room].decode(errors="ignore")]
            note = advice.format(next=first_number + len(kept))
            return "\n".join([*kept, f"[Cut at {MAX_OUTPUT_BYTES // 1000} kB. {note}]"])
        kept.append(line)
        room -= len(encoded) + 1
    return "\n".join(kept)


def _under(files: Files, path: str | None) -> list[str]:
    path = checked_path(path)
    prefix = f"{path}/" if path else ""
    found = [path] if path in files else sorted(each for each in files if each.startswith(prefix))
    if not found:
        raise ToolError(f"There is no file or folder {quote(path)}.")
    return found


def _matching_lines(files: Files, paths: list[str], compiled: "re2._Regexp") -> Iterator[str]:
    # One text, since a call into RE2 costs more than searching a small file does.
    texts = [files[path].encode().removesuffix(b"\n") for path in paths]
    whole = b"\n".join(texts)
    starts = [0, *accumulate(len(text) + 1 for text in texts)]
    position = 0
    while position <= len(whole) and (match := compiled.search(whole, position)):
        at = match.start()
        start, end = whole.rfind(b"\n", 0, at) + 1, whole.find(b"\n", at)
        end = len(whole) if end < 0 else end
        index = bisect(starts, start) - 1
        number = whole.count(b"\n", starts[index], start) + 1
        line = whole[start:end].rstrip()[:MAX_LINE_BYTES].decode(errors="ignore")
        yield f"{paths[index]}:{number}: {line}"
        position = end + 1
