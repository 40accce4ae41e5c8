"""One version's schemas as a comparison sees them, with each answer worked out once."""

import math
from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple, TypeAlias

from ..model import Definitions, Json, Schema, Side
from ..schema import keywords as kw
from ..schema.lazy_validation import LazyValidator
from ..schema.merging import flatten, has_unevaluated, parts_of
from ..schema.schemas import types_of, values_of
from ..schema.unions import Branch, unfold
from ..values import identity, type_of

Key: TypeAlias = frozenset[int]

# The order in which to look for a witness: the plainest values first.
FAMILIES = ("string", "number", "boolean", "object", "array")

# Annotations that a comparison reads.
NOTES = frozenset(
    {"default", "deprecated", "discriminator", "x-extensible-enum", kw.UNREADABLE}
    | {"contentEncoding", "contentMediaType", "contentSchema"}
)
HOLDS_SCHEMAS = frozenset({"$ref", "contentSchema"}).union(
    kw.ONE_SCHEMA, kw.SCHEMA_OR_BOOLEAN, kw.SCHEMA_LIST, kw.SCHEMA_MAP
)
LEADS_TO_SCHEMAS = HOLDS_SCHEMAS | {"discriminator"}
_OWN_MEANING = (kw.ASSERTIONS - {"$ref", "allOf"}) | NOTES
_BEYOND_LISTING = kw.ASSERTIONS - {"type", "enum", "const"}
_CONDITIONS = ("not", "if", "allOf", "anyOf", "oneOf")
_UNIONS = ("oneOf", "anyOf")
_ANYTHING: Schema = {}
_MAX_PRODUCT = 16  # Unions that `allOf` joins are multiplied out up to this many branches.
_SHAPE_DEPTH = 6


def family_of(type_name: str) -> str:
    return "number" if type_name == "integer" else type_name


def discriminator_of(flat: Schema) -> str | None:
    name: str | None = flat.get("discriminator", {}).get("propertyName")
    return name


