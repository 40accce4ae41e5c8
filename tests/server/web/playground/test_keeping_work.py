"""No edit, draft or paid step is lost, whatever is clicked and whatever the server does."""

import json

import pytest

from api_contract_validator.server import catalogue, referee, rubric

from .visitor import PHONE, answers

pytestmark = pytest.mark.slow
expect = pytest.importorskip("playwright.sync_api").expect

FIX = {"task_name": "propose_backward_compat_fix", "seed": 1}
DETECTION = {"task_name": "find_type_mismatches", "seed": 3}


def test_each_strategy_keeps_its_own_patch(visitor):
    person = visitor().open(**FIX)
    patch, strategy = (
        person.page.get_by_label("Patch", exact=True),
        person.page.get_by_label("Strategy"),
    )
    patch.fill('{"aliases": {"half')
    person.node("OrdersService").click()
    strategy.select_option("dual_write")
    person.page.reload()
    strategy.select_option("field_alias")
    expect(patch).to_have_value('{"aliases": {"half')
    strategy.select_option("consumer_patch")
    expect(patch).to_have_value('{"consumers_to_migrate": ["OrdersService"]}')


def test_no_draft_that_is_malformed_can_be_sent(visitor):
    person, refused = visitor(), 0
    for seed, difficulty in ((0, 3), (2, 1), (3, 4)):
        scenario = {**FIX, "seed": seed, "difficulty": difficulty, "split": "demo"}
        person.open(**scenario)
        for option in person.page.locator("[name=fix_strategy] option").all_text_contents():
            person.page.get_by_label("Strategy").select_option(option)
            patch = json.loads(person.page.get_by_label("Patch", exact=True).input_value())
            action = {"action_type": "propose_fix", "fix_strategy": option, "spec_patch": patch}
            after = referee.play(catalogue.start(scenario), action)
            if after.error or rubric.MALFORMED_PATCH in after.signals:
                refused += 1
                expect(person.button("Replay the consumers")).to_be_disabled()
                expect(person.page.locator("#patch-fault")).to_be_visible()
    assert refused and person.paid() == (0, 0)


def test_typing_a_patch_on_a_narrow_screen_leaves_the_page_still(visitor):
    page = visitor(**PHONE).open(**FIX).page
    page.get_by_label("Patch", exact=True).click()
    before = page.evaluate("scrollY")
    page.keyboard.type("          ", delay=20)
    assert page.evaluate("scrollY") == before


def test_edits_outlive_a_restart_another_task_the_oracle_and_a_reload(
    visitor, sandbox, open_server
):
    person = visitor(open_server).open(task_name="pagination-error")
    editor = person.page.get_by_role("textbox", name="app/paging.py")
    devtools = person.page.context.new_cdp_session(person.page)
    for is_composed in (False, True):
        person.write("app/paging.py", "#\n")
        if is_composed:  # as by an input method
            composition = {"text": "a", "selectionStart": 1, "selectionEnd": 1}
            devtools.send("Input.imeSetComposition", composition)
        person.page.keyboard.insert_text("\na\n\nb")
        expect(editor.locator(".cm-line")).to_have_text(["#", "", "a", "", "b"])
    person.write("app/paging.py", "MINE = 1\n")
    for move in ("Run tests", "Submit"):
        person.step(move)
        expect(editor).to_have_text("MINE = 1")
    for restart in ("Play again", "Restart"):
        episode_id = person.observation()["episode_id"]
        person.button(restart).click()
        expect(person.page.locator("#observation")).not_to_contain_text(episode_id)
        expect(editor).to_have_text("MINE = 1")
    person.button("Debug").click()
    expect(editor).to_have_text("MINE = 1")
    person.button("Watch the oracle play").click()
    expect(person.page.locator("#move-title")).to_have_text("Perfect")
    person.button("Detect").click()
    person.page.locator(".payload").wait_for()
    person.button("Debug").click()
    expect(editor).to_have_text("MINE = 1")
    person.page.reload()
    expect(editor).to_have_text("MINE = 1")


def test_running_tests_on_the_last_step_asks_first(visitor, sandbox):
    person = visitor().open(task_name="pagination-error")
    for _ in range(9):
        person.step("Run tests")
    asked = []
    person.page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    person.button("Run tests").click()
    person.page.wait_for_timeout(500)
    assert "last step" in asked[0] and person.paid()[0] == 9


def test_a_double_click_is_one_action(visitor):
    person = visitor().open(**DETECTION)
    for steps, label in enumerate(("Hint (\N{MINUS SIGN}0.50)", "Finish"), 1):
        person.button(label).dblclick(delay=120)
        person.page.wait_for_timeout(400)
        assert person.paid()[0] == steps
    assert person.text("#move-title") == "Not solved"


def test_a_reload_goes_on_with_the_episode_and_so_does_a_server_that_lost_it(visitor):
    first, second, *_ = answers(**DETECTION)
    person = visitor().open(**DETECTION)
    person.report(first)
    episode_id = person.observation()["episode_id"]
    person.page.reload()
    expect(person.page.locator("#return")).to_have_text("+1.00")
    assert person.observation()["episode_id"] == episode_id

    lost = {"detail": "There is no such episode.", "code": "NO_EPISODE"}
    person.page.route("**/step", lambda route: route.fulfill(status=404, json=lost), times=1)
    person.button("Finish").click()
    expect(person.page.locator("#move-problem")).to_contain_text("restarted")
    person.button("Carry on").click()
    expect(person.page.locator("#observation")).not_to_contain_text(episode_id)
    person.report(second)
    assert person.paid() == (2, 2.0)
    person.expect_failed_request("status of 404")


def test_a_good_link_is_retried_after_a_503_and_an_unknown_key_is_named(visitor, server):
    person = visitor()
    person.page.route("**/reset", lambda route: route.fulfill(status=503, body="Busy"), times=1)
    person.page.goto(f"{server}/?task_name=validate_auth_request&seed=9")
    person.button("Try again").click()
    expect(person.page.locator("#observation")).to_contain_text('"seed": 9')
    person.expect_failed_request("status of 503")

    person.open(task_name="validate_auth_request", level=5)
    expect(person.page.locator("#scenario-problem")).to_contain_text('the key "level"')
