"""Refuse a chain of schemas that is too long to follow.

The validator follows such a chain by recursion in native code, where running out of stack ends
the whole process instead of raising an error.
"""

from collections.abc import Iterator

from ..errors import DocumentError
from ..model import Definitions, Schema
from . import keywords as kw

MAX_CHAIN = 1000
_LINKS = frozenset(
    {"$ref", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"}
)


def check_chains(definitions: Definitions) -> None:
    """Raise `DocumentError` if over `MAX_CHAIN` schemas in a row apply to the same value."""
    lengths: dict[int, int] = {}  # by a schema's id: the longest chain that starts at it
    for name, root in definitions.items():
        if _LINKS.isdisjoint(root):
            continue
        pending = [(root, False)]
        while pending:
            schema, has_lengths_of_parts = pending.pop()
            if has_lengths_of_parts:
                parts = _parts(schema, definitions)
                lengths[id(schema)] = 1 + max((lengths[id(part)] for part in parts), default=0)
            elif id(schema) not in lengths:
                lengths[id(schema)] = 0  # A cycle is counted once round.
                pending.append((schema, True))
                pending += [(part, False) for part in _parts(schema, definitions)]
        if lengths[id(root)] > MAX_CHAIN:
            raise DocumentError(
                f"the schema {name} starts a chain of more than {MAX_CHAIN:,} schemas, linked by "
                "$ref, allOf, oneOf or the like, which is too long to follow"
            )


def _parts(schema: Schema, definitions: Definitions) -> Iterator[Schema]:
    """The schemas that apply to the same value as `schema`, and not to something inside it."""
    for key, value in schema.items():
        if key == "$ref":
            yield definitions[value.removeprefix(kw.DEFS)]
        elif key in ("allOf", "anyOf", "oneOf"):
            yield from value
        elif key in ("not", "if", "then", "else"):
            yield value
        elif key == "dependentSchemas":
            yield from value.values()
