"""Undoing one change to a schema, where that schema is written."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..compare import Change
from ..model import Json, Side
from ..paths import ITEMS, FieldPath
from .components import Copier
from .nodes import Node, at, followed, keys_of, reference_in, schemas_keys

_COMBINATIONS = ("allOf", "anyOf", "oneOf")
# The kinds of change that leave the property's own schema as it was.
_OF_THE_HOLDER = re.compile("property-(became|added|admitted|removed|forbidden|renamed)")
_NOTES = ("title", "description")
_PARTS = ("properties", "required", "items")  # a change within one of these is a change of its own


@dataclass(frozen=True, slots=True)
class SchemaUndoer:
    copier: Copier
    change: Change
    role: Side

    def undo(self, old: Json, new: Json, path: FieldPath) -> None:
        """`old` and `new` are the schemas of a whole body, parameter or header."""
        olds = _parts_at(self.copier.base, old, path[:-1])
        news = _parts_at(self.copier.revision, new, path[:-1])
        if not path:
            self._restore(old, new)
        elif path[-1] == ITEMS or isinstance(path[-1], int):
            for before, now in zip(_below(olds, path[-1]), _below(news, path[-1]), strict=False):
                self._restore(before, now)
        elif news:
            self._undo_property(olds, news, str(path[-1]))

    def _undo_property(self, olds: list[Node], news: list[Node], name: str) -> None:
        for holder in olds:
            if (before := _properties(holder).get(name)) is None:
                continue
            # Of the branches and parts, the one that is most like it has taken its place.
            now = max(news, key=lambda part: _likeness(holder, part))
            if name not in _properties(now) and "-property-" in self.change.kind:
                now["properties"] = _properties(now) | {name: self._deprecated(before)}
            elif not _OF_THE_HOLDER.search(self.change.kind):
                self._restore(before, _properties(now).get(name))
            was_required = any(name in _required(part) for part in olds if _is_kin(part, holder))
            if self.role == "response" and was_required and name not in _required(now):
                now["required"] = [*_required(now), name]
        for added in (name, self.change.renamed_to) if self.role == "request" else ():
            for now in news:
                before = max(olds, key=lambda part: _likeness(part, now), default={})
                if added in _required(now) and added not in _required(before):
                    now["required"] = [other for other in now["required"] if other != added]
                    if not now["required"]:  # OpenAPI 3.0 allows no empty list
                        del now["required"]

    def _deprecated(self, schema: Json) -> Json:
        schema = self.copier.copy(schema)
        if "swagger" in self.copier.base or not isinstance(schema, dict):
            return schema  # Swagger has no word for it
        # OpenAPI 3.0 ignores whatever stands beside a reference.
        return ({"allOf": [schema]} if reference_in(schema) else schema) | {"deprecated": True}

    def _restore(self, old: Json, new: Json) -> None:
        if not isinstance(old, dict) or not isinstance(new, dict):
            return
        if old == new and reference_in(old):
            old, new = followed(self.copier.base, old), followed(self.copier.revision, new)
        if self.change.kind == "enum-value-removed" and "enum" in old and "enum" in new:
            new["enum"] = [*new["enum"], *(v for v in old["enum"] if v not in new["enum"])]
            return
        is_like = old.get("type") == new.get("type") and "wrapped" not in self.change.kind
        kept = {k: new[k] for k in (*_NOTES, *_PARTS * is_like) if k in new and k in old}
        restored = self.copier.copy({k: v for k, v in old.items() if k not in kept}) | kept
        for key in new.keys() - restored.keys():
            del new[key]
        new.update(restored)


def _parts_at(document: Node, schema: Json, path: FieldPath) -> list[Node]:
    """Each schema that is written for the value at a path: as a target, a part or a branch."""
    parts = _parts(document, [schema])
    for step in path:
        parts = _parts(document, _below(parts, step))
    return parts


def _parts(document: Node, schemas: Iterable[Json]) -> list[Node]:
    found: dict[int, Node] = {}
    pending = list(schemas)
    for schema in pending:
        if isinstance(schema, dict) and id(schema) not in found:
            found[id(schema)] = schema
            if reference := reference_in(schema):
                pending.append(target := at(document, keys_of(reference)))
                if at(target, ["discriminator"]):
                    pending += _subtypes(document, reference)
            pending += (
                s for k in _COMBINATIONS if isinstance(schema.get(k), list) for s in schema[k]
            )
    return [schema for schema in found.values() if not reference_in(schema) or len(schema) > 1]


def _subtypes(document: Node, reference: str) -> list[Json]:
    """The schemas that extend this one with `allOf`."""
    named = followed(document, at(document, schemas_keys(document))).values()
    return [s for s in named if reference in map(reference_in, at(s, ["allOf"]) or ())]


def _below(parts: list[Node], step: str | int) -> list[Json]:
    if isinstance(step, int):
        found = [at(part, ("prefixItems", str(step))) for part in parts]
    elif step == ITEMS:
        found = [part.get("items", part.get("additionalProperties")) for part in parts]
    else:
        found = [_properties(part).get(step) for part in parts]
    return [schema for schema in found if schema is not None]


def _properties(schema: Node) -> Node:
    return found if isinstance(found := schema.get("properties"), dict) else {}


def _required(schema: Node) -> list[Json]:
    return found if isinstance(found := schema.get("required"), list) else []


def _is_kin(part: Node, holder: Node) -> bool:
    """Whether the part's `required` is about the holder's properties, and not another branch's."""
    return part is holder or not _properties(part)


def _likeness(old: Node, new: Node) -> tuple[int, int, bool, bool]:
    ours, theirs = _properties(old), _properties(new)
    shared = ours.keys() & theirs.keys()
    equal = sum(ours[name] == theirs[name] for name in shared)
    return equal, len(shared), ("properties" in old) == ("properties" in new), "type" in new
