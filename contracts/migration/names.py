"""The names in a patch, and the changes that they stand for."""

import json
from collections.abc import Iterable

from ..compare import Change
from ..consumers.release import Release
from ..model import Json
from ..paths import ITEMS, format_path, place
from .strategy import Patch, PatchFaultError


def quoted(value: Json) -> str:
    return json.dumps(value[:80] if isinstance(value, str) else value)[:100]


def listed_names(patch: Patch, key: str, *, may_be_empty: bool = False) -> list[str]:
    names = patch.get(key, [])
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise PatchFaultError(f"{key} must be a list of strings.")
    if not names and not may_be_empty:
        raise PatchFaultError(f"{key} is empty.")
    return list(dict.fromkeys(names))


def names_change(change: Change, name: str, *, new: bool = False) -> bool:
    """Whether the name is the changed field's own, its path, or its path with the operation."""
    if new and not change.renamed_to:
        return False
    field = (*change.field[:-1], change.renamed_to or "") if new else change.field
    operation = change.path.removesuffix(format_path(change.field, " ")[1:])
    whole = place(format_path(field, operation))
    given = tuple(segment for segment in place(name) if segment != ITEMS)
    return given == whole or (bool(field) and len(given) > 0 and given == whole[-len(given) :])


def changes_named(release: Release, names: Iterable[str]) -> list[Change]:
    """The changes whose old names are listed. A new name may be listed too, and is ignored."""
    named: dict[int, Change] = {}
    for name in names:
        hits = {i: c for i, c in enumerate(release.changes) if names_change(c, name)}
        if not hits and not any(names_change(c, name, new=True) for c in release.changes):
            raise PatchFaultError(f"{quoted(name)} is not something that the change touched.")
        named.update(hits)
    return list(named.values())


def name_of(change: Change) -> str:
    return format_path(change.field) if set(change.field) - {ITEMS} else change.path
