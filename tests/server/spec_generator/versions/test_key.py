"""Every path that a careful reader could give names the fault, and no safe edit's path does."""

import pytest

from api_contract_validator.contracts.paths import place
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.core.episode import begin
from api_contract_validator.server.core.options import ResetOptions
from api_contract_validator.server.spec_generator.scenario import index_findings
from api_contract_validator.server.spec_generator.versions.key import breaking_key

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def record(**properties):
    return {"type": "object", "required": list(properties), "properties": properties}


def many(schema):
    return {"type": "array", "items": schema}


def union(**branches):
    options = [record(kind={"const": tag}, **fields) for tag, fields in branches.items()]
    return {"oneOf": options, "discriminator": {"propertyName": "kind"}}


def api(response, request=None, path="/a"):
    def content(schema):
        return {"content": {"application/json": {"schema": schema}}} if schema else {}

    operation = {"responses": {"200": {"description": "OK", **content(response)}}}
    if request:
        operation["requestBody"] = content(request)
    paths = {path: {"post": operation}} if path else {}
    return {"openapi": "3.1.0", "info": {"title": "A", "version": "1"}, "paths": paths}


ORDER = record(id=TEXT, lines=many(record(sku=TEXT)))
CARD, BANK = {"pan": TEXT}, {"iban": TEXT}

# v1, v2, the paths that name the one fault, and paths that must not.
CASES = {
    "wrapped": (api(ORDER), api(record(data=ORDER)), "a a.data a.id a.data.lines[].sku", "a.x"),
    "wrapped list": (api(many(ORDER)), api(record(data=many(ORDER))), "a a.data a[].id", ""),
    "wrapped beside a rewrite": (
        api(ORDER, record(id=TEXT)),
        api(record(data=ORDER), record(id={**TEXT, "description": "Ours."})),
        "a a.data.id a.lines",
        "a.id",
    ),
    "body removed": (api(ORDER, record(n=TEXT)), api(None, record(n=TEXT)), "a a.id", "a.n"),
    "operation removed": (api(ORDER, record(n=TEXT)), api(None, path=""), "a a.id a.n", ""),
    "operation moved": (api(ORDER), api(ORDER, path="/v2/a"), "a v2/a v2/a.id a.id", ""),
    "renamed": (api(record(id=TEXT, n=WHOLE)), api(record(uid=TEXT, n=WHOLE)), "a.id a.uid", "a.n"),
    "nested": (
        api(record(id=TEXT, n=WHOLE, m=WHOLE)),
        api(record(details=record(id=TEXT), n=WHOLE, m=WHOLE, extra=many(WHOLE))),
        "a.id a.details a.details.id",
        "a.extra a",
    ),
    "object removed": (api(ORDER), api(record(id=TEXT)), "a.lines a.lines[].sku", "a.id"),
    "items": (
        api(record(n=many(WHOLE))),
        api(record(n=many(TEXT))),
        "a.n a.n[] a.n[0] a.n.*",
        "a",
    ),
    "branch added": (
        api(record(pay=union(card=CARD, cash={}))),
        api(record(pay=union(card=CARD, cash={}, bank=BANK))),
        "a.pay a.pay.kind a.pay.bank a.pay.iban a.pay.bank.iban",
        "a.pay.pan a.pay.card",
    ),
    "inside a branch": (
        api(record(pay=union(card=CARD, bank=BANK))),
        api(record(pay=union(card={"pan": WHOLE}, bank=BANK))),
        "a.pay.pan a.pay.card.pan",
        "a.pay.iban a.pay.bank.pan",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_fault_has_its_fair_names_and_no_others(name):
    v1, v2, fair, unfair = CASES[name]
    (finding,), other_names = breaking_key({"v1": v1, "v2": v2})
    by_place = index_findings([finding], other_names)
    assert [path for path in fair.split() if place(f"POST /{path}") not in by_place] == []
    assert [path for path in unfair.split() if place(f"POST /{path}") in by_place] == []


def test_a_second_name_for_a_found_fault_is_a_duplicate():
    task = catalogue.tasks()["detect_breaking_changes"]
    spec = {"v1": api(ORDER), "v2": api(record(data=ORDER))}
    stored = task.restore({"api_spec": spec, "payload": {}, "hint_order": []})
    episode = begin(task, ResetOptions(task_name=task.name, seed=1), stored)
    rewards = []
    for path in ("POST /a.data", "POST /a.id", "POST /a"):
        episode = referee.play(episode, {"field_path": path, "violation_type": "breaking_change"})
        rewards.append(episode.reward)
    assert rewards == [1, -0.1, -0.1]
