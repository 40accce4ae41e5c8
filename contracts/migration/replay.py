"""Apply a strategy's patch, and replay every consumer against the result."""

from collections.abc import Mapping

from ..consumers.release import Release
from ..consumers.replay import broken_consumers
from ..model import Json
from . import consumer_patch, deprecation_window, dual_write, field_alias, version_bump
from .strategy import Migration, Patch, PatchFaultError, Strategy

STRATEGIES: Mapping[str, Strategy] = {
    "field_alias": field_alias.STRATEGY,
    "dual_write": dual_write.STRATEGY,
    "deprecation_window": deprecation_window.STRATEGY,
    "version_bump": version_bump.STRATEGY,
    "consumer_patch": consumer_patch.STRATEGY,
}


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
    return broken_consumers(release.consumers, failures)


def passing_patch(release: Release, strategy: str) -> dict[str, Json] | None:
    """A patch with which the strategy keeps every consumer working, if there is one."""
    patch = STRATEGIES[strategy].draft(release)
    try:
        migration = read_patch(release, strategy, patch)
    except PatchFaultError:
        return None
    # One failure is enough, so start with the consumers that the revision breaks.
    for consumer in sorted(release.consumers, key=lambda c: not release.caused[c.name]):
        if (api := migration.served(consumer)) is not None and release.failures(consumer, api):
            return None
    return patch
