"""Where in the two documents an edit is written, and a name for that place which lasts."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ..model import Api, Schema
from ..paths import ITEMS, FieldPath
from ..schema import keywords as kw
from ..schema.references import child
from ..schema.schemas import values_of
from ..values import identity
from .changes import Finding, Place
from .nodes import Node
from .versions import Version, Versions

_TEMPLATE_VARIABLE = re.compile(r"\{[^{}]*\}")
NAMED = re.compile(r"[^#]*#/(components/schemas|definitions)/[^/]+")
_NOT_NAMED = re.compile(r"#/(paths|webhooks|x-webhooks|components|parameters|responses)/")
_UNORDERED = frozenset({"allOf", "oneOf", "anyOf"})
_HAVE_ENTRIES = (
    kw.SCHEMA_MAP | _UNORDERED | {"paths", "parameters", "content", "headers", "schemas"}
)


class Site(NamedTuple):
    """A place in one document, described so that edits elsewhere leave the description alone."""

    anchor: tuple[str, ...]
    schema: str | None = None  # the named schema that it lies in
    field: FieldPath = ()  # below that schema


def place_of(location: str) -> Place:
    file, _, pointer = location.partition("#")
    return Place(file, pointer)


class Document:
    """The locations of one version's parts. A location is `file#/json/pointer`."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._sites: dict[str, Site] = {}

    @cached_property
    def locations(self) -> dict[int, str]:
        """By the id of a schema."""
        return {id(schema): location for schema, location in self._api.written_schemas}

    @cached_property
    def _schemas(self) -> dict[str, Schema]:
        return {location: schema for schema, location in self._api.written_schemas}

    @cached_property
    def _parameters(self) -> dict[str, str]:
        operations = self._api.operations.values()
        return {
            p.written_at: "{}" if p.location == "path" else f"{p.location} {p.name}"
            for operation in operations
            for p in operation.parameters
        }

    @cached_property
    def _definitions(self) -> set[str]:
        found = (self.locations.get(id(schema), "") for schema in self._api.definitions.values())
        return {at for at in found if NAMED.fullmatch(at) or (at and not _NOT_NAMED.match(at))}

    def site(self, location: str) -> Site:
        if location not in self._sites:
            self._sites[location] = self._describe(location)
        return self._sites[location]

    def _describe(self, location: str) -> Site:
        file, _, pointer = location.partition("#")
        at, anchor, name = f"{file}#", [file], None
        field: list[str] = []
        if at in self._definitions:
            name = posixpath.splitext(posixpath.basename(file))[0]
        keyword = ""  # the one whose entries the next token picks from
        for token in pointer.split("/")[1:]:
            at, text = f"{at}/{token}", token.replace("~1", "/").replace("~0", "~")
            if keyword in ("oneOf", "anyOf"):
                anchor += _branch_label(self._schemas.get(at, {}))
            elif keyword == "parameters" and token.isdecimal():
                anchor.append(self._parameters.get(at, token))
            elif keyword == "paths":
                anchor.append(_TEMPLATE_VARIABLE.sub("{}", text))
            elif keyword not in ("allOf", "content") and (keyword or token not in _UNORDERED):
                anchor.append(text)
            if keyword == "properties":
                field.append(text)
            elif not keyword and token in ("items", "additionalProperties"):
                field.append(ITEMS)
            keyword = token if not keyword and token in _HAVE_ENTRIES else ""
            if name is None and at in self._definitions:
                name, field, keyword = text, [], ""
        return Site(tuple(anchor), name, tuple(field) if name else ())


def _branch_label(branch: Schema) -> list[str]:
    """What tells a branch from its siblings, unlike its position: its tag, or else its title."""
    for _, held in sorted(branch.get("properties", {}).items()):
        if len(values := values_of(held) or []) == 1:
            return [repr(values[0])]
    return [str(branch["title"])] if "title" in branch else []


class Written(NamedTuple):
    """An edit in one version."""

    location: str  # of what was edited, or of the nearest thing that would hold it
    site: Site  # of the schema that holds it


