"""The playground's routes, without a browser."""

import logging
import re

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from api_contract_validator.debugging.catalogue import load_project
from api_contract_validator.debugging.patches import MAX_PATCH_BYTES, apply_patch
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.web import guards, page
from api_contract_validator.server.web.settings import Settings

QUESTION = {"scenario": {"task_name": "cache-defect", "seed": 7}, "phase": "debugging"}


@pytest.fixture
def connect(monkeypatch):
    def client(oracle=""):
        monkeypatch.setenv("PLAYGROUND_ORACLE", oracle)
        app = FastAPI()
        page.install(app)
        guards.install(app, Settings())
        return TestClient(app)

    return client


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
    text = "".join(path.read_text("utf-8") for path in page.STATIC_DIR.rglob("*.*"))
    assert set(re.findall(r"https?://[^\s\"']+", text)) == {"http://www.w3.org/2000/svg"}


def test_nothing_outside_the_static_folder_is_served(connect):
    assert connect().get("/static/%2e%2e/page.py").status_code == 404


@pytest.mark.parametrize("task", catalogue.CONTRACT_TASKS)
def test_the_oracle_route_plays_a_perfect_episode(connect, task):
    client, scenario = connect(), {"task_name": task, "seed": 11, "difficulty": 2}
    episode = catalogue.start(scenario)
    while not episode.done:
        seen = episode.observation()
        found = [violation["field_path"] for violation in seen["violations_found"]]
        question = {"scenario": scenario, "phase": seen["phase"], "found": found}
        advice = client.post("/playground/oracle", json=question).json()
        episode = referee.play(episode, advice["action"])
    assert episode.perfect


def test_each_answer_is_logged_as_a_warning(connect, caplog):
    connect().post("/playground/oracle", json=QUESTION).raise_for_status()
    [record] = [record for record in caplog.records if record.name == page.__name__]
    assert record.levelno == logging.WARNING
    assert '"testclient": task_name=cache-defect seed=7' in record.getMessage()


@pytest.mark.parametrize("word", ["off", "OFF", "0", "false", "no"])
def test_the_oracle_can_be_switched_off(connect, word):
    client = connect(word)
    assert client.post("/playground/oracle", json=QUESTION).status_code == 404
    assert client.get("/playground/setup").json()["oracle"] is False


def test_a_misspelt_switch_does_not_leave_the_oracle_on(connect):
    with pytest.raises(ValueError, match="PLAYGROUND_ORACLE: must be on or off"):
        connect("of")


@pytest.mark.parametrize("task", catalogue.DEBUGGING_TASKS)
def test_edits_become_a_diff_that_reproduces_them(connect, task):
    project = load_project(task)
    wanted = apply_patch(project.files, project.reference_patch)
    edits = {path: text for path, text in wanted.items() if text != project.files[path]}
    answer = connect().post("/playground/diff", json={"task_name": task, "files": edits})
    assert apply_patch(project.files, answer.json()["patch"]) == wanted


def edit(path, text):
    return {"task_name": "cache-defect", "files": {path: text}}


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("oracle", {}, 422, "scenario"),
        ("oracle", {**QUESTION, "phase": "tracing"}, 422, "phase must be debugging"),
        ("oracle", {**QUESTION, "found": [[]]}, 422, "found"),
        ("oracle", {**QUESTION, "scenario": {"seed": -1}}, 422, "seed must be"),
        ("diff", {"task_name": "../server", "files": {}}, 422, "no debugging task"),
        ("diff", edit("tests/test_public.py", ""), 422, "not a file that can be edited"),
        ("diff", edit("app/cache.py", None), 422, "valid string"),
        ("diff", edit("app/cache.py", "\n" * (MAX_PATCH_BYTES + 1)), 413, "limit of 64 KiB"),
    ],
)
def test_a_faulty_question_is_refused_with_the_cause(connect, route, body, status, cause):
    response = connect().post(f"/playground/{route}", json=body)
    assert response.status_code == status
    assert cause in response.json()["detail"]
