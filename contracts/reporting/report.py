"""What checking a change finds, and what of that fails the gate."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

from ..compare import Edit, Verdict
from ..model import Api, Json
from ..openapi.lines import Position, position_of

if TYPE_CHECKING:
    from ..consumers.standing import Problem

FailOn: TypeAlias = Literal["breaking", "depends", "consumers"]

VERDICTS: tuple[Verdict, ...] = ("breaking", "depends", "safe")

# The verdicts of changes, and the kinds of consumers' problems, that fail each level.
_CONSUMER_FAILS = frozenset({"broken", "unmatched", "failing"})
FAILS: Mapping[FailOn, frozenset[str]] = {
    "consumers": _CONSUMER_FAILS,
    "breaking": _CONSUMER_FAILS | {"breaking"},
    "depends": _CONSUMER_FAILS | {"breaking", "depends", "unchecked", "at risk"},
}


@dataclass(frozen=True, slots=True)
class ConsumerResult:
    name: str
    problems: "tuple[Problem, ...]"  # the worst first
    calls: int
    unmatched: int  # calls to an operation that neither version has
    positions: Mapping[int | None, Position] = field(default_factory=dict)  # by `Problem.call`

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why the change breaks it; none if it does not."""
        return tuple(problem.reason for problem in self.problems if problem.kind == "broken")

    @property
    def broken(self) -> bool:
        return bool(self.reasons)

    @property
    def state(self) -> str:
        return self.problems[0].kind if self.problems else "works"


@dataclass(frozen=True, slots=True)
class StrategyResult:
    name: str
    patch: Mapping[str, Json] | None  # None if the strategy has nothing to act on
    left_broken: Mapping[str, str]  # by name, with the reason

    @property
    def passes(self) -> bool:
        return not self.left_broken


@dataclass(frozen=True, slots=True)
class StaleEntry:
    """An entry of the accept file that no longer does anything."""

    id: str
    why: str
    position: Position


@dataclass(frozen=True, slots=True)
class Report:
    changes: tuple[Edit, ...]  # the breaking ones first, and the safe ones last
    warnings: tuple[str, ...] = ()
    consumers: tuple[ConsumerResult, ...] = ()
    strategies: tuple[StrategyResult, ...] = ()  # all five, if a consumer is broken
    base: Api | None = field(default=None, repr=False, compare=False)  # None from `verify`
    revision: Api | None = field(default=None, repr=False, compare=False)
    fail_on: FailOn = "breaking"
    accepted: Mapping[str, str] = field(default_factory=dict)  # by id, with the reason
    stale: tuple[StaleEntry, ...] = ()
    accept_file: str | None = None

    @property
    def breaks(self) -> bool:
        """Whether a change or a consumer fails the gate."""
        return bool(self.failing_changes or self.failing_problems)

    @property
    def failing_changes(self) -> tuple[Edit, ...]:
        return tuple(change for change in self.changes if self.fails(change))

    @property
    def failing_problems(self) -> "tuple[tuple[ConsumerResult, Problem], ...]":
        return tuple((c, p) for c in self.consumers for p in c.problems if self.fails(p))

    def fails(self, finding: "Edit | Problem") -> bool:
        level = finding.verdict if isinstance(finding, Edit) else finding.kind
        return level in FAILS[self.fail_on] and finding.id not in self.accepted

    def having(self, verdict: Verdict) -> tuple[Edit, ...]:
        return tuple(change for change in self.changes if change.verdict == verdict)

    def position(self, change: Edit) -> Position | None:
        """The file and line of the change in the revision, or of what held it there."""
        location = f"{change.revision.file}#{change.revision.pointer}"
        return position_of(self.revision, location) if self.revision else None
