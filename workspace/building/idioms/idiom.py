"""What the idioms of all layers have in common."""

from dataclasses import dataclass
from enum import Enum, auto

from ..vocabulary import FieldType


class Style(Enum):
    """How records travel between two services."""

    ITEM = auto()  # a GET of one record
    LIST = auto()  # a GET of a bare list
    PAGED = auto()  # a GET of a page
    EVENT = auto()  # a queue message
    HOOK = auto()  # a POST from the producer
    WRITE = auto()  # a POST to the producer


LISTS = frozenset({Style.LIST, Style.PAGED})
CALLS = LISTS | {Style.ITEM}
MESSAGES = frozenset({Style.EVENT, Style.HOOK})
READS = CALLS | MESSAGES


@dataclass(frozen=True, kw_only=True, eq=False)
class Idiom:
    """In a template, `$name` stands for one of the names that `code.names` gives."""

    name: str
    code: str = ""  # statements inside a function
    top: str = ""  # definitions at the top of the module
    # Entries of the service's settings, as YAML, by name.
    settings: tuple[tuple[str, str], ...] = ()
    wiring: str = ""  # statements for the service's app.py
    types: frozenset[FieldType] = frozenset(FieldType)
    styles: frozenset[Style] = READS
    level: int = 1  # the first that has it
    weight: float = 1
    held_out: bool = False  # only the `eval` split has it
