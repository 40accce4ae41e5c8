"""Checking a change to a real API."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

from .compare import compare
from .errors import refusing_deep_schemas
from .model import Api, Json
from .openapi.files import shared_file_warnings
from .openapi.loading import StrPath, load_api, read_api
from .openapi.routes import aligned
from .reporting.report import VERDICTS, Report

if TYPE_CHECKING:
    from .consumers.declarations import Consumer

Document: TypeAlias = StrPath | Mapping[str, Json] | Api


@refusing_deep_schemas()
def check(
    base: Document, revision: Document, consumers: "StrPath | Iterable[StrPath | Consumer]" = ()
) -> Report:
    """What changed from `base` to `revision`: each a file, a parsed document or an `Api`.

    `consumers` are Pact files, declarations, folders of them, or `Consumer` objects. Given any,
    the report also says who breaks, and which migration strategies keep everyone working.
    Raises `DocumentError` if any input cannot be used.
    """
    old = as_api(base)
    new = aligned(as_api(revision), old)
    warnings = shared_file_warnings(old, new)
    warnings += [f"base: {warning}" for warning in old.warnings]
    warnings += [f"revision: {warning}" for warning in new.warnings]
    if set(old.base_paths) - set(new.base_paths) or (new.base_paths and not old.base_paths):
        before, after = (", ".join(api.base_paths) or "/" for api in (old, new))
        warnings.append(
            f"the base path went from {before} to {after}: "
            "paths were compared without it, and consumers must follow it"
        )
    changes = sorted(compare(old, new), key=lambda change: VERDICTS.index(change.verdict))
    report = Report(tuple(changes), tuple(warnings))
    sources = [consumers] if isinstance(consumers, str | os.PathLike) else list(consumers)
    if not sources:
        return report
    from .reporting.impact import with_impact

    return with_impact(report, old, new, sources)


def as_api(document: Document) -> Api:
    if isinstance(document, Api):
        return document
    return read_api(document) if isinstance(document, Mapping) else load_api(document)
