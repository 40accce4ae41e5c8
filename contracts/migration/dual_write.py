"""Send the response fields that were renamed or removed beside the new ones."""

from ..compare import Change
from ..consumers.release import Release
from ..model import Json
from . import amend
from .names import changes_named, listed_names, name_of
from .strategy import Migration, Patch, Strategy


def _read(release: Release, patch: Patch) -> Migration:
    api = release.revision
    for change in changes_named(release, listed_names(patch, "emit_fields")):
        if _is_gone_from_response(release, change):
            api = amend.restore(api, release.base, change)
    note = "Responses also carry the listed fields that v2 renamed or removed."
    return Migration(lambda _: api, note)


def _draft(release: Release) -> dict[str, Json]:
    gone = [change for change in release.changes if _is_gone_from_response(release, change)]
    names = (name for change in gone for name in (name_of(change), change.renamed_to) if name)
    return {"emit_fields": list(dict.fromkeys(names))}


def _is_gone_from_response(release: Release, change: Change) -> bool:
    if not change.field or amend.role_of(release.base, change) != "response":
        return False
    before, after = (
        amend.options_at(api, change, change.field) for api in (release.base, release.revision)
    )
    return bool(before) and not after


STRATEGY = Strategy(("emit_fields",), _read, _draft)
