"""Apply a unified diff, as models write them, to files held in memory.

A hunk is placed by its text. Counts in `@@` lines are ignored, and the line number only decides
between several places that fit. Nothing here touches the disk or starts a program.
"""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from . import fences

MAX_PATCH_BYTES = 64 * 1024

_NO_FILE = "/dev/null"
_EDITABLE = re.compile(r"app(/[\w-]{1,80}){1,8}\.py", re.ASCII)
_HUNK_OR_FENCE = re.compile(rf"^@@|{fences.OPENING_LINE}", re.MULTILINE)
_HUNK_START = re.compile(r"@@ *-(\d{1,9})")
_REFUSED_HEADERS = {
    r"(new file|deleted file|old|new) mode 120000|index \S+ 120000": "makes a symlink",
    r"(old|new) mode \d+$|new file mode (?!100644)\d+$": "sets a file mode",
    r"(rename|copy) (from|to) ": "renames or copies a file",
    r"GIT binary patch|Binary files ": "is binary",
}


class PatchError(ValueError):
    """The diff cannot be used. The message names the cause, and is safe to show to the agent."""


@dataclass
class _Hunk:
    stated_line: int | None
    lines: list[str] = field(default_factory=list)


@dataclass
class _FileChange:
    creates: bool = False
    deletes: bool = False
    hunks: list[_Hunk] = field(default_factory=list)


def is_editable(path: str) -> bool:
    """Whether a diff may create, change or delete this path."""
    return _EDITABLE.fullmatch(path) is not None


def apply_patch(files: Mapping[str, str], text: str) -> dict[str, str]:
    """Return `files` with the diff in `text` applied, or raise `PatchError`."""
    changes = _Parser(files).parse(_diff_lines(text))
    patched = dict(files)
    for path, change in changes.items():
        if change.creates and files.get(path):
            raise PatchError(f"The diff does not apply: it creates {path}, which already exists.")
        if path not in files and (change.deletes or any(map(_old_lines, change.hunks))):
            raise PatchError(f"The diff does not apply: there is no file {path}.")
        if change.deletes:
            del patched[path]
        else:
            patched[path] = _apply_hunks(path, _split(files.get(path, "")), change.hunks)
    if patched == files:
        raise PatchError(
            "The diff is empty: it changes no line. Send a unified diff, with `--- a/app/FILE.py` "
            "and `+++ b/app/FILE.py` lines and then `@@` hunks."
        )
    return patched


