"""Parts of an operation that a version does not state readably, such as a broken `$ref`.

A change to one is never safe. And what only seems to come or go there is not proved breaking.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..model import Operation
from .changes import Change, Finding

_NONE: frozenset[str] = frozenset()
_COMES_OR_GOES = re.compile(r"(?:parameter|header|body|media-type|status)-(added|removed)$")
_MAX_SHOWN = 120


def unread_findings(old: Operation | None, new: Operation | None) -> Iterator[Finding]:
    before, after = (operation.unread if operation else {} for operation in (old, new))
    for part in sorted({*before, *after}):
        for text in sorted(before.get(part, _NONE) ^ after.get(part, _NONE)):
            version = "base" if text in before.get(part, _NONE) else "revision"
            shown = text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}..."
            yield Finding("undecidable", f"this could not be read in the {version}: {shown}")


def doubted(changes: Iterable[Change], old: Operation, new: Operation) -> Iterator[Change]:
    for change in changes:
        if change.verdict == "breaking" and (found := _COMES_OR_GOES.search(change.kind)):
            lacking, other = (old, new) if found[1] == "added" else (new, old)
            parts = "", change.status or ("body" if change.location == "body" else "parameters")
            if any(lacking.unread.get(p, _NONE) - other.unread.get(p, _NONE) for p in parts):
                message = f"{change.message} (unless it is what could not be read)"
                yield replace(change, verdict="depends", message=message)
                continue
        yield change
