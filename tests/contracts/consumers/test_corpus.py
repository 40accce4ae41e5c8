"""The Pact cases among the public faults."""

import json

from api_contract_validator.contracts.check import check


def test_each_pact_case_gives_its_expected_result(corpus):
    index = json.loads((corpus / "faults/index.json").read_text(encoding="utf-8"))
    expected = {case["name"]: case["expected"] for case in index if case["kind"] == "pact"}
    found = {}
    for name in expected:
        folder = corpus / "faults" / name
        report = check(folder / "base.yaml", folder / "revision.yaml", folder / "consumers")
        found[name] = f"consumer {report.consumers[0].state}"
    assert expected
    assert found == expected
