"""What checking a change finds."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..compare import Change, Verdict
from ..model import Json

VERDICTS: tuple[Verdict, ...] = ("breaking", "depends", "safe")


@dataclass(frozen=True, slots=True)
class ConsumerResult:
    name: str
    reasons: tuple[str, ...]  # why the change breaks it; none if it does not
    calls: int
    unmatched: int  # calls to an operation that neither version has, which say nothing

    @property
    def broken(self) -> bool:
        return bool(self.reasons)


@dataclass(frozen=True, slots=True)
class StrategyResult:
    name: str
    patch: Mapping[str, Json] | None  # None if the strategy has nothing to act on
    left_broken: Mapping[str, str]  # by name, with the reason

    @property
    def passes(self) -> bool:
        return not self.left_broken


@dataclass(frozen=True, slots=True)
class Report:
    changes: tuple[Change, ...]  # the breaking ones first, and the safe ones last
    warnings: tuple[str, ...] = ()
    consumers: tuple[ConsumerResult, ...] = ()
    strategies: tuple[StrategyResult, ...] = ()  # all five, if a consumer is broken

    @property
    def breaks(self) -> bool:
        """Whether there is a `breaking` change or a broken consumer."""
        return bool(self.having("breaking")) or any(c.broken for c in self.consumers)

    def having(self, verdict: Verdict) -> tuple[Change, ...]:
        return tuple(change for change in self.changes if change.verdict == verdict)
