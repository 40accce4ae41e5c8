"""The tracing phase: who breaks, and how good a trace was."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from ..actions import TraceImpact, quote
from ..contracts.model import Json
from . import rubric
from .core.phase import Turn


@lru_cache(maxsize=256)
def _by_casefold(names: tuple[str, ...]) -> Mapping[str, str]:
    return {name.casefold(): name for name in names}


@dataclass(frozen=True, slots=True)
class Tracing:
    """Flags add up and are never withdrawn, or the reward would let an agent probe names."""

    scene: bytes
    consumers: tuple[str, ...]
    affected: frozenset[str]
    flagged: tuple[str, ...] = ()
    unknown_names: frozenset[str] = frozenset()  # flagged names that are not in the graph
    misses_charged: bool = False

    @property
    def traced(self) -> list[str]:
        return [name for name in self.flagged if name in self.affected]

    @property
    def solved(self) -> bool:
        return self.affected.issubset(self.flagged)

    @property
    def progress(self) -> float:
        """F1 over everything flagged."""
        flags = len(self.flagged) + len(self.unknown_names)
        return 2 * len(self.traced) / (flags + len(self.affected))

    @property
    def flawless_return(self) -> float:
        return rubric.CONSUMER_TRACED.times(len(self.affected)).value

    def trace(self, trace: TraceImpact) -> Turn:
        known = _by_casefold(self.consumers)
        named = {name.casefold(): name for name in trace.affected_services}
        new = [known[key] for key in named if key in known and known[key] not in self.flagged]
        unknown_names = [key for key in named if key not in known and key not in self.unknown_names]
        if not new and not unknown_names:
            return Turn(self, (rubric.NOTHING_NEW,), "Every one of those was flagged before.")

        right = [name for name in new if name in self.affected]
        wrong = [name for name in new if name not in self.affected]
        after = Tracing(
            self.scene,
            self.consumers,
            self.affected,
            flagged=(*self.flagged, *new),
            unknown_names=self.unknown_names.union(unknown_names),
            misses_charged=True,
        )
        missed = 0 if self.misses_charged else len(self.affected) - len(right)
        tallies = (
            (rubric.CONSUMER_TRACED, len(right)),
            (rubric.CONSUMER_MISSED, missed),
            (rubric.FALSE_FLAG, len(wrong)),
            (rubric.UNKNOWN_SERVICE, len(unknown_names)),
        )
        groups = (
            ("Affected", right),
            ("Not affected", wrong),
            ("Not in the graph", [quote(named[key]) for key in unknown_names]),
        )
        feedback = [f"{label}: {', '.join(names)}." for label, names in groups if names]
        feedback.append("The trace is complete." if after.solved else "The trace is incomplete.")
        return Turn(after, rubric.tally(tallies), " ".join(feedback), ends_phase=after.solved)

    def close(self, *, voluntarily: bool) -> Turn:
        missed = 0 if self.misses_charged else len(self.affected)
        signals = rubric.tally([(rubric.CONSUMER_MISSED, missed)])
        after = replace(self, misses_charged=True)
        return Turn(after, signals, "Tracing ended incomplete.", ends_phase=True)

    def results(self) -> dict[str, Json]:
        return {"consumers_traced": self.traced, "total_consumers": len(self.consumers)}

    def counters(self) -> dict[str, int | bool]:
        traced = len(self.traced)
        return {
            "total_consumers": len(self.consumers),
            "consumers_correctly_traced": traced,
            # Until the reward has told how many were missed, the count would be a clue.
            "consumers_missed": len(self.affected) - traced if self.misses_charged else 0,
            "consumers_false_flagged": len(self.flagged) - traced,
        }