class Version:
    def __init__(self, definitions: Definitions, role: Side) -> None:
        self.definitions = definitions
        self.role: Side = role
        self._keys: dict[int, tuple[Schema, Key]] = {}  # holding a schema keeps its id unique
        self._branches: dict[Key, list[Branch]] = {}
        self._cases: dict[Key, dict[str, list[Branch]]] = {}
        self._shapes: dict[tuple[Key, int], int] = {}
        self._flats: dict[int, tuple[Schema, Schema]] = {}
        self._notes: dict[int, Schema] = {}
        self._origins: dict[int, tuple[Schema, tuple[Schema, ...]]] = {}
        self._factors: dict[Key, list[Schema]] = {}
        self._unions: dict[tuple[int, str], Schema] = {}
        validator = LazyValidator(definitions, role)
        self.accepts, self.hidden = validator.accepts, validator.hidden
        self.is_hidden = validator.is_hidden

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
        return self.definitions.get(reference.removeprefix(kw.DEFS), _ANYTHING)

    def flat(self, schema: Schema) -> Schema:
        if id(schema) not in self._flats:
            flat = flatten(schema, self.definitions)
            self._flats[id(schema)] = schema, self.derive(flat, schema)
        return self._flats[id(schema)][1]

    def derive(self, schema: Schema, *origins: Schema) -> Schema:
        """Note that `schema` was made from others, so that an edit in it can be located."""
        if all(origin is not schema for origin in origins):
            self._origins[id(schema)] = schema, origins
        return schema

    def written_parts(self, schema: Schema) -> list[Schema]:
        """All that a schema includes or was derived from, the most specific first."""
        parts: dict[int, Schema] = {}
        pending = [schema]
        while pending:
            if id(part := pending.pop()) in parts:
                continue
            parts[id(part)] = part
            if id(part) in self._origins:
                pending += reversed(self._origins[id(part)][1])
            else:
                pending += reversed(part.get("allOf", ()))
                pending += [self.target(part["$ref"])] if "$ref" in part else []
        return list(parts.values())

    def branches(self, schema: Schema) -> list[Branch]:
        """The alternatives of a schema. One that `multiplies` keeps its unions."""
        key = self.key(schema)
        if key not in self._branches:
            self._branches[key] = unfold(schema, self.definitions, self.flat, self.multiplies)
            for branch in self._branches[key]:
                if branch.options or branch.flat is not self.flat(schema):
                    self.derive(branch.flat, *branch.options, schema)
        return self._branches[key]

    def multiplies(self, schema: Schema) -> bool:
        """Whether the schema joins unions whose combinations are too many to list."""
        flat = self.flat(schema)
        if "allOf" not in flat and ("oneOf" not in flat or "anyOf" not in flat):
            return False
        sizes = [len(p[k]) for p in (flat, *flat.get("allOf", ())) for k in _UNIONS if k in p]
        return len(sizes) > 1 and math.prod(sizes) > _MAX_PRODUCT and bool(self.factors(schema))

    def factors(self, schema: Schema) -> list[Schema]:
        """What the schema demands apart from its unions, and then each union.

        Empty if an `unevaluated*` keyword ties them together.
        """
        key = self.key(schema)
        if key not in self._factors:
            parts = parts_of(schema, self.definitions)
            self._factors[key] = [] if any(map(has_unevaluated, parts)) else self._split(parts)
        return self._factors[key]

    def _split(self, parts: list[Schema]) -> list[Schema]:
        plain = []
        for part in parts:
            taken = ["$ref", "allOf", *_UNIONS]
            taken += ["discriminator"] if "oneOf" in part or "anyOf" in part else []
            plain.append({key: part[key] for key in part if key not in taken})
        rest = self.derive(flatten({"allOf": plain}, self.definitions), parts[0])
        factors, typed = [rest], {"type": rest["type"]} if "type" in rest else {}
        for part, key in ((part, key) for part in parts for key in _UNIONS if key in part):
            union = typed | {k: part[k] for k in (key, "discriminator") if k in part}
            # One object for each union, or a recursive one would never be met a second time.
            union = self._unions.setdefault((id(part[key]), repr(typed)), self.derive(union, part))
            factors.append(union)
        return factors

    def notes(self, schema: Schema) -> Schema:
        """The flat schema whose annotations apply. `anyOf: [X, null]` has those of X too."""
        if id(schema) not in self._notes:  # `branches` holds the schema, and so its id
            flats = [b.flat for b in self.branches(schema) if b.flat.get("type") != "null"]
            self._notes[id(schema)] = flats[0] if len(flats) == 1 else self.flat(schema)
        return self._notes[id(schema)]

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
                    flat = self._shared(branch)
                    flat = flat if len(types) == 1 else self.derive({**flat, "type": name}, flat)
                    found[family_of(name)].append(branch._replace(flat=flat))
            self._cases[key] = {
                family: self._join_enums(schema, family, found[family])
                for family in FAMILIES
                if family in found
            }
        return self._cases[key]

    def _shared(self, branch: Branch) -> Schema:
        """The component itself, if the union adds nothing to it, so that it is compared once."""
        option = branch.options[0] if branch.options else _ANYTHING
        if option.keys() != {"$ref"} or "discriminator" in branch.flat:
            return branch.flat
        own = self.flat(self.target(option["$ref"]))
        rules = kw.ASSERTIONS.intersection([*own, *branch.flat])
        return own if all(own.get(key) == branch.flat.get(key) for key in rules) else branch.flat

    def _join_enums(self, union: Schema, family: str, cases: list[Branch]) -> list[Branch]:
        """A union of constants is an enum, spelled so that each value can have a title."""
        listed = [self.values(case.flat, family) for case in cases] if len(cases) > 1 else [None]
        if None in listed:
            return cases
        values = {identity(value): value for found in listed for value in found or ()}
        valid = [value for value in values.values() if self.accepts(union, value)]
        return [Branch(self.derive({"type": family, "enum": valid}, union))]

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
            for name, base in self._extensions.get(tuple(schema.get("properties", ())), ())
            if base == schema and kw.DEFS + name not in mapping.values()
        }
        return dict(sorted((implied | mapping).items()))

    @cached_property
    def _extensions(self) -> dict[tuple[str, ...], list[tuple[str, Schema]]]:
        """Each definition that extends a base with a discriminator, by the base's properties."""
        found = defaultdict(list)
        for name, schema in self.definitions.items():
            for part in schema.get("allOf", ()):
                base = self.target(part["$ref"]) if "$ref" in part else part
                if "discriminator" in base:
                    found[tuple(base.get("properties", ()))].append((name, base))
        return found


class Versions(NamedTuple):
    """Both versions, seen from one role: what consumers send, or what they receive."""

    old: Version
    new: Version

    @property
    def role(self) -> Side:
        return self.old.role
