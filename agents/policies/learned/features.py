"""What the views have in common: their shape, and the features of a name, a text or a value."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias

from ....contracts.model import Json
from ....contracts.paths import FieldPath
from ....contracts.values import type_of
from ....server.families.detection.places import name_in
from ..lazy.surface import looks_quoted, shape

# A text is a category. A number that is left out counts as 0.
Features: TypeAlias = dict[str, float | str]
# By the view's name: the features of each candidate, or None if that view cannot see it.
Views: TypeAlias = Mapping[str, Sequence[Features | None]]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_DATE = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|30)"
_FORMATS = re.compile(
    rf"(?P<date>{_DATE})"
    rf"|(?P<moment>{_DATE}T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[+-]\d\d:\d\d))"
    r"|(?P<like_date>\d{2,4}[-/]\d\d?[-/]\d.*)"
    r"|(?P<uuid>[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})"
    r"|(?P<email>[\w.+-]+@[\w-]+(\.[\w-]+)+)"
    r"|(?P<uri>[a-z]+://\S+)"
    r"|(?P<ipv4>((1?\d?\d|2[0-4]\d|25[0-5])\.){3}(1?\d?\d|2[0-4]\d|25[0-5]))"
    r"|(?P<host>[a-z\d-]+(\.[a-z\d-]+)+)"
)


@lru_cache(maxsize=8192)
def words(text: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(text)) or ("",)


def of_name(path: FieldPath) -> Features:
    return dict(_of_name(path))


@lru_cache(maxsize=4096)
def _of_name(path: FieldPath) -> Features:
    parts = words(name_in(path))
    return {
        "name": " ".join(parts),
        "name's first word": parts[0],
        "name's last word": parts[-1],
        "name's words": len(parts),
        "name's length": len(name_in(path)),
        "parent's name": " ".join(words(name_in(path[:-1]))),
    }


def of_text(label: str, text: str) -> Features:
    features: Features = {f"{label} has {word}": 1 for word in words(text)}
    return features | {label: text, f"{label}'s length": len(text)}


def of_position(label: str, index: int, count: int) -> Features:
    return {label: index, f"{label} from the end": count - index, f"{label} share": index / count}


def is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def magnitude(number: float) -> float:
    """A signed logarithm, which also brings a huge whole number within a float's range."""
    return math.log10(1 + abs(number)) * (1 if number >= 0 else -1)


def rank(value: float, others: Iterable[float]) -> float:
    """The share of the others that are smaller, with a tie as half."""
    marks = [(other < value) + (other == value) / 2 for other in others]
    return sum(marks) / len(marks) if marks else 0.5


def kind_of(value: Json) -> str:
    """The JSON type, or for a text the format that it seems to have."""
    return _kind_of_text(value) if isinstance(value, str) else type_of(value)


@lru_cache(maxsize=4096)
def _kind_of_text(text: str) -> str:
    if match := _FORMATS.fullmatch(text):
        return str(match.lastgroup)
    return "quoted" if looks_quoted(text) else "string"


def of_value(value: Json) -> Features:
    features: Features = {"kind": kind_of(value), "shape": shape(value), "value": repr(value)[:60]}
    if isinstance(value, str):
        features |= {
            "characters": len(value),
            "digits": sum(map(str.isdigit, value)),
            "capitals": sum(map(str.isupper, value)),
            "spaces": value.count(" "),
            "punctuation": "".join(sorted(set(re.sub(r"[A-Za-z\d]", "", value)))),
        }
    elif isinstance(value, list):
        features |= {"items": len(value), "repeats": len(value) - len(set(map(repr, value)))}
    elif is_number(value):
        whole, _, decimals = repr(abs(value)).partition(".")
        features |= {
            "magnitude": magnitude(value),
            "decimals": len(decimals),
            "zeros": len(whole) - len(whole.rstrip("0")),
            "leading digits": whole[:2],
            "last digits": whole[-2:],
        }
    return features
