"""What objects and arrays hold."""

from collections.abc import Iterator
from typing import NamedTuple

from ..model import Schema
from ..paths import ITEMS
from ..schema.patterns import matcher
from ..schema.schemas import NOTHING, other_properties, property_schema
from ..values import show
from .changes import Claim, Edge, Finding, direction
from .equality import SchemaEquality
from .members import Member, find_renames
from .versions import Version, Versions


def array_differences(old: Schema, new: Schema) -> Iterator[Edge]:
    prefixes = old.get("prefixItems", []), new.get("prefixItems", [])
    fixed = max(map(len, prefixes))
    reach = min(fixed + 1, old.get("maxItems", fixed + 1), new.get("maxItems", fixed + 1))
    for index in range(reach):
        before, after = (
            prefix[index] if index < len(prefix) else flat.get("items", {})
            for flat, prefix in zip((old, new), prefixes, strict=True)
        )
        yield Edge(before, after, (index if index < fixed else ITEMS,), (old, new), index)


def unused_name(*objects: Schema) -> str:
    """A property name that only `additionalProperties` governs, if a plain one does."""
    declared = {name for flat in objects for name in flat.get("properties", ())}
    patterns = [pattern for flat in objects for pattern in flat.get("patternProperties", ())]
    names = ["extra", "EXTRA", "0", "_" * (1 + max(map(len, declared), default=0))]
    free = [name for name in names if name not in declared]
    return next((name for name in free if not any(matcher(p)(name) for p in patterns)), free[0])


class _Object(NamedTuple):
    flat: Schema
    version: Version
    declared: dict[str, Schema]
    required: frozenset[str]

    @classmethod
    def of(cls, flat: Schema, version: Version) -> "_Object":
        required = frozenset(flat.get("required", ()))
        return cls(flat, version, flat.get("properties", {}), required)

    def has(self, name: str) -> bool:
        return name in self.declared or name in self.required

    def hides(self, name: str) -> bool:
        return name in self.declared and self.version.is_hidden(self.declared[name])

    def member(self, name: str) -> Member:
        schema = property_schema(self.flat, name)
        description = self.version.flat(schema).get("description") or ""
        return Member(name, name in self.required, schema, str(description))

    def forbids(self, name: str) -> bool:
        return property_schema(self.flat, name) is NOTHING

    def lacking(self, name: str, other: "_Object") -> Claim:
        """The claim that this version lets `name` be left out, and the other does not."""
        absent = {} if self.hides(name) else {"properties": {name: NOTHING}}
        return Claim(({"allOf": [self.flat, absent]},), other.flat, absent=(self.flat, name))

    def holding(self, name: str, other: "_Object") -> Claim:
        """The claim that this version lets `name` be sent, and the other does not."""
        source = {"allOf": [self.flat, {"required": [name]}]}
        return Claim((source,), other.flat, present=(self.flat, name))


def object_differences(
    old_flat: Schema, new_flat: Schema, versions: Versions, same: SchemaEquality, renaming: bool
) -> Iterator[Finding | Edge]:
    old, new = _Object.of(old_flat, versions.old), _Object.of(new_flat, versions.new)
    gone, arrived = [], []
    for name in _names_to_compare(old, new, same):
        if old.hides(name) or new.hides(name):
            yield from _hidden_property(name, old, new)
        elif name in old.declared and not new.has(name):
            gone.append(old.member(name))
        elif name in new.declared and not old.has(name):
            arrived.append(new.member(name))
        else:
            yield from _kept_property(name, old, new)
    renames = find_renames(gone, arrived, versions) if renaming and gone and arrived else {}
    successors = {member.name for member in renames.values()}
    for member in gone:
        if member.name in renames:
            yield _renamed(member, renames[member.name], old, new)
        else:
            yield _removed(member, old, new)
    for member in arrived:
        if member.name not in successors:
            yield _added(member, old, new)
    # In a map, an undeclared name has a schema too.
    for members, other in ((gone, new), (arrived, old)):
        for member in members:
            if property_schema(other.flat, member.name) not in ({}, NOTHING):
                yield _property_edge(member.name, old, new)
    yield from _other_properties(old, new)


def _names_to_compare(old: _Object, new: _Object, same: SchemaEquality) -> list[str]:
    """All the properties, except those that both versions declare alike."""
    before, after = old.declared, new.declared
    names = dict.fromkeys([*before, *after, *sorted(old.required | new.required)])
    if "patternProperties" in old.flat or "patternProperties" in new.flat:
        return list(names)
    kept = (before.keys() & after.keys()) - (old.required ^ new.required)
    return [name for name in names if name not in kept or not same(before[name], after[name])]


