"""A report as JSON."""

import json

from ..model import Json
from .report import VERDICTS, Report


def to_json(report: Report) -> str:
    return json.dumps(_to_data(report), indent=2)


def _to_data(report: Report) -> dict[str, Json]:
    return {
        "summary": {verdict: len(report.having(verdict)) for verdict in VERDICTS},
        "changes": [
            {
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
            }
            for change in report.changes
        ],
        "consumers": [
            {
                "name": consumer.name,
                "broken": consumer.broken,
                "reasons": consumer.reasons,
                "calls": consumer.calls,
                "unmatched": consumer.unmatched,
            }
            for consumer in report.consumers
        ],
        "strategies": [
            {
                "name": strategy.name,
                "passes": strategy.passes,
                "patch": strategy.patch,
                "left_broken": strategy.left_broken,
            }
            for strategy in report.strategies
        ],
        "warnings": report.warnings,
    }
