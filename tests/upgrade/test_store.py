"""The entries, and what each further step paid, were recorded from the first release."""

import json
import sys
from pathlib import Path

import pytest

from api_contract_validator.server.web.stores.entries import episode_key
from api_contract_validator.upgrade.first_release import first_release
from api_contract_validator.upgrade.store import upgrade_store

RELEASED = json.loads((Path(__file__).parents[1] / "data/format1/redis_episodes.json").read_text())


@pytest.fixture
def store(redis):
    redis.client.flushall()
    for name, recorded in RELEASED.items():
        redis.client.rpush(episode_key(name), *recorded["entries"])
        redis.client.expire(episode_key(name), 5000)
    return redis


def contents(store):
    return {name: store.client.lrange(episode_key(name), 0, -1) for name in RELEASED}


def test_upgraded_episodes_go_on_with_the_same_rewards(store, upgrade, launch, without_warm_up):
    server = launch("-c", without_warm_up, EPISODE_STORE=store.url).ready().with_sandbox()
    refused = server.step("detection", {"field_path": "DONE"})
    assert refused.status_code == 409
    assert "contract-guardian upgrade redis://" in refused.json()["detail"]

    result = upgrade(store.url)
    assert (result.exit_code, result.stdout) == (
        0,
        "Upgraded 4 episodes. 0 were not in format 1.\n",
    )
    for name, recorded in RELEASED.items():
        assert 4000 < store.client.ttl(episode_key(name)) <= 5000
        state = server.state(name)
        assert state["step_count"] == len(recorded["paid"])
        assert state["total_reward"] == pytest.approx(sum(recorded["paid"]))
        for step in recorded["next"]:
            reply = server.step(name, step["action"]).json()
            assert (reply["reward"], reply["done"]) == (step["reward"], step["done"])
            assert reply["observation"]["test_results"] == recorded["test_results"]


def test_an_episode_that_does_not_match_is_left_and_a_second_run_changes_nothing(store, upgrade):
    header = json.loads(RELEASED["detection"]["entries"][0])
    store.client.lset(episode_key("detection"), 0, json.dumps({**header, "scene": "other"}))
    store.client.lset(episode_key("tried"), 1, "{")
    before = contents(store)
    result = upgrade(store.url)
    assert result.exit_code == 1
    assert "Upgraded 2 episodes" in result.stdout
    assert '"detection" is left as it was: that interpreter gives' in result.stdout
    assert '"tried" is left as it was: one of its entries is damaged' in result.stdout
    after = contents(store)
    assert [name for name in RELEASED if after[name] == before[name]] == ["detection", "tried"]
    assert "Upgraded 0 episodes. 2 were not" in upgrade(store.url).stdout
    assert contents(store) == after


@pytest.mark.parametrize("python", [sys.executable, "/no/such/python", "true"])
def test_a_wrong_interpreter_changes_nothing(store, upgrade, python):
    before = contents(store)
    result = upgrade(store.url, python)
    assert result.exit_code == 2
    assert result.stderr.startswith(f"error: {python} ")
    assert contents(store) == before


def test_a_step_that_an_old_server_adds_meanwhile_is_kept(store, old_python):
    late = [json.dumps({"action": {"field_path": "HINT"}, "grade": None, "nonce": "late"})]
    with first_release(old_python) as ask:

        def ask_while_a_step_arrives(options, steps):
            if options["episode_id"] == "detection" and late:
                store.client.rpush(episode_key("detection"), late.pop())
            return ask(options, steps)

        assert upgrade_store(store.url, ask_while_a_step_arrives).upgraded == 4
    rewards = [json.loads(entry)["reward"] for entry in contents(store)["detection"][1:]]
    assert rewards == [*RELEASED["detection"]["paid"], -0.5]


def test_a_store_that_does_not_answer_is_named_without_its_password(upgrade, new_port):
    result = upgrade(f"redis://:secret@127.0.0.1:{new_port()}")
    assert result.exit_code == 2
    assert "The store failed" in result.stderr and "secret" not in result.stderr
