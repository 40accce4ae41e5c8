"""Detection in a single turn: grade a whole list of reports at once."""

from ....actions import ReportViolations
from ....contracts.paths import FieldPath, place
from ... import rubric
from ...core.phase import Turn
from ...core.single_turn import SingleTurn
from ...spec_generator.scenario import Finding
from .grading import Detection


def report(phase: SingleTurn, move: ReportViolations) -> Turn:
    """Only the first entry for a place counts, however a later one spells it."""
    (detection,) = phase.guided
    assert isinstance(detection, Detection)
    claimed: dict[Finding, str] = {}
    wrong: set[FieldPath] = set()
    for entry in move.violations:
        where = place(entry["field_path"])
        if finding := detection.puzzle.by_place.get(where):
            claimed.setdefault(finding, entry["violation_type"])
        else:
            wrong.add(where)
    found = tuple(finding for finding, kind in claimed.items() if kind == finding.violation_type)
    mistyped = len(claimed) - len(found)
    right = len(found) + rubric.WRONG_TYPE_CREDIT * mistyped
    earned = rubric.net_share(right, len(wrong), detection.planted)
    return phase.answered(
        (rubric.REPORT.times(earned),),
        f"Right: {len(found)}. Right path, wrong type: {mistyped}. Wrong: {len(wrong)}.",
        {"violations_found": Detection(detection.puzzle, found).results()["violations_found"]},
        {
            "correct_reports": len(found),
            "false_positives": len(wrong),
            "duplicate_reports": len(move.violations) - len(claimed) - len(wrong),
        },
    )
