"""Translate renamed fields back to their old names."""

from ..consumers.release import Release
from ..model import Json
from . import amend
from .names import names_change, quoted
from .strategy import Migration, Patch, PatchFaultError, Strategy


def _read(release: Release, patch: Patch) -> Migration:
    aliases = patch["aliases"]
    if not (
        aliases and isinstance(aliases, dict) and all(type(v) is str for v in aliases.values())
    ):
        raise PatchFaultError("aliases must be an object that maps each old name to a new name.")
    translated = release.revision
    for old, new in aliases.items():
        changes = [change for change in release.changes if names_change(change, old)]
        renames = [change for change in changes if names_change(change, new, new=True)]
        if not changes:
            raise PatchFaultError(f"{quoted(old)} is not a v1 field that the change touched.")
        if not renames and old != new:
            raise PatchFaultError(f"{quoted(old)} was not renamed to {quoted(new)}.")
        for change in renames:
            translated = amend.rename_back(translated, change)
    return Migration(
        lambda consumer: translated if release.caused[consumer.name] else release.revision,
        "Names are translated for the consumers that v2 breaks. Values are v2's.",
    )


def _draft(release: Release) -> dict[str, Json]:
    aliases: dict[str | int, str] = {}
    for change in release.changes:
        new = change.renamed_to
        if new and aliases.setdefault(change.field[-1], new) != new:
            aliases[change.path] = new  # the same name became another elsewhere
    return {"aliases": aliases}


STRATEGY = Strategy(("aliases",), _read, _draft)
