"""What a debugging task's diff may change. `diffs` reads and applies it."""

import re
from collections.abc import Callable, Mapping

from .diffs import MAX_PATCH_BYTES, PatchError, apply_diff, make_patch
from .diffs.model import quote

__all__ = [
    "MAX_PATCH_BYTES",
    "PatchError",
    "apply_patch",
    "check_module",
    "is_editable",
    "make_patch",
]

_EDITABLE = re.compile(r"app(/[\w .-]{1,80}){1,8}\.py")


def is_editable(path: str) -> bool:
    """Whether a diff may create, change or delete this path."""
    return _EDITABLE.fullmatch(path) is not None and "/." not in path


def check_module(path: str) -> None:
    """The rule of the debugging tasks: only the app's Python modules may change."""
    if not path.startswith("app/"):
        raise PatchError(f"The diff reaches outside app/: {quote(path)} may not be changed.")
    if not is_editable(path):
        raise PatchError(f"The diff names {quote(path)}: only .py modules under app/ may change.")


def apply_patch(
    files: Mapping[str, str], text: str, check_path: Callable[[str], None] = check_module
) -> dict[str, str]:
    """Return a project's `files` with the diff in `text` applied, or raise `PatchError`.

    The diff may create, change, rename and delete any path for which `check_path` raises no
    `PatchError`. The paths that it is given are relative, and hold no `..` or `.git`.
    """
    return apply_diff(files, text, check_path)
