"""Write a consumer's call from its habit."""

from collections.abc import Sequence
from functools import lru_cache

from ...contracts.model import Json
from ...contracts.paths import ITEMS, FieldPath, format_path
from ..randomness import RandomSource
from .producer import Bystander, Producer
from .themes import OPERATION_REMOVED
from .ways import TOLERANT, Habit, Subject, names_known, read_of, sent_of

_VALUES = 3  # that are drawn for each field. Every request takes one of them.

_Part = dict[str, Json]  # what a request holds of one field, which may be nothing


class CallWriter:
    """Serves one incident. Calls share the parts that are equal, so never edit those."""

    def __init__(self, producer: Producer, rng: RandomSource) -> None:
        self._producer, self._rng = producer, rng
        self._others = [producer.other_field(place) for place in producer.places]
        # Nothing is drawn for a call that lacks its body, unless it is a consumer's only call.
        self._shares = len(producer.places) > 1 or not producer.forwards
        self._written: dict[tuple[int, int, Habit], tuple[dict[str, Json], list[str]]] = {}
        self._sends = producer.side == "request"
        self._parts = [(f, self._tolerant_parts(f)) for f in producer.fields if self._sends]
        self._other_bodies = [
            [_nested(place.other_path, {other.name: other.sample(rng)}) for _ in range(_VALUES)]
            if other and not self._sends
            else []
            for place, other in zip(producer.places, self._others, strict=True)
        ]

    def write_all(
        self, subject: int, habits: Sequence[Habit]
    ) -> tuple[list[dict[str, Json]], list[str]]:
        """A call to each place, and the sorted paths of the fields that they use."""
        calls, paths = [], set()
        for at, habit in enumerate(habits):
            key = (at, subject, habit)
            call, used = self._written.get(key) or self._write(*key)
            paths.update(used)
            if self._sends:
                place, body = self._producer.places[at], self._body(subject, habit)
                call = {**call, "sends": _nested(place.path, body) if place.path else body}
                paths.update([place.prefix + name for name in body] if place.path else body)
            elif bodies := self._other_bodies[at]:
                call = {**call, "sends": self._rng.choice(bodies)}
            calls.append(call)
        return calls, sorted(paths)

    def _write(self, at: int, subject: int, habit: Habit) -> tuple[dict[str, Json], list[str]]:
        """The call, with a place for its body."""
        producer, other = self._producer, self._others[at]
        place, own = producer.places[at], producer.subjects[subject]
        paths = [_path_of(place.other_path, other.name)] if other else []
        call: dict[str, Json] = {"operation": place.name}
        if self._sends or other:
            call["sends"] = None
        if not self._sends:
            call["reads"] = self._response_reads(at, subject, habit)
            paths += call["reads"]
        elif other:
            call["reads"] = _plain_read(paths[0], other)
        if habit.strict:
            known = [bystander.name for bystander in producer.bystanders]
            for each in producer.subjects:
                known += names_known(each, habit if each is own else TOLERANT)
            call["known_fields"] = [place.prefix + name for name in sorted(known)]
        if own.ways[0] is OPERATION_REMOVED and not habit.fragile:
            call["optional"] = True
        if self._shares:
            self._written[at, subject, habit] = call, paths
        return call, paths

    def _tolerant_parts(self, field: Subject | Bystander) -> list[_Part]:
        if isinstance(field, Subject):
            return [sent_of(field, TOLERANT, self._rng) for _ in range(_VALUES)]
        return [{field.name: field.sample(self._rng)} for _ in range(_VALUES)]

    def _body(self, subject: int, habit: Habit) -> dict[str, Json]:
        own, random = habit.fragile and self._producer.subjects[subject], self._rng.random
        body: dict[str, Json] = {}
        for field, parts in self._parts:
            if own and field is own:
                body |= sent_of(own, habit, self._rng)
            else:
                body |= parts[int(random() * _VALUES)]
        return body

    def _response_reads(self, at: int, subject: int, habit: Habit) -> dict[str, Json]:
        producer = self._producer
        own, prefix = producer.subjects[subject], producer.places[at].prefix
        read = {prefix + own.name: read_of(own, habit, prefix, len(producer.places))}
        # A lone call reads a second field, to have something sound to forward.
        if self._shares:
            return read
        bystander = self._rng.choice(producer.bystanders)
        aside = _plain_read(prefix + bystander.name, bystander)
        return read | aside if self._rng.random() < 0.5 else aside | read


@lru_cache(maxsize=4096)
def _path_of(holder: FieldPath, name: str) -> str:
    return format_path((*holder, name))


def _plain_read(path: str, field: Bystander) -> dict[str, Json]:
    return {path: {"type": field.schema["type"]}}


def _nested(path: FieldPath, value: Json) -> Json:
    for segment in reversed(path):
        value = [value] if segment == ITEMS else {segment: value}
    return value
