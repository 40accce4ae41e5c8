"""Telling that two schemas, and all that they lead to, say the same."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import TypeAlias

from ..model import Json, Operation, Schema
from ..schema import keywords as kw
from .changes import Pair
from .versions import HOLDS_SCHEMAS, LEADS_TO_SCHEMAS, NOTES, Versions

_Ids: TypeAlias = tuple[int, int]

_PROSE = frozenset({"description", "title", "example", "examples", "externalDocs", "$comment"})


class SchemaEquality:
    """Compares by content, leaving prose and the names of components aside.

    Each pair is looked at once. It counts as equal until a difference is found below it, so cycles
    need no special care. `False` only means that the pair must be compared in full.
    """

    def __init__(
        self, versions: Versions, references: Iterable[tuple[object, Collection[str]]] = ()
    ) -> None:
        """`references` are those of either version's `Api`."""
        self._references = {id(holder): names for holder, names in references}
        self._old, self._new = versions.old, versions.new
        self._equal: dict[_Ids, bool] = {}
        self._equal_targets: dict[str, bool] = {}  # by reference
        self._held: list[Schema] = []  # so that no id is reused

    def __call__(self, old: Schema, new: Schema) -> bool:
        if old is new:
            if (names := self._references.get(id(old))) is not None:
                return not names or all(map(self._has_equal_targets, names))
            if LEADS_TO_SCHEMAS.isdisjoint(old):
                return True
        return self._is_equal(old, new)

    def holds_equal_schemas(self, operation: Operation) -> bool:
        """For an operation that both versions hold as one object."""
        names = self._references.get(id(operation))
        return names is not None and all(map(self._has_equal_targets, names))

    def _has_equal_targets(self, name: str) -> bool:
        if name not in self._equal_targets:
            targets = self._old.target(name), self._new.target(name)
            self._equal_targets[name] = self._is_equal(*targets)
        return self._equal_targets[name]

    def _is_equal(self, old: Schema, new: Schema) -> bool:
        ids = id(old), id(new)
        if ids not in self._equal:
            self._held += old, new
            self._settle(ids, old, new)
        return self._equal[ids]

    def _settle(self, root: _Ids, old: Schema, new: Schema) -> None:
        equal = self._equal
        equal[root] = True
        pending, differing = [(root, old, new)], []
        users: dict[_Ids, list[_Ids]] = defaultdict(list)
        while pending:
            ids, old, new = pending.pop()
            children = self._children(old, new)
            if children is None:
                differing.append(ids)
                continue
            for old, new in children:
                child = id(old), id(new)
                if child not in equal:
                    equal[child] = True
                    pending.append((child, old, new))
                elif not equal[child]:
                    differing.append(ids)
                users[child].append(ids)
        while differing:
            if equal[ids := differing.pop()]:
                equal[ids] = False
                differing += users.get(ids, ())

    def _children(self, old: Schema, new: Schema) -> list[Pair] | None:
        """The pairs that must be equal too, or None if the two themselves differ."""
        if old is new and (names := self._references.get(id(old))) is not None:
            return [(self._old.target(name), self._new.target(name)) for name in names]
        if old.keys() != new.keys() and not all(map(_is_ignored, old.keys() ^ new.keys())):
            return None
        children: list[Pair] = []
        for key, ours in old.items():
            if key in _PROSE:
                continue
            theirs: Json = new.get(key)
            if key in HOLDS_SCHEMAS and ours is not False and ours is not True:
                if (held := self._held_pairs(key, ours, theirs)) is None:
                    return None
                children += held
            elif not (_is_same_value(ours, theirs) or _is_ignored(key)):
                return None
        if "discriminator" in old:
            subtypes = self._old.subtypes(old)
            if subtypes != self._new.subtypes(new):
                return None
            named = (*subtypes.values(), *old["discriminator"].get("mapping", {}).values())
            children += [(self._old.target(name), self._new.target(name)) for name in named]
        return children

    def _held_pairs(self, key: str, ours: Json, theirs: Json) -> Iterable[Pair] | None:
        if type(ours) is not type(theirs):
            return None
        if key == "$ref":
            return [(self._old.target(ours), self._new.target(theirs))]
        if key in kw.SCHEMA_MAP:
            same_names = ours.keys() == theirs.keys()
            return [(held, theirs[name]) for name, held in ours.items()] if same_names else None
        if key not in kw.SCHEMA_LIST:
            return [(ours, theirs)]
        # A discriminator may select a branch by the name of its component.
        names = [[part.get("$ref") for part in parts] for parts in (ours, theirs)]
        if len(ours) != len(theirs) or (key != "allOf" and names[0] != names[1]):
            return None
        return zip(ours, theirs, strict=True)


def _is_same_value(ours: Json, theirs: Json) -> bool:
    if type(ours) is not type(theirs) or ours != theirs:
        return False
    # In Python `True == 1`, so the text of a list or an object is compared too.
    return not isinstance(ours, list | dict) or repr(ours) == repr(theirs)


def _is_ignored(keyword: str) -> bool:
    return keyword in _PROSE or (keyword.startswith("x-") and keyword not in NOTES)
