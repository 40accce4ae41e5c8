"""The output formats, each read as its reader reads it."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from api_contract_validator.contracts.check import check, verify
from api_contract_validator.contracts.reporting.github_format import to_github
from api_contract_validator.contracts.reporting.json_format import to_json
from api_contract_validator.contracts.reporting.junit_format import to_junit
from api_contract_validator.contracts.reporting.markdown_format import to_markdown
from api_contract_validator.contracts.reporting.text_format import to_text

from ..builders import INTEGER, STRING, consumer, document, gives, obj

BASE = document(gives(obj({"id": INTEGER, "total": INTEGER}, {"note": STRING})))
REVISION = document(gives(obj({"id": STRING, "total": STRING}, {"fresh": INTEGER})))


@pytest.fixture
def report(save):
    """One change that fails, one accepted, one that depends, a safe one, and a stale entry."""
    new = save("api, v2/new.json", json.dumps(REVISION, indent=1))
    total = next(c for c in check(BASE, new).changes if c.field == ("total",))
    entries = [{"id": found, "reason": "Agreed"} for found in (total.id, "0" * 12)]
    shop = save("shop.json", consumer(reads={"note": {}}).model_dump(exclude_unset=True))
    return check(BASE, new, [shop, consumer("Idle")], accept=save("accepted.json", entries))


def test_text_folds_safe_changes_away(report):
    assert "fresh" not in to_text(report).partition("Consumers")[0].replace('"fresh"', "")
    assert "safe      1 change, which --all lists" in to_text(report)
    assert "safe      POST /orders.fresh" in to_text(report, everything=True)


def test_annotations_name_the_file_and_line(report, tmp_path):
    commands = [line for line in to_github(report, str(tmp_path)).split("\n") if line[:2] == "::"]
    line = report.position(report.failing_changes[0]).line
    assert line > 1
    assert [command.partition(",title=")[0] for command in commands[::2]] == [
        f"::error file=api%2C v2/new.json,line={line}",
        "::error file=shop.json,line=1",
    ]
    assert [command.split()[0] for command in commands[1::2]] == ["::warning"] * 2


def test_junit_fails_exactly_what_the_gate_does(report):
    root = ElementTree.fromstring(to_junit(report))
    outcomes = {
        case.get("name").partition(" [")[0]: [child.tag for child in case]
        for case in root.iter("testcase")
    }
    assert outcomes == {
        "the documents were compared": ["system-out"],
        "POST /orders.id": ["failure"],
        "POST /orders.total": ["skipped"],
        "POST /orders.note": ["system-out"],
        "Shop": ["failure"],
        "Idle": [],
    }
    assert (root.get("tests"), root.get("failures")) == ("6", "2")


def test_json_says_what_fails_and_why_the_rest_does_not(report):
    data = json.loads(to_json(report))
    found = {c["field"][0]: (c["fails"], c["acceptance"]) for c in data["changes"]}
    assert (found["id"], found["total"], found["note"]) == (
        (True, None),
        (False, "Agreed"),
        (False, None),
    )
    assert (data["passes"], [entry["id"] for entry in data["stale"]]) == (False, ["0" * 12])


def test_text_from_a_file_is_never_a_command_or_broken_xml():
    name = "::stop-commands::x\n::error::y ##[error] %0A \x00 \ufffe ]]> <a>"
    report = verify(BASE, [consumer(name, reads={name: {"path": [name]}})])
    lines = to_github(report).split("\n")
    assert [line[:7] for line in lines if line.lstrip().startswith("::")] == ["::error"]
    assert "##[" not in "".join(lines)
    assert "%250A" in lines[0]
    assert ElementTree.fromstring(to_junit(report)).get("failures") == "1"


@pytest.mark.parametrize("filler", ["a", "\U0001f600" * 5_000, "`|" * 5_000], ids=len)
def test_markdown_fits_a_comment_and_keeps_every_section(report, filler):
    copies = 600 if len(filler) == 1 else 80
    changes = tuple(replace(c, path=c.path + filler) for c in report.changes)
    shop = replace(report.consumers[0], name=filler)
    large = replace(
        report,
        changes=changes * copies,
        consumers=(shop,) * copies,
        warnings=(filler,) * copies,
        stale=report.stale * copies,
    )
    text = to_markdown(large)
    assert 40_000 < len(text.encode()) <= 65_536
    assert text.split("\n")[2].startswith(f"**The check fails.** {2 * copies} breaking")
    assert "more did not fit" in text
    html = MarkdownIt("commonmark").enable("table").render(text)
    assert all(f">{title}" in html for title in ("Breaking", "Consumers", "Depends", "Safe"))
    assert html.count("<details>") == html.count("</details>") == 4
