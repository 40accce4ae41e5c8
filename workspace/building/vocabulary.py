"""What a company's repository is named from, and the one field that its changes are about."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol, TypeVar

from ..traffic import RecordShape

T = TypeVar("T")


class Draws(Protocol):
    """A source of random draws."""

    # The other draws take one number from this for each thing that they give.
    random: Callable[[], float]

    def randint(self, low: int, high: int) -> int: ...

    def choice(self, options: Sequence[T]) -> T: ...

    def weighted(self, options: Sequence[T], weights: Sequence[float]) -> T: ...

    def shuffled(self, options: Sequence[T]) -> list[T]: ...


def chance(rng: Draws, probability: float) -> bool:
    return rng.random() < probability


@dataclass(frozen=True, slots=True)
class Vocabulary:
    business: str
    producer: str
    resource: str  # in snake case, such as `truck_load`
    plural: str  # as in a path, such as `truck-loads`
    shape: RecordShape
    synonyms: Mapping[str, str]  # another name for each field that may change
    consumers: Mapping[str, str]  # what each service does, by its name

    @property
    def noun(self) -> str:
        return self.resource.replace("_", " ")


class FieldType(Enum):
    MONEY = auto()
    OPTIONAL_MONEY = auto()
    STATUS = auto()
    TIME = auto()


AMOUNTS = frozenset({FieldType.MONEY, FieldType.OPTIONAL_MONEY})
ALWAYS_PRESENT = frozenset(FieldType) - {FieldType.OPTIONAL_MONEY}


@dataclass(frozen=True, slots=True)
class Subject:
    """The field that the candidate changes are about."""

    type: FieldType
    name: str
    new_names: tuple[str, ...]  # what a rename may call it
    passed_on_as: tuple[str, ...]  # what a gateway, a relay or a mirror may call it


_PASSED_ON_AS = {
    FieldType.MONEY: ("amount", "value", "sum", "figure"),
    FieldType.OPTIONAL_MONEY: ("amount", "value", "sum", "figure"),
    FieldType.STATUS: ("state", "phase", "standing", "step"),
    FieldType.TIME: ("time", "instant", "timestamp", "moment"),
}


def subject_of(vocabulary: Vocabulary, field_type: FieldType) -> Subject:
    shape = vocabulary.shape
    name = {
        FieldType.MONEY: shape.money,
        FieldType.OPTIONAL_MONEY: shape.credit,
        FieldType.STATUS: shape.status,
        FieldType.TIME: shape.time,
    }[field_type]
    others = tuple(
        f"{prefix}_{word}"
        for prefix in ("reported", "source")
        for word in _PASSED_ON_AS[field_type]
    )
    return Subject(field_type, name, (vocabulary.synonyms[name], f"current_{name}"), others)
