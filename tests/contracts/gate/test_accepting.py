"""What fails the gate: its level, the accept file and the sunset policy."""

from datetime import date

import pytest
from typer.testing import CliRunner

from api_contract_validator.cli import app
from api_contract_validator.contracts.check import check, verify
from api_contract_validator.contracts.errors import DocumentError
from api_contract_validator.contracts.gate.accepting import load_entries

from ..builders import INTEGER, STRING, as_callback, consumer, document, gives, obj

FULL, NO_NOTE, NO_ID = (
    document(gives(schema))
    for schema in (
        obj({"id": INTEGER}, {"note": STRING}),
        obj({"id": INTEGER}),
        obj(None, {"note": STRING}),
    )
)
ID = "012345678901"


def test_a_breaking_commit_fails_passes_once_accepted_and_fails_when_that_expires(git, commit):
    def gate(today):
        documents = ["main:api/openapi.json", "HEAD:api/openapi.json"]
        options = ["--accept", "accepted.yaml", "--today", today]
        return CliRunner().invoke(app, ["check", *documents, *options])

    commit("accepted.yaml", "# Nothing is accepted yet.\n")
    commit("api/openapi.json", document(gives({"$ref": "order.json"})))
    commit("api/order.json", obj({"id": INTEGER}))
    git("switch", "-c", "change")
    assert gate("2030-06-01").exit_code == 0

    commit("api/order.json", obj({"id": STRING}))
    failed = gate("2030-06-01")
    assert failed.exit_code == 1

    pasted = failed.stdout[failed.stdout.index("- id:") :].partition("  reason:")[0]
    commit("accepted.yaml", f"{pasted}  reason: Shop has moved.\n  expires: 2030-06-30\n")
    passed = gate("2030-06-30")
    assert passed.exit_code == 0
    assert "Shop has moved. (until 2030-06-30)" in passed.stdout

    # The entry holds through a harmless edit, and does not cover another break of that field.
    commit("api/order.json", obj({"added": STRING, "id": STRING | {"description": "Text now"}}))
    assert gate("2030-06-30").exit_code == 0
    commit("api/order.json", obj({"id": {"type": "boolean"}}))
    assert gate("2030-06-30").exit_code == 1

    commit("api/order.json", obj({"id": STRING}))
    expired = gate("2030-07-01")
    assert expired.exit_code == 1
    assert "it expired on 2030-06-30" in expired.stdout

    git("switch", "main")
    git("merge", "change")
    merged = gate("2030-06-01")
    assert merged.exit_code == 0
    assert "accepted.yaml:1: " in merged.stdout
    assert "it matches no finding" in merged.stdout


@pytest.mark.parametrize(
    ("revision", "read", "failing_levels"),
    [
        (FULL, "id", set()),
        (NO_NOTE, "id", {"depends"}),
        (NO_ID, "note", {"depends", "breaking"}),
        (NO_NOTE, "note", {"depends", "breaking", "consumers"}),
    ],
)
def test_each_level(revision, read, failing_levels):
    shop = [consumer(reads={read: {"expects": [1 if read == "id" else "a"]}})]
    levels = ("depends", "breaking", "consumers")
    found = {level for level in levels if check(FULL, revision, shop, fail_on=level).breaks}
    assert found == failing_levels


def test_the_level_of_consumers_needs_some():
    with pytest.raises(ValueError, match="given consumers"):
        check(FULL, NO_ID, fail_on="consumers")


def test_accepting_a_change_does_not_accept_the_consumer_that_it_breaks(save):
    shop = [consumer(reads={"id": {}})]
    report = check(FULL, NO_ID, shop)
    ids = [report.changes[0].id, report.consumers[0].problems[0].id]
    for accepted, breaks in ((ids[:1], True), (ids, False)):
        path = save("accepted.json", [{"id": found, "reason": "Agreed"} for found in accepted])
        report = check(FULL, NO_ID, shop, accept=path)
        assert (report.breaks, report.consumers[0].state) == (breaks, "broken")
    # One file serves every run, and each run judges only the entries that it can.
    for report in (check(FULL, NO_ID, accept=path), verify(NO_ID, shop, accept=path)):
        assert (report.breaks, report.stale) == (False, ())


def test_an_entry_that_renews_an_expired_one_holds(save):
    (change,) = check(FULL, NO_ID).changes
    days = ("2030-01-01", "2031-01-01")
    path = save("a.json", [{"id": change.id, "reason": "Agreed", "expires": day} for day in days])
    report = check(FULL, NO_ID, accept=path, today=date(2030, 6, 1))
    assert (report.breaks, len(report.stale)) == (False, 1)


@pytest.mark.parametrize("written", [ID, "1234567890e1", "0123456789AB"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_id_needs_no_quotes(save, written, encoding):
    text = f"# Accepted\r\n- id: {written}\r\n  reason: Agreed\r\n  expires: 2030-12-31\r\n"
    (entry,) = load_entries(save("a.yaml", text.encode(encoding)))
    assert (entry.id, entry.expires, entry.position.line) == (
        written.lower(),
        date(2030, 12, 31),
        2,
    )


@pytest.mark.parametrize("text", ["", "\n", "# None\r\n", "---\n", "---\r\n", "[]"])
def test_a_file_may_have_no_entries(save, text):
    assert load_entries(save("a.yaml", text)) == ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"id: {ID}", "a.yaml: it should be a list"),
        (f"- {ID}", "a.yaml:1: an entry should have an 'id' and a 'reason'"),
        (f"\n- id: {ID}", f"a.yaml:2: {ID} needs a 'reason'"),
        (f"- id: {ID}\n  reason:", "needs a 'reason'"),
        (f"- id: {ID}\n  reason: Say here why this is acceptable.", "needs your own 'reason'"),
        ("- {id: abc, reason: Agreed}", '"abc" is not an id'),
        (f"- {{id: {ID}, reason: Agreed, expiry: 2030-01-01}}", 'unknown key "expiry"'),
        (f"- {{id: {ID}, reason: Agreed, expires: 01/02/2030}}", "a date such as 2030-12-31"),
    ],
)
def test_a_faulty_entry_is_refused_with_its_line(save, text, message):
    with pytest.raises(DocumentError, match=message):
        load_entries(save("a.yaml", text))


ENDING = {"deprecated": True, "x-sunset": "2030-06-30"}


@pytest.mark.parametrize(
    ("operation", "day", "breaks"),
    [
        (ENDING, 29, True),
        (ENDING, 30, False),
        (ENDING | as_callback({})["paths"]["/orders"]["post"], 30, False),
        ({"deprecated": True}, 30, True),
        ({"x-sunset": "2030-06-30"}, 30, True),
    ],
)
def test_an_operation_may_go_from_its_sunset_on(operation, day, breaks):
    documents, today = (document(operation), document(route="GET /other")), date(2030, 6, day)
    assert check(*documents, allow_sunset=True, today=today).breaks == breaks
    assert check(*documents, today=today).breaks


def test_a_sunset_excuses_neither_other_changes_nor_a_consumer_that_still_calls():
    base, policy = document(ENDING | gives(INTEGER)), {"allow_sunset": True, "today": date.max}
    assert check(base, document(ENDING | gives(STRING)), **policy).breaks
    assert check(base, document(route="GET /other"), [consumer()], **policy).breaks
