"""YAML 1.2 as JSON data, built from libyaml's events.

PyYAML's own loaders follow YAML 1.1, where `on` is a boolean, `12:30:00` is 45000 and a date is
not text. They also build a tree of nodes first, which is slower, and expand aliases without limit.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import yaml

from ..model import Json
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
_TYPED_KEYWORDS = ("enum", "const", "default", "x-extensible-enum")
_STRING_TYPES = ("string", ["string"], ["string", "null"], ["null", "string"], ["string", None])

_PathTest: TypeAlias = Callable[[tuple[str, ...]], bool]  # a list's items have the key ""
_Lines: TypeAlias = dict[str, tuple[int, "_Lines"]]  # by key: its line, and what it holds


@dataclass(frozen=True, slots=True)
class Limits:
    depth: int
    values: int  # counted with every alias expanded, and long text as several


def load(text: str, limits: Limits, is_text: _PathTest | None = None) -> Json:
    """The one document in `text`. Keys are strings. Raises `yaml.YAMLError`.

    As a number, version 1.10 would be 1.1. So a value keeps its spelling where `is_text` says so
    or, without it, where OpenAPI wants text: in `info.version`, and in a schema of type string.
    """
    builder = _Builder(events(text), limits, is_text)
    documents = [(value, mark) for value, mark in builder.documents() if value is not None]
    if len(documents) > 1:
        raise yaml.MarkedYAMLError(
            problem="a second document starts here", problem_mark=documents[1][1]
        )
    return documents[0][0] if documents else None


def index_lines(text: str) -> _Lines:
    """The line of every entry of a document that `load` accepts."""
    next_event = events(text)
    anchors: dict[str, _Lines] = {}

    def index(event: Any) -> _Lines:
        if type(event) is yaml.AliasEvent:
            return anchors[str(event.anchor)]
        entries: _Lines = {}
        while isinstance(event, yaml.CollectionStartEvent):
            if isinstance(item := next_event(), yaml.CollectionEndEvent):
                break
            line, below = item.start_mark.line + 1, index(item)
            if type(event) is yaml.SequenceStartEvent:
                entries[str(len(entries))] = line, below
            elif (key := getattr(item, "value", "")) != "<<":
                entries[key] = line, index(next_event())
            else:
                merged = index(value := next_event())
                listed = type(value) is yaml.SequenceStartEvent
                for source in [found for _, found in merged.values()] if listed else [merged]:
                    entries = source | entries
        if event.anchor:
            anchors[event.anchor] = entries
        return entries

    while not isinstance(first := next_event(), yaml.CollectionStartEvent | yaml.StreamEndEvent):
        pass
    return index(first) if isinstance(first, yaml.CollectionStartEvent) else {}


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
    def __init__(
        self, next_event: Callable[[], Any], limits: Limits, is_text: _PathTest | None
    ) -> None:
        self.is_text = is_text
        self.spellings: list[str] = []  # of the numbers and booleans so far
        self.next_event = next_event
        self.limits = limits
        self.anchors: dict[str, tuple[Json, int, int]] = {}  # the value, its size and its depth
        self.count = 0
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
        if type(event) is yaml.ScalarEvent:
            self.count += 1 + len(event.value) // 100
            value = _scalar(event)
            if not isinstance(value, int | float):
                return value
            self.spellings.append(event.value)
            is_text = self.is_text(path) if self.is_text else path == ("info", "version")
            return event.value if is_text else value
        self.grow(1, len(path) + 1, event)
        if type(event) is yaml.MappingStartEvent:
            return self.mapping(path)
        items = []
        while type(item := self.next_event()) is not yaml.SequenceEndEvent:
            items.append(self.value(item, (*path, "")))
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
        if level > self.limits.depth:
            raise _refuse(f"nested more than {self.limits.depth} levels deep", event)
        if self.count > self.limits.values:
            limit = f"{self.limits.values:,}"
            raise _refuse(f"more than {limit} values, once aliases are expanded", event)

    def mapping(self, path: tuple[str, ...]) -> dict[str, Json]:
        own: dict[str, Json] = {}
        sources: list[dict[str, Json]] = []
        spelled: dict[str, list[str]] = {}
        while type(event := self.next_event()) is not yaml.MappingEndEvent:
            key = self.key(event, path)
            if key == "<<" and not getattr(event, "style", None):
                value = self.value(self.next_event(), (*path, key))
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise _refuse("<< can only merge mappings", event)
                    sources.append(source)
                continue
            start = len(self.spellings)
            value = self.value(self.next_event(), (*path, key))
            if key in _TYPED_KEYWORDS and not self.is_text:
                spelled[key] = self.spellings[start:]
            if own.setdefault(key, value) != value:
                raise _refuse(f"the key {key!r} appears twice, with different values", event)
        if sources:  # the mapping's own keys win, and then those of the earliest source
            own = {k: v for source in (*reversed(sources), own) for k, v in source.items()}
        if spelled and own.get("type") in _STRING_TYPES:
            own |= {key: _respelled(own[key], spellings) for key, spellings in spelled.items()}
        return own

    def key(self, event: Any, path: tuple[str, ...]) -> str:
        if type(event) is yaml.ScalarEvent and not event.anchor:
            self.count += len(event.value) // 100
            return str(event.value)
        value = self.value(event, (*path, ""))
        if isinstance(value, dict | list):
            raise _refuse("a key must be text (if it starts with { or [, put it in quotes)", event)
        return str(getattr(event, "value", value))
