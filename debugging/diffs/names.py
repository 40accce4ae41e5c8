"""From the names in a diff's headers to paths: quotes, time stamps and prefixes."""

import re
from collections.abc import Iterable

from .model import NO_FILE, PatchError, quote

_MAX_HEADER_LENGTH = 2000
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_LETTERS = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))
_TIME_STAMP = re.compile(r"\t.*| \d{4}-\d\d-\d\d \d\d:.*")
# `diff -N` dates a file that does not exist at the epoch, in local time.
_EPOCH = re.compile(r"\s(1970-01-01|1969-12-31) \d\d:\d\d:00(\.0+)? [-+]\d\d:?\d\d$")


def name_in(text: str) -> str:
    """The name at the start of the text, unquoted and without a time stamp."""
    text = _bounded(text).strip()
    if quoted := _QUOTED.match(text):
        return _ESCAPE.sub(_unescaped, quoted[1].encode()).decode(errors="replace")
    return _TIME_STAMP.sub("", text).strip()


def is_absent(text: str) -> bool:
    """Whether the rest of a `---` or `+++` line says that the file does not exist."""
    return name_in(text) == NO_FILE or _EPOCH.search(text.rstrip()) is not None


def git_names(text: str) -> tuple[str, str]:
    """The two names after `diff --git`. Git does not quote a name for its spaces."""
    text = _bounded(text).strip()
    halves = [(text[: gap.start()], text[gap.end() :]) for gap in re.finditer(" ", text)]
    pairs = [(name_in(old), name_in(new)) for old, new in halves] or [(name_in(text),) * 2]
    alike = (pair for pair in pairs if pair[0] == pair[1] or _differ_in_prefix(*pair))
    return next(alike, pairs[0])


class Paths:
    """Decides whether a name's first segment is a prefix, such as `a/` or `w/`, or a folder."""

    def __init__(self, existing: Iterable[str]) -> None:
        self._known: set[str] = set()
        self._top_folders: set[str] = set()
        for path in existing:
            self.add(path)

    def __contains__(self, path: str) -> bool:
        return path in self._known

    def add(self, path: str) -> None:
        self._known.add(path)
        if "/" in path:
            self._top_folders.add(path.partition("/")[0])

    def of_pair(self, old: str, new: str) -> tuple[str, str]:
        if _differ_in_prefix(old, new):
            path = checked(new.partition("/")[2])
            # Otherwise one side may have lost its prefix, or the two are different folders.
            if path in self or not (old in self or new in self):
                return path, path
        return self._of(old), self._of(new)

    def _of(self, name: str) -> str:
        path = checked(name)
        first, _, rest = path.partition("/")
        if not rest or path in self:
            return path
        if first in self._top_folders:
            return rest if first in ("a", "b") else path
        is_prefix = len(first) == 1 or rest in self or rest.partition("/")[0] in self._top_folders
        return rest if is_prefix else path


def checked(name: str) -> str:
    """The name as a plain relative path."""
    segments = [segment for segment in name.split("/") if segment not in ("", ".")]
    if name.startswith("/") or not segments or {"..", ".git"} & set(segments) or "\0" in name:
        raise PatchError(f"The diff reaches outside the project: {quote(name)} may not be changed.")
    return "/".join(segments)


def _differ_in_prefix(old: str, new: str) -> bool:
    (old_prefix, _, old_rest), (new_prefix, _, new_rest) = old.partition("/"), new.partition("/")
    return old_prefix != new_prefix and old_rest == new_rest != ""


def _unescaped(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return bytes([int(code, 8) if len(code) == 3 else _LETTERS.get(code[0], code[0])])


def _bounded(text: str) -> str:
    if len(text) > _MAX_HEADER_LENGTH:
        raise PatchError(f"The diff has a file header of over {_MAX_HEADER_LENGTH} characters.")
    return text
