"""Apply a diff's changes, file after file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from .hunks import Edit, edited, place
from .model import FileChange, PatchError, split_lines
from .reading import read_diff


@dataclass(frozen=True)
class _Draft:
    """A file's lines, and the hunks that are placed in them so far."""

    lines: list[str]
    edits: tuple[Edit, ...] = ()
    fence: int = 0  # of the last change

    @property
    def text(self) -> str:
        return edited(self.lines, self.edits)


def apply_diff(
    files: Mapping[str, str], text: str, check_path: Callable[[str], None] = lambda _: None
) -> dict[str, str]:
    """Return `files` with the diff in `text` applied, or raise `PatchError`.

    `check_path` is first given every path that the diff writes or removes, and may refuse one by
    raising `PatchError`. The paths are relative and hold no `..`. File modes are ignored.
    """
    commits = read_diff(files, text)
    for change in (change for commit in commits for change in commit):
        check_path(change.path)
        if not change.copies:
            check_path(change.source)
    patched = dict(files)
    for commit in commits:
        patched = _apply_commit(patched, commit)
    if patched == files:
        raise PatchError(
            "The diff is empty: it changes no line. Send a unified diff, with `--- a/FILE` and "
            "`+++ b/FILE` lines and then `@@` hunks."
        )
    if patched.keys() - files.keys():
        folders = {str(folder) for path in patched for folder in PurePosixPath(path).parents}
        if both := folders & patched.keys():
            raise PatchError(f"The diff does not apply: {min(both)} would be a file and a folder.")
    return patched


def _apply_commit(before: Mapping[str, str], changes: Sequence[FileChange]) -> dict[str, str]:
    # Renames and copies read the files as they were, so that their order does not matter.
    renamed = {one.source for one in changes if one.source != one.path and not one.copies}
    files = {path: text for path, text in before.items() if path not in renamed}
    drafts: dict[str, _Draft] = {}
    for change in changes:
        path, draft = change.path, drafts.get(change.path)
        is_moved = change.source != path
        is_revision = draft is not None and draft.fence != change.fence and path not in before
        if (change.creates or is_moved) and files.get(path) and not is_revision:
            raise PatchError(f"The diff does not apply: it creates {path}, which already exists.")
        if change.source not in (before if is_moved else files) and not _starts_empty(change):
            raise PatchError(f"The diff does not apply: there is no file {change.source}.")
        if change.deletes:
            files.pop(path, None)
            drafts.pop(path, None)
            continue
        if draft is None or change.creates or is_moved:
            text = "" if change.creates else (before if is_moved else files).get(change.source, "")
            drafts[path] = _with_hunks(_Draft(split_lines(text)), change)
        else:
            drafts[path] = _changed_again(draft, change)
        files[path] = drafts[path].text
    return files


def _starts_empty(change: FileChange) -> bool:
    """Whether it creates its file. A diff that only adds lines need not say so."""
    lines = [line for hunk in change.hunks for line in hunk.lines if line.strip()]
    only_adds = bool(lines) and all(line[0] in "+\\" for line in lines)
    return change.source == change.path and not change.deletes and (change.creates or only_adds)


def _changed_again(draft: _Draft, change: FileChange) -> _Draft:
    """A file that is named twice may be changed from its first text, or from the result so far.

    Git means the result. A model that writes several fences more often means the first text.
    """
    result = _Draft(split_lines(draft.text))
    first, second = (result, draft) if change.fence == draft.fence else (draft, result)
    try:
        return _with_hunks(first, change)
    except PatchError:
        return _with_hunks(second, change)


def _with_hunks(draft: _Draft, change: FileChange) -> _Draft:
    """Every hunk is placed in the same lines, so that their order does not matter."""
    earlier, edits = list(draft.edits), list[Edit]()
    for number, hunk in enumerate(change.hunks, start=1):
        label = f"hunk {number} of {change.path}"
        edit = place(label, draft.lines, hunk, [*earlier, *edits])
        if change.fence != draft.fence:  # A later fence that changes the same lines corrects them.
            earlier = [other for other in earlier if not other.is_revised_by(edit)]
        if any(map(edit.collides_with, [*earlier, *edits])):
            raise PatchError(f"The diff does not apply: {label} overlaps an earlier one.")
        edits.append(edit)
    return _Draft(draft.lines, (*earlier, *edits), change.fence)
