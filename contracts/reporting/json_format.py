"""A report as JSON."""

import json

from ..compare import Edit
from ..model import Json
from .report import VERDICTS, ConsumerResult, Report


def to_json(report: Report) -> str:
    return json.dumps(_to_data(report), indent=2)


def _to_data(report: Report) -> dict[str, Json]:
    return {
        "summary": {verdict: len(report.having(verdict)) for verdict in VERDICTS},
        "passes": not report.breaks,
        "changes": [_change(report, change) for change in report.changes],
        "consumers": [_consumer(report, consumer) for consumer in report.consumers],
        "strategies": [
            {
                "name": strategy.name,
                "passes": strategy.passes,
                "patch": strategy.patch,
                "left_broken": strategy.left_broken,
            }
            for strategy in report.strategies
        ],
        "stale": [{"id": e.id, "why": e.why, "line": e.position.line} for e in report.stale],
        "warnings": report.warnings,
    }


def _change(report: Report, change: Edit) -> dict[str, Json]:
    position = report.position(change)
    return {
        "id": change.id,
        "path": change.path,
        "kind": change.kind,
        "verdict": change.verdict,
        "message": change.message,
        "witness": change.witness,
        "accepted_by": change.accepted_by,
        "witness_field": change.witness_field,
        "side": change.side,
        "location": change.location,
        "status": change.status,
        "field": change.field,
        "renamed_to": change.renamed_to,
        "schema": change.schema,
        "schema_field": change.schema_field,
        "file": position and position.file.path,
        "line": position and position.line,
        "reaches": list(dict.fromkeys(reach.path for reach in change.reaches)),
        "fails": report.fails(change),
        "acceptance": report.accepted.get(change.id),
    }


def _consumer(report: Report, consumer: ConsumerResult) -> dict[str, Json]:
    return {
        "name": consumer.name,
        "state": consumer.state,
        "broken": consumer.broken,
        "reasons": consumer.reasons,
        "calls": consumer.calls,
        "unmatched": consumer.unmatched,
        "problems": [
            {
                "id": problem.id,
                "kind": problem.kind,
                "reason": problem.reason,
                "fails": report.fails(problem),
                "acceptance": report.accepted.get(problem.id),
            }
            for problem in consumer.problems
        ],
    }
