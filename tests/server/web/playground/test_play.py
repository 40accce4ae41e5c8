"""Whole episodes in headless Chromium, played as a visitor plays them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from api_contract_validator.debugging.patches import apply_patch
from api_contract_validator.debugging.projects import load_project

from .serving import running_server
from .visitor import PHONE, answers, observe

pytestmark = pytest.mark.slow
expect = pytest.importorskip("playwright.sync_api").expect

CASCADE = {"task_name": "multi_service_cascade_fix", "seed": 1}
AFFECTED = ("OrdersService", "BillingService", "NotificationsService")


def test_two_visitors_at_one_address_each_finish_their_own_detection(visitor):
    scenarios = [{"task_name": "find_type_mismatches", "seed": seed} for seed in (3, 4)]
    people = [visitor().open(**scenarios[0]), visitor(**PHONE).open(**scenarios[1])]
    plans = [answers(**scenario)[:-1] for scenario in scenarios]
    for turn in range(max(map(len, plans))):
        for person, plan in zip(people, plans, strict=True):
            if turn < len(plan):
                person.report(plan[turn])
                assert person.last_signals() == ["correct_violation+1.00"]
    for person, plan in zip(people, plans, strict=True):
        person.step("Finish")
        assert person.text("#move-title") == "Perfect"
        assert person.paid() == (len(plan) + 1, float(person.text("#return")))
        expect(person.page.locator("#content .findings li")).to_have_count(len(plan))


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_the_cascade_colours_the_graph_as_it_is_traced_and_fixed(visitor, device):
    person = visitor(**device).open()  # the default scenario, a fixed incident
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
    expect(person.page.locator("#patch-fault")).to_contain_text("not valid JSON")
    expect(person.button("Replay the consumers")).to_be_disabled()

    person.page.get_by_label("Strategy").select_option("field_alias")
    person.step("Replay the consumers")
    assert (person.text("#move-title"), person.text("#steps")) == ("Not solved", "4 / 40")
    # The mistakes took the return below zero, though the goal was nearly reached.
    assert (person.text("#score"), person.text("#progress")) == ("0.01", "93%")
    for name in AFFECTED:
        expect(person.node(name)).to_contain_text("fixed")
    expect(person.page.locator('.diagram path[data-tone="good"]')).to_have_count(4)


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_editing_the_files_repairs_a_debugging_task(visitor, sandbox, device):
    project = load_project("pagination-error")
    person = visitor(**device).open(task_name=project.name)
    person.step("Run tests")
    expect(person.page.get_by_text("FAILED test_first_page")).to_have_count(2)  # one is in the JSON
    expect(person.page.locator("#content pre", has_text="last response")).to_be_in_viewport()
    expect(person.open_file("tests/test_public.py")).to_have_attribute("aria-readonly", "true")

    for path, text in apply_patch(project.files, project.reference_patch).items():
        if text != project.files[path]:
            person.write(path, text)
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
    server = request.getfixturevalue("open_server" if task == "cache-defect" else "server")
    person = visitor(server).open(task_name=task, seed=2, difficulty=1)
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
        expect(person.page.locator("#no-oracle")).to_contain_text("switched off")
        person.step("Skip to the fix")
    person.button("Give up").click()
    expect(person.page.locator("#move-problem")).to_contain_text("cannot be reached")
    person.expect_failed_request("ERR_CONNECTION_REFUSED")


def test_a_line_says_why_the_oracle_is_not_offered(visitor):
    person = visitor().open()
    reason, button = person.page.locator("#no-oracle"), person.button("One step")
    assert person.observation()["split"] == "demo"
    expect(button).to_be_visible()
    expect(reason).to_be_hidden()

    person.button("Debug").click()
    expect(reason).to_contain_text("does not play this task")
    expect(button).to_be_hidden()
    person.button("Detect").click()
    expect(button).to_be_visible()
    person.page.get_by_label("Split").select_option("eval")
    expect(reason).to_contain_text("only the demo split")
    expect(button).to_be_hidden()


def test_a_link_to_the_train_split_opens_that_scenario(visitor):
    link = {"task_name": "find_type_mismatches", "seed": 5, "difficulty": 4, "split": "train"}
    shown, wanted = visitor().open(**link).observation(), observe(**link)
    assert all(shown[key] == wanted[key] for key in ("api_spec", "payload", *link))


@pytest.mark.parametrize("loss", ["reply", "request", "gateway"])
@pytest.mark.parametrize("next_press", ["Flag 3 consumers", "Skip to the fix"])
def test_after_a_lost_step_the_return_shown_is_what_was_paid(visitor, loss, next_press):
    def lose(route):
        if loss != "request":
            route.fetch()
        if loss == "gateway":
            route.fulfill(status=504, body="Gateway Timeout")
        else:
            route.abort()

    person = visitor()
    person.page.add_init_script("delete Crypto.prototype.randomUUID")  # as over plain HTTP
    person.open(**CASCADE).page.route("**/step", lose, times=1)
    for name in AFFECTED:
        person.node(name).click()
    person.button("Flag 3 consumers").click()
    problem = person.page.locator("#move-problem")
    expect(problem).to_be_visible()
    assert person.paid() == ((0, 0) if loss == "request" else (1, 2.4))

    person.step(next_press)
    assert (person.text("#return"), person.paid()) == ("+2.40", (1, 2.4))
    assert ("has not been played" in problem.text_content()) == (next_press == "Skip to the fix")
    person.step("Replay the consumers")
    assert (person.text("#return"), person.paid()) == ("+4.40", (2, 4.4))
    person.expect_failed_request("status of 504" if loss == "gateway" else "ERR_FAILED")


def test_an_action_that_is_repeated_after_its_reply_is_a_new_step(visitor):
    person = visitor().open(**CASCADE)
    person.step("Skip to the fix")
    person.node("OrdersService").click()
    person.step("Replay the consumers")
    person.step("Replay the consumers")
    assert person.paid()[0] == 3


def test_a_family_from_outside_gets_a_tab_and_a_plain_view(visitor, tmp_path):
    script = Path(__file__).with_name("outside_family.py")
    with running_server(tmp_path, (sys.executable, script)) as server:
        person = visitor(server).open()
        person.button("counting").click()
        box = person.page.get_by_label("Action as JSON")
        for text, cause in (("{", "not valid JSON"), ("[]", "must be a JSON object")):
            box.fill(text)
            person.button("Send").click()
            expect(person.page.locator("#move-problem")).to_contain_text(cause)
        number = person.observation()["numbers"][0]
        assert str(number) in person.text("#content")
        box.fill(json.dumps({"action_type": "say_number", "number": number}))
        person.step("Send")
        assert (person.text("#return"), person.text("#progress")) == ("+1.00", "50%")
        person.step("One step")
        assert person.text("#move-title") == "Perfect"

        person.open(task_name="count_ignoring_the_split")
        box.fill('{"from": 1, "two words": null}')
        person.step("Send")
        person.button("Python").click()
        replayed = subprocess.check_output([sys.executable, "-c", person.text("#code")], text=True)
        assert replayed == f"-0.2 {person.observation()['feedback']}\n"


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
    ids = {person.observation()["episode_id"] for person in (first, second)}
    assert len(ids) == 2


def test_a_bad_seed_is_refused_and_the_visitors_options_outlast_the_tabs(visitor, sandbox):
    person = visitor().open(seed=2**53 + 1)
    page, seed = person.page, person.page.get_by_label("Seed")
    expect(page.locator("#scenario-problem")).to_contain_text("seed must be a whole number")
    seed.fill("seven")
    person.button("Detect").click()
    expect(person.button("Trace and fix")).to_have_attribute("aria-pressed", "true")
    expect(seed).to_have_value("seven")

    person.open(**CASCADE, difficulty=1, mode="single_turn")
    seed.fill("77")
    for tab, mode in (("Workspace", ""), ("Debug", ""), ("Detect", "&mode=single_turn")):
        before = page.url
        person.button(tab).click()
        expect(page).not_to_have_url(before)
        assert page.url.endswith(f"&seed=77&difficulty=1&split=demo{mode}")

    held = []
    page.route("**/reset", lambda route: held.append(route), times=1)
    with page.expect_request("**/reset"):
        person.button("Trace and fix").click()
    seed.fill("78")
    held[0].continue_()
    expect(page.locator("[name=task_name]")).to_have_value(CASCADE["task_name"])
    expect(seed).to_have_value("78")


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

    for _ in range(2):  # The first run leaves its episode unfinished.
        replies = run("curl", "sh")
        assert replies.count('{"observation"') == 3, replies
        last = json.loads(replies[replies.rindex('{"observation"') :])["observation"]
        assert (last["step_count"], last["feedback"]) == (2, feedback)
        assert len(last["violations_found"]) == 1
    reward, said = run("Python", sys.executable).split(" ", 1)
    assert (float(reward) < 0, said) == (True, f"{feedback}\n")
    assert not list(tmp_path.iterdir())


def test_the_keyboard_alone_plays_the_cascade(visitor):
    person = visitor().open(**CASCADE)
    keyboard, reach = person.page.keyboard, person.reach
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
