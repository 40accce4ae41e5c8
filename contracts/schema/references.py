"""Following `$ref` through a document and, where the caller allows it, the files beside it."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from itertools import takewhile
from typing import TypeAlias
from urllib.parse import unquote

from ..errors import DocumentError, MissingFile
from ..model import Json
from .pointers import child as child
from .pointers import pointer_keys as pointer_keys
from .pointers import step, unescaped
from .readings import Link, Step, is_same_text
from .resources import Index, Scope

# Reads a file, given its path relative to the main document's folder.
FileReader: TypeAlias = Callable[[str], Json]

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_LAST_KEY = re.compile(r"/(parameters(?=/\d+$)|[^/]*$)")
TRUTHS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)


class BrokenReference(Exception):
    """A reference leads nowhere. That is a defect of one part, and the rest can still be read."""


class Source:
    """A document being read, and the warnings that reading it has raised."""

    def __init__(
        self, document: Mapping[str, Json], read_file: FileReader | None, version: tuple[int, int]
    ) -> None:
        self.document = document
        self.read_file = read_file
        self.version = version  # of OpenAPI
        # What had to be left out, other than in schemas, spelled so that a change to it shows.
        self.unread: list[str] = []
        self.warned: list[tuple[str, str, str]] = []  # the arguments of `warn`
        self.steps: list[Step] = []  # those of the path item being read
        self._roots: dict[str, Json] = {}  # of the other files
        # What a reference leads to wherever it stands in a file, by the reference and the file.
        self._resolved: dict[tuple[str, str], tuple[Json, str]] = {}
        self._links: dict[str, Link] = {}  # from the main file to an object, by reference
        self._scopes: dict[str, tuple[Json, Scope]] = {}  # with what is there
        self._index = Index()
        self._indexed: set[str] = set()

    def warn(self, location: str, problem: str, kind: str = "") -> None:
        """Warnings of one `kind`, which is the problem itself by default, are given as one."""
        self.warned.append((location, problem, kind))
        self.steps.append(None)

    def warnings(self) -> Iterator[str]:
        by_kind: dict[str, dict[str, str]] = {}
        for location, problem, kind in self.warned:
            by_kind.setdefault(kind or problem, {}).setdefault(location, problem)
        for places in by_kind.values():
            (location, problem), more = next(iter(places.items())), len(places) - 1
            others = f" (and in {more:,} more place{'s' * (more > 1)})" if more else ""
            yield f"{location}: {problem}{others}"

    def skip(self, node: Json, location: str, problem: str) -> None:
        """Warn of a part that cannot be read, and remember it, so that no change to it is safe."""
        self.warn(location, problem)
        key = found[1] if (found := _LAST_KEY.search(location)) else ""
        self.unread.append(f"{key}: {json.dumps(node, ensure_ascii=False, default=str)}")

    def flag(
        self, node: Mapping[str, Json], key: str, location: str, default: bool = False
    ) -> bool:
        """A keyword that is true or false, also where it is quoted or spelled as in YAML 1.1."""
        value = node.get(key, default)
        if value is True or value is False:
            return value
        meaning = TRUTHS.get(str(value).lower())
        if meaning is None:
            self.skip(value, f"{location}/{key}", "ignored, because it is not true or false")
        return default if meaning is None else meaning

    def mapping(self, node: Json, location: str) -> tuple[Mapping[str, Json], str]:
        """An OpenAPI object other than a schema, with its references followed. Empty if unread."""
        if node is None:
            return {}, location
        if type(node) is dict:
            if "$ref" not in node:
                return node, location
            is_plain = type(reference := node["$ref"]) is str and location[0] == "#"
            if is_plain and (link := self._links.get(reference)):
                self.steps.append(link)
                return link.node, link.node_location
        try:
            found, at = self.follow(node, location)
        except BrokenReference as problem:
            self.skip({"$ref": node["$ref"]}, location, str(problem))
            return {}, location
        if isinstance(found, Mapping):
            return found, at
        if found is not None:
            self.skip(found, at, "ignored, because it is not an object")
        return {}, at

    def entries(self, node: Json, location: str) -> list[tuple[str, Json, str]]:
        """The key, value and location of each entry of a map."""
        if not node:
            return []
        entries, location = self.mapping(node, location)
        return [(str(key), value, child(location, key)) for key, value in entries.items()]

    def items(self, node: Json, location: str) -> list[tuple[Json, str]]:
        """The value and location of each item of a list."""
        if node is None:
            return []
        items, location = self.sequence(node, location)
        return [(item, f"{location}/{index}") for index, item in enumerate(items)]

    def sequence(self, node: Json, location: str) -> tuple[list[Json], str]:
        """A list, with its references followed. Empty if unread."""
        if type(node) is list or node is None:
            return node or [], location
        if isinstance(node, Mapping) and "$ref" in node:
            with suppress(BrokenReference):
                node, location = self.follow(node, location)
        if isinstance(node, list):
            return node, location
        if node is not None:
            self.skip(node, location, "ignored, because it is not a list")
        return [], location

    def follow(self, node: Json, location: str) -> tuple[Json, str]:
        """The end of a chain of references. Raises `BrokenReference`."""
        seen = set()
        # An object under `$ref` is a member of that name, and no reference.
        while isinstance(node, Mapping) and not isinstance(node.get("$ref", {}), Mapping):
            if location in seen:
                raise BrokenReference("$ref leads back to itself")
            seen.add(location)
            link = Link(node["$ref"], location, *self.resolve(node["$ref"], location))
            self.steps.append(link)
            is_fixed = location[0] == "#" and self.is_fixed(link.reference)
            node, location = link.node, link.node_location
            if is_fixed and type(node) is dict and "$ref" not in node:
                self._links[link.reference] = link
        return node, location

    def is_intact(self, link: Link) -> bool:
        """Whether a link of an earlier version leads to the same text at the same place here."""
        try:
            node, location = self.resolve(link.reference, link.location)
        except (BrokenReference, DocumentError):
            return False
        return location == link.node_location and is_same_text(node, link.node)

    def is_fixed(self, reference: str) -> bool:
        """Whether a reference is known to mean the same wherever it stands in the main file."""
        return (reference, "") in self._resolved

    def is_own_reference(self, location: str) -> bool:
        """Whether a location, written as a `$ref` anywhere in the main file, leads to itself."""
        is_plain = location.startswith("#/") and "%" not in location and location[-1] != "/"
        return is_plain and self._is_by_file_first(location)

    def _is_by_file_first(self, reference: str) -> bool:
        """OpenAPI 3.1 resolves against `$id`, and earlier versions against the file."""
        return self.version < (3, 1) or reference.startswith("#/components/")

    def resolve(self, reference: Json, location: str) -> tuple[Json, str]:
        """What a reference written at `location` points to, and where that is.

        Raises `BrokenReference`, or `DocumentError` if it leads to a file that cannot be used.
        """
        if not isinstance(reference, str):
            raise BrokenReference("$ref must be a string (in YAML, put it in quotes)")
        key = reference, location.partition("#")[0]
        if key in self._resolved:
            return self._resolved[key]
        target, _, fragment = reference.partition("#")
        fragment = unquote(fragment).rstrip("/")
        problem, starts = f"$ref {reference!r} points to nothing", 0
        # Documents mix the two ways, so each version's is tried first, and then the other.
        file_first = self._is_by_file_first(reference)
        ways = (self._by_identifier, self._by_file)[:: -1 if file_first else 1]
        for way in (*ways, self._in_any_file):
            try:
                if start := way(target, location):
                    starts += 1
                    found = self._below(start, fragment, location)
                    if file_first and way == ways[0] and fragment.startswith("/"):
                        self._resolved[key] = found
                    return found
            except LookupError:
                continue
            except MissingFile as error:
                problem = problem if starts else f"cannot follow $ref {reference!r}: {error}"
            except DocumentError as error:
                raise DocumentError(
                    f"{location}: cannot follow $ref {reference!r}: {error}"
                ) from None
        raise BrokenReference(problem)

    def scope(self, location: str) -> Scope:
        return self._in_scope(location)[1]

    def _in_scope(self, location: str) -> tuple[Json, Scope]:
        if location not in self._scopes:
            file, _, pointer = location.partition("#")
            if "/" in pointer:
                above, _, token = location.rpartition("/")
                node, scope = self._in_scope(above)
                try:
                    node = step(node, unescaped(token))
                except LookupError:  # a keyword that was respelled
                    node = None
            else:
                node, scope = self._root(file), Scope.of_file(file)
            is_object = type(node) is dict or isinstance(node, Mapping)
            if is_object and ("$id" in node or "$schema" in node or not pointer):
                scope = scope.entering(node, location)
            self._scopes[location] = node, scope
        return self._scopes[location]

    def at(self, location: str) -> Json:
        """Raises `LookupError`."""
        file, _, pointer = location.partition("#")
        return reduce(step, pointer_keys(pointer), self._root(file))

    def anchor(self, scope: str, name: str, near: str) -> str:
        """The location of an anchor. Raises `LookupError`.

        Components without an `$id` share a scope, and may repeat a name. The nearest is meant.
        """
        found = self._names().anchors[scope, name]
        return max(found, key=lambda at: _shared_keys(at, near))

    def _root(self, file: str) -> Json:
        return self._roots[file] if file else self.document

    def _below(self, start: str, fragment: str, near: str) -> tuple[Json, str]:
        is_pointer = fragment[:1] in ("", "/")
        location = start + fragment if is_pointer else self.anchor(start, fragment, near)
        return self.at(location), location

    def _by_identifier(self, target: str, location: str) -> str | None:
        scope = self.scope(location)
        return self._names().resources.get(scope.absolute(target)) if target else scope.location

    def _by_file(self, target: str, location: str) -> str:
        here = location.partition("#")[0]
        if not target:
            return f"{here}#"
        if _URL.match(target):
            raise MissingFile("URLs are never fetched")
        if self.read_file is None:
            raise MissingFile("it is outside the document")
        file = posixpath.normpath(posixpath.join(posixpath.dirname(here), unquote(target)))
        if (root := self.read_file(file)) is self.document:
            return "#"
        self._roots[file] = root
        return f"{file}#"

    def _in_any_file(self, target: str, location: str) -> str | None:
        """The `$id` may be in a file that the document refers to, and that is not yet read."""
        while target and (outward := self._names().outward):
            with suppress(DocumentError):  # If the file is needed, its own `$ref` will say so.
                self._by_file(*outward.pop())
        return self._by_identifier(target, location) if target else None

    def _names(self) -> Index:
        """Built on demand, since most documents refer by pointer alone."""
        if len(self._indexed) <= len(self._roots):
            for file in ("", *self._roots):
                if file not in self._indexed:
                    self._indexed.add(file)
                    self._index.add(file, self._root(file))
        return self._index


def _shared_keys(first: str, second: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, first.split("/"), second.split("/"))))
