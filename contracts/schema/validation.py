"""Checking a value against a schema, and naming each fault once, at its own path."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

import jsonschema_rs
from jsonschema_rs import ValidationError

from ..model import Definitions, Json, Schema, Side
from ..paths import FieldPath
from ..values import identity, show
from . import keywords as kw
from .formats import NUMBER_RANGES
from .merging import flatten
from .unions import branches, tag_name, tag_values
from .visibility import hidden_properties

# In order of precedence, for a path with several faults.
VIOLATION_TYPES = (
    "type_mismatch",
    "missing_required",
    "extra_field",
    "invalid_enum",
    "format_error",
)

_TYPE_BY_KEYWORD = {"type": "type_mismatch", "enum": "invalid_enum", "const": "invalid_enum"}
# These apply to the same value as the schema that holds them.
_IN_PLACE = frozenset({"allOf", "anyOf", "oneOf", "then", "else", "dependentSchemas"})
_NONE: frozenset[str] = frozenset()
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


@dataclass(frozen=True, slots=True)
class Violation:
    path: FieldPath
    violation_type: str
    description: str


def validator_for(
    schema: Schema, definitions: Definitions, side: Side = "request"
) -> Callable[[Json], bool]:
    """A yes-or-no check to keep and call many times. It agrees with `find_violations`."""
    return _compile(standalone(schema, definitions, side)).is_valid


def find_violations(
    schema: Schema, value: Json, definitions: Definitions, side: Side = "request"
) -> tuple[Violation, ...]:
    """Every fault of `value`, at most one for each path.

    A property that is not sent on `side` (readOnly in a request, writeOnly in a response) is
    never required there. If it is sent anyway, it is checked like any other.
    """
    return plain_violations(standalone(schema, definitions, side), value)


def plain_violations(root: Schema, value: Json) -> tuple[Violation, ...]:
    """The same for plain JSON Schema that holds whatever it refers to."""
    errors = _compile(root).iter_errors(value)
    return tuple(_one_per_path(_Explainer(root, value).explain(errors)))


def standalone(schema: Schema, definitions: Definitions, side: Side) -> Schema:
    """Plain JSON Schema for what `schema` demands on `side`, with the definitions it needs."""
    bundler = _Bundler(definitions, side)
    root = bundler.rewrite(schema, _NONE)
    bundled: dict[str, Schema] = {}
    while bundler.pending:
        key, name, hidden = bundler.pending.pop()
        bundled[key] = bundler.rewrite(definitions[name], hidden)
    return {**root, "$defs": bundled} if bundled else root


def _within(least: int, greatest: int) -> Callable[..., bool]:
    def check(number: int | float | Decimal) -> bool:
        return least <= number <= greatest

    return jsonschema_rs.number_format(check)


_FORMATS: dict[str, Callable[..., bool]] = {
    **{name: _within(*bounds) for name, bounds in NUMBER_RANGES.items()},
    "byte": lambda text: _BASE64.fullmatch(text) is not None,
}


def _compile(root: Schema) -> jsonschema_rs.Validator:
    return jsonschema_rs.Draft202012Validator(
        root, formats=_FORMATS, validate_formats=True, offline=True
    )


class _Bundler:
    """Drops annotations, and turns OpenAPI's readOnly, writeOnly and discriminator into rules."""

    def __init__(self, definitions: Definitions, side: Side) -> None:
        self.definitions = definitions
        self.side: Side = side
        self.keys: dict[tuple[str, frozenset[str]], str] = {}
        self.pending: list[tuple[str, str, frozenset[str]]] = []

    def rewrite(self, schema: Schema, hidden: frozenset[str]) -> Schema:
        # One part of an `allOf` may require a property that another part marks readOnly.
        if "required" in schema or not _IN_PLACE.isdisjoint(schema) or _extends(schema):
            flat = flatten(schema, self.definitions)
            hidden |= hidden_properties(flat, self.definitions, self.side)
        return {key: self.keyword(schema, key, hidden) for key in schema if key in kw.ASSERTIONS}

    def keyword(self, schema: Schema, key: str, hidden: frozenset[str]) -> Json:
        value = schema[key]
        if key == "$ref":
            return self.reference(value.removeprefix(kw.DEFS), hidden)
        if key == "required":
            return [name for name in value if name not in hidden]
        if key in ("oneOf", "anyOf"):
            value = branches(schema, key, self.definitions)
        inherited = hidden if key in _IN_PLACE else _NONE
        if key in kw.SCHEMA_MAP:
            return {name: self.rewrite(item, inherited) for name, item in value.items()}
        if key in kw.SCHEMA_LIST:
            return [self.rewrite(item, inherited) for item in value]
        if key in kw.ONE_SCHEMA or (key in kw.SCHEMA_OR_BOOLEAN and isinstance(value, dict)):
            return self.rewrite(value, inherited)
        return value

    def reference(self, name: str, hidden: frozenset[str]) -> str:
        if (name, hidden) not in self.keys:
            self.keys[name, hidden] = key = f"d{len(self.keys)}"
            self.pending.append((key, name, hidden))
        return kw.DEFS + self.keys[name, hidden]


