"""Carry every call and message between services, and keep their stores and their outcomes."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import parse_qsl, urlencode

from ..changes import Edge, Part, new_record, new_response
from ..traffic import Request
from .recordings import Recordings
from .replica import Replica, Reply, Work
from .stores import READS, WRITES, Store, read, write

PUBLIC = "public"
# These bound what one request or one message may set off. Honest code stays far below them.
MAX_OPERATIONS = 500
MAX_CALL_DEPTH = 8
MAX_DELIVERIES = 500
# Old and new replicas are combined in every way over this many deployed services in a row.
MAX_MIXED_SERVICES = 5

Stores: TypeAlias = dict[str, Store]  # by service

UNAVAILABLE: Reply = {"status": 503, "body": "", "version": 0, "error": None}


class TooMuchWork(RuntimeError):
    """A request set off more operations than any honest one does."""


# Each service's running replicas: one, or the new and the old.
Fleet: TypeAlias = Mapping[str, tuple[Replica, ...]]


@dataclass(frozen=True, slots=True)
class Schedule:
    """Which replica serves what.

    `fleets[0]` serves a request, `fleets[1]` takes the messages that it publishes, and so on. The
    last fleet takes all the rest. Bit n of `bits` chooses the old replica of the nth service with
    two along a path, so counting upwards goes through every combination.
    """

    fleets: tuple[Fleet, ...]
    bits: int = 0
    _subscribers: dict[int, dict[str, list[str]]] = field(default_factory=dict, init=False)

    def fleet(self, queue_depth: int) -> Fleet:
        return self.fleets[min(queue_depth, len(self.fleets) - 1)]

    def subscribers(self, queue_depth: int) -> Mapping[str, list[str]]:
        """For each topic, the services of that fleet in which a replica subscribes to it."""
        if queue_depth not in self._subscribers:
            by_topic = self._subscribers[queue_depth] = {}
            for service, replicas in self.fleet(queue_depth).items():
                for topic in {topic for replica in replicas for topic in replica.topics}:
                    by_topic.setdefault(topic, []).append(service)
        return self._subscribers[queue_depth]


class Exchange(NamedTuple):
    sender: str
    receiver: str
    address: str  # a topic, or a method and a path
    query: str
    body: str
    status: int | None = None  # of a call
    answer: str = ""


class Outcome(NamedTuple):
    service: str
    kind: str
    content: str


@dataclass(slots=True)
class Trace:
    """All that followed from one public request."""

    outcomes: Counter[Outcome] = field(default_factory=Counter)
    exchanges: list[Exchange] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)  # each service's first exception
    # For each service, the replicas that its last piece of work met.
    met: dict[str, dict[str, str]] = field(default_factory=dict)
    mixed_services: int = 0  # how many bits of the schedule were used
    queue_depth: int = 0
    has_written: bool = False


class _Delivery(NamedTuple):
    receiver: str
    work: Work
    queue_depth: int
    bits_used: int
    met: dict[str, str]


def play(
    request: Request,
    schedule: Schedule,
    stores: Stores,
    recordings: Recordings,
    switched: Edge | None = None,
) -> Trace:
    """Serve a request and drain the queues. The sender of `switched` uses its new form."""
    return _Network(request, schedule, stores, recordings, switched).run()


def canonical(text: str) -> str:
    """JSON written so that equal values are equal texts: keys are sorted, and 1.0 is 1."""
    try:
        return _encode(_decode(text))
    except (ValueError, RecursionError):
        return _encode(text)


def _number(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


_decode = json.JSONDecoder(parse_float=_number).decode
_encode = json.JSONEncoder(sort_keys=True).encode


class _Network:
    def __init__(
        self,
        request: Request,
        schedule: Schedule,
        stores: Stores,
        recordings: Recordings,
        switched: Edge | None,
    ) -> None:
        self._request = request
        self._schedule = schedule
        self._stores = stores
        self._recordings = recordings
        self._switched = switched
        self._trace = Trace()
        self._queue: deque[_Delivery] = deque()
        self._deliveries = 0
        self._begin(0, {})

    def run(self) -> Trace:
        route, request = self._request.route, self._request
        reply = self._call(PUBLIC, 0, route.service, route.method, request.path, request.body, 0)
        answer = f"{reply['status']} {canonical(reply['body'])}"
        self._trace.outcomes[Outcome(route.service, "response", answer)] += 1
        while self._queue:
            delivery = self._queue.popleft()
            self._begin(delivery.queue_depth, delivery.met)
            self._handle(delivery.receiver, delivery.work, delivery.bits_used)
        return self._trace

    def _begin(self, queue_depth: int, met: Mapping[str, str]) -> None:
        """A request or a delivery starts. Within it, each service keeps one version."""
        self._fleet = self._schedule.fleet(queue_depth)
        self._queue_depth = queue_depth
        self._trace.queue_depth = max(self._trace.queue_depth, queue_depth)
        self._chosen: dict[str, Replica] = {}
        self._met = dict(met)
        self._published: dict[str, int] = defaultdict(int)
        self._operations = self._call_depth = 0

    def _handle(self, service: str, work: Work, bits_used: int) -> Reply:
        replicas = self._fleet.get(service, ())
        if "topic" in work:
            replicas = tuple(each for each in replicas if work["topic"] in each.topics)
        if not replicas:
            return UNAVAILABLE
        if service not in self._chosen:
            self._chosen[service] = replicas[0]
            if len(replicas) > 1:
                bit = bits_used % MAX_MIXED_SERVICES
                self._chosen[service] = replicas[self._schedule.bits >> bit & 1]
                self._trace.mixed_services = max(self._trace.mixed_services, bit + 1)
        bits_used += len(replicas) > 1
        replica = self._chosen[service]
        self._met[service] = replica.label
        self._trace.met[service] = self._met
        store = self._stores.setdefault(service, {})

        def operate(operation: str, arguments: dict[str, Any]) -> Any:
            self._operations += 1
            if self._operations > MAX_OPERATIONS:
                raise TooMuchWork(f"one request set off over {MAX_OPERATIONS} operations")
            if operation == "call":
                return self._call(service, bits_used, **arguments)
            if operation == "publish":
                return self._publish(service, bits_used, **arguments)
            if operation in READS:
                return read(store, operation, arguments)
            if operation in WRITES:
                self._trace.has_written = True
                return write(store, operation, arguments)
            outcome = Outcome(service, arguments["kind"], canonical(arguments["body"]))
            self._trace.outcomes[outcome] += 1
            return None

        work = {**work, "now": self._request.now, "request_id": self._request.id}
        reply = self._recordings.handle(replica, work, operate, store)
        if reply["error"]:
            self._trace.errors.setdefault(service, reply["error"])
        return reply

    def _call(
        self, sender: str, bits: int, service: str, method: str, path: str, body: str, version: int
    ) -> Reply:
        if self._call_depth >= MAX_CALL_DEPTH:
            raise TooMuchWork(f"calls were nested over {MAX_CALL_DEPTH} deep")
        target, _, query = path.partition("?")
        address, edge = f"{method} {target}", self._switched
        edge = edge if edge and edge.carries(sender, service, address) else None
        parameters = dict(parse_qsl(query)) if edge else {}
        if edge and edge.part is Part.RESPONSE:
            path = f"{target}?{urlencode(without_paging(parameters))}"
        elif edge:
            body = json.dumps(new_record(json.loads(body), edge.changes, sender))

        work = {"sender": sender, "method": method, "path": path, "body": body, "version": version}
        self._call_depth += 1
        try:
            reply = self._handle(service, work, bits)
        finally:
            self._call_depth -= 1
        status, answer = reply["status"], reply["body"]
        if edge and edge.part is Part.RESPONSE:
            status, value = new_response(
                status, json.loads(answer), edge.changes, method, parameters
            )
            answer = json.dumps(value)
        if sender != PUBLIC:
            exchange = Exchange(sender, service, address, query, body, status, answer)
            self._trace.exchanges.append(exchange)
        # The exception stays here: only a status, a body and a version pass between services.
        return {"status": status, "body": answer, "version": reply["version"]}

    def _publish(
        self,
        sender: str,
        bits_used: int,
        topic: str,
        body: str,
        version: int,
        only: list[str] | None,
        exclude: list[str],
    ) -> None:
        if self._switched and self._switched.carries(sender, "", topic):
            body = json.dumps(new_record(json.loads(body), self._switched.changes, sender))
        work = {"sender": sender, "topic": topic, "body": body, "version": version}
        for service in self._schedule.subscribers(self._queue_depth).get(topic, ()):
            if service not in exclude and (only is None or service in only):
                self._deliveries += 1
                if self._deliveries > MAX_DELIVERIES:
                    raise TooMuchWork(f"one request set off over {MAX_DELIVERIES} messages")
                # Two messages to one service may each meet either of its replicas.
                bits = bits_used + self._published[service]
                self._published[service] += 1
                self._queue.append(_Delivery(service, work, self._queue_depth + 1, bits, self._met))
                self._trace.exchanges.append(Exchange(sender, service, topic, "", body))


def without_paging(parameters: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in parameters.items() if key not in ("limit", "cursor")}
