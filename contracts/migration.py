"""The five migration strategies: read a patch, apply it, and replay every consumer."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from . import amend
from .compare import Change
from .consumers import Consumer
from .model import Api, Json
from .paths import ITEMS, format_path, place
from .release import Release
from .replay import spread

Patch = Mapping[str, Json]


class PatchFaultError(ValueError):
    """Something inside the patch is wrong, so there is nothing to replay."""


@dataclass(frozen=True, slots=True)
class Migration:
    """A patch that makes sense."""

    served: Callable[[Consumer], Api | None]  # None: the consumer has been moved to the revision
    note: str
    needless: tuple[str, ...] = ()  # safe consumers that it migrates


@dataclass(frozen=True, slots=True)
class Strategy:
    keys: tuple[str, ...]
    read: Callable[[Release, Patch], Migration]
    draft: Callable[[Release], dict[str, Json]]  # the patch that gives it its best chance
    amends: bool = True  # its patch names changes, and not versions or consumers


def read_patch(release: Release, strategy: str, patch: Patch) -> Migration:
    keys = STRATEGIES[strategy].keys
    if not patch or not patch.keys() <= set(keys):
        raise PatchFaultError(f"The spec_patch of {strategy} takes only {' and '.join(keys)}.")
    return STRATEGIES[strategy].read(release, patch)


def left_broken(release: Release, migration: Migration) -> dict[str, str]:
    """The consumers that fail once the migration is in place, and why."""
    failures = {
        consumer.name: release.failures(consumer, api)
        for consumer in release.consumers
        if (api := migration.served(consumer)) is not None
    }
    return spread(release.consumers, failures)


def passing_patch(release: Release, strategy: str) -> dict[str, Json] | None:
    """A patch with which the strategy keeps every consumer working, if there is one."""
    patch = STRATEGIES[strategy].draft(release)
    try:
        migration = read_patch(release, strategy, patch)
    except PatchFaultError:
        return None
    # One failure settles it, and the consumers that the revision breaks are the likeliest.
    for consumer in sorted(release.consumers, key=lambda c: not release.caused[c.name]):
        if (api := migration.served(consumer)) is not None and release.failures(consumer, api):
            return None
    return patch


def _shown(value: Json) -> str:
    return json.dumps(value[:80] if isinstance(value, str) else value)[:100]


def _names(patch: Patch, key: str, *, may_be_empty: bool = False) -> list[str]:
    names = patch.get(key, [])
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise PatchFaultError(f"{key} must be a list of strings.")
    if not names and not may_be_empty:
        raise PatchFaultError(f"{key} is empty.")
    return list(dict.fromkeys(names))


def _is_called(change: Change, name: str, *, new: bool = False) -> bool:
    """Whether the name is the changed field's own, its path, or its path with the operation."""
    if new and not change.renamed_to:
        return False
    field = (*change.field[:-1], change.renamed_to or "") if new else change.field
    operation = change.path.removesuffix(format_path(change.field, " ")[1:])
    whole = place(format_path(field, operation))
    given = tuple(segment for segment in place(name) if segment != ITEMS)
    return given == whole or (bool(field) and len(given) > 0 and given == whole[-len(given) :])


def _changes_named(release: Release, names: Iterable[str]) -> list[Change]:
    """The changes whose old names are listed. A new name is allowed, and asks for nothing."""
    named: dict[int, Change] = {}
    for name in names:
        hits = {i: c for i, c in enumerate(release.changes) if _is_called(c, name)}
        if not hits and not any(_is_called(c, name, new=True) for c in release.changes):
            raise PatchFaultError(f"{_shown(name)} is not something that the change touched.")
        named.update(hits)
    return list(named.values())


def _field_alias(release: Release, patch: Patch) -> Migration:
    aliases = patch["aliases"]
    if not (
        aliases and isinstance(aliases, dict) and all(type(v) is str for v in aliases.values())
    ):
        raise PatchFaultError("aliases must be an object that maps each old name to a new name.")
    translated = release.revision
    for old, new in aliases.items():
        changes = [change for change in release.changes if _is_called(change, old)]
        renames = [change for change in changes if _is_called(change, new, new=True)]
        if not changes:
            raise PatchFaultError(f"{_shown(old)} is not a v1 field that the change touched.")
        if not renames and old != new:
            raise PatchFaultError(f"{_shown(old)} was not renamed to {_shown(new)}.")
        for change in renames:
            translated = amend.rename_back(translated, change)
    return Migration(
        lambda consumer: translated if release.caused[consumer.name] else release.revision,
        "Names are translated for the consumers that v2 breaks. Values are v2's.",
    )


