"""Reading plain JSON in parts, so that what a revision repeats is not parsed again.

The upper levels of a document are split into entries, which takes little more than scanning them.
An entry with the same bytes as in the base is given the base's value. The offsets give the lines.
"""

import gc
import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from msgspec import Raw
from msgspec.json import Decoder, decode, encode

from ..model import Json
from .limits import MAX_DEPTH

# How many levels are split below a key of the root, to reach one path or one component.
_LEVELS = {"components": 2} | dict.fromkeys(("paths", "webhooks", "x-webhooks", "definitions"), 1)

_SPACE = rb"[ \t\r\n]*+"
_KEY = re.compile(rb'%s,?%s("[^"\\]*+(?:\\.[^"\\]*+)*+")%s:%s' % ((_SPACE,) * 4))
_ITEM = re.compile(rb"%s,?%s()" % (_SPACE, _SPACE))
_END = re.compile(rb"%s[\]}]" % _SPACE)
_ESCAPED_COLON = re.compile(rb"\\u003[aA]")
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_OBJECT, _ARRAY = b"{["
_BLOCK = 4096  # bytes, between the offsets whose lines are kept

_members = Decoder(dict[str, Raw]).decode
_items = Decoder(list[Raw]).decode

# The offsets of an entry, which starts at its key, and of its value; and the value's bytes.
_Entry = tuple[int, int, Raw]


class Outline:
    """A JSON object's value, and where each of its entries is written.

    Raises `msgspec.DecodeError`, `ValueError` or `RecursionError` unless the content is a JSON
    object in UTF-8, at most `MAX_DEPTH` deep, with no repeated key, half of a character or number
    beyond a float's range. The standard library's parser then reads it, or says what is wrong.
    """

    def __init__(self, content: bytes, base: "Outline | None" = None) -> None:
        self._content = content
        self._entries: dict[int, dict[str, _Entry]] = {}  # by the offset of what holds them
        self._parts: dict[tuple[str, ...], tuple[Raw, Json]] = {}  # by the keys that lead there
        self._block_lines: list[int] = []
        start = len(content) - len(content.lstrip(b" \t\r\n"))
        if not content.startswith(b"{", start):
            raise ValueError("not a JSON object")
        if b"\r" in content and _LONE_RETURN.search(content):
            raise ValueError("a line ends in a carriage return alone")
        self._root = start, start, Raw(content)
        self.value = self._object((), start, Raw(content), base._parts if base else {})

    def _object(
        self,
        keys: tuple[str, ...],
        start: int,
        raw: Raw,
        known: dict[tuple[str, ...], tuple[Raw, Json]],
    ) -> dict[str, Json]:
        found = {}
        for key, (_, at, held) in self._split(start, raw).items():
            path = (*keys, key)
            if len(path) <= _LEVELS.get(path[0], 0) and self._content[at] == _OBJECT:
                found[key] = self._object(path, at, held, known)
                continue
            if (part := known.get(path)) is None or part[0] != held:
                part = held, _decode(bytes(held), MAX_DEPTH - len(path))
            self._parts[path], found[key] = part, part[1]
        return found

    def _split(self, start: int, raw: Raw) -> dict[str, _Entry]:
        """The entries of the value at `start`, by key or index. A scalar has none."""
        if start in self._entries:
            return self._entries[start]
        content, offset, entries = self._content, start + 1, {}
        if content[start] == _OBJECT:
            lead, held = _KEY, _members(raw)
        elif content[start] == _ARRAY:
            lead, held = _ITEM, {str(index): item for index, item in enumerate(_items(raw))}
        else:
            return {}
        # Each value is found after the one before it, unless a repeated key has dropped one.
        for key, value in held.items():
            found = lead.match(content, offset)
            if found is None or not content.startswith(value, at := found.end()):
                raise ValueError("a key is repeated")
            entries[key], offset = (found.start(1), at, value), at + len(value)
        if not _END.match(content, offset):
            raise ValueError("a key is repeated")
        self._entries[start] = entries
        return entries

    def line(self, keys: Sequence[str]) -> int:
        """Where the entry at `keys` starts or, if it is absent, its nearest holder does."""
        offset, start, raw = self._root
        for key in keys:
            if key not in (entries := self._split(start, raw)):
                break
            offset, start, raw = entries[key]
        return self._line_at(offset)

    def _line_at(self, offset: int) -> int:
        content = self._content
        if not self._block_lines:
            blocks = pairwise(range(0, len(content) + 1, _BLOCK))
            self._block_lines += accumulate((content.count(b"\n", *b) for b in blocks), initial=1)
        block = offset // _BLOCK
        return self._block_lines[block] + content.count(b"\n", block * _BLOCK, offset)


def _decode(text: bytes, max_depth: int) -> Json:
    value = decode(text)
    written = encode(value)
    # Of a repeated key only the last is kept, so a colon would be missing from the value.
    colons = written.count(b":")
    if colons != text.count(b":") or (b"\\u003" in text and _ESCAPED_COLON.search(text)):
        raise ValueError("a key may be repeated")
    # Each level but the last takes a colon or a bracket, so few parts need to be looked into.
    brackets = len(written) - len(written.replace(b"[", b""))  # faster than `count`, for so few
    if colons + brackets >= max_depth and _is_deeper_than(value, max_depth):
        raise ValueError("nested too deeply")
    return value


def _is_deeper_than(value: Json, limit: int) -> bool:
    """`is_deeper_than` for a parsed value. The collector lists children much faster."""
    level = [value]
    for _ in range(limit):
        if not (level := gc.get_referents(*level)):
            return False
    return any(isinstance(held, dict | list) for held in level)
