"""The size of each payload task at each difficulty, and what sets the four tasks apart."""

from dataclasses import dataclass

from ....contracts.model import Side


@dataclass(frozen=True, slots=True, eq=False)
class Level:
    difficulty: int
    faults: int
    fewest_pairs: int  # from difficulty 3: five for each fault, or six in a flat body
    fields: int  # what a body has if its template has enough
    depth: int
    small: bool  # no list of scalars, no undeclared field, and one row in an array of objects
    references: bool  # nested objects sit behind `$ref`
    composition: bool  # `allOf`, `anyOf` and discriminated `oneOf`


@dataclass(frozen=True, slots=True, eq=False)
class Style:
    side: Side
    type_share: float  # how often a field's pair differs in type or by a null, if it has a choice
    top_share: float = 0.6  # the most of a large body that is at its top level, if it can nest
    flat: bool = False
    nested: bool = False
    extra_fields: bool = False
    about_auth: bool = False


def levels(*rows: tuple[int, int, int, int]) -> tuple[Level, ...]:
    """From each difficulty's faults, fewest pairs, fields and depth."""
    return tuple(
        Level(
            difficulty,
            faults,
            fewest_pairs,
            fields,
            depth,
            small=difficulty < 3,
            references=difficulty >= (3 if depth else 4),
            composition=difficulty >= 4,
        )
        for difficulty, (faults, fewest_pairs, fields, depth) in enumerate(rows, 1)
    )
