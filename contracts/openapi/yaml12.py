"""YAML 1.2 as JSON data, built from libyaml's events.

PyYAML's own loaders follow YAML 1.1, where `on` is a boolean, `12:30:00` is 45000 and a date is
not text. They also build a tree of nodes first, which is slower, and expand aliases without limit.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import yaml
from yaml import MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from ..model import Json
from ..schema.pointers import step
from .limits import MAX_DEPTH, MAX_VALUES
from .yaml_events import events

_WORDS: dict[str, Json] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
# `.inf` and `.nan` have no JSON value, and stay text.
_NUMBER = re.compile(
    r"(?P<whole>[-+]?[0-9]{1,400})|(?P<based>0o[0-7]{1,400}|0x[0-9a-fA-F]{1,300})"
    r"|[-+]?(\.[0-9]+|[0-9]{1,400}(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
)
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")
_TYPED_KEYWORDS = frozenset({"enum", "const", "default", "x-extensible-enum"})
# How a plain scalar that is not text can start.
_NOT_ALWAYS_TEXT = frozenset({"", *"~nNtTfF+-.0123456789"})
_STRING_TYPES = ("string", ["string"], ["string", "null"], ["null", "string"], ["string", None])

_PathTest: TypeAlias = Callable[[tuple[str, ...]], bool]  # a list's items have the key ""
# By the id of an object or array: itself, so that the id is not reused, and each entry's line.
_Lines: TypeAlias = dict[int, tuple[Json, Any]]


class Document(NamedTuple):
    value: Json
    lines: _Lines

    def line(self, keys: Sequence[str]) -> int:
        """Where the entry at `keys` starts or, if it is absent, its nearest holder does."""
        found, node = 0, self.value
        for key in keys:
            try:
                held = step(node, key)
            except LookupError:
                break
            found, node = step(self.lines[id(node)][1], key), held
        return found + 1


def load(text: str, is_text: _PathTest | None = None) -> Document:
    """The one document in `text`. Keys are strings. Raises `yaml.YAMLError`.

    As a number, version 1.10 would be 1.1. So a value keeps its spelling where `is_text` says so
    or, without it, where OpenAPI wants text: in `info.version`, and in a schema of type string.
    """
    builder = _Builder(events(text), is_text)
    documents = [(value, mark) for value, mark in builder.documents() if value is not None]
    if len(documents) > 1:
        raise yaml.MarkedYAMLError(
            problem="a second document starts here", problem_mark=documents[1][1]
        )
    return Document(documents[0][0] if documents else None, builder.lines)


def _scalar(event: Any) -> Json:
    text = event.value
    if event.tag in _TEXT_TAGS or (event.style and not event.tag):
        return text
    if text in _WORDS:
        return _WORDS[text]
    if (number := _NUMBER.fullmatch(text)) is None:
        return text
    if number["whole"] or number["based"]:
        return int(text, 0 if number["based"] else 10)
    return float(text) if abs(float(text)) != float("inf") else text


def _respelled(value: Json, spellings: list[str]) -> Json:
    """A value, or a list of them, with each number and boolean as it was written."""
    items = value if isinstance(value, list) else [value]
    if sum(isinstance(item, int | float) for item in items) != len(spellings):
        return value  # an alias, whose spelling is elsewhere
    written = iter(spellings)
    items = [next(written) if isinstance(item, int | float) else item for item in items]
    return items if isinstance(value, list) else items[0]


def _refuse(problem: str, event: Any) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


class _Builder:
    def __init__(self, next_event: Callable[[], Any], is_text: _PathTest | None) -> None:
        self.is_text = is_text
        self.spellings: list[str] = []  # of the numbers and booleans so far
        self.next_event = next_event
        self.lines: _Lines = {}
        self.anchors: dict[str, tuple[Json, int, int]] = {}  # the value, its size and its depth
        self.count = 0  # of values, with every alias expanded, and long text as several
        self.deepest = 0  # the deepest level reached inside the current anchor

    def documents(self) -> Iterator[tuple[Json, Any]]:
        while not isinstance(event := self.next_event(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                yield self.value(self.next_event(), ()), event.start_mark

    def value(self, event: Any, path: tuple[str, ...]) -> Json:
        if type(event) is yaml.AliasEvent:
            return self.alias(event, len(path))
        if not event.anchor:
            return self.build(event, path)
        start, outside, self.deepest = self.count, self.deepest, len(path)
        value = self.build(event, path)
        self.anchors[event.anchor] = value, self.count - start, self.deepest - len(path)
        self.deepest = max(self.deepest, outside)
        return value

    def build(self, event: Any, path: tuple[str, ...]) -> Json:
        if type(event) is ScalarEvent:
            self.count += 1 + len(event.value) // 100
            value = _scalar(event)
            if not isinstance(value, int | float):
                return value
            self.spellings.append(event.value)
            is_text = self.is_text(path) if self.is_text else path == ("info", "version")
            return event.value if is_text else value
        self.grow(1, len(path) + 1, event)
        if type(event) is MappingStartEvent:
            return self.mapping(path)
        items, lines, below = [], [], (*path, "")
        while type(item := self.next_event()) is not SequenceEndEvent:
            items.append(self.value(item, below))
            lines.append(item.start_mark.line)
        self.lines[id(items)] = items, lines
        return items

    def alias(self, event: Any, level: int) -> Json:
        if event.anchor not in self.anchors:
            raise _refuse(f"*{event.anchor} is not defined before it, or contains itself", event)
        value, size, depth = self.anchors[event.anchor]
        self.grow(size, level + depth, event)
        return value

    def grow(self, size: int, level: int, event: Any) -> None:
        self.count += size
        self.deepest = max(self.deepest, level)
        if level > MAX_DEPTH:
            raise _refuse(f"nested more than {MAX_DEPTH} levels deep", event)
        if self.count > MAX_VALUES:
            raise _refuse(f"more than {MAX_VALUES:,} values, once aliases are expanded", event)

    def mapping(self, path: tuple[str, ...]) -> dict[str, Json]:
        own: dict[str, Json] = {}
        lines: dict[str, int] = {}
        sources: list[dict[str, Json]] = []
        spelled: dict[str, list[str]] = {}
        next_event = self.next_event
        # Most of a document is plain keys and text, so those are read here, without a call.
        while (kind := type(event := next_event())) is not MappingEndEvent:
            if kind is not ScalarEvent or event.anchor or len(key := event.value) >= 100:
                key = self.key(event, path)
            if key == "<<" and not getattr(event, "style", None):
                sources += self.merged(event, (*path, key))
                continue
            kind = type(held := next_event())
            if (
                kind is ScalarEvent
                and not held.anchor
                and (value := held.value)[:1] not in _NOT_ALWAYS_TEXT
            ):
                self.count += 1 + len(value) // 100
            else:
                start = len(self.spellings)
                value = self.value(held, (*path, key))
                if key in _TYPED_KEYWORDS and len(self.spellings) > start and not self.is_text:
                    spelled[key] = self.spellings[start:]
            if own.setdefault(key, value) != value:
                raise _refuse(f"the key {key!r} appears twice, with different values", event)
            lines[key] = event.start_mark.line
        if sources:  # the mapping's own keys win, and then those of the earliest source
            own = {k: v for source in (*reversed(sources), own) for k, v in source.items()}
            for source in sources:
                lines = self.lines[id(source)][1] | lines
        if spelled and own.get("type") in _STRING_TYPES:
            own |= {key: self.respelled(own[key], spellings) for key, spellings in spelled.items()}
        self.lines[id(own)] = own, lines
        return own

    def merged(self, event: Any, path: tuple[str, ...]) -> list[dict[str, Json]]:
        value = self.value(self.next_event(), path)
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(source, dict) for source in sources):
            raise _refuse("<< can only merge mappings", event)
        return sources

    def respelled(self, value: Json, spellings: list[str]) -> Json:
        found = _respelled(value, spellings)
        if isinstance(found, list):
            self.lines[id(found)] = found, self.lines[id(value)][1]
        return found

    def key(self, event: Any, path: tuple[str, ...]) -> str:
        if type(event) is ScalarEvent and not event.anchor:
            self.count += len(event.value) // 100
            return str(event.value)
        value = self.value(event, (*path, ""))
        if isinstance(value, dict | list):
            raise _refuse("a key must be text (if it starts with { or [, put it in quotes)", event)
        return str(getattr(event, "value", value))
