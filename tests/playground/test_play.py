"""Whole episodes in headless Chromium, played as a visitor plays them."""

import json
import subprocess
import sys

import pytest

from api_contract_validator.debugging.catalogue import load_project
from api_contract_validator.debugging.patches import apply_patch

from .serving import running_server
from .visitor import PHONE, answers

pytestmark = pytest.mark.slow
expect = pytest.importorskip("playwright.sync_api").expect

CASCADE = {"task_name": "multi_service_cascade_fix", "seed": 1}
AFFECTED = ("OrdersService", "BillingService", "NotificationsService")


def test_two_visitors_at_one_address_each_finish_their_own_detection(visitor):
    scenarios = [{"task_name": "find_type_mismatches", "seed": seed} for seed in (3, 4)]
    people = [visitor().open(**scenarios[0]), visitor(**PHONE).open(**scenarios[1])]
    for reports in zip(*(answers(**scenario)[:-1] for scenario in scenarios), strict=True):
        for person, report in zip(people, reports, strict=True):
            person.report(report)
            assert person.last_signals() == ["correct_violation+1.00"]
    for person in people:
        person.step("Finish")
        assert person.text("#move-title") == "Perfect"
        assert (person.text("#steps"), person.text("#return")) == ("5 / 10", "+4.50")
        expect(person.page.locator(".findings li")).to_have_count(4)


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_the_cascade_colours_the_graph_as_it_is_traced_and_fixed(visitor, device):
    person = visitor(**device).open()  # the landing scenario
    for name in ("OrdersService", "AnalyticsETL"):
        person.node(name).click()
    person.step("Flag 2 consumers")
    assert person.last_signals() == [
        "consumer_traced+0.80",
        "consumer_missed\N{MINUS SIGN}1.00",
        "false_flag\N{MINUS SIGN}0.40",
    ]
    expect(person.node("OrdersService")).to_have_attribute("data-tone", "bad")
    expect(person.node("AnalyticsETL")).to_contain_text("false alarm")
    expect(person.node("BillingService")).to_have_attribute("data-tone", "")

    person.node("BillingService").click()
    person.page.get_by_label("Flag NotificationsService").check()
    person.step("Flag 2 consumers")

    person.node("OrdersService").click()
    patch = person.page.get_by_label("Patch", exact=True)
    assert json.loads(patch.input_value()) == {"consumers_to_migrate": ["OrdersService"]}
    person.step("Replay the consumers")
    expect(person.node("OrdersService")).to_contain_text("still breaks")
    expect(person.page.locator(".consumer .problem:visible")).to_have_count(3)

    patch.fill("{")
    person.button("Replay the consumers").click()
    expect(person.page.locator("#move-problem")).to_contain_text("not valid JSON")

    person.page.get_by_label("Strategy").select_option("field_alias")
    person.step("Replay the consumers")
    assert (person.text("#move-title"), person.text("#steps")) == ("Episode over", "4 / 40")
    for name in AFFECTED:
        expect(person.node(name)).to_contain_text("fixed")
    expect(person.page.locator('.band path[data-tone="good"]')).to_have_count(4)


def test_editing_the_files_repairs_a_debugging_task(visitor, sandbox):
    project = load_project("pagination-error")
    person = visitor().open(task_name=project.name)
    person.button("Run tests").click()
    expect(person.page.locator("#move-problem")).to_contain_text("There is no diff yet")
    person.button("tests/test_public.py").click()
    expect(person.page.locator(".sheet textarea")).not_to_be_editable()

    for path, text in apply_patch(project.files, project.reference_patch).items():
        if text != project.files[path]:
            person.button(path).click()
            person.page.get_by_role("textbox", name=path).fill(text)
            expect(person.page.locator(".diff")).to_contain_text(f"+++ b/{path}")
    person.step("Run tests")
    expect(person.page.locator(".badge.good")).to_have_count(1)
    assert person.text("#return") == "0.00"
    person.step("Submit")
    assert person.last_signals() == ["tests_passed+1.00"]
    assert person.text("#move-title") == "Perfect"

    person.button("Next scenario").click()
    expect(person.page.locator("[name=task_name]")).to_have_value("database-transaction")


@pytest.mark.parametrize(
    "task", ["detect_breaking_changes", "multi_service_cascade_fix", "cache-defect"]
)
def test_the_oracle_plays_to_the_end(visitor, task, request):
    if task == "cache-defect":
        request.getfixturevalue("sandbox")
    person = visitor().open(task_name=task, seed=2, difficulty=1)
    person.button("Watch the oracle play").click()
    expect(person.page.locator("#move-title")).to_have_text("Perfect")


