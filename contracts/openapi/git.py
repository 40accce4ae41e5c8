"""Reading files from a git revision, without checking it out.

What the user typed reaches git only as a line on its standard input, so it is never an option.
"""

import os
import posixpath
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from ..errors import DocumentError, MissingFile

_LINK_PROBLEMS = {
    "symlink": "it is a symbolic link that leads out of the repository",
    "dangling": "it is a symbolic link to nothing in that revision",
    "loop": "it is a symbolic link that leads back to itself",
    "notdir": "there is no such file in that revision",
}
_FETCH = "fetch it first (with actions/checkout, set fetch-depth: 0)"


class Revision:
    """The files of one revision of the repository around the working directory."""

    def __init__(self, name: str, requests: IO[bytes], answers: IO[bytes]) -> None:
        self._requests, self._answers = requests, answers
        shallow, _, prefix = _git(
            "rev-parse", "--is-shallow-repository", "--show-prefix"
        ).partition("\n")
        self.folder = prefix.removesuffix("\n")  # the working directory, from the top
        # In two steps, because a suffix would become part of a search such as `HEAD^{/fix}`.
        self.tree, kind, _ = self._ask(name)
        if kind in ("commit", "tag"):
            self.tree, kind, _ = self._ask(f"{self.tree}^{{tree}}")
        if kind != "tree":
            raise DocumentError(self._why_unknown(name, kind, shallow == "true"))

    def _why_unknown(self, name: str, kind: str, shallow: bool) -> str:
        if kind == "ambiguous":
            return f"more than one git object starts with {name!r}"
        if self._ask(f"origin/{name}")[1] == "commit":
            return f"git knows no revision {name!r}, but it knows 'origin/{name}'"
        if shallow:
            return f"the revision {name!r} is not in this shallow clone; {_FETCH}"
        return f"there is no such file, and git knows no revision {name!r}"

    def from_top(self, path: str) -> str:
        """As in git, a path starts at the top of the repository unless it starts with a dot."""
        relative = path.startswith(("./", "../"))
        return posixpath.normpath(posixpath.join(self.folder, path) if relative else path)

    def read(self, path: str, limit: int) -> bytes:
        """The first `limit` bytes of a file, by its path from the top of the repository."""
        if posixpath.normpath(path).partition("/")[0] in ("", ".."):
            raise DocumentError("it is outside the repository, so no revision holds it")
        _, kind, content = self._ask(f"{self.tree}:{path}", limit)
        if kind == "blob":
            return content
        if kind == "tree":
            raise MissingFile("it is a directory")
        if kind == "symlink":
            raise DocumentError(_LINK_PROBLEMS[kind])
        if kind in _LINK_PROBLEMS:
            raise MissingFile(_LINK_PROBLEMS[kind])
        if submodule := self._submodule_holding(path):
            raise DocumentError(
                f"it is in the submodule {submodule}, whose files this repository does not hold; "
                "check the revision out with `git worktree add`, and name the file there"
            )
        nearby = self.folder and self._ask(f"{self.tree}:{self.folder}{path}")[1] == "blob"
        hint = f"; for the one in the working directory, write ./{path}" if nearby else ""
        raise MissingFile(f"there is no such file in that revision{hint}")

    def _submodule_holding(self, path: str) -> str | None:
        parts = posixpath.normpath(path).split("/")
        for depth, part in enumerate(parts[:-1]):
            _, _, entries = self._ask(f"{self.tree}:{'/'.join(parts[:depth])}", 10_000_000)
            if b"160000 " + os.fsencode(part) + b"\0" in entries:  # the mode of a submodule
                return "/".join(parts[: depth + 1])
        return None

    def _ask(self, name: str, limit: int = 0) -> tuple[str, str, bytes]:
        """The id, the kind and the first `limit` bytes of an object. The kind may be a problem."""
        if not name.isprintable():
            return "", "missing", b""
        self._requests.write(os.fsencode(name) + b"\n")
        self._requests.flush()
        words = os.fsdecode(self._answers.readline()).split()
        if not words:  # git stops at some names, such as `@{upstream}` on a branch without one
            raise DocumentError(f"git cannot resolve {name!r}")
        if not words[-1].isdecimal():
            return "", words[-1], b""
        size = int(words[-1])
        content = self._answers.read(min(size, limit))
        for left in range(size + 1 - len(content), 0, -(2**20)):  # a newline follows the object
            self._answers.read(min(left, 2**20))
        return words[0], words[-2], content


@contextmanager
def open_revision(name: str) -> Iterator[Revision]:
    """One git process serves every file. Raises `DocumentError`."""
    try:
        process = subprocess.Popen(
            ["git", "cat-file", "--batch", "--follow-symlinks"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    except OSError:
        raise DocumentError("there is no such file, and git is not installed") from None
    with process:
        assert process.stdin is not None
        assert process.stdout is not None
        yield Revision(name, process.stdin, process.stdout)


def _git(*arguments: str) -> str:
    result = subprocess.run(
        ["git", *arguments], capture_output=True, check=False, env=os.environ | {"LC_ALL": "C"}
    )
    if result.returncode == 0:
        return os.fsdecode(result.stdout)
    cause = os.fsdecode(result.stderr).partition("\n")[0].removeprefix("fatal: ")
    if cause.startswith("not a git repository"):
        cause = "the working directory is not in a git repository"
    raise DocumentError(f"there is no such file, and {cause}")
