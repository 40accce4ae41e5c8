"""Whether the generator means a change to break a consumer, worked out from its idioms alone."""

from dataclasses import dataclass
from enum import Enum, auto

from ..changes import CONVERSIONS, MOVES, Change, Kind, find
from .idioms.guard import Rescue
from .idioms.parse import WhenMoved
from .idioms.reach import Passing
from .model import Consumer, Reader, Reading, Source, Writer


@dataclass(frozen=True, slots=True)
class _Field:
    """How the field differs from what it was."""

    move: Change | None = None
    conversion: Change | None = None
    is_default: bool = False  # A default has taken the value's place.


class _Raised(Enum):
    KEY_ERROR = auto()
    OTHER_ERROR = auto()


def breaks(consumer: Consumer) -> bool:
    """Under the changes of the operation that it depends on."""
    kinds = {change.kind for change in consumer.source.operation.changes}
    if consumer.call and kinds & consumer.call.broken_by:
        return True
    if isinstance(consumer, Writer):
        sends_field = consumer.send.sends and consumer.guard.runs
        lacks_signature = Kind.REQUIRED in kinds and not consumer.signs
        return lacks_signature or (sends_field and bool(kinds & (MOVES | CONVERSIONS)))
    if consumer.call and consumer.gather:
        if consumer.gather.needs_all and kinds & consumer.call.cut_short_by:
            return True
        if consumer.gather.needs_order and Kind.ORDER in kinds:
            return True
    field = _as_offered(consumer.source)
    return field is None or (consumer.guard.runs and _misuses(consumer, field))


def _as_offered(source: Source) -> _Field | None:
    """None if a service on the way raises, so that records do not arrive."""
    changes = source.operation.changes
    field = _Field(find(changes, *MOVES), find(changes, *CONVERSIONS))
    for hop in source.hops:
        if hop.idiom.passing is not Passing.UNTOUCHED and find(changes, Kind.PAGE):
            return None
        if hop.idiom.passing is Passing.REPLACED:
            field = _Field()
        elif hop.reading:
            read = _read(hop.reading, field)
            if isinstance(read, _Raised):
                return None
            field = read
    return field


def _read(reading: Reading, field: _Field) -> _Field | _Raised:
    parse, conversion = reading.parse, field.conversion
    if field.move and not _follows(reading, field.move):
        if parse.when_moved is WhenMoved.DEFAULT:
            return _Field(is_default=True)
        return _Raised[parse.when_moved.name]
    if conversion and conversion.kind in parse.rejects:
        return _Raised.OTHER_ERROR
    undone = parse.undoes | ({reading.cleanup.undoes} if reading.cleanup else set())
    if conversion and conversion.kind in undone:
        conversion = None
    return _Field(None, conversion, field.is_default)


def _follows(reading: Reading, move: Change) -> bool:
    if move.kind is Kind.NEST:
        return reading.parse.finds_nested
    return reading.parse.tries_alias and move.detail == reading.alias


def _misuses(reader: Reader, offered: _Field) -> bool:
    guard, use = reader.guard, reader.use
    field = _read(reader.reading, offered)
    if guard.discards:
        raises = isinstance(field, _Raised) or (
            field.conversion is not None and field.conversion.kind in use.raises_on
        )
        return raises and guard.other_handler != "after"
    if isinstance(field, _Raised):
        if guard.rescue is None or (guard.catches_only_key_errors and field is _Raised.OTHER_ERROR):
            return True
        if guard.rescue is Rescue.SKIP:
            shows = use.reaches_outcome or use.adds_a_constant
            return shows and not _skips_nothing(reader, offered)
        in_dollars = guard.rescue is Rescue.REFETCH_IN_DOLLARS
        field = _Field(conversion=Change(Kind.UNIT) if in_dollars else None)
    if not use.reaches_outcome:
        return False
    if field.is_default or field.conversion is None:
        return field.is_default
    if use.watches_one_status and field.conversion.detail != reader.watched:
        return False
    return field.conversion.kind not in use.survives


def _skips_nothing(reader: Reader, offered: _Field) -> bool:
    """Whether the parse raises only on records for which the use would have added nothing."""
    raises_on = None if offered.move or not offered.conversion else offered.conversion.detail
    return reader.use.adds_only_for_watched and raises_on not in (None, reader.watched)
