"""Reading the keywords of a schema that hold plain values, and no subschemas."""

import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache

from ..model import Json
from . import keywords as kw
from .patterns import matcher
from .references import Source

# Takes a keyword's value and location. It raises `Unreadable`, and warns of what it can mend.
_Reader = Callable[[Source, Json, str], Json]

_TYPES = {name: name for name in (*kw.ALL_TYPES, "integer")} | {
    "int": "integer",
    "long": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
    "str": "string",
    "file": "string",
}
_HYPHEN_AFTER_CLASS = re.compile(r"(\\[wdsWDS])-")


class Unreadable(Exception):
    """A keyword's value has no clear meaning."""


def _type(source: Source, value: Json, location: str) -> str | list[str]:
    if isinstance(value, list) and value:
        names = ("null" if item is None else str(item) for item in value)
        return list(dict.fromkeys(str(_type(source, name, location)) for name in names))
    name = _TYPES.get(value.strip().lower()) if isinstance(value, str) else None
    if name is None:
        raise Unreadable("a JSON type")
    if value not in (name, "file"):
        source.warn(location, f"read {value!r} as {name!r}")
    return name


def _number(source: Source, value: Json, location: str) -> int | float:
    if isinstance(value, str) and re.fullmatch(r"-?\d{1,30}(\.\d+)?", value):
        source.warn(location, f"read the text {value!r} as a number")
        return float(value) if "." in value else int(value)
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return value
    raise Unreadable("a number")


def _count(source: Source, value: Json, location: str) -> int:
    number = _number(source, value, location)
    if number < 0 or number != int(number):
        raise Unreadable("a count")
    return int(number)


def _divisor(source: Source, value: Json, location: str) -> int | float:
    number = _number(source, value, location)
    if number <= 0:
        raise Unreadable("a positive number")
    return number


def _names_list(source: Source, value: Json, location: str) -> list[str]:
    if not isinstance(value, list):
        raise Unreadable("a list of names")
    return list(dict.fromkeys(map(str, value)))


def _names_map(source: Source, value: Json, location: str) -> dict[str, list[str]]:
    if not isinstance(value, dict):
        raise Unreadable("a map of lists of names")
    return {str(key): _names_list(source, names, location) for key, names in value.items()}


def read_pattern(source: Source, value: Json, location: str) -> str:
    pattern = usable_pattern(value) if isinstance(value, str) else None
    if pattern is None:
        raise Unreadable("a regular expression")
    return pattern


def _expect(kind: type, name: str) -> _Reader:
    def read(source: Source, value: Json, location: str) -> Json:
        if not isinstance(value, kind):
            raise Unreadable(name)
        return value

    return read


VALUE_READERS: Mapping[str, _Reader] = {
    **dict.fromkeys(kw.NUMBER_BOUNDS, _number),
    **dict.fromkeys(kw.LOWER_COUNTS | kw.UPPER_COUNTS, _count),
    **dict.fromkeys(("uniqueItems", "readOnly", "writeOnly"), _expect(bool, "true or false")),
    "dependentRequired": _names_map,
    "enum": _expect(list, "a list"),
    "format": _expect(str, "text"),
    "multipleOf": _divisor,
    "pattern": read_pattern,
    "required": _names_list,
    "type": _type,
    kw.UNREADABLE: _expect(dict, "an object"),
}


@lru_cache(maxsize=4096)
def usable_pattern(pattern: str) -> str | None:
    # `[\w-.]` is common, and means a literal hyphen wherever it is accepted.
    for spelling in (pattern, _HYPHEN_AFTER_CLASS.sub(r"\1\\-", pattern)):
        try:
            matcher(spelling)
        except ValueError:
            continue
        return spelling
    return None
