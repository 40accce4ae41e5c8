"""A diff after it has been read."""

import re
from dataclasses import dataclass, field

NO_FILE = "/dev/null"


class PatchError(ValueError):
    """The diff cannot be used. The message names the cause, and is safe to show to the agent."""


@dataclass(frozen=True)
class Hunk:
    """`lines` are as written, without line feeds. The numbers are None after a bare `@@`."""

    stated_line: int | None
    counts: tuple[int, int] | None  # of old and of new lines
    lines: list[str] = field(default_factory=list)


@dataclass
class FileChange:
    """One file's part of a diff. `source` differs from `path` only in a rename or a copy."""

    path: str
    source: str
    fence: int  # which fenced block holds it
    creates: bool = False
    deletes: bool = False
    copies: bool = False
    hunks: list[Hunk] = field(default_factory=list)


def split_lines(text: str) -> list[str]:
    """Each line with its line feed. `str.splitlines` would also split inside string literals."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def quote(text: str) -> str:
    return repr(text[:120])