def _left_the_response(release: Release, change: Change) -> bool:
    if not change.field or amend.role_of(release.base, change) != "response":
        return False
    before, after = (
        amend.options_at(api, change, change.field) for api in (release.base, release.revision)
    )
    return bool(before) and not after


def _dual_write(release: Release, patch: Patch) -> Migration:
    api = release.revision
    for change in _changes_named(release, _names(patch, "emit_fields")):
        if _left_the_response(release, change):
            api = amend.restore(api, release.base, change)
    note = "Responses also carry the listed fields that v2 renamed or removed."
    return Migration(lambda _: api, note)


def _deprecation_window(release: Release, patch: Patch) -> Migration:
    values = patch.get("deprecated_enum_values", [])
    if not isinstance(values, list):
        raise PatchFaultError("deprecated_enum_values must be a list.")
    names = _names(patch, "deprecated_fields", may_be_empty=bool(values))
    api = release.revision
    restorable: list[Json] = []
    for change in release.changes:
        removed = amend.removed_values(release.base, release.revision, change)
        restorable += removed
        if wanted := [value for value in removed if value in values]:
            api = amend.restore_values(api, change, wanted)
    for value in values:
        if value not in restorable:
            raise PatchFaultError(f"{_shown(value)} is not an enum value that the change removed.")
    for change in _changes_named(release, names):
        api = amend.restore(api, release.base, change)
    return Migration(lambda _: api, "What was listed is back as v1 had it, marked deprecated.")


def _version(text: str) -> str:
    """`v1`, `1.0` and `1.0.0` are one version."""
    return re.sub(r"(\.0){1,3}$", "", text.strip().lower().removeprefix("v"))


def _version_bump(release: Release, patch: Patch) -> Migration:
    old, new = _version(release.base.version), _version(release.revision.version)
    if old == new or {_version(name) for name in _names(patch, "versions")} != {old, new}:
        raise PatchFaultError("versions must be the two documents' own, and these must differ.")

    def served(consumer: Consumer) -> Api:
        pin = consumer.pinned_version
        return release.base if pin is not None and _version(pin) == old else release.revision

    return Migration(served, "Both versions are served. Consumers that pin v1 stay on it.")


def _consumer_patch(release: Release, patch: Patch) -> Migration:
    known = {consumer.name.casefold(): consumer.name for consumer in release.consumers}
    listed = set()
    for name in _names(patch, "consumers_to_migrate"):
        if name.strip().casefold() not in known:
            raise PatchFaultError(f"{_shown(name)} is not one of the consumers.")
        listed.add(known[name.strip().casefold()])
    return Migration(
        lambda c: None if c.name in listed and c.can_redeploy else release.revision,
        "The listed consumers that can be redeployed are on v2.",
        tuple(sorted(listed - release.affected.keys())),
    )


def _draft_aliases(release: Release) -> dict[str, Json]:
    aliases: dict[str | int, str] = {}
    for change in release.changes:
        new = change.renamed_to
        if new and aliases.setdefault(change.field[-1], new) != new:
            aliases[change.path] = new  # the same name became another elsewhere
    return {"aliases": aliases}


def _name_of(change: Change) -> str:
    return format_path(change.field) if set(change.field) - {ITEMS} else change.path


def _draft_dual_write(release: Release) -> dict[str, Json]:
    gone = [change for change in release.changes if _left_the_response(release, change)]
    names = (name for change in gone for name in (_name_of(change), change.renamed_to) if name)
    return {"emit_fields": list(dict.fromkeys(names))}


def _draft_deprecation(release: Release) -> dict[str, Json]:
    fields, values = [], []
    for change in release.changes:
        removed = amend.removed_values(release.base, release.revision, change)
        if removed and amend.role_of(release.base, change) == "request":
            values += removed
        else:
            fields.append(_name_of(change))
    patch = {"deprecated_fields": list(dict.fromkeys(fields)), "deprecated_enum_values": values}
    return {key: listed for key, listed in patch.items() if listed}


STRATEGIES: Mapping[str, Strategy] = {
    "field_alias": Strategy(("aliases",), _field_alias, _draft_aliases),
    "dual_write": Strategy(("emit_fields",), _dual_write, _draft_dual_write),
    "deprecation_window": Strategy(
        ("deprecated_fields", "deprecated_enum_values"), _deprecation_window, _draft_deprecation
    ),
    "version_bump": Strategy(
        ("versions",),
        _version_bump,
        lambda release: {"versions": [release.base.version, release.revision.version]},
        amends=False,
    ),
    "consumer_patch": Strategy(
        ("consumers_to_migrate",),
        _consumer_patch,
        lambda release: {"consumers_to_migrate": list(release.affected)},
        amends=False,
    ),
}
