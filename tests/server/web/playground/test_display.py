"""What the page shows: all that a player needs, legibly, and only ever as text."""

import functools
import itertools
import re
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from api_contract_validator.contracts.paths import place
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.families.incidents.oracle import working_fixes

from .visitor import PHONE, answers, observe

pytestmark = pytest.mark.slow
expect = pytest.importorskip("playwright.sync_api").expect

DETECTION = catalogue.groups()["detection"]
HOSTILE = "<img src=x onerror=alert(1)></script><b id='planted'>&amp;"
BOXES = """elements => Object.fromEntries(elements.map(element => {
    const {left, right, top, bottom} = element.getBoundingClientRect();
    const clipped = element.scrollWidth > element.clientWidth;
    return [element.dataset.name, {left, right, top, bottom, clipped}];
}))"""


@pytest.mark.parametrize("task", DETECTION)
def test_every_violation_has_a_place_to_click(visitor, task):
    person = visitor()
    for seed, difficulty in enumerate((1, 2, 3, 4, 5, 5)):
        scenario = {"task_name": task, "seed": seed, "difficulty": difficulty}
        places = person.open(**scenario).page.locator("[data-path]")
        shown = set(map(place, places.evaluate_all("all => all.map(each => each.dataset.path)")))
        for report in answers(**scenario)[:-1]:
            # A missing field is clicked in the contract, whose rows have no indexes.
            path = report["field_path"]
            assert {place(path), place(re.sub(r"\[\d+\]", "[]", path))} & shown, (scenario, path)


def test_a_contract_row_under_an_array_offers_a_choice_of_item(visitor):
    item = {"type": "object", "properties": {"sku": {"type": "string"}}}
    schema = {"type": "object", "properties": {"items": {"type": "array", "items": item}}}
    operation = {"requestBody": {"content": {"application/json": {"schema": schema}}}}

    def show_two_items(route):
        result = route.fetch().json()
        result["observation"]["api_spec"] = {"paths": {"/orders": {"post": operation}}}
        result["observation"]["payload"] = {"items": [{"sku": "a"}, {}]}
        route.fulfill(json=result)

    person = visitor()
    person.page.route("**/reset", show_two_items)
    page = person.open(task_name="validate_nested_objects").page
    expect(page.locator(".payload .index")).to_have_text(["[0]", "[1]"])
    page.locator('.contract [data-path="items[].sku"]').click()
    expect(page.get_by_label("Field path")).to_have_value("")
    page.get_by_role("group", name="Which item?").get_by_text("items[1].sku").click()
    expect(page.get_by_label("Field path")).to_have_value("items[1].sku")


def test_the_draft_of_a_right_strategy_passes(visitor):
    page = visitor().open().page
    draft = """async ([strategy, graph]) =>
        (await import("/static/js/strategies.js")).STRATEGIES[strategy].draft(graph)"""
    tried = set()
    for seed, difficulty in itertools.product(range(12), (1, 3, 5)):
        scenario = {"task": "propose_backward_compat_fix", "seed": seed, "difficulty": difficulty}
        episode = catalogue.start(scenario)
        seen = episode.observation()
        for strategy in working_fixes(seen).keys() - {"consumer_patch"}:
            patch = page.evaluate(draft, [strategy, seen["service_graph"]])
            fix = {"action_type": "propose_fix", "fix_strategy": strategy, "spec_patch": patch}
            assert referee.play(episode, fix).perfect, (scenario, fix)
            tried.add(strategy)
    assert len(tried) == 4  # the fixed incident of seed 1 alone has all four


def feeds_of(observation):
    return {
        (feed["service"], consumer["name"])
        for consumer in observation["service_graph"]["consumers"]
        for feed in consumer["spec_excerpt"].get("feeds", ())
    }


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_a_large_graph_has_no_overlap_and_its_feeds_run_rightwards(visitor, device):
    person = visitor(**device)
    scenario = {"task_name": "trace_downstream_blast_radius", "difficulty": 5}
    seeds = (seed for seed in range(100) if feeds_of(observe(**scenario, seed=seed)))
    for seed in (next(seeds), next(seeds), next(seeds)):
        seen = person.open(**scenario, seed=seed).observation()
        boxes = person.page.locator(".node").evaluate_all(BOXES)
        assert len(boxes) == len(seen["service_graph"]["consumers"])
        assert not any(box["clipped"] for box in boxes.values())
        for a, b in itertools.combinations(boxes.values(), 2):
            apart = a["right"] <= b["left"] or b["right"] <= a["left"]
            assert apart or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
        feeds = feeds_of(seen)
        assert feeds and all(boxes[a]["right"] < boxes[b]["left"] for a, b in feeds)
        expect(person.page.locator('path[data-feed="true"]')).to_have_count(len(feeds))
        assert person.clipped_edges() == []


