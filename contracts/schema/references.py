"""Following `$ref` through a document and, where the caller allows it, the files beside it."""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias
from urllib.parse import unquote

from ..errors import DocumentError
from ..model import Json

# Reads a file, given its path relative to the main document's folder.
FileReader: TypeAlias = Callable[[str], Json]

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
TRUTHS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)


def child(location: str, key: object) -> str:
    """The location of `key` below `location`. A location is `file#/json/pointer`."""
    return f"{location}/{str(key).replace('~', '~0').replace('/', '~1')}"


def pointer_keys(pointer: str) -> list[str]:
    return [token.replace("~1", "/").replace("~0", "~") for token in pointer.split("/")[1:]]


@dataclass(slots=True)
class Source:
    """A document being read, and the warnings that reading it has raised."""

    document: Mapping[str, Json]
    read_file: FileReader | None = None
    warnings: dict[str, None] = field(default_factory=dict)  # an ordered set
    _anchors: dict[str, dict[str, str]] = field(default_factory=dict)  # by file

    def warn(self, location: str, problem: str) -> None:
        self.warnings[f"{location}: {problem}"] = None

    def flag(
        self, node: Mapping[str, Json], key: str, location: str, default: bool = False
    ) -> bool:
        """A keyword that is true or false, also where it is quoted or spelled as in YAML 1.1."""
        value = node.get(key, default)
        if isinstance(value, bool):
            return value
        meaning = TRUTHS.get(str(value).lower())
        if meaning is None:
            self.warn(f"{location}/{key}", "ignored, because it is not true or false")
        return default if meaning is None else meaning

    def resolve(self, reference: str, location: str) -> tuple[Json, str]:
        """What a reference written at `location` points to, and where that is."""
        file, _, fragment = reference.partition("#")
        if file and (self.read_file is None or _URL.match(file)):
            why = "URLs are never fetched" if _URL.match(file) else "it is outside the document"
            raise DocumentError(f"{location}: cannot follow $ref {reference!r}: {why}")
        here = location.partition("#")[0]
        file = posixpath.join(posixpath.dirname(here), unquote(file)) if file else here
        file = file and posixpath.normpath(file)
        try:
            root = self.read_file(file) if file and self.read_file else self.document
        except DocumentError as error:
            raise DocumentError(f"{location}: cannot follow $ref {reference!r}: {error}") from None
        pointer = unquote(fragment).rstrip("/")
        if pointer and not pointer.startswith("/"):
            if file not in self._anchors:
                self._anchors[file] = _anchors_in(root)
            pointer = self._anchors[file].get(pointer) or pointer
        try:
            return _follow(root, pointer), f"{'' if root is self.document else file}#{pointer}"
        except LookupError:
            raise DocumentError(f"{location}: $ref {reference!r} points to nothing") from None

    def mapping(self, node: Json, location: str) -> tuple[Mapping[str, Json], str]:
        """An OpenAPI object other than a schema, with its references followed."""
        seen = set()
        while isinstance(node, Mapping) and isinstance(node.get("$ref"), str):
            if location in seen:
                raise DocumentError(f"{location}: $ref leads back to itself")
            seen.add(location)
            node, location = self.resolve(node["$ref"], location)
        if isinstance(node, Mapping):
            return node, location
        if node is not None:
            self.warn(location, "ignored, because it is not an object")
        return {}, location

    def entries(self, node: Json, location: str) -> list[tuple[str, Json, str]]:
        """The key, value and location of each entry of a map."""
        if not node:
            return []
        entries, location = self.mapping(node, location)
        return [(str(key), value, child(location, key)) for key, value in entries.items()]

    def items(self, node: Json, location: str) -> list[tuple[Json, str]]:
        """The value and location of each item of a list."""
        if isinstance(node, list):
            return [(item, f"{location}/{index}") for index, item in enumerate(node)]
        if node is not None:
            self.warn(location, "ignored, because it is not a list")
        return []


def _follow(node: Json, pointer: str) -> Json:
    if pointer and not pointer.startswith("/"):
        raise LookupError(pointer)
    for key in pointer_keys(pointer):
        if isinstance(node, Mapping) and key in node:
            node = node[key]
        elif isinstance(node, Mapping | list) and key.isdecimal() and len(key) < 10:
            node = node[int(key)]
        else:
            raise LookupError(pointer)
    return node


def _anchors_in(root: Json) -> dict[str, str]:
    """The JSON Pointer of each `$anchor` and `$dynamicAnchor`, by its name."""
    anchors: dict[str, str] = {}
    pending = [(root, "")]
    while pending:
        node, pointer = pending.pop()
        if isinstance(node, Mapping):
            for name in (node.get("$anchor"), node.get("$dynamicAnchor")):
                if isinstance(name, str):
                    anchors.setdefault(name, pointer)
            pending.extend((value, child(pointer, key)) for key, value in node.items())
        elif isinstance(node, list):
            pending.extend((value, child(pointer, key)) for key, value in enumerate(node))
    return anchors
