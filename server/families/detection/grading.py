"""The detection phase: grade reports against the findings that the engine made."""

from dataclasses import dataclass, replace

from ....actions import Hint, ReportViolation, quote
from ....contracts.model import Json
from ....contracts.paths import FieldPath, place
from ... import rubric
from ...core.phase import Turn
from ...spec_generator.scenario import Finding, Puzzle

HINT_SIZE = 6
SMALLEST_HINT = 4


@dataclass(frozen=True, slots=True)
class Detection:
    puzzle: Puzzle
    found: tuple[Finding, ...] = ()
    near_misses: frozenset[Finding] = frozenset()
    wrong_reports: frozenset[tuple[FieldPath, str]] = frozenset()
    false_positives: int = 0
    duplicates: int = 0

    @property
    def scene(self) -> bytes:
        return self.puzzle.scene

    @property
    def planted(self) -> int:
        return len(self.puzzle.findings)

    @property
    def solved(self) -> bool:
        return len(self.found) == self.planted

    @property
    def progress(self) -> float:
        planted = len(self.puzzle.findings)
        return len(self.found) / planted if planted else 1.0

    @property
    def flawless_return(self) -> float:
        return rubric.total([rubric.CORRECT_VIOLATION.times(self.planted), rubric.COMPLETION_BONUS])

    def report(self, report: ReportViolation) -> Turn:
        turn = self._judge(report)
        earlier = len(self.found) + len(self.near_misses) + self.false_positives + self.duplicates
        if earlier < rubric.REPORTS_PER_VIOLATION * self.planted:
            return turn
        feedback = f"{turn.feedback} That is too many reports."
        return Turn(turn.phase, (*turn.signals, rubric.REPORT_SPAM), feedback)

    def _judge(self, report: ReportViolation) -> Turn:
        where = place(report.field_path)
        finding = self.puzzle.by_place.get(where)
        shown = quote(report.field_path, 200)
        claim = (where, report.violation_type)
        if finding is None and claim not in self.wrong_reports:
            after = replace(
                self,
                wrong_reports=self.wrong_reports | {claim},
                false_positives=self.false_positives + 1,
            )
            return Turn(after, (rubric.FALSE_POSITIVE,), f"No violation at {shown}.")
        if finding is not None and finding not in self.found:
            nearly_found = finding in self.near_misses
            if finding.violation_type == report.violation_type:
                signal = rubric.CORRECTED_TYPE if nearly_found else rubric.CORRECT_VIOLATION
                after = Detection(  # the commonest step, for which `replace` is slow
                    self.puzzle,
                    (*self.found, finding),
                    self.near_misses,
                    self.wrong_reports,
                    self.false_positives,
                    self.duplicates,
                )
                return Turn(after, (signal,), f"Correct: {shown}.")
            if not nearly_found:
                after = replace(self, near_misses=self.near_misses | {finding})
                feedback = f"There is a violation at {shown}, but not of that type."
                return Turn(after, (rubric.NEAR_MISS,), feedback)
        after = replace(self, duplicates=self.duplicates + 1)
        feedback = f"{shown} was reported before, and this adds nothing."
        return Turn(after, (rubric.DUPLICATE_REPORT,), feedback)

    def hint(self, move: Hint) -> Turn:
        return Turn(self, (rubric.HINT,), self._clue())

    def _clue(self) -> str:
        """A violation is always listed with the same sound places, so two hints tell no more."""
        tried = {where for where, _ in self.wrong_reports}
        located = {*self.found, *self.near_misses}
        findings = {
            path: self.puzzle.by_place.get(place(path)) for path in self.puzzle.hint_order()
        }
        sound = [path for path, finding in findings.items() if finding is None]
        faulty = [path for path, finding in findings.items() if finding is not None]
        hidden = [path for path in faulty if findings[path] not in located]
        if not hidden:
            return "No hint: every violation is at a path that you have reported."
        start = faulty.index(hidden[0]) * (HINT_SIZE - 1) % max(len(sound), 1)
        companions = [path for path in sound[start:] + sound[:start] if place(path) not in tried]
        suspects = [hidden[0], *companions][:HINT_SIZE]
        suspects += hidden[1 : 1 + max(SMALLEST_HINT - len(suspects), 0)]
        if len(suspects) < SMALLEST_HINT:
            return f"No hint: fewer than {SMALLEST_HINT} places are left to try."
        return f"A violation is at one of: {', '.join(sorted(suspects))}"

    def close(self, *, voluntarily: bool) -> Turn:
        signals = (rubric.COMPLETION_BONUS.times(self.progress),) if voluntarily else ()
        return Turn(self, signals, f"Found {len(self.found)} of {self.planted}.", ends_phase=True)

    def results(self) -> dict[str, Json]:
        found = [
            {
                "field_path": finding.field_path,
                "violation_type": finding.violation_type,
                "description": finding.description,
            }
            for finding in self.found
        ]
        return {"violations_found": found, "violations_remaining": self.planted - len(found)}

    def counters(self) -> dict[str, int | bool]:
        return {
            "total_violations": self.planted,
            "correct_reports": len(self.found),
            "false_positives": self.false_positives,
            "duplicate_reports": self.duplicates,
        }
