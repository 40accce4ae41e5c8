"""Why each consumer breaks or does not, and why each strategy passes or does not."""

from collections.abc import Callable, Iterator, Mapping

from ....contracts.compare import Change
from ....contracts.consumers.declarations import Call, Consumer, Read
from ....contracts.consumers.release import Release
from ....contracts.consumers.replay import Failure, operations_of
from ....contracts.consumers.responses import path_of, response_for
from ....contracts.migration import STRATEGIES, PatchFaultError, left_broken, read_patch
from ....contracts.model import Json
from ....contracts.paths import ITEMS, FieldPath, format_path, parse_path
from ....contracts.schema.fields import Located, locate
from ....contracts.schema.schemas import json_schema
from ....contracts.values import show
from ...core.explanation import Explanation
from ...core.family import Observation
from ...service_graph.incident import Incident, release_of
from ..outline import read_words, type_words
from .halves import halves_of

# The feeds that a failure came through, from the consumer upstream, and the failure itself.
_Chain = tuple[list[dict[str, str]], str, Failure]

# These two strategies leave v2 as it is, so each fails for a broken consumer in only one way.
_OBSTACLES = {
    "version_bump": "breaks, and does not pin v1",
    "consumer_patch": "breaks, and cannot redeploy",
}


def explain_trace(observation: Observation) -> list[Explanation]:
    return _consumers(release_of(observation["service_graph"]))


def explain_fix(observation: Observation) -> list[Explanation]:
    incident = Incident.from_observation(observation)
    release, forbidden = incident.replays().release, incident.forbidden()
    return [*_consumers(release), *(_strategy(release, name, forbidden) for name in STRATEGIES)]


def _consumers(release: Release) -> list[Explanation]:
    return [
        (_affected if consumer.name in release.affected else _safe)(release, consumer)
        for consumer in release.consumers
    ]


def _affected(release: Release, consumer: Consumer) -> Explanation:
    feeds, origin, failure = next(_chains(release, consumer, None, frozenset()))
    call = _named(release, origin).spec_excerpt.calls[failure.call]
    if feeds:
        taken = ", which takes ".join(f"{feed['field']} from {feed['service']}" for feed in feeds)
        reason = f"takes {taken}, whose {failure.read or 'call'} fails in {call.operation}"
    else:
        reason = _failure_words(failure, call)
    marks = {
        "feeds": feeds,
        "calls": [_call_mark(origin, failure.call, call, failure.read)],
    }
    halves = halves_of(release, consumer)
    return Explanation("consumer", consumer.name, True, "affected", reason, marks, halves)


def _failure_words(failure: Failure, call: Call) -> str:
    words = failure.reason.removesuffix(".").replace(": it ", " ", 1)
    if read := call.reads.get(failure.read or ""):
        return words.replace(", which ", f" {_handles(read)}, but in v2 it ", 1)
    return words


def _call_mark(service: str, index: int, call: Call, field: str | None) -> dict[str, Json]:
    return {"service": service, "call": index, "operation": call.operation, "field": field}


def _named(release: Release, name: str) -> Consumer:
    return next(consumer for consumer in release.consumers if consumer.name == name)


def _chains(
    release: Release, consumer: Consumer, published: str | None, passed: frozenset[tuple[str, str]]
) -> Iterator[_Chain]:
    """Each way in which a failure reaches the consumer, or only one field that it publishes."""
    traffic = consumer.spec_excerpt
    for failure in release.caused[consumer.name]:
        forwards = traffic.calls[failure.call].forwards
        lost = [name for read, name in forwards.items() if failure.read in (None, read)]
        if published is None or published in lost:
            yield [], consumer.name, failure
    for feed in (feed for feed in traffic.feeds if feed.service in release.affected):
        for name in feed.reads:
            link = (feed.service, name)
            if link not in passed and published in (None, feed.forwards.get(name)):
                upstream = _chains(release, _named(release, feed.service), name, passed | {link})
                for feeds, origin, failure in upstream:
                    yield [{"service": feed.service, "field": name}, *feeds], origin, failure


