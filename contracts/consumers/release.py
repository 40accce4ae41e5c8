"""A change to an API, together with the consumers that call it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..compare import Change, compare
from ..model import Api
from .declarations import Consumer
from .replay import Failure, broken_consumers, operations_of, replay


@dataclass(frozen=True, slots=True)
class Release:
    base: Api
    revision: Api
    changes: tuple[Change, ...]  # those that are not safe
    consumers: tuple[Consumer, ...]
    # Failures against both versions. This release did not cause them, so they are not counted.
    preexisting: Mapping[str, frozenset[Failure]]
    caused: Mapping[str, tuple[Failure, ...]]
    affected: Mapping[str, str]  # by name, with the reason

    def failures(self, consumer: Consumer, served: Api) -> tuple[Failure, ...]:
        """What goes wrong for the consumer when it is served this API."""
        caused = self.caused[consumer.name]
        if served is self.revision:
            return caused
        # An amended API shares with the revision each operation that was left alone, and the
        # calls to those go as they did.
        reached = [operations_of(call) for call in consumer.spec_excerpt.calls]
        amended = {
            key
            for keys in reached
            for key in keys
            if served.operations.get(key) is not self.revision.operations.get(key)
        }
        preexisting = self.preexisting[consumer.name]
        kept = [f for f in caused if amended.isdisjoint(reached[f.call])]
        fresh = [f for f in replay(consumer, served, amended) if not f.among(preexisting)]
        return tuple(sorted(kept + fresh, key=lambda failure: failure.call))


def assess(
    base: Api,
    revision: Api,
    consumers: Iterable[Consumer],
    changes: Iterable[Change] | None = None,
) -> Release:
    """Find who breaks if the revision simply replaces the base. Pass `changes` if already known."""
    consumers = tuple(consumers)
    preexisting, caused = {}, {}
    for consumer in consumers:
        after = replay(consumer, revision)
        before = frozenset(replay(consumer, base) if after else ())
        caused[consumer.name] = tuple(failure for failure in after if not failure.among(before))
        # A new failure can hide an old one, which comes back once the new one is fixed.
        failing_calls = {failure.call for failure in caused[consumer.name]}
        preexisting[consumer.name] = frozenset(
            (
                *(f for f in after if f.among(before)),
                *(f for f in before if f.call in failing_calls),
            )
        )
    changes = compare(base, revision) if changes is None else changes
    unsafe = tuple(change for change in changes if change.verdict != "safe")
    return Release(
        base, revision, unsafe, consumers, preexisting, caused, broken_consumers(consumers, caused)
    )
