"""Checking a change to a real API."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from .compare import Change, Verdict, compare
from .loading import StrPath, load_api
from .model import Api, Json
from .normalise import normalise

Document: TypeAlias = StrPath | Mapping[str, Json] | Api

VERDICTS: tuple[Verdict, ...] = ("breaking", "depends", "safe")


@dataclass(frozen=True, slots=True)
class Report:
    changes: tuple[Change, ...]  # the breaking ones first, and the safe ones last
    warnings: tuple[str, ...] = ()

    @property
    def breaks(self) -> bool:
        return any(change.verdict == "breaking" for change in self.changes)

    def having(self, verdict: Verdict) -> tuple[Change, ...]:
        return tuple(change for change in self.changes if change.verdict == verdict)


def check(base: Document, revision: Document) -> Report:
    """What changed from `base` to `revision`: each a file, a parsed document or an `Api`.

    Raises `DocumentError` if either cannot be used.
    """
    old, new = as_api(base), as_api(revision)
    warnings = [f"base: {warning}" for warning in old.warnings]
    warnings += [f"revision: {warning}" for warning in new.warnings]
    if set(old.base_paths) - set(new.base_paths) or (new.base_paths and not old.base_paths):
        before, after = (", ".join(api.base_paths) or "/" for api in (old, new))
        warnings.append(
            f"the base path went from {before} to {after}: "
            "paths were compared without it, and consumers must follow it"
        )
    changes = sorted(compare(old, new), key=lambda change: VERDICTS.index(change.verdict))
    return Report(tuple(changes), tuple(warnings))


def as_api(document: Document) -> Api:
    if isinstance(document, Api):
        return document
    return normalise(document) if isinstance(document, Mapping) else load_api(document)
