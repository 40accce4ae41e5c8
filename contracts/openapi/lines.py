"""From a place in a document to the line of the file that holds it."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TypeAlias

from ..model import Api, SourceFile
from ..schema.references import pointer_keys

# The line on which the value at some keys starts or, if it is absent, its nearest holder does.
_Finder: TypeAlias = Callable[[Sequence[str]], int]

_BETWEEN_VALUES = re.compile(r"[ \t\r\n,:]*")
_LINE_BREAK = re.compile(r"\r\n?|\n")


@dataclass(frozen=True, slots=True)
class Position:
    file: SourceFile
    line: int  # from 1

    @classmethod
    def of(cls, file: SourceFile, pointer: str) -> "Position":
        return cls(file, (file.line_of or _finder(file))(pointer_keys(pointer)))

    def __str__(self) -> str:
        return f"{self.file.name}:{self.line}"


def position_of(api: Api, location: str) -> Position | None:
    """Where `file#/json/pointer` is written. None if the document did not come from a file.

    The main file's name is empty. An entry's line is that of its key. A pointer that leads to
    nothing gives the line of the last thing on the way.
    """
    name, _, pointer = location.partition("#")
    if (file := api.files.get(name)) is None:
        return None
    return Position.of(file, pointer)


@lru_cache(maxsize=16)
def _finder(file: SourceFile) -> _Finder:
    text = file.text
    try:
        return _json_finder(text)
    except (ValueError, IndexError):
        from .yaml12 import load

        return load(text).line


def _json_finder(text: str) -> _Finder:
    """Raises `ValueError` or `IndexError` if the text is not JSON."""
    decode = json.JSONDecoder().raw_decode

    def skip(offset: int) -> int:
        gap = _BETWEEN_VALUES.match(text, offset)
        return gap.end() if gap else offset

    @cache
    def entries(start: int) -> dict[str, tuple[int, int]]:
        """By key or index: the offsets of the entry, and of its value."""
        found: dict[str, tuple[int, int]] = {}
        offset = skip(start + 1)
        while text[start] in "{[" and text[offset] not in "}]":
            key, end = decode(text, offset) if text[start] == "{" else (len(found), offset)
            found[str(key)] = offset, skip(end)
            offset = skip(decode(text, skip(end))[1])
        return found

    root = skip(0)
    if not entries(root):
        raise ValueError("not a JSON object or array")
    starts = [0, *(found.end() for found in _LINE_BREAK.finditer(text))]

    def line(keys: Sequence[str]) -> int:
        entry = value = root
        for key in keys:
            if key not in entries(value):
                break
            entry, value = entries(value)[key]
        return bisect_right(starts, entry)

    return line
