"""Draw one of the producer's operations, with the changes that it is a candidate for."""

from collections.abc import Collection

from ..changes import CONVERSIONS, MOVES, SILENT, Change, Kind
from .idioms.idiom import Style
from .levels import Level, Slot
from .model import Operation
from .vocabulary import Draws, FieldType, Subject, Vocabulary, chance

REQUIRED_FIELD = "requested_by"

# For each style, the names of its modules and their addresses. A level needs up to four of each.
_ADDRESSES = {
    Style.ITEM: {
        "detail": "/$plural/{id}",
        "summary": "/$plural/{id}/summary",
        "statement": "/$plural/{id}/statement",
        "snapshot": "/$plural/{id}/snapshot",
    },
    Style.LIST: {
        "listing": "/$plural",
        "register": "/registers/$plural",
        "worklist": "/worklists/$plural",
        "roster": "/rosters/$plural",
    },
    Style.PAGED: {
        "history": "/history/$plural",
        "search": "/search/$plural",
        "extract": "/extracts/$plural",
        "journal": "/journals/$plural",
    },
    Style.EVENT: {
        name: f"$resource.{name}" for name in ("confirmed", "updated", "audited", "filed")
    },
    Style.HOOK: {
        name: f"/hooks/$plural/{name}" for name in ("closed", "reviewed", "flagged", "released")
    },
    Style.WRITE: {
        name: f"/$plural/{{id}}/{name}"
        for name in ("amendments", "corrections", "overrides", "proposals")
    },
}
_CONVERSIONS = {
    FieldType.MONEY: (Kind.DIGITS, Kind.UNIT, Kind.MICROS, Kind.MICROS),
    FieldType.OPTIONAL_MONEY: (Kind.NULL, Kind.NULL, Kind.UNIT),
    FieldType.STATUS: (Kind.SPLIT, Kind.ADDED),
    FieldType.TIME: (Kind.EPOCH, Kind.ZONE),
}
# Changes to a whole answer or request, and not to the field.
_OF_THE_WHOLE = {
    Style.ITEM: (Kind.STATUS, Kind.ERROR_SHAPE),
    Style.LIST: (Kind.PAGE, Kind.ORDER),
    Style.PAGED: (Kind.PAGE_SIZE, Kind.ORDER),
    Style.WRITE: (Kind.REQUIRED, Kind.STATUS),
}
# A request with a new status in it, or a null, would break no sender.
_NOT_IN_REQUESTS = frozenset({Kind.SPLIT, Kind.ADDED, Kind.NULL})
# Each is five hours or more from UTC, which moves half of the traffic to another date.
_ZONES = ("-08:00", "-05:00", "+05:30", "+09:00")
_WRAPPERS = ("details", "attributes", "current")


def draw_operation(
    vocabulary: Vocabulary,
    subject: Subject,
    level: Level,
    slot: Slot,
    taken: Collection[str],
    rng: Draws,
) -> Operation:
    style = rng.choice(slot.styles)
    feature = rng.choice([name for name in _ADDRESSES[style] if name not in taken])
    address = _ADDRESSES[style][feature].replace("$plural", vocabulary.plural)
    changes = tuple(
        _change(kind, style, vocabulary, subject, rng)
        for kind in _kinds(style, subject, level, slot, rng)
    )
    return Operation(style, feature, address.replace("$resource", vocabulary.resource), changes)


def _kinds(style: Style, subject: Subject, level: Level, slot: Slot, rng: Draws) -> list[Kind]:
    def allowed(kinds: Collection[Kind]) -> list[Kind]:
        return [
            kind
            for kind in kinds
            if (level.silent_changes or kind not in SILENT)
            and (level.rollback or kind is not Kind.MICROS)
            and not (style is Style.WRITE and kind in _NOT_IN_REQUESTS)
        ]

    # Conversions count twice: more consumers survive one than a move, in less obvious ways.
    of_the_field = allowed([*sorted(MOVES), *_CONVERSIONS[subject.type] * 2])
    whole = [] if slot.only_the_field else allowed(_OF_THE_WHOLE.get(style, ()))
    first = rng.choice(of_the_field + whole * (1 if style is Style.ITEM else 2))
    if style is Style.WRITE or not chance(rng, level.second_change):
        return [first]
    alike = next((group for group in (MOVES, CONVERSIONS) if first in group), whole)
    return [first, rng.choice([kind for kind in of_the_field + whole if kind not in alike])]


def _change(
    kind: Kind, style: Style, vocabulary: Vocabulary, subject: Subject, rng: Draws
) -> Change:
    if kind is Kind.REQUIRED:
        return Change(kind, REQUIRED_FIELD)
    if kind is Kind.STATUS:
        return Change(kind, detail="202" if style is Style.WRITE else "410")
    if kind not in MOVES | CONVERSIONS:
        return Change(kind)
    details = {
        Kind.RENAME: subject.new_names,
        Kind.NEST: _WRAPPERS,
        Kind.ZONE: _ZONES,
        Kind.SPLIT: vocabulary.shape.statuses,
        Kind.ADDED: vocabulary.shape.statuses,
    }
    return Change(kind, subject.name, rng.choice(details.get(kind, ("",))))