def _safe(release: Release, consumer: Consumer) -> Explanation:
    """It names each call to a changed operation, and each feed from an affected consumer."""
    reasons, calls, feeds = [], [], []
    for index, call in enumerate(consumer.spec_excerpt.calls):
        changes = [change for change in release.changes if change.operation in operations_of(call)]
        if not changes:
            continue
        survivals: list[tuple[str | None, str]]
        if any(failure.call == index for failure in release.preexisting[consumer.name]):
            survivals = [(None, "fails against v1 too")]
        else:
            survivals = list(dict.fromkeys(_survivals(release, call, changes)))
        reasons.append(f"{call.operation} {'; '.join(words for _, words in survivals)}")
        calls += [_call_mark(consumer.name, index, call, field) for field, _ in survivals]
    if not reasons:
        reasons.append("calls no changed operation")
    for feed in consumer.spec_excerpt.feeds:
        if feed.service in release.affected:
            reasons.append(f"{feed.service} breaks, but still supplies {', '.join(feed.reads)}")
            feeds += [{"service": feed.service, "field": name} for name in feed.reads]
    marks = {"feeds": feeds, "calls": calls}
    halves = halves_of(release, consumer)
    return Explanation("consumer", consumer.name, False, "safe", "; ".join(reasons), marks, halves)


def _survivals(
    release: Release, call: Call, changes: list[Change]
) -> Iterator[tuple[str | None, str]]:
    """How a call that still works copes with the changes, each with the field in question."""
    operation = release.revision.operations.get(changes[0].operation)
    if operation is None:
        yield None, "is gone, but the call is optional"
        return
    response = response_for(operation, call.status)
    schema = json_schema(response.content) if response else None

    def in_v2(path: FieldPath) -> Located:
        return locate(schema, path, release.revision.definitions, "response")

    untouched, touches = [], False
    for change in changes:
        renamed = [(*change.field[:-1], change.renamed_to)] if change.renamed_to else []
        paths = [change.field, *renamed]
        if change.side == "request":
            used = [
                (format_path(path), f"sends {format_path(path)}={show(value)}, which v2 accepts")
                for path in paths
                for value in _values_at(call.sends, path)[:1]
            ]
        else:
            used = [
                (name, f"reads {name} {_handles(read)}, and {_supplied(name, read, in_v2)}")
                for name, read in call.reads.items()
                if path_of(name, read) in paths
            ]
        yield from used
        touches = touches or bool(used)
        untouched.append(format_path(change.field) or "what changed")
    if not touches:
        yield None, f"does not use {' or '.join(dict.fromkeys(untouched))}"
    new_names = [change.renamed_to for change in changes if change.renamed_to]
    if call.known_fields and new_names:
        yield None, f"knows {', '.join(new_names)}"


def _handles(read: Read) -> str:
    return f"as {'optional ' * read.optional}{read_words(dict(read))}"


def _supplied(name: str, read: Read, in_v2: Callable[[FieldPath], Located]) -> str:
    def values(found: Located) -> str:
        return " or ".join(dict.fromkeys(map(type_words, found.options)))

    own = in_v2(path_of(name, read))
    if own.always:
        return f"v2 gives {values(own)}"
    if read.fallback and (spare := in_v2(parse_path(read.fallback))).options:
        return f"v2 gives its fallback {read.fallback} as {values(spare)}"
    return f"v2 gives {values(own)} or omits it" if own.options else "v2 omits it"


def _values_at(value: Json, path: FieldPath) -> list[Json]:
    if not path:
        return [value]
    if path[0] == ITEMS:
        inner = value if isinstance(value, list) else []
    else:
        inner = [value[path[0]]] if isinstance(value, dict) and path[0] in value else []
    return [found for each in inner for found in _values_at(each, path[1:])]


def _strategy(release: Release, name: str, forbidden: Mapping[str, str]) -> Explanation:
    """It is judged by the patch that is most likely to pass."""

    def explained(verdict: str, reason: str, **marks: Json) -> Explanation:
        marks = {"constraint": None, "spec_patch": None, "failing": [], **marks}
        return Explanation("strategy", name, verdict == "passes", verdict, reason, marks)

    if name in forbidden:
        return explained("ruled_out", forbidden[name].removesuffix("."), constraint=forbidden[name])
    patch = STRATEGIES[name].draft(release)
    try:
        migration = read_patch(release, name, patch)
    except PatchFaultError:
        reason = "it applies to none of the changes"
        return explained("fails", reason, failing=list(release.affected))
    failing = list(left_broken(release, migration))
    if not failing:
        callers = ", ".join(each for each in release.affected if release.caused[each])
        return explained("passes", f"it mends {callers}, and breaks nobody", spec_patch=patch)
    consumer, failure = next(
        (consumer, failure)
        for consumer in release.consumers
        if (api := migration.served(consumer)) is not None
        for failure in release.failures(consumer, api)
    )
    cause = _OBSTACLES.get(name) or f"fails in {failure.reason.removesuffix('.')}"
    return explained("fails", f"{consumer.name} {cause}", spec_patch=patch, failing=failing)
