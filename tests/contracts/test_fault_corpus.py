"""Each pair of documents that the first release got wrong."""

import json

import pytest

from api_contract_validator.contracts.check import check

pytestmark = pytest.mark.slow


def renames(report):
    return [change.renamed_to for change in report.changes if change.renamed_to]


def is_one_edit(report):
    return len(report.changes) == 1


# What a case demands besides its verdict.
FURTHER = {
    "enum-add-gives-phantom-overlap": is_one_edit,
    "expandable-graph-blow-up": is_one_edit,
    "shared-schema-repeated-per-operation": lambda r: is_one_edit(r) and r.changes[0].reaches[1:],
    "object-becomes-union-false-findings": lambda report: not renames(report),
    "rename-across-types": lambda report: not renames(report),
    "unrelated-fields-called-a-rename": lambda report: not renames(report),
    "rename-picks-wrong-twin": lambda report: renames(report) == ["queued_pots"],
    "dangling-ref-refuses-whole-document": lambda report: len(report.warnings) == 1,
    "unreferenced-event-schema-ignored": lambda report: report.warnings,
    "warning-flood-on-unchanged-text": lambda report: len(report.warnings) <= 1,
}


def test_each_openapi_case_gives_its_expected_result(corpus):
    index = json.loads((corpus / "faults/index.json").read_bytes())
    cases = {case["name"]: case["expected"] for case in index if case["kind"] == "openapi"}
    assert cases.keys() >= FURTHER.keys()
    wrong = []
    for name, expected in cases.items():
        files = [next((corpus / "faults" / name).glob(f"{v}.*")) for v in ("base", "revision")]
        report = check(*files)
        verdict = report.changes[0].verdict if report.changes else "safe"
        wanted = expected.partition(",")[0]
        is_right = verdict != "safe" if wanted == "not safe" else verdict == wanted
        if "unless the deprecation policy" in expected:
            is_right &= not check(*files, allow_sunset=True).breaks
        if not is_right or not FURTHER.get(name, bool)(report):
            wrong.append((name, expected, verdict))
    assert wrong == []
