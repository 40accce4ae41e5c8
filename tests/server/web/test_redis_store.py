"""What Redis holds. test_shared_store.py kills real servers and the store."""

import pytest
from redis.commands.core import AsyncScript

from api_contract_validator.server.web.stores.entries import episode_key

HINT = {"field_path": "HINT"}


@pytest.fixture
def workers(new_worker, redis):
    return [new_worker(episode_store=redis.url) for _ in range(2)]


def report(**fields):
    return "find_type_mismatches", {"field_path": "a", "violation_type": "format_error", **fields}


def trace(names):
    action = {"action_type": "trace_impact", "affected_services": names}
    return "trace_downstream_blast_radius", action


def propose(strategy, patch):
    action = {"action_type": "propose_fix", "fix_strategy": strategy, "spec_patch": patch}
    return "propose_backward_compat_fix", action


TEXT, SPACES = "x" * 900_000, " " * 900_000
NAMES = [f"n{number}" for number in range(50_000)]
TABLE = dict.fromkeys(NAMES, "y")
LARGE = {
    "free text": report(description=TEXT),
    "path": report(field_path=TEXT),
    "padded path": report(field_path=SPACES + "a"),
    "padded keyword": report(field_path=SPACES + "HINT"),
    "blank path": report(field_path=SPACES),
    "type": report(violation_type=TEXT),
    "padded type": report(violation_type=SPACES + "x"),
    "action_type": report(action_type=TEXT),
    "one key": report(**{TEXT: 1}),
    "many keys": report(**TABLE),
    "wrong JSON type": report(description=NAMES),
    "numbers": report(description=[10**4000] * 200),
    "metadata beside a long path": report(field_path="a" * 600, metadata={"a": [NAMES], "b": 1}),
    "name": trace([TEXT]),
    "padded name": trace(["OrdersService", SPACES + "BillingService"]),
    "many names": trace(NAMES),
    "one name many times": trace(["OrdersService"] * 50_000),
    "many long names": trace([name * 400 for name in NAMES[:500]]),
    "a number after the names": trace([*NAMES, 1]),
    "a long name after the names": trace([*"abcdefghijklmnopqrstuvwxyz", TEXT]),
    "patch keys": propose("field_alias", TABLE),
    "aliases": propose("field_alias", {"aliases": TABLE}),
    "a number after the aliases": propose("field_alias", {"aliases": {**TABLE, "z": 1}}),
    "long alias": propose("field_alias", {"aliases": {"email": TEXT}}),
    "nested lists": propose("dual_write", {"emit_fields": [NAMES[:300]] * 300}),
    "a right patch": propose("dual_write", {"emit_fields": ["email", "email_address"] * 35_000}),
    "a wrong name at the end": propose("dual_write", {"emit_fields": ["email"] * 90_000 + ["z"]}),
    "padded version": propose("version_bump", {"versions": ["1", SPACES + "2"]}),
    "many versions": propose("version_bump", {"versions": NAMES}),
    "many consumers": propose("consumer_patch", {"consumers_to_migrate": NAMES}),
    "wrong phase": ("find_type_mismatches", propose("field_alias", {"aliases": TABLE})[1]),
    "diff": ("pagination-error", {"action_type": "run_tests", "patch": TEXT}),
}


@pytest.mark.parametrize("shape", LARGE)
def test_a_large_action_is_stored_small_and_replays_the_same(workers, redis, shape, request):
    task, action = LARGE[shape]
    if shape == "diff":
        request.getfixturevalue("sandbox")
    episode_id = workers[0].reset(task_name=task, seed=1)
    played = workers[0].step(episode_id, action, request_id="large")
    assert played.status_code == 200
    assert len(redis.client.lindex(episode_key(episode_id), 1)) < 2048
    assert workers[1].step(episode_id, {}, request_id="large").json() == played.json()
    assert workers[1].state(episode_id) == workers[0].state(episode_id)


def test_a_full_redis_is_named_and_nothing_changes(workers, redis):
    worker = workers[0]
    worker.step(episode_id := worker.reset(), HINT)
    worker.step(
        finished := worker.reset(episode_id="finished-before-redis-filled"), {"field_path": "DONE"}
    )

    def contents():
        return {name: redis.client.dump(name) for name in redis.client.scan_iter()}

    before = contents()
    redis.client.config_set("maxmemory", 1)
    try:
        refusals = [
            worker.step(episode_id, HINT, request_id="again"),
            worker.http.post("/reset"),
            worker.http.post("/reset", json={"episode_id": finished}),
        ]
        assert worker.state(episode_id)["step_count"] == 1
    finally:
        redis.client.config_set("maxmemory", 0)
    for refused in refusals:
        assert (refused.status_code, refused.json()["code"]) == (503, "STORE_FULL")
        assert "maxmemory" in refused.json()["detail"]
    assert contents() == before
    assert worker.step(episode_id, HINT, request_id="again").json()["reward"] == -0.5
    assert workers[1].state(episode_id)["step_count"] == 2


def test_a_write_that_is_sent_twice_is_applied_once(workers, redis, monkeypatch):
    run = AsyncScript.__call__

    async def lose_the_first_answer(*arguments):
        await run(*arguments)
        return await run(*arguments)

    monkeypatch.setattr(AsyncScript, "__call__", lose_the_first_answer)
    episode_id = workers[0].reset()
    assert workers[0].step(episode_id, HINT).json()["observation"]["step_count"] == 1
    assert redis.client.llen(episode_key(episode_id)) == 2


@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize("entry", ["", "[]", '{"format": 2}', '{"format": []}', b"\xff"])
def test_a_damaged_entry_is_refused(workers, redis, index, entry):
    workers[0].step(episode_id := workers[0].reset(), HINT)
    redis.client.lset(episode_key(episode_id), index, entry)
    assert workers[1].step(episode_id, HINT).json()["code"] == "EPISODE_INCOMPATIBLE"
