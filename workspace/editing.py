"""Change a repository's files, within what a player may change."""

import re
from collections.abc import Collection
from functools import partial

from ..actions import quote
from ..debugging.patches import PatchError, apply_patch
from .browsing import checked_path
from .errors import ToolError
from .scenario import Files

MAX_FILE_BYTES = 64_000
MAX_FILES = 1000
MAX_REPOSITORY_BYTES = 2_000_000

_EDITABLE = re.compile(r"(services/\w+|libs)(/\w[\w.-]{0,80}){1,6}", re.ASCII)


def check_editable(files: Files, frozen: Collection[str], path: str) -> None:
    """Raises `ToolError` unless the path is one of a service that can be deployed, or in libs/."""
    if path.split("/")[0] == "infra":
        raise ToolError(f"{quote(path)} cannot be edited: infra/ is read-only.")
    if not _EDITABLE.fullmatch(path):
        raise ToolError(
            f"{quote(path)} cannot be edited. Only files under services/<name>/ and libs/ can, "
            "with names of letters, digits, dots, hyphens and underscores."
        )
    top, service, *_ = path.split("/")
    if top == "services" and f"services/{service}/service.yaml" not in files:
        raise ToolError(f"There is no service {service}, and none can be added.")
    if top == "services" and service in frozen:
        raise ToolError(f"{service} is frozen, so an edit to it could never be deployed.")


def edit_file(
    files: Files, frozen: Collection[str], path: str, old_text: str, new_text: str
) -> dict[str, str]:
    """Replace the one place where `old_text` stands. With an empty one, make a new file."""
    path = checked_path(path)
    check_editable(files, frozen, path)
    text = files.get(path, "")
    if not old_text and text:
        raise ToolError(f"{path} exists. Give the old_text that is to be replaced.")
    if old_text and path not in files:
        raise ToolError(f"There is no file {path}. To make it, leave old_text empty.")
    first = text.find(old_text)
    if first < 0:
        raise ToolError(f"old_text is not in {path}. It must match exactly, with its indentation.")
    if old_text and (second := text.find(old_text, first + 1)) > 0:
        lines = " and ".join(str(text.count("\n", 0, at) + 1) for at in (first, second))
        raise ToolError(
            f"old_text matches more than once in {path}, at lines {lines}. Give more of the text "
            "around it."
        )
    return checked_files(files, {**files, path: text.replace(old_text, new_text, 1)})


def patch_files(files: Files, frozen: Collection[str], patch: str) -> dict[str, str]:
    try:
        patched = apply_patch(files, patch, partial(check_editable, files, frozen))
    except PatchError as error:
        raise ToolError(f"The diff was not applied. {error}") from None
    return checked_files(files, patched)


def changed_paths(before: Files, after: Files) -> list[str]:
    return sorted(path for path in {*before, *after} if before.get(path) != after.get(path))


def checked_files(before: Files, after: dict[str, str]) -> dict[str, str]:
    """`after`, if it is within the limits and could be written to a disk."""
    if len(after) > MAX_FILES or sum(map(len, after.values())) > MAX_REPOSITORY_BYTES:
        size = f"{MAX_FILES} files and {MAX_REPOSITORY_BYTES // 1000} kB"
        raise ToolError(f"The repository may hold at most {size}.")
    for path in changed_paths(before, after):
        if path not in after:
            if path.endswith("/service.yaml") and path.count("/") == 2:
                raise ToolError(f"{path} cannot be deleted.")
            continue
        try:
            is_too_large = len(after[path].encode()) > MAX_FILE_BYTES
        except UnicodeEncodeError:
            raise ToolError(f"The new text of {path} holds half of a surrogate pair.") from None
        if is_too_large:
            raise ToolError(f"{path} would be larger than {MAX_FILE_BYTES // 1000} kB.")
        for other in () if path in before else after:
            if other.startswith(f"{path}/") or path.startswith(f"{other}/"):
                raise ToolError(f"{path} cannot be made beside {other}: a file is not a folder.")
    return after
