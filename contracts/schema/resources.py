"""Schemas that are named by a URI or an anchor, and not by where they stand."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote, urljoin

from ..model import Json
from .pointers import child

# `$recursiveAnchor` is an earlier draft's dynamic anchor, which has no name.
RECURSIVE = ""

# These hold values, in which a key such as `$id` means nothing, except as the name of a member.
_DATA = frozenset({"example", "examples", "default", "enum", "const"})
_MAPS_OF_NAMES = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions", "schemas"}
    | {"responses", "parameters", "headers", "requestBodies"}
)


class Scope(NamedTuple):
    """The nearest schema around a place that has an `$id`, or else the whole file."""

    uri: str
    location: str
    dialect: str = ""  # the nearest `$schema`

    @staticmethod
    def of_file(file: str) -> "Scope":
        return Scope(f"file:///{quote(file)}", f"{file}#")

    def entering(self, node: Mapping[str, Json], location: str) -> "Scope":
        dialect = node["$schema"] if isinstance(node.get("$schema"), str) else self.dialect
        if name := identifier_of(node):
            return Scope(self.absolute(name), location, dialect)
        return self if dialect == self.dialect else Scope(self.uri, self.location, dialect)

    def absolute(self, reference: str) -> str:
        try:
            return urljoin(self.uri, reference)
        except ValueError:
            return reference


def identifier_of(node: Mapping[str, Json]) -> str:
    """A schema's `$id`, or the `$self` of an OpenAPI 3.2 document."""
    name = node.get("$id", node.get("$self"))
    return name.partition("#")[0] if isinstance(name, str) else ""


class Index:
    """The names in the files that have been added."""

    def __init__(self) -> None:
        self.resources: dict[str, str] = {}  # a location, by URI
        # Locations, by the location of their scope and their name.
        self.anchors: dict[tuple[str, str], list[str]] = {}
        self.outward: list[tuple[str, str]] = []  # a `$ref`'s file part, and where

    def add(self, file: str, root: Json) -> None:
        for node, location, scope in walk(root, f"{file}#", Scope.of_file(file)):
            if identifier_of(node):
                self.resources.setdefault(scope.uri, location)
            for name in _anchors_of(node):
                self.anchors.setdefault((scope.location, name), []).append(location)
            if isinstance(reference := node.get("$ref"), str) and not reference.startswith("#"):
                self.outward.append((reference.partition("#")[0], location))


def walk(root: Json, start: str, scope: Scope) -> Iterator[tuple[Mapping[str, Json], str, Scope]]:
    """Each object at or below `root`, in the order of the file, other than examples and values."""
    pending = [(root, start, scope, False)]
    while pending:
        node, location, scope, holds_names = pending.pop()
        if isinstance(node, Mapping):
            scope = scope.entering(node, location)
            yield node, location, scope
        elif not isinstance(node, list):
            continue
        entries = node.items() if isinstance(node, Mapping) else enumerate(node)
        pending += [
            (value, child(location, key), scope, not holds_names and key in _MAPS_OF_NAMES)
            for key, value in reversed(list(entries))
            if isinstance(value, dict | list) and (holds_names or key not in _DATA)
        ]


def dynamic_anchors_of(node: Mapping[str, Json]) -> Iterator[str]:
    if isinstance(name := node.get("$dynamicAnchor"), str):
        yield name
    if node.get("$recursiveAnchor") is True:
        yield RECURSIVE


def _anchors_of(node: Mapping[str, Json]) -> Iterator[str]:
    yield from dynamic_anchors_of(node)
    if isinstance(name := node.get("$anchor"), str):
        yield name
    if isinstance(name := node.get("$id"), str) and name.startswith("#"):  # as in draft 7
        yield name[1:]
