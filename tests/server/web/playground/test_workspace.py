"""The workspace tasks in a browser."""

import pytest

from api_contract_validator.server.core.options import ResetOptions
from api_contract_validator.server.families.workspace.scenarios import built_for

from .visitor import LAPTOP, PHONE

pytestmark = pytest.mark.slow
expect = pytest.importorskip("playwright.sync_api").expect


def opened(visitor, task, difficulty=2, **device):
    scenario = {"task_name": task, "seed": 1, "difficulty": difficulty}
    return visitor(**device).open(**scenario), built_for(ResetOptions(**scenario, split="demo"))


def deploy(person, stage):
    for path, text in stage.files.items():
        person.write(path, text)
    for name in stage.services:
        if person.node(name).get_attribute("aria-pressed") != "true":
            person.node(name).click()
    person.page.locator("#form .primary").click()


def test_a_review_is_played_by_keyboard_and_its_debrief_shows_a_miss(visitor):
    person, built = opened(visitor, "review_pull_request", 3, **LAPTOP)
    choices = person.page.get_by_role("group", name="Choices").get_by_role("button")
    expect(choices).to_have_count(built.level.services)
    for control in (choices.first, person.button("Nothing breaks")):
        expect(control).to_be_in_viewport(ratio=1)
    for pressed in ("true", "false"):
        choices.first.click()
        expect(person.page.locator(".node").first).to_have_attribute("aria-pressed", pressed)
    person.button("Restart").focus()
    expect(person.page.locator(".diff ins").first).to_be_visible()
    keyboard, (found, missed, *_) = person.page.keyboard, built.victims
    person.reach(person.page.get_by_label("Search the files"))
    keyboard.type(built.company.subject.name)
    match = person.page.locator(".matches button").first
    person.reach(match)
    path = match.locator("small").text_content().partition(":")[0]
    keyboard.press("Enter")
    person.reach(person.page.get_by_role("textbox", name=path))
    person.reach(person.page.locator(".node").first)
    person.reach(person.node(found), "ArrowRight")
    keyboard.press("Space")
    person.reach(person.button("Flag 1 service"))
    keyboard.press("Enter")

    entry = person.page.locator(f'#report li[data-name="{missed}"]')
    for text in ("missed", "Request", "Expected", "Got"):
        expect(entry).to_contain_text(text)
    assert person.paid() == (1, pytest.approx(1 / len(built.victims)))
    assert person.clipped_edges() == []
    person.node(missed).hover()
    expect(person.page.locator('.services path[data-tone="far"]').first).to_be_attached()
    person.page.set_viewport_size(PHONE["viewport"])
    person.node(found).hover()
    assert person.clipped_edges() == []


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("task", ["repair_incident", "ship_breaking_change"])
def test_edits_and_deploys_win_the_episode(visitor, sandbox, task, device):
    person, built = opened(visitor, task, **device)
    for number, stage in enumerate(built.plan(), 1):
        deploy(person, stage)
        expect(person.page.locator("#log > li")).to_have_count(2 * number)
    expect(person.page.locator("#move-title")).to_have_text("Perfect")


def test_an_incident_shows_its_stage_its_request_and_the_versions_that_met(visitor, sandbox):
    person, built = opened(visitor, "ship_breaking_change")
    deploy(person, built.plan()[-1])
    expect(person.page.locator(".node", has_text="old + new").first).to_be_visible()
    expect(person.page.locator('.stages [data-tone="bad"]')).to_have_text(
        "Old and new side by side"
    )
    expect(person.page.locator(".node", has_text="incident")).to_have_count(1)
    expect(person.page.locator('.services path[data-tone="bad"]').first).to_be_attached()
    assert person.clipped_edges() == []
    for version in ("(deploy 1)", "(before the first deploy)"):
        expect(person.page.locator(".evidence")).to_contain_text(version)


def test_a_refused_deploy_and_a_bad_pattern_say_why_and_keep_the_edits(visitor, sandbox):
    person, built = opened(visitor, "repair_incident")
    manifest = f"services/{built.victims[0]}/service.yaml"
    person.write(manifest, "settings: [unclosed")
    person.button("Deploy 1 service").click()
    expect(person.page.locator("#move-problem")).to_contain_text("service.yaml cannot be read")
    person.page.get_by_label("Search the files").fill("(a)\\1")
    expect(person.page.locator(".search .problem")).to_contain_text("cannot be used")
    expect(person.page.get_by_role("textbox", name=manifest)).to_have_text("settings: [unclosed")
    person.page.once("dialog", lambda dialog: dialog.accept())
    person.button("Revert file").click()
    person.button("Run tests").click()
    expect(person.page.locator(".card", has_text="Tests of").locator(".badge")).to_have_text(
        "passed"
    )


def test_a_level_5_repository_is_searched_whole_and_the_oracle_ships_a_small_one(visitor, sandbox):
    person, built = opened(visitor, "repair_incident", 5)
    person.page.get_by_label("Search the files").fill(r"^frozen: (true|false)$")
    expect(person.page.locator(".matches button")).to_have_count(built.level.services)
    person.open(task_name="ship_breaking_change", seed=1, difficulty=1)
    person.button("Watch the oracle play").click()
    expect(person.page.locator("#move-title")).to_have_text("Perfect")


def test_a_failing_service_is_not_hidden_by_one_that_passes(visitor, sandbox):
    person, built = opened(visitor, "repair_incident")
    broken, sound, *_ = built.company.services
    person.write(f"services/{broken}/app.py", "def (")
    person.node(sound).click()
    person.button("Run tests").click()
    expect(person.page.locator("#latest")).to_contain_text("did not pass")
    expect(person.page.locator("#move")).to_have_attribute("aria-busy", "false")
    assert person.paid()[0] == 2


def test_an_edited_library_names_the_services_that_the_deploy_leaves_out(visitor, sandbox):
    person, built = opened(visitor, "repair_incident", 3)
    module = next(each for each in built.company.modules if getattr(each, "library", None))
    person.write(f"libs/{module.library}/__init__.py", "EDITED = True")
    note = person.page.locator("#library-note")
    expect(note).to_contain_text(module.service)
    person.node(module.service).click()
    expect(note).not_to_contain_text(module.service)