def test_a_new_scenario_stops_the_oracle(visitor):
    person = visitor().open(task_name="validate_response_schema", seed=2)
    person.button("Watch the oracle play").click()
    person.page.locator("#log > li").first.wait_for()
    person.button("Trace and fix").click()
    expect(person.page.locator("#steps")).to_have_text("0 / 40")
    person.page.wait_for_timeout(2000)
    assert person.text("#steps") == "0 / 40"


def test_without_the_oracle_the_page_plays_on(visitor, tmp_path):
    person = visitor()
    with running_server(tmp_path, PLAYGROUND_ORACLE="off") as person.server:
        person.open()
        expect(person.button("Watch the oracle play")).to_be_hidden()
        person.step("Give up")
    person.button("Give up").click()
    expect(person.page.locator("#move-problem")).to_contain_text("cannot be reached")
    person.faults[:] = [fault for fault in person.faults if "ERR_CONNECTION_REFUSED" not in fault]


def test_a_link_reproduces_the_scenario(visitor):
    first = visitor(permissions=["clipboard-read", "clipboard-write"]).open()
    for name, value in (("task_name", "validate_auth_request"), ("difficulty", "4")):
        first.page.locator(f"[name={name}]").select_option(value)
    first.page.get_by_label("Split").select_option("eval")
    first.page.wait_for_url("**/*split=eval")
    first.page.get_by_label("Seed").fill("77")
    first.page.get_by_label("Seed").press("Enter")
    first.page.wait_for_url("**/?task_name=validate_auth_request&seed=77&difficulty=4&split=eval")
    first.button("Copy link").click()

    second = visitor()
    second.page.goto(first.page.evaluate("navigator.clipboard.readText()"))
    assert second.text(".payload") == first.text(".payload")
    ids = {json.loads(person.text("#observation"))["episode_id"] for person in (first, second)}
    assert len(ids) == 2


def test_a_seed_that_would_be_rounded_is_refused(visitor):
    person = visitor().open(seed=2**53 + 1)
    expect(person.page.locator("#scenario-problem")).to_contain_text("seed must be a whole number")


def test_the_copied_code_replays_the_episode(visitor, tmp_path):
    hostile = 'it\'s "$(touch made)" `touch made` \\n \N{FIRE}'
    person = visitor(permissions=["clipboard-read", "clipboard-write"])
    person.open(task_name="find_type_mismatches", seed=3)
    person.report(answers(task_name="find_type_mismatches", seed=3)[0])
    person.page.get_by_label("Field path").fill(hostile)
    person.step("Report")
    feedback = person.text("#latest span:last-child")

    def run(language, *interpreter):
        person.button(language).click()
        person.page.locator("#copy-code").click()
        code = person.page.evaluate("navigator.clipboard.readText()")
        return subprocess.check_output([*interpreter, "-c", code], cwd=tmp_path, text=True)

    replies = run("curl", "sh")
    last = json.loads(replies[replies.rindex('{"observation"') :])["observation"]
    assert (last["step_count"], last["feedback"], last["violations_remaining"]) == (2, feedback, 3)
    assert run("Python", sys.executable) == f"-0.3 {feedback}\n"
    assert not list(tmp_path.iterdir())


def test_the_keyboard_alone_plays_the_cascade(visitor):
    person = visitor().open(**CASCADE)
    keyboard = person.page.keyboard

    def reach(target, key="Tab"):
        for _ in range(40):
            if target.evaluate("element => element === document.activeElement"):
                return
            keyboard.press(key)
        pytest.fail(f"{key} never reaches {target}")

    reach(person.node("OrdersService"))
    for name in AFFECTED:
        reach(person.node(name), "ArrowRight")
        keyboard.press("Space")
    reach(person.button("Flag 3 consumers"))
    keyboard.press("Enter")
    expect(person.page.locator("#move-title")).to_have_text("Propose a fix")
    expect(person.page.locator("#move")).to_be_focused()
    reach(person.button("Replay the consumers"))
    keyboard.press("Enter")
    expect(person.page.locator("#move-title")).to_have_text("Perfect")


def test_a_field_picked_by_keyboard_leads_to_the_form(visitor):
    person = visitor().open(task_name="find_type_mismatches", seed=3)
    fields = person.page.locator(".payload button")
    fields.first.focus()
    person.page.keyboard.press("ArrowDown")
    person.page.keyboard.press("Enter")
    picked = fields.nth(1).get_attribute("data-path")
    expect(person.page.get_by_label("Field path")).to_have_value(picked)
    expect(person.page.get_by_label("Violation type")).to_be_focused()
