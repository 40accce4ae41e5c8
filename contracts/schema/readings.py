"""What reading a schema gave, kept so that a revision need not read the same schema again."""

import marshal
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ..model import Json, Schema

Place: TypeAlias = tuple[str, bool]  # a location, and whether it is read as a definition


class Reading(NamedTuple):
    """Of a schema whose normal form follows from its own text and the names of its targets."""

    node: Json
    schema: Schema
    written: list[tuple[Schema, str]]  # it and its subschemas, each with its location
    warnings: list[tuple[str, str, str]]  # the arguments of `Source.warn`
    references: list[tuple[str, str, str]]  # each as written, its location, and its normal form

    def is_of(self, node: Json) -> bool:
        # `==` overlooks the order of keys, and takes `true` for 1. Version 2 of `marshal` writes
        # equal values alike, whichever objects they share.
        return node is self.node or (
            node == self.node and marshal.dumps(node, 2) == marshal.dumps(self.node, 2)
        )


@dataclass(slots=True)
class Readings:
    """Of documents that were parsed from files, and that nothing changes afterwards."""

    _by_version: dict[tuple[int, int], dict[Place, Reading]] = field(default_factory=dict)

    def by_place(self, version: tuple[int, int]) -> dict[Place, Reading]:
        """Those in one version of OpenAPI, to look up and to add to."""
        return self._by_version.setdefault(version, {})
