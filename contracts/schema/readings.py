"""What reading a part of a document gave, kept so that a revision need not read it again."""

import marshal
from typing import NamedTuple, TypeAlias

from ..model import Json, Operation, Schema


class SchemaReading(NamedTuple):
    """Of a schema whose normal form follows from its own text and the names of its targets."""

    node: Json
    location: str
    schema: Schema
    written: list[tuple[Schema, str]]  # it and its subschemas, each with its location
    warnings: list[tuple[str, str, str]]  # the arguments of `Source.warn`
    references: list[tuple[str, str]]  # each as written, and its location
    targets: list[str]  # the normal form of each of those


class Link(NamedTuple):
    """A `$ref` that was followed to something other than a schema, such as a shared parameter."""

    reference: str
    location: str
    node: Json
    node_location: str


# Something that reading a path item relied on besides its text. None is a step that cannot be
# checked against another version, such as a warning.
Step: TypeAlias = SchemaReading | Link | None


class PathReading(NamedTuple):
    """Of a path item. Another version has the same operations if it can take the same steps."""

    node: Json
    inherited: str  # what the root of the document says for all its operations
    steps: dict[int, Step]  # by id, so each once, in the order in which they were first taken
    operations: list[Operation]
    targets: set[str]  # those of all its schemas

    @classmethod
    def of(
        cls, node: Json, inherited: str, steps: list[Step], operations: list[Operation]
    ) -> "PathReading":
        distinct = dict(zip(map(id, steps), steps, strict=True))
        schemas = [step for step in distinct.values() if type(step) is SchemaReading]
        targets = {target for schema in schemas for target in schema.targets}
        return cls(node, inherited, distinct, operations, targets)


class Readings:
    """Of documents in one version of OpenAPI, which nothing changes once they are parsed."""

    def __init__(self) -> None:
        # By location, and by whether it was read as a definition.
        self.schemas: dict[tuple[str, bool], SchemaReading] = {}
        self.paths: dict[tuple[str, str], PathReading] = {}  # by path and location


ReadingsByVersion: TypeAlias = dict[tuple[int, int], Readings]


def is_same_text(first: Json, second: Json) -> bool:
    # `==` overlooks the order of keys, and takes `true` for 1. Version 2 of `marshal` writes equal
    # values alike, whichever objects they share.
    return first is second or (
        first == second and marshal.dumps(first, 2) == marshal.dumps(second, 2)
    )
