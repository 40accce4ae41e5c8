"""The engine's verdict on one candidate of a scenario, with its reason."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...contracts.model import Json


@dataclass(frozen=True, slots=True)
class Explanation:
    """Each kind has its own verdicts and marks.

    field: `valid` or the violation type. It marks `path`, `schema` and the broken `keyword`.
    rule: `valid` or `cross_field_constraint`. It marks `path`, the position of the `rule`, and the
        paths that it `reads`.
    difference: `safe` or `breaking_change`. It marks `operation`, `side`, `location`, `path` and
        the kinds of `changes`.
    consumer: `safe` or `affected`. It marks the `calls` in question, and the `feeds` to them.
    strategy: `passes`, `fails` or `ruled_out`. It marks the `spec_patch` that was tried, the
        consumers left `failing`, and the `constraint`.
    """

    kind: str  # field, rule, difference, consumer or strategy
    name: str  # as an action names it: a path, a consumer or a strategy
    in_answer: bool  # a violation, an affected consumer, or a strategy that passes
    verdict: str
    reason: str  # one line, which compares the two halves and leaves the verdict unsaid
    marks: Mapping[str, Json] = field(default_factory=dict)  # what a page can point at
    # What the candidate takes and what it gets, unjudged. None where it is not that simple.
    halves: tuple[str, str] | None = None
