"""A change to an API, together with the consumers that must live through it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .compare import Change, compare
from .consumers import Consumer
from .model import Api
from .replay import Failure, operations_of, replay, spread


@dataclass(frozen=True, slots=True)
class Release:
    base: Api
    revision: Api
    changes: tuple[Change, ...]  # those that are not safe
    consumers: tuple[Consumer, ...]
    # What goes wrong against both versions is not this release's doing, and is never counted.
    standing: Mapping[str, frozenset[Failure]]
    caused: Mapping[str, tuple[Failure, ...]]
    affected: Mapping[str, str]  # by name, with the reason

    def failures(self, consumer: Consumer, served: Api) -> tuple[Failure, ...]:
        """What goes wrong for the consumer when it is served this API."""
        # An amended API shares with the revision each operation that was left alone.
        if served is self.revision or all(
            served.operations.get(key) is self.revision.operations.get(key)
            for call in consumer.spec_excerpt.calls
            for key in operations_of(call)
        ):
            return self.caused[consumer.name]
        standing = self.standing[consumer.name]
        return tuple(f for f in replay(consumer, served) if not f.among(standing))


def assess(
    base: Api,
    revision: Api,
    consumers: Iterable[Consumer],
    changes: Iterable[Change] | None = None,
) -> Release:
    """Find who breaks if the revision simply replaces the base. `changes` spares comparing them."""
    consumers = tuple(consumers)
    standing, caused = {}, {}
    for consumer in consumers:
        after = replay(consumer, revision)
        before = frozenset(replay(consumer, base) if after else ())
        caused[consumer.name] = tuple(failure for failure in after if not failure.among(before))
        # A new failure can hide an old one, which comes back once the new one is mended.
        spoiled = {failure.call for failure in caused[consumer.name]}
        standing[consumer.name] = frozenset(
            (*(f for f in after if f.among(before)), *(f for f in before if f.call in spoiled))
        )
    changes = compare(base, revision) if changes is None else changes
    unsafe = tuple(change for change in changes if change.verdict != "safe")
    return Release(base, revision, unsafe, consumers, standing, caused, spread(consumers, caused))
