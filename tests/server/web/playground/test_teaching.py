"""The debrief, the oracle's reasons, and single-turn episodes."""

import json
import re
from pathlib import Path

import pytest

from api_contract_validator.agents.explain import explain
from api_contract_validator.server import catalogue
from api_contract_validator.server.web.page import STATIC_DIR

from .visitor import PHONE, answers, observe

pytestmark = pytest.mark.slow
expect = pytest.importorskip("playwright.sync_api").expect

DETECTION = catalogue.groups()["detection"]
CHANGES = "detect_breaking_changes"


def names(scenario, in_answer):
    return [each.name for each in explain(observe(**scenario)) if each.in_answer is in_answer]


@pytest.mark.parametrize("task", DETECTION)
def test_a_detection_debrief_sorts_every_candidate_and_marks_the_contract(visitor, task):
    scenario = {"task_name": task, "seed": 3, "difficulty": 2}
    person, (right, *_) = visitor().open(**scenario), answers(**scenario)
    safe = names(scenario, False)
    person.report(right)
    person.report({**right, "field_path": safe[0]})
    person.step("Hint (\N{MINUS SIGN}0.50)")
    person.step("Finish")

    assert person.debrief("found") == {right["field_path"]}
    assert person.debrief("missed") == set(names(scenario, True)) - {right["field_path"]}
    assert (person.debrief("falseAlarm"), person.debrief("safe")) == ({safe[0]}, set(safe[1:]))
    for label in ("found", "missed", "false alarm"):
        expect(person.page.locator(f'.place[data-label="{label}"]').first).to_be_attached()
    assert person.text("#move-title") == "Not solved"
    costs = person.page.locator("#costs li").all_text_contents()
    assert costs == ["false positive\N{MINUS SIGN}0.30", "hint\N{MINUS SIGN}0.50"]


def test_a_breaking_change_is_marked_on_the_row_that_was_judged_under_any_spelling(visitor):
    def respelled(each):
        if renamed := re.search(r'it is now "(\w+)"', each.reason):
            return "rename", re.sub(r"\w+$", renamed[1], each.name)
        return ("array", each.name.replace("[]", "[0]")) if "[]." in each.name else (None, None)

    person, untried = visitor(), {"rename", "array"}
    for seed in range(200):
        scenario = {"task_name": CHANGES, "seed": seed, "difficulty": 4}
        for each in (each for each in explain(observe(**scenario)) if each.in_answer):
            if (spelling := respelled(each))[0] in untried:
                untried.remove(spelling[0])
                person.open(**scenario).page.get_by_label("Show unchanged").check()
                person.page.get_by_label("Field path").fill(spelling[1])
                person.step("Report")
                marked = person.page.locator('.place[data-label="found"]')
                expect(marked).to_have_count(2 if spelling[0] == "rename" else 1)
                assert each.marks["side"] in marked.first.text_content()
                paths = {row.get_attribute("data-path") for row in marked.all()}
                assert paths == ({each.name, spelling[1]} if len(paths) == 2 else {each.name})
        if not untried:
            return
    pytest.fail(f"no scenario has {untried}")


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_a_trace_debrief_shows_the_chain_of_feeds_and_a_tap_follows_one(visitor, device):
    scenario = {"task_name": "trace_downstream_blast_radius", "seed": 3, "difficulty": 5}
    broken = [each for each in explain(observe(**scenario)) if each.in_answer]
    links = {
        pair
        for each in broken
        for pair in zip(
            [each.name, *(feed["service"] for feed in each.marks["feeds"])],
            [feed["service"] for feed in each.marks["feeds"]],
            strict=False,
        )
    }
    person = visitor(**device).open(**scenario)
    person.step("Give up")
    assert person.debrief("missed") == {each.name for each in broken}
    expect(person.page.locator('path[data-feed="true"][data-tone="bad"]')).to_have_count(len(links))
    furthest = max(broken, key=lambda each: len(each.marks["feeds"]))
    card = person.page.locator(".consumer", has=person.page.get_by_label(f"Flag {furthest.name}"))
    expect(card).to_contain_text(furthest.reason)

    person.node(furthest.name).click()
    lit = person.page.locator('path[data-feed="true"]:not([data-tone="far"])')
    assert (
        len(furthest.marks["feeds"])
        <= lit.count()
        < person.page.locator("path[data-feed=true]").count()
    )


