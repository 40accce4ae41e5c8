"""Replay a consumer's traffic against an API, and follow failures through those who forward."""

from collections.abc import Container, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate

from ..model import Api
from ..paths import operation_key
from .causes import MILDER
from .declarations import BoundCall, Call, Consumer
from .pact.interaction import Interaction
from .pact.response import expectation_faults
from .requests import Request
from .responses import as_subscribed, response_faults


@dataclass(frozen=True, slots=True)
class Failure:
    """Two failures are equal when the same thing goes wrong in the same call."""

    call: int
    read: str | None  # the one read that fails, or None when the whole call does
    cause: str  # starts with "refused" if the producer refuses the call
    reason: str = field(compare=False)

    def among(self, others: Container["Failure"]) -> bool:
        """Whether `others` has this failure, or a more general one that includes it."""
        causes = accumulate(self.cause.split(MILDER), lambda wider, case: wider + MILDER + case)
        return any(Failure(self.call, self.read, cause, "") in others for cause in causes)


def replay(consumer: Consumer, api: Api, only: Set[str] | None = None) -> tuple[Failure, ...]:
    """Every way in which the consumer's own calls, or `only` those to some operations, go wrong.

    A call names its operation as the document does, unless `binding.bind` has found its route.
    """
    failures = (
        Failure(index, read, cause, f"{name_of(call)}: {reason}")
        for index, call in enumerate(consumer.spec_excerpt.calls)
        if only is None or not only.isdisjoint(operations_of(call))
        for read, cause, reason in replay_call(call, api)
    )
    return tuple(dict.fromkeys(failures))


def interaction_of(call: Call) -> Interaction | None:
    return call.interaction if isinstance(call, BoundCall) else None


def name_of(call: Call) -> str:
    """The call's method and path, after its description if a Pact gives one."""
    interaction = interaction_of(call)
    if interaction and interaction.description:
        return f'"{interaction.description}" ({call.operation})'
    return call.operation


def operations_of(call: Call) -> list[str]:
    """The keys of the operations that the call may reach, the preferred one first."""
    if isinstance(call, BoundCall):
        return [route.key for route in call.routes]
    return [_key_of(call.operation)]


@lru_cache(maxsize=4096)
def _key_of(operation: str) -> str:
    method, _, path = operation.partition(" ")
    return operation_key(method, path)


def replay_call(call: Call, api: Api) -> Iterator[tuple[str | None, str, str]]:
    key = next((key for key in operations_of(call) if key in api.operations), None)
    if key is None:
        if not call.optional:
            yield None, "refused operation", "the operation does not exist."
        return
    operation, routes = api.operations[key], call.routes if isinstance(call, BoundCall) else ()
    route = next((route for route in routes if route.key == key), None)
    if route and route.base_path and route.base_path not in api.base_paths:
        yield None, "refused base path", f"nothing is served under {route.base_path}."
    if operation.outbound:
        operation = as_subscribed(operation)
    # A call that expects an error may be invalid on purpose.
    if (call.status or 200) < 400:
        for cause, reason in Request(call, operation, api, route).faults():
            yield None, cause, reason
    if (interaction := interaction_of(call)) is None:
        yield from response_faults(call, operation, api.definitions)
    elif interaction.expected:
        yield from expectation_faults(call, interaction.expected, operation, api.definitions)


def broken_consumers(
    consumers: Iterable[Consumer], failures: Mapping[str, Iterable[Failure]]
) -> dict[str, str]:
    """Everyone who breaks, and why: by their own failures, or by a broken field in a feed."""
    consumers = tuple(consumers)
    reasons: dict[str, str] = {}
    broken: set[tuple[str, str]] = set()  # a service, and a field that it publishes
    for consumer in consumers:
        for failure in failures.get(consumer.name, ()):
            reasons.setdefault(consumer.name, failure.reason)
            forwards = consumer.spec_excerpt.calls[failure.call].forwards
            for read, name in forwards.items():
                if failure.read in (None, read):
                    broken.add((consumer.name, name))

    settled = 0
    fed = [(c, c.spec_excerpt.feeds) for c in consumers if c.spec_excerpt.feeds] if broken else []
    while settled < len(broken):
        settled = len(broken)
        for consumer, feeds in fed:
            for feed in feeds:
                for name in feed.reads:
                    if (feed.service, name) not in broken:
                        continue
                    reason = f"It reads {name} from {feed.service}, which cannot supply it."
                    reasons.setdefault(consumer.name, reason)
                    if name in feed.forwards:
                        broken.add((consumer.name, feed.forwards[name]))
    return {c.name: reasons[c.name] for c in consumers if c.name in reasons}
