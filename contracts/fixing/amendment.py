"""Undoing what fails the check, round by round, until the check passes."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ..compare import Change
from ..consumers.declarations import Consumer
from ..consumers.replay import operations_of
from ..errors import NoFix
from ..model import Api, Json
from ..openapi.loading import parse, read_api
from ..openapi.routes import aligned
from ..reporting.impact import helpful_changes, release_of
from ..reporting.report import Report
from .bundle import bundled
from .nodes import Node
from .operations import Undoer

_MAX_ROUNDS = 20  # one undoes everything that fails, which may bring a few other changes to light


@dataclass(frozen=True, slots=True)
class Amendment:
    revision: Node  # its main file, as it was parsed
    amended: Node  # the whole document in one file
    restored: tuple[str, ...]  # the operations that are exactly as the base had them


def amendment(
    sources: tuple[object, object],
    report: Report,
    consumers: Sequence[Consumer],
    check: Callable[[Node], Report],
) -> Amendment:
    """`report` is about the two documents in `sources`, and `check` judges another revision."""
    old, new = report.base, report.revision
    assert old is not None
    assert new is not None
    _refuse_hopeless(report)
    base, revision = _parsed(sources[0], old), _parsed(sources[1], new)
    if _dialect(base) != _dialect(revision):
        raise NoFix(f"the base is {_dialect(base)} and the revision is {_dialect(revision)}")
    base, amended = bundled(base, old), bundled(revision, new)
    bundled_old = read_api(base)
    tried: set[object] = set()
    restored: dict[str, str] = {}
    for _ in range(_MAX_ROUNDS):
        report = check(amended)
        if not report.breaks:
            return Amendment(revision, amended, tuple(restored.values()))
        undoer = Undoer(base, bundled_old, amended, aligned(read_api(amended), old))
        changes, failing = _failures(report, consumers)
        fresh = [c for c in changes if _place(c) not in tried and c.operation not in restored]
        for change in fresh:
            undoer.undo(change)
        tried.update(map(_place, fresh))
        if not fresh:
            whole = [key for key in failing if key in old.operations and key not in restored]
            if not whole:
                break
            for key in whole:
                undoer.restore(key)
                restored[key] = old.operations[key].name
    reasons = [f"{change.path}: {change.message}" for change in report.failing_changes]
    reasons += [f"{consumer.name}: {p.reason}" for consumer, p in report.failing_problems]
    raise NoFix(f"this still fails with the base's operations restored: {reasons[0]}")


def _refuse_hopeless(report: Report) -> None:
    if not report.breaks:
        raise NoFix("the check passes as it is")
    for consumer, problem in report.failing_problems:
        if problem.kind != "broken":
            raise NoFix(f"{consumer.name} is {problem.kind}, which this change did not cause")


def _parsed(source: object, api: Api) -> Node:
    if isinstance(source, Mapping):
        return dict(source)
    if not api.files:
        raise NoFix("a document that is given as an Api has no text to amend")
    main: Node = parse(api.files[""])
    return main


def _dialect(document: Mapping[str, Json]) -> str:
    """Parts of one document mean the same in another only if these are equal."""
    if "openapi" not in document:
        return "Swagger 2.0"
    is_older = re.match(r"3($|\.0)", str(document["openapi"]))
    return "OpenAPI 3.0" if is_older else "OpenAPI 3.1 or later"


def _failures(report: Report, consumers: Sequence[Consumer]) -> tuple[list[Change], list[str]]:
    """The changes to undo, and the keys of the operations in which something fails."""
    changes = list(_failing_changes(report))
    operations = [change.operation for change in changes]
    if report.failing_problems and report.base and report.revision:
        # All are replayed, since a consumer may break through one whose own problem is accepted.
        release = release_of(report.base, report.revision, consumers)
        failing = {consumer.name for consumer, _ in report.failing_problems}
        culprits = [c for c in release.consumers if c.name in failing and release.caused[c.name]]
        release = replace(release, consumers=tuple(culprits) or release.consumers)
        changes += helpful_changes(release, "deprecation_window")
        for consumer in release.consumers:
            for failure in release.caused[consumer.name]:
                operations += operations_of(consumer.spec_excerpt.calls[failure.call])
    return changes, list(dict.fromkeys(operations))


def _failing_changes(report: Report) -> Iterator[Change]:
    for edit in report.failing_changes:
        for at in edit.reaches:
            yield replace(
                edit,
                operation=at.operation,
                side=at.side,
                location=at.location,
                status=at.status,
                field=at.field,
            )


def _place(change: Change) -> object:
    return change.operation, change.side, change.location, change.status, change.field, change.kind
