"""The fix phase: apply a strategy, replay every consumer, and pay for what still works."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..actions import ProposeFix
from ..contracts.consumers.release import Release
from ..contracts.migration import PatchFaultError, left_broken, read_patch
from ..contracts.model import Json
from . import rubric
from .core.phase import Turn


@dataclass(frozen=True, slots=True)
class Attempt:
    strategy: str
    failures: Mapping[str, str] | None  # None: the patch was malformed, so nobody was judged
    notes: str


@dataclass(frozen=True, slots=True)
class Fixing:
    scene: bytes
    release: Release
    ruled_out: Mapping[str, str]  # a strategy, and the constraint that forbids it
    # The release against which a strategy and its patch are replayed: `release`, unless that
    # leaves out calls that the patch could reach.
    release_for: Callable[[str, Mapping[str, Json]], Release]
    attempts: int = 0
    last: Attempt | None = None
    charged: bool = False  # whether a proposal has paid for the consumers that it left broken
    progress: float = 0.0
    solved: bool = False

    @property
    def flawless_return(self) -> float:
        return rubric.FIX_VALIDATED.value

    def propose(self, proposal: ProposeFix) -> Turn:
        strategy, release = proposal.fix_strategy, self.release
        try:
            migration = read_patch(release, strategy, proposal.spec_patch)
        except PatchFaultError as fault:
            notes = f"Malformed patch. {fault}"
            after = self._after(Attempt(strategy, None, notes), self.progress)
            return Turn(after, (rubric.MALFORMED_PATCH,), notes)

        if strategy in self.ruled_out:
            notes = f"Not applied, because of a constraint: {self.ruled_out[strategy]}"
            after = self._after(Attempt(strategy, release.affected, notes), self.progress)
            broken = rubric.CONSUMER_BROKEN.times(len(release.affected))
            return Turn(after, (rubric.STRATEGY_RULED_OUT, broken), notes)

        failures = left_broken(self.release_for(strategy, proposal.spec_patch), migration)
        passing = len(release.consumers) - len(failures)
        last = Attempt(strategy, failures, migration.note)
        after = self._after(last, progress=passing / len(release.consumers))
        tallies = (
            (rubric.FIX_VALIDATED, after.solved),
            (rubric.CONSUMER_BROKEN, len(failures)),
            (rubric.NEEDLESS_MIGRATION, len(migration.needless)),
        )
        feedback = f"{passing} of {len(release.consumers)} consumers pass."
        if migration.needless:
            feedback += f" Migrated for nothing: {', '.join(migration.needless)}."
        return Turn(after, rubric.tally(tallies), feedback, ends_phase=after.solved)

    def _after(self, last: Attempt, progress: float) -> "Fixing":
        return Fixing(
            self.scene,
            self.release,
            self.ruled_out,
            self.release_for,
            attempts=self.attempts + 1,
            last=last,
            charged=self.charged or last.failures is not None,
            progress=progress,
            solved=progress == 1,
        )

    def close(self, *, voluntarily: bool) -> Turn:
        abandoned = 0 if self.charged else len(self.release.affected)
        signals = rubric.tally([(rubric.NO_FIX, abandoned)])
        return Turn(self, signals, "No fix kept every consumer working.", ends_phase=True)

    def results(self) -> dict[str, Json]:
        fields: dict[str, Json] = {"total_consumers": len(self.release.consumers)}
        if self.last:
            judged = () if self.last.failures is None else self.release.consumers
            failures = dict(self.last.failures or {})
            fields["fix_validation_results"] = {
                "strategy": self.last.strategy,
                "consumers_passing": [c.name for c in judged if c.name not in failures],
                "consumers_failing": list(failures),
                "failure_reasons": failures,
                "notes": self.last.notes,
            }
        return fields

    def counters(self) -> dict[str, int | bool]:
        return {
            "total_consumers": len(self.release.consumers),
            "fix_attempts": self.attempts,
            "fix_validated": self.solved,
            "fix_breaks_consumers": len(self.last.failures or ()) if self.last else 0,
        }
