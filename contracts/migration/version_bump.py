"""Serve both versions, and keep the consumers that pin the old one on it."""

import re

from ..consumers.declarations import Consumer
from ..consumers.release import Release
from ..model import Api, Json
from .names import listed_names
from .strategy import Migration, Patch, PatchFaultError, Strategy


def _read(release: Release, patch: Patch) -> Migration:
    old, new = _version(release.base.version), _version(release.revision.version)
    if old == new or {_version(name) for name in listed_names(patch, "versions")} != {old, new}:
        raise PatchFaultError("versions must be the two documents' own, and these must differ.")

    def served(consumer: Consumer) -> Api:
        pin = consumer.pinned_version
        return release.base if pin is not None and _version(pin) == old else release.revision

    return Migration(served, "Both versions are served. Consumers that pin v1 stay on it.")


def _draft(release: Release) -> dict[str, Json]:
    return {"versions": [release.base.version, release.revision.version]}


def _version(text: str) -> str:
    """`v1`, `1.0` and `1.0.0` are one version."""
    return re.sub(r"(\.0){1,3}$", "", text.strip().lower().removeprefix("v"))


STRATEGY = Strategy(("versions",), _read, _draft, amends=False)