def _property_edge(name: str, old: _Object, new: _Object) -> Edge:
    before, after = property_schema(old.flat, name), property_schema(new.flat, name)
    return Edge(before, after, (name,), (old.flat, new.flat), name)


def _kept_property(name: str, old: _Object, new: _Object) -> Iterator[Finding | Edge]:
    if name in new.required and name not in old.required:
        yield Finding("property-became-required", field=(name,), lost=old.lacking(name, new))
    elif name in old.required and name not in new.required:
        yield Finding("property-became-optional", field=(name,), gained=new.lacking(name, old))
    yield _property_edge(name, old, new)


def _hidden_property(name: str, old: _Object, new: _Object) -> Iterator[Finding]:
    flag = "readOnly" if old.version.role == "request" else "writeOnly"
    if not old.has(name) or not new.has(name):
        yield Finding(f"hidden-property-{'removed' if old.has(name) else 'added'}", flag, (name,))
    elif not old.hides(name):
        kind = f"{old.member(name).presence}-property-hidden"
        claim = new.lacking(name, old) if name in old.required else None
        yield Finding(kind, f"it became {flag}", (name,), gained=claim)
    elif not new.hides(name):
        kind = f"{new.member(name).presence}-property-revealed"
        claim = old.lacking(name, new) if name in new.required else None
        yield Finding(kind, f"it was {flag}", (name,), lost=claim)


def _removed(member: Member, old: _Object, new: _Object) -> Finding:
    name, closed = member.name, new.forbids(member.name)
    return Finding(
        f"{member.presence}-property-{'forbidden' if closed else 'removed'}",
        field=(name,),
        lost=old.holding(name, new) if closed else None,
        gained=new.lacking(name, old) if member.required else None,
    )


def _added(member: Member, old: _Object, new: _Object) -> Finding:
    name, closed = member.name, old.forbids(member.name)
    return Finding(
        f"{member.presence}-property-{'admitted' if closed else 'added'}",
        field=(name,),
        lost=old.lacking(name, new) if member.required else None,
        gained=new.holding(name, old) if closed else None,
    )


def _renamed(before: Member, after: Member, old: _Object, new: _Object) -> Finding:
    # What counts is what the receiver demands: the revision of a request, the base of a response.
    request = old.version.role == "request"
    sender, sent, receiver, awaited = (
        (old, before, new, after) if request else (new, after, old, before)
    )
    kind, claim = f"{awaited.presence}-property-renamed", None
    if awaited.required:
        claim = sender.lacking(awaited.name, receiver)
    elif receiver.forbids(sent.name):
        kind, claim = "closed-property-renamed", sender.holding(sent.name, receiver)
    return Finding(
        kind,
        f"it is now {show(after.name)}",
        (before.name,),
        renamed_to=after.name,
        lost=claim if request else None,
        gained=None if request else claim,
    )


def _other_properties(old: _Object, new: _Object) -> Iterator[Finding | Edge]:
    before, after = other_properties(old.flat), other_properties(new.flat)
    if (before is NOTHING and after is NOTHING) or not (before or after):
        return
    name, keywords = unused_name(old.flat, new.flat), ("additionalProperties",)
    if after is NOTHING:
        kind = direction("additional-properties", True, False)
        yield Finding(kind, "the object was closed", lost=old.holding(name, new), keywords=keywords)
    elif before is NOTHING:
        kind = direction("additional-properties", False, True)
        yield Finding(
            kind, "the object was opened", gained=new.holding(name, old), keywords=keywords
        )
    else:
        yield Edge(before, after, (ITEMS,), (old.flat, new.flat), name)


def envelope_of(inner: Schema, outer: Schema, versions: tuple[Version, Version]) -> str | None:
    """The property of `outer` into which the whole of the object `inner` went, if there is one."""
    names = versions[0].notes(inner).get("properties", {}).keys()
    properties = versions[1].notes(outer).get("properties", {})
    if 2 * len(names & properties.keys()) >= len(names):
        return None
    for key in sorted(properties.keys() - names):
        held = versions[1].notes(properties[key])
        held = versions[1].notes(held["items"]) if "items" in held else held
        moved = names & held.get("properties", {}).keys()
        if names & properties.keys() <= moved and 4 * len(moved) >= 3 * len(names):
            return str(key)
    return None
