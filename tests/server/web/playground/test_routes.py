"""The playground's routes, without a browser."""

import itertools
import logging
import re

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from api_contract_validator.debugging.patches import MAX_PATCH_BYTES, apply_patch
from api_contract_validator.debugging.projects import load_project
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.core.options import DIFFICULTIES
from api_contract_validator.server.core.registry import Registry
from api_contract_validator.server.web import guards, page, page_answers
from api_contract_validator.server.web.settings import Settings

from .outside_family import FAMILY

QUESTION = {"scenario": {"task_name": "cache-defect", "seed": 7}}
DEMO = {"task_name": "find_type_mismatches", "seed": 7, "split": "demo"}


@pytest.fixture
def connect(monkeypatch):
    def client(oracle=""):
        monkeypatch.setenv("PLAYGROUND_ORACLE", oracle)
        app, settings = FastAPI(), Settings()
        page.install(app, settings.playground_oracle)
        guards.install(app, settings)
        return TestClient(app)

    return client


@pytest.fixture
def outside_family(monkeypatch):
    registry = Registry([*catalogue.registry().families, FAMILY])
    monkeypatch.setattr(catalogue, "registry", lambda: registry)


def ask(client, scenario, **rest):
    return client.post("/playground/oracle", json={"scenario": scenario, **rest})


def test_every_file_is_served_under_the_policy(connect):
    client = connect()
    files = [path.relative_to(page.STATIC_DIR) for path in page.STATIC_DIR.rglob("*.*")]
    for route in ("/", *(f"/static/{path.as_posix()}" for path in files)):
        response = client.get(route)
        policy = response.headers["content-security-policy"]
        assert response.status_code == 200
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert "x-frame-options" not in response.headers


def test_no_file_names_another_host():
    """The libraries name their makers' sites. The browser tests show that nothing is loaded."""
    own = (path for path in page.STATIC_DIR.rglob("*.*") if path.parent.name != "vendor")
    text = "".join(path.read_text("utf-8") for path in own)
    assert set(re.findall(r"https?://[^\s\"']+", text)) == {"http://www.w3.org/2000/svg"}


def test_nothing_outside_the_static_folder_is_served(connect):
    assert connect().get("/static/%2e%2e/page.py").status_code == 404


def test_no_file_names_a_task():
    text = "".join(path.read_text("utf-8") for path in page.STATIC_DIR.rglob("*.*"))
    assert [name for name in catalogue.tasks() if name in text] == []


@pytest.mark.parametrize("task", [*catalogue.groups()["contract"], "count_on"])
def test_the_oracle_route_plays_a_perfect_episode(connect, outside_family, task, caplog):
    client, scenario = connect(), {**DEMO, "task_name": task, "difficulty": 2}
    episode, actions = catalogue.start(scenario), []
    while not episode.done:
        actions.append(ask(client, scenario, actions=actions).json()["action"])
        episode = referee.play(episode, actions[-1])
    assert episode.perfect
    assert not [record for record in caplog.records if record.name == page_answers.__name__]


@pytest.mark.parametrize("task", catalogue.tasks())
@pytest.mark.parametrize("split", ["train", "eval"])
def test_no_way_of_asking_answers_for_train_or_eval(connect, task, split):
    client, live = connect(), {"task_name": task, "seed": 7, "split": split, "episode_id": "live"}
    withheld = [
        ask(client, live),
        ask(client, live, actions=[{"field_path": "HINT", "split": "demo"}]),
        ask(client, {**live, "split": None}),
        ask(client, {**live, "seed": None}),
        ask(client, {**live, "reward_mode": "final"}),
        ask(client, {"task": task, "seed": 7}),
        ask(client, {"task_id": task, "seed": 7, "split": split}),
        ask(client, {"episode_id": "live"}),
        client.post("/playground/explain", json={"scenario": live}),
        client.post("/playground/oracle?split=demo", json={"scenario": live}),
    ]
    assert {(each.status_code, each.json()["code"]) for each in withheld} == {
        (403, "ANSWER_WITHHELD")
    }
    seen, demo = catalogue.start(live).observation(), {**live, "split": "demo"}
    faulty = [
        ask(client, live, split="demo"),
        ask(client, demo, observation=seen),
        ask(client, {**demo, "payload": seen["payload"]}),
        ask(client, {**demo, "spec": "lockers"}),
        *(ask(client, {**live, "split": odd}) for odd in ("DEMO", "demo ", "", ["demo", split])),
    ]
    assert {each.status_code for each in faulty} == {422}


