"""Two servers and one Redis. The first has two workers."""

import contextlib
import json
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from api_contract_validator.agents.oracle import oracle
from api_contract_validator.server import catalogue
from api_contract_validator.server.web.stores.entries import episode_key

pytestmark = pytest.mark.slow

HINT = {"field_path": "HINT"}
LONG_TASK = "validate_response_schema"  # 25 steps


@pytest.fixture(scope="module")
def pair(launcher, redis):
    with launcher() as start:
        servers = start(EPISODE_STORE=redis.url, WORKERS=2), start(EPISODE_STORE=redis.url)
        yield [server.ready() for server in servers]


def test_any_server_continues_an_episode_with_or_without_its_id(pair, cascade, redis):
    options, trace, alias = cascade
    episode_id = pair[0].reset(**options)
    assert pair[1].http.post("/step", json=trace).json()["reward"] == 2.4
    assert pair[0].step(episode_id, alias).json()["reward"] == 2.0
    assert pair[1].state(episode_id)["total_reward"] == 4.4
    assert all(0 < redis.client.ttl(name) <= 3600 for name in redis.client.scan_iter())
    redis.client.pexpire(episode_key(episode_id), 0)
    assert pair[1].step(episode_id, HINT).status_code == 404


def test_a_reset_of_the_same_id_elsewhere_replaces_the_episode(pair):
    pair[1].step(pair[1].reset(episode_id="reused", seed=1), HINT)
    pair[1].step("reused", {"field_path": "DONE"})
    pair[0].step(pair[0].reset(episode_id="reused", seed=2), {})
    assert pair[1].step("reused", HINT).json()["observation"]["seed"] == 2
    assert pair[1].state("reused")["total_reward"] == -0.7


def test_racing_steps_are_applied_one_after_the_other(pair):
    options = {"task_name": LONG_TASK, "seed": 9}
    report = oracle(catalogue.start(options).observation())
    episode_id = pair[0].reset(**options)
    with ThreadPoolExecutor(30) as pool:
        replies = list(pool.map(lambda s: s.step(episode_id, report).json(), pair * 15))
    # One is paid, the rest are duplicates, and the budget holds.
    assert sorted(reply["reward"] for reply in replies) == [-0.1] * 24 + [0] * 5 + [1.0]
    assert {reply["observation"]["step_count"] for reply in replies} == set(range(1, 26))


def test_a_verdict_is_stored_and_not_run_again(pair, fix, redis):
    episode_id = pair[0].with_sandbox().reset(task_name="pagination-error")
    pair[0].step(episode_id, {"action_type": "run_tests", "patch": "no diff"})
    graded = pair[0].step(episode_id, fix("import random; print(random.random())")).json()
    rebuilt = pair[1].step(episode_id, HINT).json()["observation"]
    assert "0." in graded["observation"]["test_results"]["output"]
    assert rebuilt["test_results"] == graded["observation"]["test_results"]
    assert (rebuilt["score"], rebuilt["step_count"]) == (0.99, 2)
    started = pair[0].http.post("/step", json=fix(task_name="pagination-error")).json()
    assert pair[1].state(started["observation"]["episode_id"])["total_reward"] == 1.0


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": 99}, "its format is 99"),
        ({"scenario": {"version": 99, "digest": "", "content": {}}}, "is of version 99"),
        ({"scenario": {"version": 2, "digest": "", "content": {}}}, "scenario is damaged"),
        ({"options": {"task_name": "gone"}}, "Unknown task_name"),
    ],
)
def test_an_episode_from_another_release_is_refused(pair, redis, change, words):
    episode_id = pair[0].reset()
    header = json.loads(redis.client.lindex(episode_key(episode_id), 0))
    redis.client.lset(episode_key(episode_id), 0, json.dumps({**header, **change}))
    refused = pair[1].step(episode_id, HINT)
    assert refused.status_code == 409
    assert words in refused.json()["detail"]


def test_a_lost_store_is_a_503_and_episodes_outlast_its_restart(pair, redis):
    server = pair[1]
    server.step(episode_id := server.reset(), HINT)
    redis.kill()
    try:
        for lost in (server.step(episode_id, HINT), server.http.post("/reset")):
            assert (lost.status_code, lost.json()["code"]) == (503, "STORE_UNAVAILABLE")
            assert str(redis.port) not in lost.text
        with server.session() as session:
            assert session.ask("reset")["done"] is False
    finally:
        redis.start()
    counts = [s.step(episode_id, HINT).json()["observation"]["step_count"] for s in pair]
    assert counts == [2, 3]


def test_a_store_that_hangs_is_a_503(pair, redis):
    episode_id = pair[1].reset()
    redis.process.send_signal(signal.SIGSTOP)
    try:
        assert pair[1].step(episode_id, HINT).status_code == 503
    finally:
        redis.process.send_signal(signal.SIGCONT)
    assert pair[1].state(episode_id)["step_count"] == 0


def test_every_acknowledged_step_survives_the_death_of_the_workers(pair, until):
    server = pair[0]
    acknowledged = {server.reset(task_name=LONG_TASK): 0 for _ in range(8)}

    def play(episode_id):
        with contextlib.suppress(httpx.TransportError):
            while acknowledged[episode_id] < 24:
                reply = server.step(episode_id, HINT).json()
                acknowledged[episode_id] = reply["observation"]["step_count"]

    workers = [p for p in server.descendants("spawn_main") if p.ppid() == server.process.pid]
    fork_servers = server.descendants("debugging.")
    assert len(workers) == 2
    with ThreadPoolExecutor(8) as pool:
        playing = pool.map(play, acknowledged)
        until(lambda: max(acknowledged.values()) > 2)
        for worker in workers:
            worker.kill()
        list(playing)
    server.ready()
    for episode_id, count in acknowledged.items():
        # One more is a step that was stored, but whose answer died with the worker.
        assert server.state(episode_id)["step_count"] in (count, count + 1)
    until(lambda: not any(p.is_running() and p.status() != "zombie" for p in fork_servers))
    assert all(json.loads(line)["format"] for line in server.output("stdout").splitlines())