def make_patch(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """Return the diff that turns one set of files into the other."""
    lines: list[str] = []
    for path in sorted({*before, *after}):
        if before.get(path) == after.get(path):
            continue
        lines.append(f"diff --git a/{path} b/{path}")
        if path not in before or path not in after:
            lines.append(f"{'new' if path in after else 'deleted'} file mode 100644")
        lines += difflib.unified_diff(
            _split(before.get(path, "")),
            _split(after.get(path, "")),
            f"a/{path}" if path in before else _NO_FILE,
            f"b/{path}" if path in after else _NO_FILE,
            lineterm="",
        )
    return "".join(f"{line}\n" for line in lines)


def _split(text: str) -> list[str]:
    # Not str.splitlines, which also splits at form feeds and separators inside string literals.
    return text.removesuffix("\n").split("\n") if text else []


def _diff_lines(text: str) -> list[str]:
    """Return the lines of the fenced diffs in `text`, or all its lines if it has none."""
    if len(text) > MAX_PATCH_BYTES or len(text.encode(errors="replace")) > MAX_PATCH_BYTES:
        raise PatchError(f"The diff is oversized: the limit is {MAX_PATCH_BYTES // 1024} KiB.")
    if re.search("[\0\ud800-\udfff]", text):
        raise PatchError("The diff is binary: it holds a NUL or a character that is not Unicode.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    fenced = [
        line
        for block in _fenced_blocks(text)
        if any(line.startswith(("@@", "diff --git ")) for line in block)
        for line in block
    ]
    return fenced or _split(text)


def _fenced_blocks(text: str) -> Iterator[list[str]]:
    position = 0
    # A hunk outside a fence ends the search: any later fence is text inside a patched file.
    while (found := _HUNK_OR_FENCE.search(text, position)) and found["fence"]:
        block = fences.read_block(found)
        yield _split(block.content)
        position = block.end


class _Parser:
    """Sorts lines into files and hunks, and passes over the prose between them."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self._files = files
        self._changes: dict[str, _FileChange] = defaultdict(_FileChange)
        self._path: str | None = None
        self._hunk: _Hunk | None = None

    def parse(self, lines: list[str]) -> dict[str, _FileChange]:
        for line in lines:
            for pattern, cause in _REFUSED_HEADERS.items():
                if re.match(pattern, line):
                    raise PatchError(f"The diff {cause}. Only the text of files may change.")
        index = 0
        while index < len(lines):
            line, following = lines[index], lines[index + 1 : index + 2]
            if line.startswith("--- ") and following and following[0].startswith("+++ "):
                self._start_file(line[4:], following[0][4:])
                index += 1
            else:
                self._read(line)
            index += 1
        return dict(self._changes)

    def _start_file(self, old_name: str, new_name: str) -> None:
        old, new = _checked_path(old_name), _checked_path(new_name)
        self._path, self._hunk = new or old, None
        if self._path is None:
            raise PatchError(f"The diff does not apply: both sides of a header are {_NO_FILE}.")
        if old and new and old != new:
            raise PatchError(f"The diff renames {old} to {new}. Only the text of files may change.")
        self._changes[self._path].creates |= old is None
        self._changes[self._path].deletes |= new is None

    def _read(self, line: str) -> None:
        if line.startswith("diff --git "):
            old_name, _, new_name = line.removeprefix("diff --git ").partition(" ")
            self._start_file(old_name, new_name or old_name)
        elif self._path is None:
            if line.startswith("@@"):
                raise PatchError(
                    "The diff does not apply: a hunk comes before any `--- a/app/FILE.py` and "
                    "`+++ b/app/FILE.py` lines."
                )
        elif line.startswith("@@"):
            stated = _HUNK_START.match(line)
            self._hunk = _Hunk(int(stated[1]) if stated else None)
            self._changes[self._path].hunks.append(self._hunk)
        elif line.startswith("deleted file mode "):
            self._changes[self._path].deletes = True
        elif self._hunk is not None:
            self._read_in_hunk(self._hunk, line, self._files.get(self._path, ""))
        elif line.startswith("+") or re.match(r"-(\w|  )", line):
            # Passing over it would grade half of what the agent meant.
            raise PatchError(
                f"The diff does not apply: {_quote(line)} is outside any hunk. A hunk starts with "
                "`@@`, and each of its lines with a space, `+` or `-`."
            )

    def _read_in_hunk(self, hunk: _Hunk, line: str, original: str) -> None:
        if line[:1] in ("", " ", "+", "-"):
            hunk.lines.append(line)
        elif line in _split(original):
            hunk.lines.append(f" {line}")  # Context that lost its leading space.
        elif not line.startswith("\\"):
            self._hunk = None


def _checked_path(name: str) -> str | None:
    name = name.split("\t")[0].strip().strip('"')
    if name == _NO_FILE:
        return None
    path = re.sub(r"^[ab]/", "", name).removeprefix("./")
    if not path.startswith("app/") or ".." in path.split("/"):
        raise PatchError(f"The diff reaches outside app/: {_quote(path)} may not be changed.")
    if not is_editable(path):
        raise PatchError(f"The diff names {_quote(path)}: only .py modules under app/ may change.")
    return path


def _body(hunk: _Hunk) -> list[str]:
    """The hunk's lines. An empty one is blank context, unless it only trails the hunk."""
    return [line or " " for line in _split("\n".join(hunk.lines).rstrip("\n"))]


def _old_lines(hunk: _Hunk) -> list[str]:
    return [line[1:].rstrip() for line in _body(hunk) if line[0] != "+"]


def _apply_hunks(path: str, lines: list[str], hunks: list[_Hunk]) -> str:
    """Place every hunk in the original text, so that their order does not matter."""
    stripped = [line.rstrip() for line in lines]
    removed: set[int] = set()
    added_before: dict[int, list[str]] = defaultdict(list)
    for number, hunk in enumerate(hunks, start=1):
        if all(line[0] == " " for line in _body(hunk)):
            continue
        label = f"hunk {number} of {path}"
        position = _locate(label, stripped, hunk)
        for line in _body(hunk):
            if line[0] == "+":
                added_before[position].append(line[1:])
                continue
            if line[0] == "-":
                if position in removed:
                    raise PatchError(f"The diff does not apply: {label} overlaps an earlier one.")
                removed.add(position)
            position += 1
    result: list[str] = []
    for position in range(len(lines) + 1):
        result += added_before[position]
        if position not in removed:
            result += lines[position : position + 1]
    return "".join(f"{line}\n" for line in result)


def _locate(label: str, lines: list[str], hunk: _Hunk) -> int:
    old = _old_lines(hunk)
    places = [at for at in range(len(lines) - len(old) + 1) if lines[at : at + len(old)] == old]
    if len(places) == 1:
        return places[0]
    if not places:
        missing = next((line for line in old if line not in lines), None)
        cause = "its lines are not together in that order"
        if missing is not None:
            cause = f"the file has no line {_quote(missing)}"
        raise PatchError(
            f"The diff does not apply: in {label}, {cause}. Diffs apply to the original files."
        )
    # A hunk that only inserts states the line that it follows; any other, its own first line.
    if hunk.stated_line is not None and (stated := hunk.stated_line - bool(old)) in places:
        return stated
    raise PatchError(
        f"The diff is ambiguous: {label} fits in {len(places)} places. Add context lines."
    )


def _quote(text: str) -> str:
    return repr(text[:120])
