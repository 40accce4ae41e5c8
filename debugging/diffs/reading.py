"""Sort a diff's lines into commits, files and hunks, and pass over the prose between them."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from .. import fences
from . import names
from .model import NO_FILE, FileChange, Hunk, PatchError, quote

MAX_PATCH_BYTES = 64 * 1024
MAX_HUNKS = 500

_HUNK_OR_FENCE = re.compile(rf"^@@|{fences.OPENING_LINE}", re.MULTILINE)
_HOLDS_DIFF = re.compile(r"^(@@|diff --git )", re.MULTILINE)
_HUNK_START = re.compile(r"@@ *-(\d{1,9})(?:,(\d{1,9}))?(?: +\+(\d{1,9})(?:,(\d{1,9}))?)?")
_COMMIT_START = re.compile(r"(From|commit) [0-9a-f]{7,64}\b")
_GIT_HEADER = re.compile(
    r"(new file mode|deleted file mode|old mode|new mode|index|(?:dis)?similarity index"
    r"|(?:rename|copy) (?:from|to)) (.*)"
)
_BINARY = re.compile(r"GIT binary patch|Binary files .* differ")
_SPECIAL_MODES = {"120000": "a symlink", "160000": "a submodule"}


def read_diff(files: Mapping[str, str], text: str) -> list[list[FileChange]]:
    """The changes of each commit. `files` tells a prefix from a folder, and context from prose."""
    if len(text) > MAX_PATCH_BYTES or len(text.encode(errors="replace")) > MAX_PATCH_BYTES:
        raise PatchError(f"The diff is oversized: the limit is {MAX_PATCH_BYTES // 1024} KiB.")
    if re.search("[\0\ud800-\udfff]", text):
        raise PatchError("The diff is binary: it holds a NUL or a character that is not Unicode.")
    text = text.removeprefix("\ufeff")
    reader = _Reader(files)
    for block in list(filter(_HOLDS_DIFF.search, _fenced_blocks(text))) or [text]:
        reader.read(block.removesuffix("\n").split("\n"))
    changes = [change for commit in reader.commits for change in commit]
    if sum(len(change.hunks) or 1 for change in changes) > MAX_HUNKS:
        raise PatchError(f"The diff is oversized: the limit is {MAX_HUNKS} hunks.")
    return reader.commits


def _fenced_blocks(text: str) -> Iterator[str]:
    position = 0
    # A hunk outside a fence ends the search: any later fence is text inside a patched file.
    while (found := _HUNK_OR_FENCE.search(text, position)) and found["fence"]:
        block = fences.read_block(found)
        yield block.content
        position = block.end


class _Reader:
    def __init__(self, files: Mapping[str, str]) -> None:
        self.commits: list[list[FileChange]] = [[]]
        self._paths = names.Paths(files)
        self._lines_of = cache(lambda path: {x.rstrip() for x in files.get(path, "").split("\n")})
        self._change: FileChange | None = None
        self._fence = 0
        self._lines: list[str] = []
        self._at = 0

    def read(self, lines: list[str]) -> None:
        """Read one fenced block. It may go on with the file that the one before it named."""
        self._lines, self._at = lines, 0
        self._fence += 1
        while self._at < len(lines):
            line = self._peek()
            if line.startswith("diff --git ") or self._is_at_names():
                self._read_header()
            elif line.startswith("@@"):
                self._read_hunk()
            else:
                self._pass_over(line)
                self._at += 1

    def _peek(self, ahead: int = 0) -> str:
        at = self._at + ahead
        return self._lines[at].removesuffix("\r") if at < len(self._lines) else ""

    def _is_at_names(self) -> bool:
        return self._peek().startswith("--- ") and self._peek(1).startswith("+++ ")

    def _pass_over(self, line: str) -> None:
        if _BINARY.match(line):
            raise PatchError("The diff is binary. Only the text of files may change.")
        if _COMMIT_START.match(line):
            self.commits.append([])
            self._change = None
        elif line.rstrip() == "--":  # A mail's signature follows.
            self._change = None
        elif self._change and (line.startswith("+") or re.match(r"-(\w|  )", line)):
            # Passing over it would grade half of what the agent meant.
            raise PatchError(
                f"The diff does not apply: {quote(line)} is outside any hunk. A hunk starts with "
                "`@@`, and each of its lines with a space, `+` or `-`."
            )

    def _read_header(self) -> None:
        old = new = NO_FILE
        stated: dict[str, str] = {}
        if self._peek().startswith("diff --git "):
            old, new = names.git_names(self._peek().removeprefix("diff --git "))
            self._at += 1
            stated = self._read_git_headers()
        creates, deletes = "new file mode" in stated, "deleted file mode" in stated
        if self._is_at_names():
            before, after = self._peek()[4:], self._peek(1)[4:]
            self._at += 2
            creates, deletes = creates or names.is_absent(before), deletes or names.is_absent(after)
            old = old if names.name_in(before) == NO_FILE else names.name_in(before)
            new = new if names.name_in(after) == NO_FILE else names.name_in(after)
        if creates and deletes:
            raise PatchError(f"The diff does not apply: both sides of a header are {NO_FILE}.")

        verb = "copy" if "copy from" in stated else "rename"
        if f"{verb} from" in stated and f"{verb} to" in stated:
            source = names.checked(names.name_in(stated[f"{verb} from"]))
            path = names.checked(names.name_in(stated[f"{verb} to"]))
        else:
            source = path = self._one_path(old, new)
        self._paths.add(path)
        self._change = FileChange(path, source, self._fence, creates, deletes, verb == "copy")
        self.commits[-1].append(self._change)

    def _read_git_headers(self) -> dict[str, str]:
        stated = {}
        while header := _GIT_HEADER.match(self._peek()):
            key, value = header.groups()
            stated[key] = value
            special = _SPECIAL_MODES.get(value.strip().rpartition(" ")[2])
            if special and key.endswith(("mode", "index")):
                raise PatchError(f"The diff has {special}. Only the text of files may change.")
            self._at += 1
        return stated

    def _one_path(self, old: str, new: str) -> str:
        old, new = self._paths.of_pair(
            new if old == NO_FILE else old, old if new == NO_FILE else new
        )
        # As in git, `x.py` beside `x.py.orig` or `x.py.new` is no rename.
        if old in self._paths and new.startswith(old):
            return old
        if old != new and old in self._paths and new not in self._paths:
            raise PatchError(
                f"The diff names both {quote(old)} and {quote(new)}. To rename a file, write "
                "`diff --git`, `rename from` and `rename to` lines."
            )
        return new

    def _read_hunk(self) -> None:
        if self._change is None:
            raise PatchError(
                "The diff does not apply: a hunk comes before any `--- a/FILE` and `+++ b/FILE` "
                "lines."
            )
        hunk = _empty_hunk(self._peek())
        self._change.hunks.append(hunk)
        original = self._lines_of(self._change.source)
        # If the `@@` line ends in CRLF too, the carriage returns are not the file's.
        ending = "\r" if self._lines[self._at].endswith("\r") else ""
        old_left, new_left = hunk.counts or (0, 0)
        self._at += 1
        while self._at < len(self._lines):
            line = self._lines[self._at].removesuffix(ending)
            if self._ends_hunk(
                original, is_complete=bool(hunk.counts) and old_left == new_left == 0
            ):
                return
            if line[:1] not in ("", "\r", " ", "+", "-", "\\"):
                if line.rstrip() not in original:
                    return
                line = f" {line}"  # Context that lost its leading space.
            hunk.lines.append(line.removesuffix("\r") and line)
            old_left -= line[:1] not in ("+", "\\")
            new_left -= line[:1] not in ("-", "\\")
            self._at += 1

    def _ends_hunk(self, original: set[str], *, is_complete: bool) -> bool:
        line = self._peek().rstrip()
        if self._is_at_names():  # Unless it replaces a line that starts with `--`.
            return is_complete or line[1:] not in original
        if line == "--":  # The signature of `git format-patch`, which is git's version by default.
            return is_complete or re.match(r"\d+\.\d+", self._peek(1)) is not None
        return line.startswith(("@@", "diff --git "))


def _empty_hunk(line: str) -> Hunk:
    stated = _HUNK_START.match(line)
    if not stated:
        return Hunk(None, None)
    old_start, old_count, new_start, new_count = stated.groups()
    return Hunk(int(old_start), (int(old_count or 1), int(new_count or 1)) if new_start else None)