def test_a_failed_fix_gives_its_reasons_beside_the_verdict_and_names_whom_it_broke(visitor):
    scenario = {"task_name": "propose_backward_compat_fix", "seed": 0, "difficulty": 4}
    explanations = explain(observe(**scenario))
    strategy = next(each for each in explanations if each.verdict == "fails")
    safe = next(each.name for each in explanations if each.verdict == "safe")

    # No drafted patch harms a safe consumer of a generated incident, so the reply is given one.
    def also_fail_the_safe_one(route):
        reply = route.fetch().json()
        results = reply["observation"]["fix_validation_results"]
        results["consumers_passing"].remove(safe)
        results["consumers_failing"].append(safe)
        results["failure_reasons"][safe] = "It rejects the response."
        route.fulfill(json=reply)

    person = visitor().open(**scenario)
    person.page.route("**/step", also_fail_the_safe_one, times=1)
    person.page.get_by_label("Strategy").select_option(strategy.name)
    person.page.get_by_label("Patch", exact=True).fill(json.dumps(strategy.marks["spec_patch"]))
    person.step("Replay the consumers")
    for name, label in (
        (strategy.marks["failing"][0], "still breaks"),
        (safe, "broken by the fix"),
    ):
        reason = person.page.locator("#move li", has=person.page.locator("b", has_text=name))
        expect(reason.locator(".badge")).to_have_text(label)
        expect(person.node(name)).to_contain_text(label)
    person.step("Give up")
    assert len(person.debrief("strategy")) == 5


def test_outside_the_demo_split_the_debrief_says_why_there_is_none(visitor):
    person = visitor().open(task_name=CHANGES, seed=1, split="eval")
    person.step("Finish")
    expect(person.page.locator("#debrief")).to_contain_text("only the demo split")


def test_the_oracle_scrolls_to_its_report_says_why_and_can_be_paused(visitor):
    scenario = {"task_name": CHANGES, "seed": 2, "difficulty": 5}
    first = answers(**scenario)[0]["field_path"]
    person = visitor(**PHONE).open(**scenario)
    person.button("Watch the oracle play").click()
    reason = next(each.reason for each in explain(observe(**scenario)) if each.name == first)
    expect(person.page.locator("#oracle-why")).to_contain_text(reason)
    expect(person.page.locator(".place[data-picked]").first).to_be_in_viewport()
    person.button("Pause the oracle").click()
    person.page.wait_for_timeout(500)
    paused_at = person.paid()
    person.page.wait_for_timeout(2500)
    assert person.paid() == paused_at


@pytest.mark.parametrize("task", ["validate_nested_objects", *catalogue.groups()["incidents"]])
def test_a_single_turn_is_won_with_one_answer(visitor, task):
    scenario = {"task_name": task, "seed": 4, "difficulty": 2, "mode": "single_turn"}
    (action,), person = answers(**scenario), visitor().open(**scenario)
    for violation in action.get("violations", ()):
        person.page.get_by_label("Field path").fill(violation["field_path"])
        person.page.get_by_label("Violation type").select_option(violation["violation_type"])
        person.button("Add to the list").click()
    for name in action.get("affected_services", ()):
        person.node(name).click()
    if "spec_patch" in action:
        person.page.get_by_label("Strategy").select_option(action["fix_strategy"])
        person.page.get_by_label("Patch", exact=True).fill(json.dumps(action["spec_patch"]))
    person.page.locator("#form .primary").click()
    expect(person.page.locator("#move-title")).to_have_text("Perfect")
    assert (person.paid(), person.debrief("missed")) == ((1, 1.0), set())


def test_the_first_screen_has_the_readmes_figures_and_docs_loads_from_this_host(visitor, server):
    person = visitor().open()
    expect(person.page.locator(".headlines")).to_be_in_viewport()
    readme = (Path(STATIC_DIR).parents[2] / "README.md").read_text()
    figures = person.page.locator(".headlines b").all_text_contents()
    assert figures and all(figure in readme for figure in figures)
    person.page.goto(f"{server}/docs")
    expect(person.page.locator(".opblock-summary-path").first).to_be_visible()
