"""Bring back what was removed or changed, marked as deprecated."""

from ..consumers.release import Release
from ..model import Json
from . import amend
from .names import changes_named, listed_names, name_of, quoted
from .strategy import Migration, Patch, PatchFaultError, Strategy


def _read(release: Release, patch: Patch) -> Migration:
    values = patch.get("deprecated_enum_values", [])
    if not isinstance(values, list):
        raise PatchFaultError("deprecated_enum_values must be a list.")
    names = listed_names(patch, "deprecated_fields", may_be_empty=bool(values))
    api = release.revision
    restorable: list[Json] = []
    for change in release.changes:
        removed = amend.removed_values(release.base, release.revision, change)
        restorable += removed
        if wanted := [value for value in removed if value in values]:
            api = amend.restore_values(api, change, wanted)
    for value in values:
        if value not in restorable:
            raise PatchFaultError(f"{quoted(value)} is not an enum value that the change removed.")
    for change in changes_named(release, names):
        api = amend.restore(api, release.base, change)
    return Migration(lambda _: api, "What was listed is back as v1 had it, marked deprecated.")


def _draft(release: Release) -> dict[str, Json]:
    fields, values = [], []
    for change in release.changes:
        removed = amend.removed_values(release.base, release.revision, change)
        if removed and amend.role_of(release.base, change) == "request":
            values += removed
        else:
            fields.append(name_of(change))
    patch = {"deprecated_fields": list(dict.fromkeys(fields)), "deprecated_enum_values": values}
    return {key: listed for key, listed in patch.items() if listed}


STRATEGY = Strategy(("deprecated_fields", "deprecated_enum_values"), _read, _draft)