def _extends(schema: Schema) -> bool:
    return "$ref" in schema and "properties" in schema


@dataclass(frozen=True, slots=True)
class _Explainer:
    root: Schema
    value: Json

    def explain(self, errors: Iterable[ValidationError]) -> Iterator[Violation]:
        for error in errors:
            path, details = self.path_of(error), error.kind
            keyword = details.name
            if isinstance(details, jsonschema_rs.ValidationErrorKind.Required):
                yield Violation((*path, details.property), "missing_required", error.message)
            elif keyword in kw.SCHEMA_OR_BOOLEAN:
                for name in details.as_dict()["unexpected"]:
                    yield Violation((*path, name), "extra_field", f'"{name}" is not allowed here')
            elif keyword in ("oneOf", "anyOf"):
                yield from self.union(error, path)
            else:
                yield Violation(path, _TYPE_BY_KEYWORD.get(keyword, "format_error"), error.message)

    def path_of(self, error: ValidationError) -> FieldPath:
        steps, node = error.instance_path, self.value
        for step in steps:
            ordinary = type(node) is list if type(step) is int else type(node) is dict
            if not ordinary or (type(node) is dict and "" in node):
                break
            node = node[step]
        else:
            if not isinstance(node, Mapping) or "" not in node:
                return tuple(steps)
        walks = list(_walks(self.value, steps))
        return next((path for path, found in walks if found == error.instance), walks[0][0])

    def union(self, error: ValidationError, path: FieldPath) -> list[Violation]:
        """The faults of the branch that the value was meant for, where that can be told."""
        faults = [_one_per_path(self.explain(errors)) for errors in error.kind.as_dict()["context"]]
        if not all(faults):
            return [Violation(path, "type_mismatch", error.message)]
        meant = [
            index
            for index, found in enumerate(faults)
            if not any(f.path == path and f.violation_type == "type_mismatch" for f in found)
        ]
        if not meant:
            return [fault for fault in faults[0] if fault.path == path]
        if len(meant) > 1 and isinstance(error.instance, dict):
            _, options = next(_walks(self.root, error.schema_path))
            tagged = self.tagged([(options[i], faults[i]) for i in meant], error.instance, path)
            if tagged:
                return tagged
        shared = [
            fault
            for fault in faults[meant[0]]
            if all(any(_same(fault, other) for other in faults[index]) for index in meant)
        ]
        scalar = not isinstance(error.instance, dict | list)
        return shared or [
            Violation(path, "format_error" if scalar else "type_mismatch", error.message)
        ]

    def tagged(
        self, options: list[tuple[Schema, list[Violation]]], value: Json, path: FieldPath
    ) -> list[Violation]:
        definitions = self.root.get("$defs", {})
        name = tag_name((option for option, _ in options), definitions)
        if name is None:
            return []
        at = (*path, name)
        if name not in value:
            needed = all(any(fault.path == at for fault in found) for _, found in options)
            missing = Violation(at, "missing_required", f'"{name}" is a required property')
            return [missing] if needed else []
        allowed: list[Json] = []
        for option, found in options:
            tags = tag_values(option, name, definitions) or []
            if identity(value[name]) in map(identity, tags):
                return found
            allowed += tags
        unknown = Violation(
            at, "invalid_enum", f"{show(value[name])} is not one of {show(allowed)}"
        )
        return [unknown, *(fault for fault in options[0][1] if fault.path == at)]


def _same(first: Violation, second: Violation) -> bool:
    return first.path == second.path and first.violation_type == second.violation_type


def _walks(node: Json, steps: Sequence[str | int]) -> Iterator[tuple[FieldPath, Json]]:
    """Where a path from the validator may lead. It gives the key "01" as 1, and omits ""."""
    if not steps:
        yield (), node
    moves: list[tuple[str | int, int]] = []
    if isinstance(node, Mapping):
        if steps and isinstance(steps[0], int):
            moves += [
                (key, 1) for key in node if key.lstrip("+").lstrip("0") == str(steps[0] or "")
            ]
        elif steps and steps[0] in node:
            moves.append((steps[0], 1))
        if "" in node:
            moves.append(("", 0))
    elif isinstance(node, list | tuple) and steps and steps[0] in range(len(node)):
        moves.append((steps[0], 1))
    for key, used in moves:
        for path, found in _walks(node[key], steps[used:]):
            yield (key, *path), found


def _one_per_path(violations: Iterable[Violation]) -> list[Violation]:
    chosen: dict[FieldPath, Violation] = {}
    rank = VIOLATION_TYPES.index
    for violation in violations:
        rival = chosen.setdefault(violation.path, violation)
        if rank(violation.violation_type) < rank(rival.violation_type):
            chosen[violation.path] = violation
    return list(chosen.values())
