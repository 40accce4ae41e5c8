import json
import re
from dataclasses import asdict
from pathlib import Path

import pytest

from api_contract_validator.agents.explain import explain, worked_answer
from api_contract_validator.agents.policies.lazy.answers import working_patches
from api_contract_validator.agents.prompt import render_scenario
from api_contract_validator.agents.reply import parse_reply
from api_contract_validator.contracts.paths import place
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.families.detection.grading import Detection
from api_contract_validator.server.impact_tracer import Tracing

CONTRACT = catalogue.groups()["contract"]
FAILED_CHECKS = (" not ", "< min", "> max", "<= exclusive min", ">= exclusive max", "an item rep")


def start(task, seed, **options):
    return catalogue.start({"task_name": task, "seed": seed, "mode": "single_turn", **options})


def key_of(episode):
    """From the generator's own key, which `explain` never sees."""
    key = {}
    for phase in episode.phase.guided:
        if isinstance(phase, Detection):
            key |= {f.field_path: f.violation_type for f in phase.puzzle.findings}
        elif isinstance(phase, Tracing):
            key |= dict.fromkeys(phase.affected, "affected")
        else:
            key |= dict.fromkeys(phase.release.affected, "affected")
            key |= {strategy: "passes" for strategy, _ in working_patches(phase)}
    return key


def check(episode):
    seen = episode.observation()
    found = explain(seen)
    assert {each.name: each.verdict for each in found if each.in_answer} == key_of(episode)
    assert len({each.name for each in found}) == len(found)
    json.dumps(list(map(asdict, found)))
    for each in found:
        assert each.reason.isprintable()
        # A reason is worked out apart from the verdict, and must come to the same.
        if each.kind == "rule":
            assert each.reason.endswith("is false" if each.in_answer else "is true")
        if each.kind == "field" and not each.reason.startswith(("absent", "undeclared")):
            words = each.reason.rpartition('" ')[2]
            assert any(failed in f" {words}" for failed in FAILED_CHECKS) == each.in_answer, each
    if isinstance(key := episode.phase.guided[0], Detection):
        explained = {place(each.name) for each in found} | key.puzzle.by_place.keys()
        if seen["difficulty"] > 1:  # At level 1, a hint is filled up with other places.
            assert not [path for path in key.puzzle.hint_order() if place(path) not in explained]
    for short in (False, True):
        assert referee.play(episode, parse_reply(worked_answer(seen, short=short))).reward == 1


@pytest.mark.parametrize("task", CONTRACT)
def test_verdicts_equal_the_key_and_the_worked_answer_earns_1(task):
    for difficulty in (1, 2, 4):
        check(start(task, difficulty, difficulty=difficulty))


@pytest.mark.slow
@pytest.mark.parametrize("task", CONTRACT)
def test_the_same_on_many_seeds(task):
    for seed in range(40):
        check(start(task, seed, difficulty=1 + seed % 5, split=("train", "eval")[seed % 2]))


