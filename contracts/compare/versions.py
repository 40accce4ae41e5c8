"""One version's schemas as a comparison sees them, with each answer worked out once."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from ..model import Definitions, Json, Schema, Side
from ..schema import keywords as kw
from ..schema.schemas import Branch, flatten, types_of, unfold, values_of
from ..schema.validation import validator_for
from ..values import identity, type_of

Key: TypeAlias = frozenset[int]

# The order in which to look for a witness: the plainest values first.
FAMILIES = ("string", "number", "boolean", "object", "array")

# Annotations that a comparison reads.
NOTES = frozenset(
    {"default", "deprecated", "discriminator", "x-extensible-enum", kw.UNREADABLE}
    | {"contentEncoding", "contentMediaType", "contentSchema"}
)
_OWN_MEANING = (kw.ASSERTIONS - {"$ref", "allOf"}) | NOTES
_BEYOND_LISTING = kw.ASSERTIONS - {"type", "enum", "const"}
_CONDITIONS = ("not", "if", "allOf", "anyOf", "oneOf")
_REFERENCE = re.compile(re.escape(kw.DEFS) + r"([\w.-]+)")
_SHAPE_DEPTH = 6


def family_of(type_name: str) -> str:
    return "number" if type_name == "integer" else type_name


class Version:
    def __init__(self, definitions: Definitions, role: Side) -> None:
        self.definitions = definitions
        self.role: Side = role
        self._keys: dict[int, tuple[Schema, Key]] = {}  # holding a schema keeps its id unique
        self._branches: dict[Key, list[Branch]] = {}
        self._cases: dict[Key, dict[str, list[Branch]]] = {}
        self._shapes: dict[tuple[Key, int], int] = {}
        self._validators: dict[Key, Callable[[Json], bool]] = {}

    def key(self, schema: Schema) -> Key:
        """Equal for schemas made of the same parts, which is how recursion is noticed."""
        if id(schema) not in self._keys:
            parts, seen, pending = set(), set(), [schema]
            while pending:
                part = pending.pop()
                if not _OWN_MEANING.isdisjoint(part):
                    parts.add(id(part))
                elif id(part) not in seen:
                    seen.add(id(part))
                    pending += part.get("allOf", ())
                    pending += [self.target(part["$ref"])] if "$ref" in part else []
            self._keys[id(schema)] = schema, frozenset(parts)
        return self._keys[id(schema)][1]

    def target(self, reference: str) -> Schema:
        return self.definitions.get(reference.removeprefix(kw.DEFS), {})

    def flat(self, schema: Schema) -> Schema:
        return flatten(schema, self.definitions)

    def accepts(self, schema: Schema, value: Json) -> bool:
        key = self.key(schema)
        if key not in self._validators:
            self._validators[key] = validator_for(schema, self.definitions, self.role)
        return self._validators[key](value)

    def branches(self, schema: Schema) -> list[Branch]:
        key = self.key(schema)
        if key not in self._branches:
            self._branches[key] = unfold(schema, self.definitions)
        return self._branches[key]

    def notes(self, schema: Schema) -> Schema:
        """The flat schema whose annotations apply. `anyOf: [X, null]` has those of X too."""
        flats = [b.flat for b in self.branches(schema) if b.flat.get("type") != "null"]
        return flats[0] if len(flats) == 1 else self.flat(schema)

    def nullable(self, schema: Schema) -> bool:
        flats = [b.flat for b in self.branches(schema) if "null" in types_of(b.flat)]
        if len(flats) > 1 or (flats and any(key in flats[0] for key in _CONDITIONS)):
            return self.accepts(schema, None)
        return bool(flats)

    def cases(self, schema: Schema) -> dict[str, list[Branch]]:
        """The alternatives of a schema by JSON type, each admitting that type alone. No null."""
        key = self.key(schema)
        if key not in self._cases:
            found = defaultdict(list)
            for branch in self.branches(schema):
                types = types_of(branch.flat)
                for name in types - {"null"}:
                    flat = branch.flat if len(types) == 1 else {**branch.flat, "type": name}
                    found[family_of(name)].append(branch._replace(flat=flat))
            self._cases[key] = {
                family: self._join_enums(schema, family, found[family])
                for family in FAMILIES
                if family in found
            }
        return self._cases[key]

    def _join_enums(self, union: Schema, family: str, cases: list[Branch]) -> list[Branch]:
        """A union of constants is an enum, spelled so that each value can have a title."""
        listed = [self.values(case.flat, family) for case in cases] if len(cases) > 1 else [None]
        if None in listed:
            return cases
        values = {identity(value): value for found in listed for value in found or ()}
        valid = [value for value in values.values() if self.accepts(union, value)]
        return [Branch({"type": family, "enum": valid})]

    def values(self, flat: Schema, family: str) -> list[Json] | None:
        """Every value of that type which the schema admits, if they are listed."""
        listed = values_of(flat)
        if listed is None and family != "boolean":
            return None
        values = [True, False] if listed is None else listed
        values = [value for value in values if family_of(type_of(value)) == family]
        if family != "number" and _BEYOND_LISTING.isdisjoint(flat):
            return values
        return [value for value in values if self.accepts(flat, value)]

    def shape(self, schema: Schema, depth: int = _SHAPE_DEPTH) -> int:
        """A hash of the assertions near the top of a schema. Only a hint for pairing schemas."""
        key = self.key(schema), depth
        if key not in self._shapes:
            flat = self.flat(schema)
            rules = (
                (k, self._shape_of(k, v, depth)) for k, v in flat.items() if k in kw.ASSERTIONS
            )
            self._shapes[key] = hash(frozenset(rules))
        return self._shapes[key]

    def _shape_of(self, keyword: str, value: Json, depth: int) -> Hashable:
        if keyword in kw.SCHEMA_MAP:
            return frozenset((k, depth and self.shape(v, depth - 1)) for k, v in value.items())
        if keyword in kw.SCHEMA_LIST:
            return depth and tuple(sorted(self.shape(item, depth - 1) for item in value))
        if isinstance(value, dict) and keyword in kw.ONE_SCHEMA | kw.SCHEMA_OR_BOOLEAN:
            return depth and self.shape(value, depth - 1)
        if keyword in ("type", "enum", "required"):
            return frozenset(map(identity, value if isinstance(value, list) else [value]))
        return identity(value)

    def subtypes(self, schema: Schema) -> dict[str, str]:
        """The references, by tag, to the schemas that extend a base with a discriminator."""
        seen = set()
        while "discriminator" not in schema and id(schema) not in seen:
            seen.add(id(schema))
            if "properties" in schema or len(schema.get("allOf", ())) > 1:
                return {}  # itself a subtype, which only inherits the discriminator
            parts = [self.target(schema["$ref"])] if "$ref" in schema else schema.get("allOf", [{}])
            schema = parts[0] if any(parts) else schema
        if "discriminator" not in schema or "oneOf" in schema or "anyOf" in schema:
            return {}
        mapping = schema["discriminator"].get("mapping", {})
        implied = {
            name: kw.DEFS + name
            for name, base in self.extensions
            if base == schema and kw.DEFS + name not in mapping.values()
        }
        return dict(sorted((implied | mapping).items()))

    @cached_property
    def extensions(self) -> list[tuple[str, Schema]]:
        """The name of each definition that extends a base with a discriminator, and the base."""
        return [
            (name, base)
            for name, schema in self.definitions.items()
            for part in schema.get("allOf", ())
            if "discriminator" in (base := self.target(part["$ref"]) if "$ref" in part else part)
        ]


@dataclass(frozen=True)
class Versions:
    """Both versions, seen from one role: what consumers send, or what they receive."""

    old: Version
    new: Version

    @property
    def role(self) -> Side:
        return self.old.role


class SchemaEquality:
    """Tells quickly that two schemas, and all that they refer to, are written the same."""

    def __init__(self, versions: Versions) -> None:
        old, new = versions.old.definitions, versions.new.definitions
        users = defaultdict(list)
        pending = list(old.keys() ^ new.keys())
        for name in old.keys() & new.keys():
            if (text := _common_text(old[name], new[name])) is None:
                pending.append(name)
            for used in _REFERENCE.findall(text or ""):
                users[used].append(name)
        for version in (versions.old, versions.new):
            for name, base in version.extensions:
                users[name] += [key for key, found in version.definitions.items() if found is base]
        self._changed: set[str] = set()
        while pending:
            if (name := pending.pop()) not in self._changed:
                self._changed.add(name)
                pending += users[name]

    def __call__(self, old: Schema, new: Schema) -> bool:
        text = _common_text(old, new)
        return text is not None and self._changed.isdisjoint(_REFERENCE.findall(text))


def _common_text(old: Schema, new: Schema) -> str | None:
    # `==` is not enough, because in Python `True == 1`. So the text is compared too.
    return text if old == new and (text := repr(old)) == repr(new) else None
