"""Write a consumer's call from its habit."""

from ...contracts.model import Json
from ...contracts.paths import ITEMS, FieldPath, format_path
from ..randomness import RandomSource
from .producer import Bystander, Producer
from .themes import OPERATION_REMOVED
from .ways import TOLERANT, Habit, Subject, names_known, read_of, sent_of


class CallWriter:
    """Serves one incident. Calls share the parts that are equal, so never edit those."""

    def __init__(self, producer: Producer, rng: RandomSource) -> None:
        self._producer, self._rng = producer, rng
        self._others = [producer.other_field(place) for place in producer.places]
        self._written: dict[tuple[int, int, Habit], tuple[dict[str, Json], list[str]]] = {}

    def write(self, at: int, subject: int, habit: Habit) -> tuple[dict[str, Json], list[str]]:
        """The call to the place with this index, and the paths of the fields that it uses."""
        key = (at, subject, habit)
        call, paths = written = self._written.get(key) or self._write(*key)
        # Nothing is drawn for a call without a body, unless it is a consumer's only call.
        if "sends" not in call and len(self._others) > 1:
            self._written[key] = written
        return call.copy(), paths

    def _write(self, at: int, subject: int, habit: Habit) -> tuple[dict[str, Json], list[str]]:
        producer, other = self._producer, self._others[at]
        place, own = producer.places[at], producer.subjects[subject]
        other_paths = [format_path((*place.other_path, other.name))] if other else []
        call: dict[str, Json] = {"operation": place.name}
        if producer.side == "request":
            body = self._body(own, habit)
            call["sends"] = _nested(place.path, body)
            if other:
                call["reads"] = _plain_read(other_paths[0], other)
            paths = [place.prefix + name for name in body]
        else:
            if other:
                call["sends"] = _nested(place.other_path, {other.name: other.sample(self._rng)})
            call["reads"] = reads = self._response_reads(at, subject, habit)
            paths = list(reads)
        if habit.strict:
            known = [bystander.name for bystander in producer.bystanders]
            for each in producer.subjects:
                known += names_known(each, habit if each is own else TOLERANT)
            call["known_fields"] = [place.prefix + name for name in sorted(known)]
        if own.ways[0] is OPERATION_REMOVED and not habit.fragile:
            call["optional"] = True
        return call, paths + other_paths

    def _body(self, own: Subject, habit: Habit) -> dict[str, Json]:
        body: dict[str, Json] = {}
        for field in self._producer.fields:
            if isinstance(field, Subject):
                body |= sent_of(field, habit if field is own else TOLERANT, self._rng)
            else:
                body[field.name] = field.sample(self._rng)
        return body

    def _response_reads(self, at: int, subject: int, habit: Habit) -> dict[str, Json]:
        producer = self._producer
        own, prefix = producer.subjects[subject], producer.places[at].prefix
        read = {prefix + own.name: read_of(own, habit, prefix)}
        # Only a lone call reads a second field, and not at level 1, whose prompt must be short.
        if len(producer.places) > 1 or len(producer.bystanders) <= 1:
            return read
        bystander = self._rng.choice(producer.bystanders)
        aside = _plain_read(prefix + bystander.name, bystander)
        return read | aside if self._rng.random() < 0.5 else aside | read


def _plain_read(path: str, field: Bystander) -> dict[str, Json]:
    return {path: {"type": field.schema["type"]}}


def _nested(path: FieldPath, value: Json) -> Json:
    for segment in reversed(path):
        value = [value] if segment == ITEMS else {segment: value}
    return value
