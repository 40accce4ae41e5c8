import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from api_contract_validator import ServerRefusal, SessionClosed, ValidatorEnv
from api_contract_validator.debugging.grader import Grader, SandboxStatus
from api_contract_validator.server.app import create_app
from api_contract_validator.server.web.settings import Settings

TASK = "pagination-error"
SLOW = "import time; time.sleep(1.5)"


@pytest.fixture
def grading(server, until):
    """It grades one diff at a time, with no queue, and starts each test idle."""
    until(lambda: len(server.with_sandbox().descendants("app_host")) <= 1)
    return server


def test_the_client_tries_a_diff_and_then_submits_it(grading, fix):
    with ValidatorEnv(base_url=grading.url).sync() as env:
        assert "app/paging.py" in env.reset(task_name=TASK).observation.files
        unusable = env.step({"action_type": "submit_patch", "patch": "no diff"})
        assert (unusable.reward, unusable.done) == (0, False)
        tried = env.step(fix(action_type="run_tests"))
        assert (tried.reward, tried.observation.test_results["hidden_total"]) == (0, 0)
        graded = env.step(fix())
        assert (graded.reward, graded.done, graded.observation.score) == (1.0, True, 0.99)


def test_a_submit_patch_that_names_its_task_starts_its_own_episode(grading, fix):
    earlier = grading.reset()
    reply = grading.http.post("/step", json={"action": fix(task_name=TASK)}).json()
    assert reply["reward"] == 1.0
    assert grading.state(reply["observation"]["episode_id"])["score"] == 0.99
    assert grading.state(earlier)["step_count"] == 0
    with grading.session() as session:
        assert session.ask("step", **fix(task_name=TASK))["reward"] == 1.0


def test_a_full_queue_uses_no_step_and_contract_tasks_go_on(grading, fix):
    slow, refused = grading.reset(task_name=TASK), grading.reset(task_name=TASK)
    with ThreadPoolExecutor() as pool, ValidatorEnv(base_url=grading.url).sync() as env:
        env.reset(task_name=TASK)
        pending = pool.submit(grading.step, slow, fix(SLOW))
        grading.wait_for_a_grade()
        busy = grading.step(refused, fix())
        assert (busy.status_code, busy.json()["code"]) == (503, "GRADER_BUSY")
        assert busy.headers["Retry-After"] == "1"
        with pytest.raises(ServerRefusal, match=r"busy.*GRADER_BUSY"):
            env.step(fix())
        assert grading.step(grading.reset(), {"field_path": "HINT"}).json()["reward"] == -0.5
        assert not pending.done()
        assert pending.result().json()["reward"] == 1.0
        assert env.state().step_count == grading.state(refused)["step_count"] == 0


def test_a_step_sent_during_a_grade_waits_its_turn(grading, fix):
    episode_id = grading.reset(task_name=TASK)
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(grading.step, episode_id, fix(SLOW, action_type="run_tests"))
        grading.wait_for_a_grade()
        assert grading.step(episode_id, {}).json()["observation"]["step_count"] == 2
        assert pending.result().json()["observation"]["step_count"] == 1
    assert grading.state(episode_id)["total_reward"] == -0.2


def test_a_killed_fork_server_is_no_reward_and_comes_back(grading, fix):
    with grading.session() as session:
        session.ask("reset", task_name=TASK)
        session.socket.send(json.dumps({"type": "step", "data": fix(SLOW)}))
        grading.wait_for_a_grade().kill()
        assert session.read()["data"]["code"] == "GRADER_FAULT"
        again = session.ask("step", **fix())
        assert (again["reward"], again["observation"]["step_count"]) == (1.0, 1)


def test_a_late_reply_is_never_taken_for_the_next_call_s(grading, fix, until):
    with ValidatorEnv(base_url=grading.url, message_timeout_s=1).sync() as env:
        env.reset(task_name=TASK)
        with pytest.raises(SessionClosed, match="NO_ANSWER"):
            env.step(fix(SLOW))
        until(lambda: len(grading.descendants("app_host")) == 1)  # nothing outlives the grade
        assert env.reset().observation.phase == "detection"


def test_without_a_sandbox_only_debugging_is_refused(monkeypatch, fix):
    status = SandboxStatus(available=False, layers=(), reason="No Landlock.", confined=False)
    monkeypatch.setattr(Grader, "status", lambda _: status)
    http = TestClient(create_app(Settings()))
    for path, body in (("/reset", {"task_name": TASK}), ("/step", fix(task_name=TASK))):
        refusal = http.post(path, json=body).json()
        assert refusal == {"code": "GRADER_UNAVAILABLE", "detail": "No Landlock."}
    assert http.post("/reset").json()["observation"]["phase"] == "detection"
