"""Which episode a request reaches, and what it may do to it, with either store."""

import json
import time
from concurrent.futures import Future, ThreadPoolExecutor

import pytest

from api_contract_validator.agents.oracle import oracle
from api_contract_validator.debugging.grader import Grader
from api_contract_validator.server import catalogue

HINT, DONE = {"field_path": "HINT"}, {"field_path": "DONE"}
PROJECT = "pagination-error"


def stepped(client):
    reply = client.post("/step", json=HINT).json()
    return reply.get("code") or reply["observation"]["episode_id"]


def test_a_retried_done_does_not_forfeit_the_fix_phase(two_workers, cascade):
    first, second = workers = two_workers()
    options, _, alias = cascade
    episode_id = first.reset(**options)
    replies = [worker.step(episode_id, DONE, request_id="a").json() for worker in workers * 2]
    assert replies == [replies[0]] * 4
    assert (replies[0]["done"], replies[0]["observation"]["phase"]) == (False, "fix_proposal")
    assert second.step(episode_id, alias, request_id=2).json()["reward"] == 2.0
    assert first.step(episode_id, DONE, request_id="a").json() == replies[0]
    assert first.state(episode_id)["step_count"] == 2
    # A request's id belongs to its episode.
    assert first.step(first.reset(), HINT, request_id="a").json()["reward"] == -0.5


@pytest.mark.parametrize("starts_its_episode", [False, True])
def test_a_retried_winning_patch_is_paid_once_even_in_flight(
    two_workers, sandbox, fix, monkeypatch, until, starts_its_episode
):
    held, submit = [], Grader.submit

    def hold(*arguments, **options):
        held.append((future := Future(), submit(*arguments, **options)))
        return future

    monkeypatch.setattr(Grader, "submit", hold)
    first, second = workers = two_workers()
    episode_id = None if starts_its_episode else first.reset(task_name=PROJECT)
    action = fix("import random; print(random.random())", task_name=PROJECT)

    def send(worker):
        return worker.step(episode_id, action, request_id="once").json()

    with ThreadPoolExecutor() as pool:
        in_flight = [pool.submit(send, worker) for worker in workers * 2]
        until(lambda: len(held) == len(set(workers)))
        for future, grade in held:
            future.set_result(grade.result())
        replies = [pending.result() for pending in in_flight] + [send(first), send(second)]
    assert replies == [replies[0]] * 6
    assert (replies[0]["reward"], len(held)) == (1.0, len(set(workers)))
    state = second.state(replies[0]["observation"]["episode_id"])
    assert (state["step_count"], state["total_reward"]) == (1, 1.0)


@pytest.mark.parametrize(
    "other",
    [{}, {"headers": {"User-Agent": "another"}}, {"address": "192.0.2.9"}],
    ids=["cookie", "user agent", "address"],
)
def test_two_clients_that_differ_in_one_thing_keep_their_own_episodes(two_workers, other):
    first, second = two_workers()
    clients = first.client(), first.client(**other)
    for name, client in zip("ab", clients, strict=True):
        client.post("/reset", json={"episode_id": name})
    elsewhere = second.client(), second.client(**other)
    if not other:
        for client, same in zip(clients, elsewhere, strict=True):
            same.cookies = client.cookies
    assert [stepped(client) for client in elsewhere] == ["a", "b"]
    assert [client.get("/state").json()["episode_id"] for client in elsewhere] == ["a", "b"]
    assert stepped(second.client(headers={"User-Agent": "a third"})) == "NO_EPISODE"


def test_an_unfinished_episode_with_steps_keeps_its_id(two_workers):
    first, second = workers = two_workers()
    first.reset(episode_id="mine", seed=1)
    second.reset(episode_id="mine", seed=2)  # It had no step yet.
    first.step("mine", {})
    for worker in workers * 2:
        refused = worker.http.post("/reset", json={"episode_id": "mine", "seed": 3})
        assert (refused.status_code, refused.json()["code"]) == (409, "EPISODE_IN_USE")
    assert second.step("mine", DONE).json()["observation"]["seed"] == 2
    first.reset(episode_id="mine", seed=3)
    assert second.state("mine").items() >= {"seed": 3, "step_count": 0}.items()


def test_a_client_never_steps_the_episode_that_took_over_its_id(two_workers):
    first, second = two_workers(max_episodes=2)
    owner, stranger = first.client("192.0.2.1"), second.client("192.0.2.2")
    for client in (owner, stranger):
        client.post("/reset", json={"episode_id": "shared"})
    assert (stepped(owner), stepped(stranger)) == ("NO_EPISODE", "shared")
    assert owner.get("/state").status_code == 404


def test_steps_by_id_keep_the_client_s_latest_episode_known(two_workers):
    first, second = two_workers(episode_ttl_s=2)
    episode_id = first.reset(difficulty=1)
    for _ in range(5):
        time.sleep(0.5)
        second.client("192.0.2.5").post("/step", json={"episode_id": episode_id, **HINT})
    assert stepped(first.http) == episode_id


@pytest.mark.parametrize("task", ["find_type_mismatches", "multi_service_cascade_fix"])
def test_a_drawn_seed_is_withheld_until_the_end(two_workers, task):
    first, second = workers = two_workers()
    replies = [first.http.post("/reset", json={"task_name": task, "seed": None}).json()]
    episode_id = replies[0]["observation"]["episode_id"]
    before_the_end = []
    while not replies[-1]["done"]:
        before_the_end += [replies[-1]["observation"], *(w.state(episode_id) for w in workers)]
        action = oracle(replies[-1]["observation"])
        replies.append(workers[len(replies) % 2].step(episode_id, action).json())
    seed = replies[-1]["observation"]["seed"]
    assert {seen["seed"] for seen in before_the_end} == {None}
    assert str(seed) not in json.dumps(before_the_end)
    assert first.state(episode_id)["seed"] == second.state(episode_id)["seed"] == seed
    twin = catalogue.start({"task_name": task, "seed": seed}).observation()
    for field in ("payload", "service_graph"):
        assert twin[field] == replies[0]["observation"][field]


def test_a_session_withholds_a_drawn_seed_too(new_worker):
    with new_worker().http.websocket_connect("/ws") as socket:

        def seed(kind, data):
            socket.send_json({"type": kind, "data": data})
            reply = socket.receive_json()["data"]
            return reply.get("observation", reply)["seed"]

        assert [seed("reset", {}), seed("step", HINT), seed("state", {})] == [None] * 3
        assert seed("step", DONE) == seed("state", {}) >= 0


def test_in_final_mode_the_total_is_what_was_paid(two_workers, cascade):
    first, second = two_workers()
    options, trace, alias = cascade
    episode_id = first.reset(**options, reward_mode="final")
    assert first.step(episode_id, trace).json()["reward"] == 0
    assert second.state(episode_id)["total_reward"] == 0
    assert second.step(episode_id, alias).json()["reward"] == 1
    assert first.state(episode_id)["total_reward"] == 1