class _Parts:
    """The written schemas that make up one side of a node."""

    def __init__(self, schema: Schema, version: Version, document: Document) -> None:
        self.document = document
        flats = [b.flat for b in version.branches(schema) if b.flat.get("type") != "null"]
        # `anyOf: [X, null]` stands for X.
        found = [
            p for s in (schema, *flats[:1] * (len(flats) == 1)) for p in version.written_parts(s)
        ]
        self.parts = [*{id(p): p for p in found if id(p) in document.locations}.values()]
        # A bare reference is only where one looks, and not where anything is said.
        heads = (part for part in self.parts if not _only_refers(part))
        self.head = next(heads, self.parts[-1] if self.parts else None)

    def location(self, part: Schema) -> str:
        return self.document.locations[id(part)]

    def site(self, part: Schema) -> Site:
        return self.document.site(self.location(part))

    @cached_property
    def by_anchor(self) -> dict[tuple[str, ...], Schema]:
        return {self.site(part).anchor: part for part in reversed(self.parts)}

    @cached_property
    def by_member(self) -> dict[tuple[str, str], list[Schema]]:
        found = defaultdict(list)
        for part in self.parts:
            for keyword in ("properties", "required"):
                for name in part.get(keyword, ()):
                    found[keyword, name].append(part)
        return found

    def stating(self, keywords: Sequence[str], name: str | None) -> list[Schema]:
        if name is None:
            return [part for part in self.parts if any(key in part for key in keywords)]
        return self.by_member.get((keywords[0], name), [])

    def written(self, part: Schema, keywords: Sequence[str], name: str | None) -> Written:
        location = self.location(part)
        if name is not None and name in part.get("properties", ()):
            held = self.document.locations.get(id(part["properties"][name]))
            location = held or child(f"{location}/properties", name)
        elif stated := [key for key in keywords if key in part and key != "properties"]:
            is_respelled = stated[0] == "anyOf" and self.location(part["anyOf"][0]) == location
            location += "" if is_respelled else f"/{stated[0]}"
        return Written(location, self.site(part))


def _only_refers(part: Schema) -> bool:
    return kw.ASSERTIONS.intersection(part) <= {"$ref", "allOf"} and (
        "$ref" in part or len(part.get("allOf", ())) == 1
    )


class Locator:
    def __init__(self, base: Api, revision: Api) -> None:
        self.base, self.revision = Document(base), Document(revision)
        self._parts: dict[Node, tuple[_Parts, _Parts]] = {}

    def locate(
        self, finding: Finding, node: Node, versions: Versions
    ) -> tuple[Written | None, Written | None]:
        """Where a finding is written in each version. None where no schema is written at all."""
        if node not in self._parts:
            self._parts[node] = (
                _Parts(node.old, versions.old, self.base),
                _Parts(node.new, versions.new, self.revision),
            )
        olds, news = self._parts[node]
        name, keywords = None, finding.keywords
        if finding.field:
            name = str(finding.field[0])
            is_listing = finding.kind.startswith("property-became")
            keywords = ("required",) if is_listing else ("properties",)
        new_name = finding.renamed_to or name
        old_parts, new_parts = olds.stating(keywords, name), news.stating(keywords, new_name)
        if name is None and len(old_parts) + len(new_parts) > 1:
            old_parts, new_parts = (
                _edited(old_parts, olds, new_parts, news, keywords),
                _edited(new_parts, news, old_parts, olds, keywords),
            )
        old = _choose(old_parts, olds, new_parts, news)
        new = _choose(new_parts, news, old_parts, olds)
        return (
            None if old is None else olds.written(old, keywords, name),
            None if new is None else news.written(new, keywords, new_name),
        )


def _edited(
    parts: list[Schema], ours: _Parts, others: list[Schema], theirs: _Parts, keys: Sequence[str]
) -> list[Schema]:
    """The parts that do not say what the other version says at the same place."""

    def stated(part: Schema, side: _Parts) -> object:
        return side.site(part).anchor, *(identity(part.get(key)) for key in keys)

    if len(parts) == len(others) == 1 and ours.site(parts[0]) == theirs.site(others[0]):
        return parts
    unchanged = {stated(part, theirs) for part in others}
    return [part for part in parts if stated(part, ours) not in unchanged]


def _choose(
    parts: list[Schema], ours: _Parts, others: list[Schema], theirs: _Parts
) -> Schema | None:
    if parts:
        return parts[0]
    return ours.by_anchor.get(theirs.site(others[0]).anchor, ours.head) if others else ours.head
