"""The kinds of change to a contract, and what each does to a message on the wire.

The goal is checked against these functions. The producer's code is written separately, so a run
of the reference solution checks each against the other.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import cache

from ..contracts.model import Json

# The record's flag that decides which new value a split or an added enum value takes.
AUTOMATIC = "set_by_system"
PAGE_SIZE = 20
SMALL_PAGE_SIZE = 5
MAX_PAGE_SIZE = 100


class Kind(StrEnum):
    """Each comment says what `Change.detail` holds."""

    RENAME = "rename"  # the new name
    NEST = "nest"  # the object that the field moves into
    DIGITS = "digits"  # an integer becomes a string
    EPOCH = "epoch"  # an ISO time becomes seconds since 1970
    SPLIT = "split"  # the enum value that becomes two
    ADDED = "added"  # the enum value from which a new one is taken
    REQUIRED = "required"  # `field` is the new request field, which holds the sender's name
    PAGE = "page"  # a list becomes a page
    STATUS = "status"  # the new status of an unknown id, or of an accepted request
    ERROR_SHAPE = "error_shape"
    UNIT = "unit"  # cents become dollars
    MICROS = "micros"  # cents become millionths of a dollar. Only a version tells the two apart.
    ZONE = "zone"  # the new offset from UTC
    PAGE_SIZE = "page_size"
    ORDER = "order"  # newest first
    NULL = "null"  # null in place of absent


MOVES = frozenset({Kind.RENAME, Kind.NEST})
CONVERSIONS = frozenset(
    {Kind.DIGITS, Kind.EPOCH, Kind.SPLIT, Kind.ADDED, Kind.UNIT, Kind.MICROS, Kind.ZONE, Kind.NULL}
)
# Seen only in behaviour, never in a schema.
SILENT = frozenset({Kind.UNIT, Kind.MICROS, Kind.ZONE, Kind.PAGE_SIZE, Kind.ORDER, Kind.NULL})


@dataclass(frozen=True, slots=True)
class Change:
    kind: Kind
    field: str = ""
    detail: str = ""


class Part(StrEnum):
    """The part of an exchange that changes. Whoever sends that part is the edge's sender."""

    RESPONSE = "response"
    REQUEST = "request"
    MESSAGE = "message"
    WEBHOOK = "webhook"  # a request that the edge's service sends to others


@dataclass(frozen=True, slots=True)
class Edge:
    """An operation or a topic that a ticket covers."""

    service: str  # It serves the operation, or sends the messages or webhooks.
    part: Part
    address: str  # a topic, or a method and a path such as `GET /stays/{stay_id}`
    changes: tuple[Change, ...]

    @property
    def name(self) -> str:
        """Several services may serve the same path."""
        is_served = self.part in (Part.RESPONSE, Part.REQUEST)
        return f"{self.address} on {self.service}" if is_served else self.address

    def carries(self, sender: str, receiver: str, address: str) -> bool:
        owner = sender if self.part in (Part.MESSAGE, Part.WEBHOOK) else receiver
        return owner == self.service and self.has_address(address)

    def has_address(self, address: str) -> bool:
        return bool(_pattern(self.address).fullmatch(address))


@cache
def _pattern(address: str) -> re.Pattern[str]:
    return re.compile("[^/]+".join(map(re.escape, re.split(r"\{\w+\}", address))))


def find(changes: Sequence[Change], *kinds: Kind) -> Change | None:
    """The first change of one of the kinds. An edge has one move and one conversion at most."""
    for change in changes:
        if change.kind in kinds:
            return change
    return None


def new_record(record: Mapping[str, Json], changes: Sequence[Change], sender: str) -> Json:
    """A record, or the body of a request or a message, in the new form."""
    new = dict(record)
    if conversion := find(changes, *CONVERSIONS):
        if conversion.field in new:
            new[conversion.field] = _converted(new[conversion.field], conversion, record)
        elif conversion.kind is Kind.NULL:
            new[conversion.field] = None
    if (move := find(changes, *MOVES)) and move.field in new:
        value = new.pop(move.field)
        new[move.detail] = value if move.kind is Kind.RENAME else {move.field: value}
    if required := find(changes, Kind.REQUIRED):
        new[required.field] = sender
    return new


def _converted(value: Json, change: Change, record: Mapping[str, Json]) -> Json:
    match change.kind:
        case Kind.DIGITS:
            return str(value)
        case Kind.UNIT:
            return value / 100
        case Kind.MICROS:
            return value * 10_000
        case Kind.EPOCH:
            return int(_instant(value).timestamp())
        case Kind.ZONE:
            local = _instant(value).astimezone(datetime.strptime(change.detail, "%z").tzinfo)
            has_offset = datetime.fromisoformat(value).tzinfo
            return (local if has_offset else local.replace(tzinfo=None)).isoformat()
        case Kind.SPLIT if value == change.detail:
            return f"{value}_auto" if record[AUTOMATIC] else f"{value}_manual"
        case Kind.ADDED if value == change.detail and record[AUTOMATIC]:
            return f"auto_{value}"
    return value


def _instant(text: str) -> datetime:
    """Times in requests have no offset, and are in UTC."""
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def new_response(
    status: int, body: Json, changes: Sequence[Change], method: str, query: Mapping[str, str]
) -> tuple[int, Json]:
    """The answer in the new form. An old list, paged or not, must hold all of its records."""
    if status == 404 and find(changes, Kind.ERROR_SHAPE):
        body = {"error": {"code": "not_found", "message": body["detail"]}}
    elif status == 200:
        is_list = isinstance(body, list) or "items" in body
        body = _new_list(body, changes, query) if is_list else new_record(body, changes, "")
    if (change := find(changes, Kind.STATUS)) and status == (404 if method == "GET" else 200):
        status = int(change.detail)
    return status, body


def _new_list(body: Json, changes: Sequence[Change], query: Mapping[str, str]) -> Json:
    was_paged = isinstance(body, dict)
    records = [new_record(record, changes, "") for record in (body["items"] if was_paged else body)]
    if find(changes, Kind.ORDER):
        records.reverse()
    if not was_paged and not find(changes, Kind.PAGE):
        return records
    default = SMALL_PAGE_SIZE if find(changes, Kind.PAGE, Kind.PAGE_SIZE) else PAGE_SIZE
    start = int(query.get("cursor", 0))
    end = start + int(query.get("limit", default))
    return {"items": records[start:end], "next_cursor": str(end) if end < len(records) else None}
