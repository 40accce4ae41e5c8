"""Checking a change to a real API, and checking consumers against one document."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from .compare import find_edits
from .compare.servers import host_warnings
from .errors import refusing_deep_schemas
from .model import Api, Json
from .openapi.files import shared_file_warnings
from .openapi.loading import Loader, StrPath, read_api
from .openapi.routes import aligned
from .reporting.report import FAILS, VERDICTS, FailOn, Report

if TYPE_CHECKING:
    from .consumers.declarations import Consumer
    from .fixing.amendment import Amendment

Document: TypeAlias = StrPath | Mapping[str, Json] | Api
Consumers: TypeAlias = "StrPath | Iterable[StrPath | Consumer]"


@refusing_deep_schemas()
def check(
    base: Document,
    revision: Document,
    consumers: Consumers = (),
    *,
    fail_on: FailOn = "breaking",
    accept: StrPath | None = None,
    allow_sunset: bool = False,
    today: date | None = None,
) -> Report:
    """What changed from `base` to `revision`: each a file, a parsed document or an `Api`.

    `consumers` are Pact files, declarations, folders of them, or `Consumer` objects. Given any,
    the report also says who breaks, and which migration strategies keep everyone working.
    The other arguments decide `Report.breaks`, as the command's options of the same names do.
    Raises `DocumentError` if any input cannot be used.
    """
    sources, today = as_sources(consumers), today or _today()
    if fail_on not in FAILS or (fail_on == "consumers" and not sources):
        raise ValueError("fail_on is 'breaking', 'depends' or, given consumers, 'consumers'")
    loader = Loader()
    old = as_api(base, loader)
    new = aligned(as_api(revision, loader), old)
    warnings = shared_file_warnings(old, new)
    warnings += _by_version(old.warnings, new.warnings)
    warnings += host_warnings(old, new)
    comparison = find_edits(old, new)
    changes = tuple(sorted(comparison.edits, key=lambda change: VERDICTS.index(change.verdict)))
    warnings += comparison.warnings
    report = Report(changes, tuple(warnings), base=old, revision=new, fail_on=fail_on)
    if sources:
        from .reporting.impact import with_impact

        report = with_impact(report, old, new, sources)
    if allow_sunset:
        from .gate.accepting import with_sunsets

        report = with_sunsets(report, old, today)
    return _with_accepted(report, accept, today)


@refusing_deep_schemas()
def verify(
    document: Document,
    consumers: Consumers,
    *,
    strict: bool = False,
    accept: StrPath | None = None,
    today: date | None = None,
) -> Report:
    """Whether the consumers work against one document. `strict` also fails what is in doubt."""
    from .reporting.impact import with_impact

    if not (sources := as_sources(consumers)):
        raise ValueError("there is no consumer to verify")
    api = as_api(document)
    report = with_impact(Report((), api.warnings, revision=api), api, api, sources)
    report = replace(report, fail_on="depends" if strict else "consumers")
    return _with_accepted(report, accept, today or _today())


@refusing_deep_schemas()
def amend(
    base: Document,
    revision: Document,
    consumers: Consumers = (),
    *,
    fail_on: FailOn = "breaking",
    accept: StrPath | None = None,
    allow_sunset: bool = False,
    today: date | None = None,
) -> "Amendment":
    """The revision with what fails undone, so that `check` passes it with these same arguments.

    Raises `NoFix` if there is nothing to fix or no fix is found, and `DocumentError`.
    """
    from .consumers.files import load_consumers
    from .fixing.amendment import amendment

    loaded = load_consumers(as_sources(consumers)).consumers
    judge = partial(
        check, as_api(base), fail_on=fail_on, accept=accept, allow_sunset=allow_sunset, today=today
    )
    return amendment((base, revision), judge(revision, loaded), loaded, lambda d: judge(d, loaded))


def as_api(document: Document, loader: Loader | None = None) -> Api:
    if isinstance(document, Api):
        return document
    if isinstance(document, Mapping):
        return read_api(document)
    return (loader or Loader()).load(document)


def as_sources(consumers: Consumers) -> "list[StrPath | Consumer]":
    return [consumers] if isinstance(consumers, str | os.PathLike) else list(consumers)


def _with_accepted(report: Report, accept: StrPath | None, today: date) -> Report:
    if accept is None:
        return report
    from .gate.accepting import with_accepted

    return with_accepted(report, accept, today)


def _by_version(old: tuple[str, ...], new: tuple[str, ...]) -> list[str]:
    """Each warning once, with the document or documents that it is about."""
    olds, news = set(old), set(new)
    return [
        f"{'base' if text not in news else 'both' if text in olds else 'revision'}: {text}"
        for text in dict.fromkeys((*old, *new))
    ]


def _today() -> date:
    return datetime.now(UTC).date()
