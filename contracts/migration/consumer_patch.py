"""Move the listed consumers to the new version."""

from ..consumers.release import Release
from ..model import Json
from .names import listed_names, quoted
from .strategy import Migration, Patch, PatchFaultError, Strategy


def _read(release: Release, patch: Patch) -> Migration:
    known = {consumer.name.casefold(): consumer.name for consumer in release.consumers}
    listed = set()
    for name in listed_names(patch, "consumers_to_migrate"):
        if name.strip().casefold() not in known:
            raise PatchFaultError(f"{quoted(name)} is not one of the consumers.")
        listed.add(known[name.strip().casefold()])
    return Migration(
        lambda c: None if c.name in listed and c.can_redeploy else release.revision,
        "The listed consumers that can be redeployed are on v2.",
        tuple(sorted(listed - release.affected.keys())),
    )


def _draft(release: Release) -> dict[str, Json]:
    return {"consumers_to_migrate": list(release.affected)}


STRATEGY = Strategy(("consumers_to_migrate",), _read, _draft, amends=False)