def test_the_manuals_example_prints_a_worked_answer(capsys):
    page = (Path(__file__).parents[2] / "docs" / "tasks.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], {})
    assert parse_reply(capsys.readouterr().out)["action_type"] == "report_violations"


def by_name(**fields):
    return {each.name: each for each in explain({"phase": "detection", **fields})}


def document(schema):
    body = {"content": {"application/json": {"schema": schema}}}
    post = {"requestBody": body, "responses": {"201": {"description": ""}}}
    info = {"title": "T", "version": "1"}
    return {"openapi": "3.1.0", "info": info, "paths": {"/a": {"post": post}}}


def test_a_field_is_compared_with_its_rule():
    properties = {
        "count": {"type": "integer", "minimum": 0, "maximum": 9},
        "code": {"type": "string", "maxLength": 3},
        "note": {"type": ["string", "null"]},
        "id": {"type": "string"},
    }
    schema = {"type": "object", "required": ["id"], "properties": properties}
    payload = {"count": 10, "code": "abc", "note": None, "more": 1}
    found = by_name(task_name="find_type_mismatches", api_spec=document(schema), payload=payload)
    assert {name: (each.reason, each.verdict) for name, each in found.items()} == {
        "count": ("10 is integer, >= min 0, > max 9", "format_error"),
        "code": ('"abc" is string, length 3 <= max 3', "valid"),
        "note": ("null is in string|null", "valid"),
        "more": ("undeclared, and other fields are allowed", "valid"),
        "id": ("absent, and required", "missing_required"),
    }
    marks = {"path": ["count"], "keyword": "maximum", "schema": properties["count"]}
    assert found["count"].marks == marks


def test_a_level_1_outline_shows_all_that_decides_a_consumers_verdict():
    takes_null = set()
    for seed in range(120):
        seen = start("trace_downstream_blast_radius", seed, difficulty=1).observation()
        lines = dict(line.split(": ", 1) for line in render_scenario(seen).splitlines()[-3:])
        for each in explain(seen):
            field, handled = lines[each.name].split(" as ")
            shown = ["absent"] * field.endswith("?") + handled.removeprefix("one of ").split("|")
            takes, gets = each.halves
            assert takes.split("|") == shown
            assert (gets not in shown) == each.in_answer
            if handled.startswith("one of") and gets == "null":
                takes_null.add(not each.in_answer)
    assert takes_null == {True, False}


def test_a_short_answer_gives_both_halves_before_it_judges():
    spec = document({"type": "object", "properties": {"n": {"type": "integer", "maximum": 9}}})
    seen = {
        **start("find_type_mismatches", 0).observation(),
        "api_spec": spec,
        "payload": {"n": "4"},
    }
    line = worked_answer(seen, short=True).splitlines()[0]
    assert line == 'n: takes integer maximum=9, gets string "4" -> type_mismatch "n"'


def test_a_rule_is_worked_through():
    rule = {"field": "rows[].net", "rule": "self.net == self.gross - {'a': 1, 'b': 2}[self.plan]"}
    payload = {"rows": [{"net": 8, "gross": 10, "plan": plan} for plan in "ab"]}
    spec = document({"type": "object", "x-rules": [rule]})
    found = by_name(task_name="validate_cross_field_constraints", api_spec=spec, payload=payload)
    assert [(name, each.reason) for name, each in found.items()] == [
        ("rows[0].net", "8 == 10 - 1, so 8 == 9 is false"),
        ("rows[1].net", "8 == 10 - 2, so 8 == 8 is true"),
    ]


def test_an_edit_without_effect_is_one_difference_at_its_own_place():
    def version(kinds, header):
        branches = [
            {"type": "object", "required": ["kind"], "properties": {"kind": {"const": kind}}}
            for kind in kinds
        ]
        spec = document({"type": "object", "properties": {"pet": {"oneOf": branches}}})
        spec["paths"]["/a"]["post"]["parameters"] = [{"in": "header", "name": header, "schema": {}}]
        return spec

    spec = {"v1": version(["cat", "dog"], "X-Id"), "v2": version(["dog", "cat"], "x-id")}
    found = by_name(task_name="detect_breaking_changes", api_spec=spec, payload={})
    assert {name: each.reason for name, each in found.items()} == {
        "POST /a.X-Id": "request, it is now written x-id, and a header's case does not count",
        "POST /a.pet": "request, branch order changed, but it admits the same values",
    }


def test_a_worked_answer_survives_a_value_that_looks_like_reasoning():
    spec = document({"type": "object", "properties": {"<think>": {"enum": ["</think>"]}}})
    seen = start("find_type_mismatches", 0).observation()
    reply = worked_answer({**seen, "api_spec": spec, "payload": {"<think>": "<think>"}})
    assert parse_reply(reply)["violations"] == [
        {"field_path": "<think>", "violation_type": "invalid_enum"}
    ]


def test_a_chain_of_feeds_leads_to_a_call_that_fails():
    longest = 0
    for seed in range(12):
        seen = start("trace_downstream_blast_radius", seed, difficulty=4).observation()
        traffic = {c["name"]: c["spec_excerpt"] for c in seen["service_graph"]["consumers"]}
        for each in (each for each in explain(seen) if each.in_answer):
            taker, (mark,) = each.name, each.marks["calls"]
            for link in each.marks["feeds"]:
                feeds = [f for f in traffic[taker]["feeds"] if f["service"] == link["service"]]
                assert any(link["field"] in feed["reads"] for feed in feeds)
                taker = link["service"]
            assert mark["service"] == taker
            assert traffic[taker]["calls"][mark["call"]]["operation"] == mark["operation"]
            longest = max(longest, len(each.marks["feeds"]))
    assert longest > 1


def test_a_guided_episode_is_explained_too():
    def seen(task):
        return start(task, 1, mode="guided").observation()

    found = explain(seen("propose_backward_compat_fix"))
    assert {each.name: each.verdict for each in found if not each.in_answer} == {
        "AnalyticsETL": "safe",
        "consumer_patch": "ruled_out",
    }
    with pytest.raises(ValueError, match="single-turn"):
        worked_answer(seen("find_type_mismatches"))
    with pytest.raises(ValueError, match="has no explanations"):
        explain(seen("pagination-error"))