def test_no_task_is_wider_than_a_phone(visitor, sandbox):
    person = visitor(**PHONE)
    for task in catalogue.tasks():
        person.open(task_name=task, seed=2, difficulty=5)
        width = person.page.evaluate("document.documentElement.scrollWidth")
        assert width == PHONE["viewport"]["width"], task
    person.button("More").click()
    expect(person.page.locator("[name=task_name]")).to_be_visible()


def with_markup(value):
    """The JSON value with markup at the end of every string, and in the names of its fields."""
    if isinstance(value, str):
        return value + HOSTILE
    if isinstance(value, list):
        return [with_markup(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {key: item if key == "$ref" else with_markup(item) for key, item in value.items()}
    for holder in ("properties", "reads"):
        if isinstance(fields.get(holder), dict):
            fields[holder][HOSTILE] = {"type": HOSTILE}
    return fields


@pytest.mark.parametrize(
    "task",
    [
        "validate_cross_field_constraints",
        "detect_breaking_changes",
        "multi_service_cascade_fix",
        "request-schema",
        "review_pull_request",
    ],
)
def test_a_hostile_scenario_stays_text(visitor, open_server, task, request):
    if task in catalogue.groups()["debugging"]:
        request.getfixturevalue("sandbox")

    def add_markup(route):
        result = route.fetch().json()
        seen = result["observation"]
        kept = {key: seen[key] for key in ("episode_id", "task_name", "phase")}
        route.fulfill(json={**result, "observation": {**with_markup(seen), **kept}})

    def add_to_the_files(route):
        route.fulfill(json={"files": {**with_markup(route.fetch().json()["files"]), HOSTILE: ""}})

    # Without the policy, so that it is the page's own code that is tested.
    person = visitor(open_server, bypass_csp=True)
    person.page.route(re.compile("/(reset|step)$"), add_markup)
    person.page.route("**/playground/repository", add_to_the_files)
    person.open(task_name=task, seed=4, difficulty=4)
    person.step("One step")
    assert HOSTILE in person.text("#content") and HOSTILE in person.text("#log")
    expect(person.page.locator("main img, #planted")).to_have_count(0)


def test_a_hostile_link_or_report_stays_text(visitor):
    person = visitor(bypass_csp=True).open(task_name=HOSTILE)
    expect(person.page.locator("#scenario-problem")).to_contain_text("<img src=x")
    person.expect_failed_request("status of 422")
    person.button("Detect").click()
    person.page.get_by_label("Field path").fill(HOSTILE)
    person.step("Report")
    assert HOSTILE in person.text("#log")
    expect(person.page.locator("img[src=x], #planted")).to_have_count(0)


def test_the_policy_refuses_markup_from_strings(visitor):
    person = visitor().open()
    attempt = "() => { try { document.body.innerHTML = '<b>' } catch (e) { return e.name } }"
    assert person.page.evaluate(attempt) == "TypeError"
    assert person.text("h1") == "Enterprise Contract Guardian"
    person.faults[:] = [fault for fault in person.faults if "TrustedHTML" not in fault]


def test_it_plays_inside_another_origins_sandboxed_frame(visitor, server, tmp_path):
    (tmp_path / "index.html").write_text(
        f'<link rel="icon" href="data:,"><iframe src="{server}/web" width="1200" height="650" '
        'sandbox="allow-forms allow-modals allow-popups allow-same-origin allow-scripts"></iframe>'
    )
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        page = visitor().page
        page.goto(f"http://127.0.0.1:{host.server_port}/")
        host.shutdown()
    frame = page.frame_locator("iframe")
    frame.locator('.node[data-name="OrdersService"]').click()
    frame.get_by_role("button", name="Flag 1 consumer").click()
    expect(frame.locator("#steps")).to_have_text("1 / 40")
