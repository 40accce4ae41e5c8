import json
import shutil
import subprocess
import time

import pytest
from openenv.core.env_server.serialization import serialize_observation

from api_contract_validator import ValidatorEnvironment
from api_contract_validator.agents.oracle import oracle
from api_contract_validator.server import catalogue
from api_contract_validator.server.core.options import SCENARIO_VERSION

HINT = {"field_path": "HINT"}


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_curl_alone_plays_the_cascade(server, cascade):
    def curl(path, body=None):
        data = [] if body is None else ["-d", json.dumps(body)]
        command = ["curl", "-sS", "--fail", "--noproxy", "*", server.url + path, *data]
        return json.loads(subprocess.check_output(command))

    options, trace, alias = cascade
    assert curl("/reset", options)["observation"]["phase"] == "tracing"
    traced, fixed = curl("/step", {"action": trace}), curl("/step", alias)
    assert (traced["reward"], traced["done"]) == (2.4, False)
    assert (fixed["reward"], fixed["done"]) == (2.0, True)
    shown = {"step_count": 2, "total_reward": 4.4, "consumers_correctly_traced": 3, "score": 0.99}
    assert curl("/state").items() >= {**shown, "fix_validated": True}.items()


def serialised(observation):
    """Newer OpenEnv adds an empty `metadata`. Our wire is the same under every version."""
    reply = serialize_observation(observation)
    assert reply["observation"].pop("metadata", {}) == {}
    return reply


@pytest.mark.parametrize("task", catalogue.groups()["contract"])
def test_the_wire_carries_what_openenv_would_serialise(server, task):
    env, options = ValidatorEnvironment(), {"task_name": task, "seed": 5, "episode_id": task}
    expected = env.reset(**options)
    with server.session() as session:
        assert session.ask("reset", **options) == serialised(expected)
        assert server.http.post("/reset", json=options).json() == serialised(expected)
        while not expected.done:
            action = oracle(expected.model_dump())
            expected = env.step(action)
            assert session.ask("step", **action) == serialised(expected)
            assert server.step(task, action).json() == serialised(expected)
        assert session.ask("state") == server.state(task) == env.state.model_dump()
    assert expected.perfect


@pytest.mark.parametrize("body", [b"", b"{}", b'\xef\xbb\xbf{"seed": 3}\r\n'])
def test_reset_needs_no_options(server, body):
    reply = server.http.post("/reset", content=body).json()
    assert reply["observation"]["task_name"] == "find_type_mismatches"


def test_without_an_id_each_address_continues_its_own_latest(server):
    def from_(address, path, **body):
        return server.http.post(path, json=body, headers={"X-Forwarded-For": address})

    from_("192.0.2.1", "/reset", episode_id="older")
    from_("192.0.2.1", "/reset", episode_id="first")
    from_("192.0.2.2, 10.0.0.7", "/reset", episode_id="second")
    assert from_("192.0.2.1", "/step", **HINT).json()["observation"]["episode_id"] == "first"
    assert from_("192.0.2.2", "/step", **HINT).json()["observation"]["episode_id"] == "second"
    # A proxy appends the real address to whatever the client claimed.
    stranger = from_("192.0.2.1, 192.0.2.3", "/step", **HINT)
    assert stranger.status_code == 404
    assert "/reset" in stranger.json()["detail"]
    assert [server.state(name)["step_count"] for name in ("older", "first", "second")] == [0, 1, 1]


