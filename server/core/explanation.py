"""The engine's verdict on one candidate of a scenario, with its reason."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...contracts.model import Json


@dataclass(frozen=True, slots=True)
class Explanation:
    """docs/single-turn.md lists the kinds, with the verdicts and the marks of each."""

    kind: str  # field, rule, difference, consumer or strategy
    name: str  # as an action names it: a path, a consumer or a strategy
    in_answer: bool  # a violation, an affected consumer, or a strategy that passes
    verdict: str
    reason: str  # one line, which compares the two halves and leaves the verdict unsaid
    marks: Mapping[str, Json] = field(default_factory=dict)  # what a page can point at
