"""What a Pact says about a call, beyond what a declaration can."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...model import Json
from ...paths import FieldPath
from .rules import Rule, Rules


@dataclass(frozen=True, slots=True)
class Expected:
    """The response that an interaction expects."""

    statuses: frozenset[int]
    headers: Mapping[str, tuple[str, Rule]]  # by name: the example, and its rule
    content_type: Rule | None  # given: it takes any media type that passes
    body: Json  # None: there is no body that can be checked
    rules: Rules


@dataclass(frozen=True, slots=True)
class Variant:
    """Another value that a request's matcher or generator lets the consumer send."""

    location: str  # path, query, header or body
    place: FieldPath
    value: Json


@dataclass(frozen=True, slots=True)
class Interaction:
    description: str
    pending: bool
    expected: Expected | None  # None in the copy that replays a variant
    variants: tuple[Variant, ...] = ()
    # By location: the places whose values the provider state supplies, so the example's are moot.
    supplied: Mapping[str, frozenset[FieldPath]] = field(default_factory=dict)
    unchecked: tuple[str, ...] = ()  # what was not understood
