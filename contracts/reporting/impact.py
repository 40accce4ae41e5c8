"""Who a real change breaks, and the smallest patch with which each strategy fixes that."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..compare import Change, compare
from ..consumers.binding import bind
from ..consumers.declarations import Consumer
from ..consumers.files import Origin, load_consumers
from ..consumers.release import Release, assess
from ..consumers.replay import Failure, operations_of, replay, replay_call
from ..consumers.standing import Problem, listed_calls, problems_of, settled
from ..migration import STRATEGIES, Migration, PatchFaultError, left_broken, read_patch
from ..model import Api, Json
from ..openapi.lines import Position
from ..openapi.loading import StrPath
from .report import ConsumerResult, Report, StrategyResult


def with_impact(
    report: Report, base: Api, revision: Api, sources: Iterable[StrPath | Consumer]
) -> Report:
    loaded = load_consumers(sources)
    release = release_of(base, revision, loaded.consumers)
    failures = {
        consumer.name: replay(consumer, revision)
        if release.preexisting[consumer.name]
        else release.caused[consumer.name]
        for consumer in release.consumers
    }
    problems = problems_of(release, failures)
    return replace(
        report,
        warnings=(*report.warnings, *loaded.warnings),
        consumers=tuple(
            _result(consumer, problems[consumer.name], loaded.origins[consumer.name])
            for consumer in release.consumers
        ),
        strategies=tuple(best_patch(release, name) for name in STRATEGIES if release.affected),
    )


def release_of(base: Api, revision: Api, consumers: Iterable[Consumer]) -> Release:
    """Who breaks, with the changes to the operations in which they do."""
    release = settled(assess(base, revision, [bind(c, base, revision) for c in consumers], ()))
    called = {
        key
        for consumer in release.consumers
        for failure in release.caused[consumer.name]
        for key in operations_of(consumer.spec_excerpt.calls[failure.call])
    }
    changes = compare(base, revision, called) if called else ()
    return replace(release, changes=tuple(c for c in changes if c.verdict != "safe"))


def _result(
    consumer: Consumer, problems: tuple[Problem, ...], origins: Sequence[Origin | None]
) -> ConsumerResult:
    routes = [*map(operations_of, listed_calls(consumer))]
    positions: dict[int | None, Position] = {
        problem.call: Position.of(*origin)
        for problem in problems
        if problem.call is not None and (origin := origins[problem.call])
    }
    return ConsumerResult(consumer.name, problems, len(routes), routes.count([]), positions)


def best_patch(release: Release, strategy: str) -> StrategyResult:
    """The patch for only those changes that help by themselves or, if that fails, for all."""
    candidates = [release.changes]
    if STRATEGIES[strategy].amends:
        candidates.insert(0, helpful_changes(release, strategy))
    results = [
        StrategyResult(strategy, attempt[0], left_broken(release, attempt[1]))
        for changes in candidates
        if (attempt := _attempt(release, strategy, changes))
    ]
    without_patch = StrategyResult(strategy, None, release.affected)
    return min(results, key=lambda result: len(result.left_broken), default=without_patch)


def helpful_changes(release: Release, strategy: str) -> tuple[Change, ...]:
    return tuple(change for change in release.changes if _helps(release, strategy, change))


def _attempt(
    release: Release, strategy: str, changes: tuple[Change, ...]
) -> tuple[dict[str, Json], Migration] | None:
    patch = STRATEGIES[strategy].draft(replace(release, changes=changes))
    try:
        return patch, read_patch(release, strategy, patch)
    except PatchFaultError:
        return None


def _helps(release: Release, strategy: str, change: Change) -> bool:
    """Whether undoing this change alone takes a failure away."""
    attempt = _attempt(replace(release, changes=(change,)), strategy, (change,))
    if attempt is None:
        return False
    for consumer in release.consumers:
        calls, caused = consumer.spec_excerpt.calls, release.caused[consumer.name]
        failures = [f for f in caused if change.operation in operations_of(calls[f.call])]
        api = attempt[1].served(consumer) or release.revision
        left = {
            Failure(index, *fault)
            for index in {failure.call for failure in failures}
            for fault in replay_call(calls[index], api)
        }
        if not all(failure.among(left) for failure in failures):
            return True
    return False
