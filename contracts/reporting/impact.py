"""Who a real change breaks, and the smallest patch with which each strategy fixes that."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..compare import Change
from ..consumers.binding import bind
from ..consumers.declarations import Consumer
from ..consumers.files import load_consumers
from ..consumers.release import Release, assess
from ..consumers.replay import Failure, operations_of, replay_call
from ..consumers.responses import path_of
from ..migration import STRATEGIES, Migration, PatchFaultError, left_broken, read_patch
from ..model import Api, Json
from ..openapi.loading import StrPath
from ..paths import FieldPath
from .report import ConsumerResult, Report, StrategyResult


def with_impact(
    report: Report, base: Api, revision: Api, sources: Iterable[StrPath | Consumer]
) -> Report:
    loaded = load_consumers(sources)
    consumers = [bind(consumer, base, revision) for consumer in loaded.consumers]
    release = assess(base, revision, consumers, report.changes)
    return replace(
        report,
        warnings=(*report.warnings, *loaded.warnings, *dict.fromkeys(_ignored_failures(release))),
        consumers=tuple(_result(release, consumer) for consumer in consumers),
        strategies=tuple(_best(release, name) for name in STRATEGIES if release.affected),
    )


def _ignored_failures(release: Release) -> Iterator[str]:
    """Warn of calls that the base refuses too, and fields that it lacks: they can hide a break."""
    for consumer in release.consumers:
        calls = consumer.spec_excerpt.calls
        failures = [
            failure
            for failure in release.preexisting[consumer.name]
            if failure.cause.startswith("refused")
            or (failure.cause == "missing" and failure.read in calls[failure.call].reads)
        ]
        failures.sort(key=lambda failure: (failure.call, failure.reason))
        for failure in _root_causes(consumer, failures):
            yield f"{consumer.name}: not counted, because the base has it too: {failure.reason}"


def _result(release: Release, consumer: Consumer) -> ConsumerResult:
    reasons = [failure.reason for failure in _root_causes(consumer, release.caused[consumer.name])]
    if not reasons and consumer.name in release.affected:  # through a feed
        reasons = [release.affected[consumer.name]]
    routes = [*map(operations_of, consumer.spec_excerpt.calls)]
    return ConsumerResult(consumer.name, (*dict.fromkeys(reasons),), len(routes), routes.count([]))


def _root_causes(consumer: Consumer, failures: Sequence[Failure]) -> Iterator[Failure]:
    """The failures, without reads that fail only because a read of their parent does."""

    def path(failure: Failure) -> FieldPath | None:
        read = consumer.spec_excerpt.calls[failure.call].reads.get(failure.read or "")
        return path_of(failure.read or "", read) if read else None

    failed = {(failure.call, path(failure)) for failure in failures}
    for failure in failures:
        own = path(failure) or ()
        if not any((failure.call, own[:end]) in failed for end in range(len(own))):
            yield failure


def _best(release: Release, strategy: str) -> StrategyResult:
    """The patch for only those changes that help by themselves or, if that fails, for all."""
    called = {
        key
        for consumer in release.consumers
        for failure in release.caused[consumer.name]
        for key in operations_of(consumer.spec_excerpt.calls[failure.call])
    }
    release = replace(release, changes=tuple(c for c in release.changes if c.operation in called))
    candidates = [release.changes]
    if STRATEGIES[strategy].amends:
        candidates.insert(0, tuple(c for c in release.changes if _helps(release, strategy, c)))
    results = [
        StrategyResult(strategy, attempt[0], left_broken(release, attempt[1]))
        for changes in candidates
        if (attempt := _attempt(release, strategy, changes))
    ]
    without_patch = StrategyResult(strategy, None, release.affected)
    return min(results, key=lambda result: len(result.left_broken), default=without_patch)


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
            (index, read, cause)
            for index in {failure.call for failure in failures}
            for read, cause, _ in replay_call(calls[index], api)
        }
        if any((failure.call, failure.read, failure.cause) not in left for failure in failures):
            return True
    return False
