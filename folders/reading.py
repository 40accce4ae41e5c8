"""Read what a player left in a folder. Nothing in it is trusted, and none of it is run here."""

import os
from pathlib import Path

from ..workspace.editing import MAX_FILE_BYTES, MAX_FILES


class UnreadableWork(ValueError):
    """The player's files cannot be taken. The message names the file and the cause."""


def read_text(root: Path, path: Path) -> str:
    name = path.relative_to(root).as_posix()
    # A link could lead to the grader's own files, and a pipe would never end.
    if path.resolve() != root.resolve() / name or not path.is_file():
        raise UnreadableWork(f"{name} is missing, or is not a plain file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UnreadableWork(f"{name} is larger than {MAX_FILE_BYTES // 1000} kB.")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UnreadableWork(f"{name} is not UTF-8. Save it in that encoding.")
    return text


def read_code(root: Path, folder: str, within: str = "") -> dict[str, str]:
    """The modules and manifests under `root/within/folder`, by their paths from `within`."""
    found: dict[str, str] = {}
    for parent, folders, names in os.walk(root / within / folder):
        # Editors and archivers leave hidden files beside the real ones.
        folders[:] = [name for name in folders if not name.startswith(".") and name != "tests"]
        for name in sorted(names):
            if not name.startswith(".") and (name.endswith(".py") or name == "service.yaml"):
                path = Path(parent, name)
                found[path.relative_to(root / within).as_posix()] = read_text(root, path)
            if len(found) > MAX_FILES:
                raise UnreadableWork(f"{folder}/ holds more than {MAX_FILES} modules.")
    return found