@pytest.mark.parametrize("task", catalogue.groups()["contract"])
def test_demo_shares_only_the_fixed_incidents_with_other_splits(task):
    def scenes(split):
        return {
            catalogue.start(
                {"task_name": task, "seed": seed, "difficulty": level, "split": split}
            ).phase.scene: (seed, level)
            for seed, level in itertools.product(range(3), DIFFICULTIES)
        }

    demo = scenes("demo")
    fixed = {(0, 3), (1, 3)} if task in catalogue.groups()["incidents"] else set()
    assert {demo[scene] for scene in scenes("train") if scene in demo} == fixed
    assert not demo.keys() & scenes("eval").keys()


@pytest.mark.parametrize("task", [*catalogue.groups()["debugging"], "count_ignoring_the_split"])
def test_a_problem_that_is_the_same_in_eval_is_withheld_in_demo(connect, outside_family, task):
    scenario = {**DEMO, "task_name": task}
    refusal = ask(connect(), scenario)
    assert refusal.status_code == 403 and "PLAYGROUND_ORACLE=on" in refusal.json()["detail"]
    assert ask(connect("on"), scenario).json()["action"]


def test_the_oracle_route_runs_no_code(connect):
    project = load_project("cache-defect")
    fix = {"action_type": "submit_patch", "patch": project.reference_patch}
    # Had it been graded, the fix would have ended the episode.
    answer = ask(connect("on"), QUESTION["scenario"], actions=[fix]).json()
    assert answer["action"] == fix
    assert {**project.files, **answer["files"]} == apply_patch(project.files, fix["patch"])


def test_an_answer_outside_the_default_scope_is_logged_as_a_warning(connect, caplog):
    connect("on").post("/playground/oracle", json=QUESTION).raise_for_status()
    [record] = [record for record in caplog.records if record.name == page_answers.__name__]
    assert record.levelno == logging.WARNING
    assert '"testclient": task_name=cache-defect seed=7' in record.getMessage()


@pytest.mark.parametrize("word", ["off", "OFF", "0", "false", "no"])
def test_the_oracle_can_be_switched_off(connect, word):
    client = connect(word)
    assert ask(client, DEMO).status_code == 404
    assert client.post("/playground/explain", json={"scenario": DEMO}).status_code == 404
    families = client.get("/playground/setup").json()["families"]
    assert not any(family["oracle_splits"] for family in families)


def test_a_misspelt_switch_does_not_leave_the_oracle_on(connect):
    with pytest.raises(ValueError, match="must be demo, on or off"):
        connect("of")


@pytest.mark.parametrize("task", catalogue.groups()["debugging"])
def test_edits_become_a_diff_that_reproduces_them(connect, task):
    project = load_project(task)
    wanted = apply_patch(project.files, project.reference_patch)
    edits = {path: text for path, text in wanted.items() if text != project.files[path]}
    answer = connect().post("/playground/diff", json={"scenario": {"task": task}, "files": edits})
    assert apply_patch(project.files, answer.json()["patch"]) == wanted


def edit(path, text):
    return {**QUESTION, "files": {path: text}}


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("oracle", {}, 422, "scenario"),
        ("oracle", {"scenario": DEMO, "actions": [{"field_path": "DONE"}]}, 422, "no move is left"),
        ("oracle", {"scenario": DEMO, "actions": [[]]}, 422, "actions"),
        ("oracle", {**QUESTION, "scenario": {"seed": -1}}, 422, "seed must be"),
        ("diff", {"scenario": DEMO, "files": {}}, 422, "has no files"),
        ("fix", {"scenario": DEMO, "fix_strategy": "", "spec_patch": {}}, 422, "takes no fix"),
        ("explain", {"scenario": {**DEMO, "split": "eval"}}, 403, "outside the demo split"),
        ("diff", edit("app/cache.py", None), 422, "valid string"),
        ("diff", edit("app/cache.py", "\n" * (MAX_PATCH_BYTES + 1)), 413, "limit of 64 KiB"),
    ],
)
def test_a_faulty_question_is_refused_with_the_cause(connect, route, body, status, cause):
    response = connect().post(f"/playground/{route}", json=body)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_a_caller_may_give_its_phase_and_findings_in_place_of_its_actions(connect):
    def ask(task, **standing):
        scenario = {"task_name": task, "seed": 1, "split": "demo"}
        question = {"scenario": scenario, **standing}
        return connect().post("/playground/oracle", json=question)

    first = ask("find_type_mismatches", phase="detection").json()["action"]
    later = ask("find_type_mismatches", phase="detection", found=[first["field_path"]])
    assert later.json()["action"] != first
    fix = ask("multi_service_cascade_fix", phase="fix_proposal").json()["action"]
    assert fix["action_type"] == "propose_fix"
    assert ask("multi_service_cascade_fix", phase="detection").status_code == 422
