"""`$dynamicRef`, whose target depends on the schemas through which it was reached.

The outermost of them that has the anchor supplies the target. So a generic schema, such as a page
of rows, is read once for each set of targets, and each copy holds only plain references.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import TypeAlias

from ..model import Json
from .references import BrokenReference, Source
from .resources import RECURSIVE, Scope, dynamic_anchors_of, identifier_of, walk

Bindings: TypeAlias = Mapping[str, str]  # the location of each dynamic anchor's target, by name

# A schema with one of these can supply targets. Strictly only `$id` starts a scope, but the
# components of a document each mean their own `$defs`, with or without one.
BINDING_KEYWORDS = frozenset({"$id", "$defs", "definitions", "$dynamicAnchor", "$recursiveAnchor"})
KEYWORDS = ("$dynamicRef", "$recursiveRef")


class DynamicScopes:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._supplied: dict[str, Bindings] = {}
        self._around: dict[str, Bindings] = {}  # by the location of a scope
        self._uses: dict[str, tuple[set[str], set[str]]] = {}
        self._reached: dict[str, set[str]] = {}

    def supplied_by(self, location: str) -> Bindings:
        """The dynamic anchors in a schema, short of any subschema with an `$id` of its own."""
        if location not in self._supplied:
            found: dict[str, str] = {}
            with suppress(LookupError):  # inside a keyword of a draft that had no such anchors
                node = self._source.at(location)
                for inner, at, scope in walk(node, location, Scope("", location)):
                    for name in dynamic_anchors_of(inner) if scope.location == location else ():
                        found.setdefault(name, at)
            self._supplied[location] = found
        return self._supplied[location]

    def around(self, location: str) -> Bindings:
        """What a reference into the middle of a schema with an `$id` brings into scope."""
        start = self._source.scope(location).location
        if start not in self._around:
            node = self._source.at(start)
            is_schema = isinstance(node, Mapping) and identifier_of(node) and "openapi" not in node
            self._around[start] = self.supplied_by(start) if is_schema else {}
        return self._around[start]

    def target(
        self, keyword: str, reference: Json, location: str, bound: Bindings
    ) -> tuple[Json, str]:
        """Where a dynamic reference leads. Raises `BrokenReference`."""
        name = str(reference).partition("#")[2]
        if keyword == "$recursiveRef" and RECURSIVE in bound:
            return self._source.at(bound[RECURSIVE]), bound[RECURSIVE]
        try:
            node, at = self._source.resolve(reference, location)
        except BrokenReference:
            if name not in bound:
                raise
        else:
            # Unless it first leads to a dynamic anchor, it is an ordinary reference.
            if name not in bound or not isinstance(node, dict):
                return node, at
            if node.get("$dynamicAnchor") != name:
                return node, at
        return self._source.at(bound[name]), bound[name]

    def needed(self, bound: Bindings, location: str) -> Bindings:
        """The bindings that make a difference to the schema at `location`."""
        own = {**self.supplied_by(location), **self.around(location)}
        foreign = {name: at for name, at in bound.items() if own.get(name) != at}
        used: set[str] = set()
        pending = [location] if foreign else []
        while pending:
            names = self._names_reached(pending.pop()) - used
            used |= names
            pending += [bound[name] for name in names if name in bound]
        return {name: foreign[name] for name in sorted(used) if name in foreign}

    def _names_reached(self, start: str) -> set[str]:
        if start not in self._reached:
            names: set[str] = set()
            seen, pending = {start}, [start]
            while pending:
                used, targets = self._uses_at(pending.pop())
                names |= used
                pending += targets - seen
                seen |= targets
            self._reached[start] = names
        return self._reached[start]

    def _uses_at(self, start: str) -> tuple[set[str], set[str]]:
        """The anchors that a schema refers to dynamically, and the locations that it refers to."""
        if start not in self._uses:
            names, targets = set(), set()
            for node, at, _ in walk(self._source.at(start), start, Scope("", start)):
                for key in ("$ref", *KEYWORDS):
                    if isinstance(reference := node.get(key), str):
                        if key != "$ref":
                            names.add(reference.partition("#")[2])
                        with suppress(BrokenReference):
                            targets.add(self._source.resolve(reference, at)[1])
            self._uses[start] = names, targets
        return self._uses[start]
