"""A field's pairs as the engine has judged them, ready to be written into a scenario."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

from pydantic_core import to_json

from ....contracts.model import Json
from ....contracts.schema.validation import Violation, plain_violations
from ...domains.templates import Template
from ...randomness import RandomSource
from .field_pairs import field_pairs
from .pairs import Half, Pair


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    """A pair, with one of its two schemas picked as the one to show."""

    schema: str  # as JSON
    other_schema: str
    matched: Json
    crossed: Json
    neutral: tuple[Json, ...]
    item: tuple[int, ...]
    # The engine's verdict on the crossed value.
    violation_type: str
    description: str


# The cases that differ in type, and those that differ in value. Neither is empty, and each holds
# both cases of every pair in it, so an even draw from it also tosses a fair coin for the schema.
Deck = tuple[tuple[Case, ...], tuple[Case, ...]]


@dataclass(frozen=True, slots=True, eq=False)
class FieldCases:
    alone: Deck  # for a field that occurs once in the payload
    in_rows: Deck  # for one whose schema also holds for other rows of an array
    by_any_of: tuple[Case, ...]


_by_content: dict[tuple[object, ...], FieldCases] = {}


@cache
def cases_of(template: Template) -> FieldCases:
    """Templates that hold the same share their cases: one part serves many resources."""
    values = template.values
    assert values is not None
    content = (
        template.about or template.name,
        template.many,
        values.type,
        values.texts or values.enum or values.code or values.format or values.bounds,
        values.fixed,
        values.step,
        values.host if values.format in ("email", "uri") else "",
        template.name if values.format == "uri" else "",
        repr((values.keywords, values.samples)) if values.samples else "",
    )
    if content not in _by_content:
        _by_content[content] = _make_cases(template, RandomSource(template.about or template.name))
    return _by_content[content]


def _make_cases(template: Template, rng: RandomSource) -> FieldCases:
    groups = field_pairs(template, rng)
    judged = iter(_judge(list(chain(*groups))))
    of_type, of_value, by_any_of = (
        tuple(case for _ in group for case in next(judged)) for group in groups
    )
    alone = _deck(of_type, of_value)
    in_rows = _deck(*(tuple(case for case in cases if case.neutral) for cases in alone))
    return FieldCases(alone, in_rows, by_any_of)


def _deck(of_type: tuple[Case, ...], of_value: tuple[Case, ...]) -> Deck:
    return of_type or of_value, of_value or of_type


def _judge(pairs: Sequence[Pair]) -> list[tuple[Case, ...]]:
    """Both cases of each pair, or neither if the engine finds that it is no true pair.

    One call judges them all: a list for each schema, of the crossed value and then the rest.
    """
    trials = [(pair, *halves) for pair in pairs for halves in (pair[:2], pair[1::-1])]
    schemas = [{"items": shown.schema} for _, shown, _ in trials]
    rows = [[other.value, shown.value, *pair.neutral] for pair, shown, other in trials]
    found: list[list[Violation]] = [[] for _ in trials]
    for violation in plain_violations({"prefixItems": schemas}, rows):
        found[int(violation.path[0])].append(violation)
    cases = [_case(*trial, violations) for trial, violations in zip(trials, found, strict=True)]
    return [
        (first, second) if first and second else ()
        for first, second in zip(cases[::2], cases[1::2], strict=True)
    ]


def _case(pair: Pair, shown: Half, other: Half, violations: list[Violation]) -> Case | None:
    if [violation.path[1:] for violation in violations] != [(0, *pair.item)]:
        return None
    return Case(
        sys.intern(to_json(shown.schema).decode()),
        sys.intern(to_json(other.schema).decode()),
        shown.value,
        other.value,
        pair.neutral,
        pair.item,
        violations[0].violation_type,
        sys.intern(violations[0].description),
    )
