"""The pairs in one payload. Each is written matched, and crossing it changes the payload only."""

from typing import Final

from msgspec import Struct

from ....contracts.model import Json
from ....contracts.paths import FieldPath
from ....contracts.schema.validation import Violation, plain_violations
from ...domains.templates import Template
from .cases import Case

ABSENT: Final = object()  # as a value: the payload leaves the field out
Row = dict[str, Json]  # one object of the payload
Crossed = tuple[FieldPath, str, str]  # the violation's path, type and description

# The engine's verdicts on a missing field and on an extra one differ only in the field's name.
_ANY_NAME = "<name>"
(_MISSING,) = plain_violations({"required": [_ANY_NAME]}, {})
(_EXTRA,) = plain_violations(
    {"properties": {"declared": {}}, "additionalProperties": False}, {_ANY_NAME: 0}
)


class ValueCandidate(Struct, eq=False):
    """A field that holds one of its pair's two values."""

    row: Row
    row_path: FieldPath
    field: Template
    case: Case

    @property
    def path(self) -> FieldPath:
        return (*self.row_path, self.field.name, *self.case.item)

    def cross(self) -> Crossed:
        case = self.case
        self.row[self.field.name] = case.crossed
        return self.path, case.violation_type, case.description


class NameCandidate(Struct, eq=False):
    """Two names, of which the row has one, and the schema requires or declares one."""

    row: Row
    row_path: FieldPath
    expected: str
    other: str
    other_value: Json
    other_is_declared: bool  # if so, `expected` is required; if not, the object is closed

    @property
    def path(self) -> FieldPath:
        """While matched: the name that would be reported if the other schema were shown."""
        return (*self.row_path, self.other if self.other_is_declared else self.expected)

    def cross(self) -> Crossed:
        self.row[self.expected], self.row[self.other] = ABSENT, self.other_value
        if self.other_is_declared:
            return _named(_MISSING, self.row_path, self.expected)
        return _named(_EXTRA, self.row_path, self.other)


Candidate = ValueCandidate | NameCandidate


def _named(verdict: Violation, row_path: FieldPath, name: str) -> Crossed:
    description = verdict.description.replace(_ANY_NAME, name)
    return (*row_path, name), verdict.violation_type, description
