"""How each real consumer stands with a revision: what the change breaks, and what else is wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Literal, TypeAlias

from ..paths import FieldPath
from .causes import FREE_FORM, STATED, UNDOCUMENTED, is_certain
from .declarations import Call, Consumer
from .release import Release
from .replay import Failure, broken_consumers, interaction_of, name_of, operations_of
from .responses import path_of

Kind: TypeAlias = Literal["broken", "unmatched", "failing", "unchecked", "at risk", "pending"]
KINDS: tuple[Kind, ...] = ("broken", "unmatched", "failing", "unchecked", "at risk", "pending")
ID_PREFIX = "consumer-"


@dataclass(frozen=True, slots=True)
class Problem:
    kind: Kind
    reason: str
    id: str  # stays the same when the change is merged, and `broken` becomes `failing`
    call: int | None = None  # among those that the consumer's files list


def settled(release: Release) -> Release:
    """The release, without blame for pending interactions or for calls that could never work."""
    caused, preexisting = {}, {}
    for consumer in release.consumers:
        name, calls = consumer.name, consumer.spec_excerpt.calls
        before = release.preexisting[name]
        excused = {
            failure
            for failure in release.caused[name]
            if _is_pending(calls[failure.call])
            or any(
                _hides(old, failure, calls[old.call]) for old in before if old.call == failure.call
            )
        }
        caused[name] = tuple(failure for failure in release.caused[name] if failure not in excused)
        preexisting[name] = before | excused
    affected = broken_consumers(release.consumers, caused)
    return replace(release, caused=caused, preexisting=preexisting, affected=affected)


def _hides(old: Failure, new: Failure, call: Call) -> bool:
    """Whether the base could not have had the new failure only because it lacked the whole part."""
    if is_variant(call):
        return old.cause.startswith("refused")
    if is_certain(new.cause):
        return False
    if old.cause in ("refused operation", "refused status", "refused accept"):
        return True
    if old.read is None or new.read is None:
        return False
    inside = old.read in ("$", new.read) or new.read.startswith((f"{old.read}.", f"{old.read}["))
    impossible = old.cause.startswith("never") and interaction_of(call) is not None
    return inside and (impossible or old.cause in ("missing", UNDOCUMENTED))


def problems_of(
    release: Release, failures: dict[str, tuple[Failure, ...]]
) -> dict[str, tuple[Problem, ...]]:
    """By consumer, the worst first. `failures` are all those against the revision."""
    kinds = {
        c.name: {f: _kind(f, c, release.caused[c.name]) for f in failures[c.name]}
        for c in release.consumers
    }
    certain = {name: [f for f in found if found[f] == "failing"] for name, found in kinds.items()}
    failing = broken_consumers(release.consumers, certain)
    problems = {}
    for consumer in release.consumers:
        name, found = consumer.name, list(_own_problems(consumer, kinds[consumer.name]))
        through_feeds: dict[Kind, str | None] = {
            "broken": None if release.caused[name] else release.affected.get(name),
            "failing": None if certain[name] else failing.get(name),
        }
        found += [Problem(k, why, _id(name, why)) for k, why in through_feeds.items() if why]
        by_reason: dict[str, Problem] = {}
        for problem in sorted(found, key=lambda problem: KINDS.index(problem.kind)):
            by_reason.setdefault(problem.reason, problem)
        problems[name] = tuple(by_reason.values())
    return problems


def _kind(failure: Failure, consumer: Consumer, caused: Sequence[Failure]) -> Kind | None:
    """None for what tells nothing about the consumer."""
    call, cause = consumer.spec_excerpt.calls[failure.call], failure.cause
    if failure in caused:
        return "broken"
    if is_variant(call) or (cause == "refused operation" and call.status in (404, 405)):
        return None
    if is_certain(cause):
        return "pending" if _is_pending(call) else "failing"
    if _is_pending(call) or cause.endswith(FREE_FORM):
        return None
    if interaction_of(call) is None:
        return "at risk"
    # A provider state settles what the document leaves open, and proxies add and drop headers.
    about_header = cause.startswith("ignored header") or (failure.read or "").startswith("header ")
    unlisted = (cause == UNDOCUMENTED or cause.startswith("ignored")) and not about_header
    return "at risk" if unlisted or cause.endswith(STATED) else None


def _own_problems(consumer: Consumer, kinds: dict[Failure, Kind | None]) -> Iterator[Problem]:
    name, calls = consumer.name, consumer.spec_excerpt.calls
    listed = listed_calls(consumer)
    counted = [call for call in listed if not _is_pending(call) and call.status not in (404, 405)]
    if counted and not any(map(operations_of, listed)):
        reason = f"none of its calls reaches an operation, such as {name_of(counted[0])}."
        yield Problem("unmatched", reason, _id(name), 0)
        return
    if not calls and not consumer.spec_excerpt.feeds:
        yield Problem("unchecked", "it lists no HTTP call.", _id(name))
    # A variant follows the call that it varies, and has the same number.
    numbers, number = [], -1
    for call in calls:
        numbers.append(number := number + (not is_variant(call)))
    told: set[tuple[int, str | None, str]] = set()
    for kind in KINDS:
        for failure in _root_causes(consumer, [f for f in kinds if kinds[f] == kind]):
            number = numbers[failure.call]
            if (key := (number, failure.read, failure.cause)) not in told:
                told.add(key)
                problem_id = _id(name, name_of(listed[number]), failure.read or failure.cause)
                yield Problem(kind, failure.reason, problem_id, number)
    for number, call in enumerate(listed):
        interaction = interaction_of(call)
        for note in interaction.unchecked if interaction else ():
            kind = "pending" if _is_pending(call) else "unchecked"
            yield Problem(kind, f"{name_of(call)}: {note}", _id(name, name_of(call), note), number)


def _root_causes(consumer: Consumer, failures: Sequence[Failure]) -> Iterator[Failure]:
    """The failures, without declared reads that fail only because a read of their parent does."""

    def path(failure: Failure) -> FieldPath | None:
        read = consumer.spec_excerpt.calls[failure.call].reads.get(failure.read or "")
        return path_of(failure.read or "", read) if read else None

    failed = {(failure.call, path(failure)) for failure in failures}
    for failure in failures:
        own = path(failure) or ()
        if not any((failure.call, own[:end]) in failed for end in range(len(own))):
            yield failure


def listed_calls(consumer: Consumer) -> list[Call]:
    return [call for call in consumer.spec_excerpt.calls if not is_variant(call)]


def is_variant(call: Call) -> bool:
    interaction = interaction_of(call)
    return interaction is not None and interaction.expected is None


def _is_pending(call: Call) -> bool:
    interaction = interaction_of(call)
    return interaction is not None and interaction.pending


def _id(*parts: str) -> str:
    return ID_PREFIX + sha256(ascii(parts).encode()).hexdigest()[:12]