def test_the_id_may_stand_beside_a_bare_action_or_in_the_query(server):
    episode_id, _ = server.reset(), server.reset()
    server.http.post("/step", json={**HINT, "episode_id": episode_id})
    server.http.post(
        "/step", json={"action": HINT, "timeout_s": 5}, params={"episode_id": episode_id}
    )
    assert server.state(episode_id)["total_reward"] == -1.0


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("/reset", '{"task_name": "nope"}', 422, "validate_nested_objects"),
        ("/reset", '{"level": 2}', 422, "difficulty"),
        ("/reset", '{"episode_id": "kept", "difficulty": 9}', 422, "1, 2, 3, 4, 5"),
        ("/reset", '{"episode_id": "kept"}', 409, "not finished"),
        ("/reset", '{"self": 1}', 422, "Unknown reset key"),
        ("/reset", '{"episode_id": ["kept"]}', 422, "printable"),
        ("/reset", '{"task_name": {"a": 1}}', 422, "validate_nested_objects"),
        ("/step", '{"action": {}, "request_id": []}', 422, "request_id"),
        ("/step", '{"action": {}, "request_id": true}', 422, "request_id"),
        ("/reset", '{"seed": 1e999}', 422, "whole number"),
        ("/reset", '{"spec": "../lockers.yaml"}', 422, "Valid choices: lockers"),
        ("/reset", "[]", 422, "JSON object"),
        ("/step", "", 400, "not JSON"),
        ("/step", "{'field_path': 'DONE'}", 400, "double quotes"),
        ("/step", '{"field_path": "DONE"}'.encode("utf-16"), 400, "UTF-8"),
        ("/step", '{"action": "DONE"}', 422, "JSON object"),
        ("/step", '{"action": {}, "episodeId": "x"}', 422, "episode_id"),
        ("/step", '{"action": {}, "episode_id": 7}', 422, "string"),
        ("/step", '{"action": {}, "episode_id": "unknown"}', 404, "/reset"),
        ("/step", '{"action": {}, "episode_id": ""}', 404, "/reset"),
        ("/step", '{"action_type": "submit_patch", "task_name": "x"}', 422, "cache-defect"),
        pytest.param("/step", '{"a":' * 33 + "1" + "}" * 33, 413, "32 levels", id="deep"),
        pytest.param("/step", "[" * 500_000, 413, "32 levels", id="bottomless"),
        pytest.param("/step", " " * (2**20 + 1), 413, "1048576 bytes", id="large"),
        pytest.param("/step", iter([b" " * 2**19] * 3), 413, "1048576 bytes", id="chunked"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(server, path, body, status, words):
    server.step("kept", {"field_path": "DONE"})
    server.step(server.reset(episode_id="kept"), HINT)
    before = server.http.get("/state").json()
    response = server.http.post(path, content=body)
    assert response.status_code == status
    assert words in response.json()["detail"]
    assert server.http.get("/state").json() == before


@pytest.mark.parametrize(
    "action",
    [
        "{}",
        '{"type": []}',
        '{"action_type": 7}',
        '{"field_path": "a", "violation_type": "typo"}',
        '{"field_path": NaN}',
        '{"\\ud83d": "half an emoji"}',
        '{"action_type": "trace_impact", "affected_services": ["A"]}',
        pytest.param('{"a":' * 31 + "1" + "}" * 31, id="as deep as allowed"),
    ],
)
def test_a_malformed_action_costs_a_step_and_explains_itself(server, action):
    server.reset()
    reply = server.http.post("/step", content=f'{{"action": {action}}}').json()
    assert (reply["reward"], reply["observation"]["step_count"]) == (-0.2, 1)
    assert reply["observation"]["error"]


def test_a_step_after_the_end_pays_nothing(server):
    episode_id = server.reset()
    server.step(episode_id, {"field_path": "DONE"})
    late = server.step(episode_id, HINT).json()
    assert (late["reward"], late["done"], late["observation"]["step_count"]) == (0, True, 1)
    assert "ended" in late["observation"]["error"]


def test_stored_episodes_are_bounded_in_number_and_age(cramped):
    first, second, third = (cramped.reset() for _ in range(3))
    cramped.step(first, HINT)
    cramped.reset()
    assert [cramped.step(e, HINT).status_code for e in (first, second, third)] == [200, 404, 200]
    time.sleep(2.1)
    assert cramped.step(first, HINT).status_code == 404


def test_metadata_and_schema(server):
    metadata = server.metadata()
    assert metadata["scenario_version"] == SCENARIO_VERSION
    assert metadata["sandbox"].keys() == {"available", "layers", "reason", "confined"}
    schemas = server.http.get("/schema").json()
    assert "fix_validated" in schemas["state"]["properties"]
    assert "spec_patch" in schemas["action"]["properties"]


def test_tasks_lists_what_can_be_reset(server):
    listed = server.http.get("/tasks").json()
    assert [task["name"] for task in listed["tasks"]] == list(catalogue.tasks())
    assert len(catalogue.tasks()) == 20
    assert list(listed["skipped_specs"]) == ["notes.json"]
    [document] = listed["specs"]
    assert 1 in document["supports"]["find_type_mismatches"]
    for task in catalogue.groups()["contract"]:
        options = {"task_name": task, "difficulty": 1, "spec": document["name"]}
        status = 200 if 1 in document["supports"].get(task, []) else 422
        assert server.http.post("/reset", json=options).status_code == status


def test_web_leads_to_our_page_even_when_openenv_s_is_switched_on(server):
    assert server.http.get("/web/", follow_redirects=True).url.path == "/"


def test_every_example_in_the_docs_works(server):
    def examples(path):
        operation = server.http.get("/openapi.json").json()["paths"][path]["post"]
        return operation["requestBody"]["content"]["application/json"]["examples"]

    assert "/openapi.json" in server.with_sandbox().http.get("/docs").text
    resets, outcomes = examples("/reset"), {}
    for example in resets.values():
        server.reset(**example["value"])
    for name, example in examples("/step").items():
        server.reset(**resets[example["summary"].split("'")[1]]["value"])
        reply = server.http.post("/step", json=example["value"]).json()
        assert reply["observation"]["error"] is None
        outcomes[name] = reply["reward"], reply["observation"]["test_results"].get("passed")
    assert outcomes == {
        "trace_impact": (2.4, None),
        "propose_fix": (2.0, None),
        "validate_fix": (2.0, None),
        "report_violation": (1.0, None),
        "report_violations": (1.0, None),
        "HINT": (-0.5, None),
        "DONE": (0.0, None),
        "run_tests": (0.0, True),
        "submit_patch": (1.0, True),
        "list_files": (0.0, None),
        "read_file": (0.0, None),
        "search": (0.0, None),
    }
