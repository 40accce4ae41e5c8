"""What reaches the public edge: its description, which a scenario holds, and fresh draws of it.

Every draw has the same classes of record in the same places, and so takes the same branches.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import IntEnum, StrEnum
from random import Random
from string import ascii_uppercase, digits

from ..contracts.model import Json
from .changes import AUTOMATIC

# The records of the large group go through all three statuses, set by a person and by the system.
CLASSES = 6
LARGE_GROUP = (11, 14)
SMALL_GROUP = (2, 5)
# Amounts lie well to either side of any threshold in a service's code.
HIGH_CENTS = (50_001, 89_999)
LOW_CENTS = (101, 999)
FIRST_DAY = datetime(2026, 3, 1, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class RecordShape:
    """The names of a record's fields, besides `id` and `AUTOMATIC`, and what they hold."""

    group: str
    label: str
    money: str
    credit: str  # an amount that is absent when there is none
    status: str
    time: str
    id_prefix: str
    group_code: str  # a template, in which `#` is a digit and `@` a capital
    labels: tuple[str, ...]
    statuses: tuple[str, str, str]


class Wave(IntEnum):
    """A draw's requests come in this order, and the queues are drained after each request."""

    LOAD = 0  # The producer is given its records.
    ACTIVITY = 1
    LATER = 2  # Requests that read what services stored during the activity.


class Subject(StrEnum):
    """What a route is asked about. `{}` in its path stands for the id or the group."""

    IMPORT = "import"  # all the records, in one body
    SAMPLES = "samples"
    SAMPLES_AND_UNKNOWN = "samples_and_unknown"
    GROUPS = "groups"


@dataclass(frozen=True, slots=True)
class Route:
    service: str
    method: str
    path: str
    wave: Wave
    subject: Subject
    # If given, the request is a form whose `value` is a new value for this field.
    amends: str = ""


@dataclass(frozen=True, slots=True)
class Traffic:
    shape: RecordShape
    samples: int  # how many classes of record each route is asked about
    routes: tuple[Route, ...]


@dataclass(frozen=True, slots=True)
class Request:
    id: str
    now: str
    route: Route
    path: str
    body: str = ""


def draw(traffic: Traffic, routes: Iterable[Route], rng: Random) -> list[Request]:
    """Fresh requests to the given routes."""
    shape = traffic.shape
    groups = [code(shape.group_code, rng)]
    while len(groups) < 2:
        groups += {code(shape.group_code, rng)} - set(groups)
    sizes = rng.randint(*LARGE_GROUP), rng.randint(*SMALL_GROUP)
    numbers = rng.sample(range(100_000, 1_000_000), sum(sizes) + 1)
    unknown, *ids = (f"{shape.id_prefix}-{n}" for n in (numbers[0], *sorted(numbers[1:])))
    # The groups begin with different classes, for code that reads only the first of a list.
    places = [(group, first + i) for first, group in enumerate(groups) for i in range(sizes[first])]
    records = [record(shape, id, *place, rng) for id, place in zip(ids, places, strict=True)]
    samples = rng.sample(records[: traffic.samples], traffic.samples)

    def targets(route: Route) -> Iterator[tuple[str, Json]]:
        if route.subject is Subject.IMPORT:
            yield "", records
        elif route.subject is Subject.GROUPS:
            yield from ((group, None) for group in groups)
        elif route.amends:
            for kind, sample in enumerate(samples):
                yield sample["id"], _form(shape, route.amends, kind, rng)
        else:
            yield from ((sample["id"], None) for sample in samples)
        if route.subject is Subject.SAMPLES_AND_UNKNOWN:
            yield unknown, None

    today = FIRST_DAY + timedelta(days=rng.randint(100, 200))
    return [
        Request(
            f"req-{rng.getrandbits(64):016x}",
            (today + timedelta(seconds=rng.randrange(86_400))).isoformat(),
            route,
            route.path.format(subject),
            "" if body is None else json.dumps(body),
        )
        for route in routes
        for subject, body in targets(route)
    ]


def record(shape: RecordShape, id: str, group: str, kind: int, rng: Random) -> dict[str, Json]:
    """A record of the class `kind`.

    Even classes have high amounts, a credit and a time late in the day. Odd ones have low amounts,
    no credit and an early time. So any change of time zone moves one of the two to another date.
    """
    even = kind % 2 == 0
    hour = rng.randint(20, 23) if even else rng.randint(0, 3)
    time = FIRST_DAY + timedelta(days=rng.randrange(60), hours=hour, seconds=rng.randrange(3600))
    return {
        "id": id,
        shape.group: group,
        shape.label: rng.choice(shape.labels),
        shape.money: _cents(HIGH_CENTS if even else LOW_CENTS, rng),
        **({shape.credit: _cents(HIGH_CENTS, rng)} if even else {}),
        shape.status: shape.statuses[kind % 3],
        AUTOMATIC: kind % CLASSES >= 3,
        shape.time: time.isoformat(),
    }


def _form(shape: RecordShape, field: str, kind: int, rng: Random) -> Json:
    values = record(shape, "", "", kind, rng)
    value = values[field if field in values else shape.money]
    return {
        "reference": code("AM-######", rng),
        "value": value.removesuffix("+00:00") if field == shape.time else value,
        AUTOMATIC: values[AUTOMATIC],
    }


def _cents(bounds: tuple[int, int], rng: Random) -> int:
    """An amount that `int(dollars * 100)` gets wrong, so that such a slip shows in every draw."""
    while True:
        cents = rng.randint(*bounds)
        if int(cents / 100 * 100) != cents:
            return cents


def code(template: str, rng: Random) -> str:
    alphabets = {"#": digits, "@": ascii_uppercase, "%": "0123456789abcdef"}
    return "".join(rng.choice(alphabets.get(character, character)) for character in template)
