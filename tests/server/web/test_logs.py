import json

import pytest

from api_contract_validator import ValidatorEnvironment


def records(text, episode_id):
    whole_lines = text[: text.rfind("\n") + 1].splitlines()
    return [r for r in map(json.loads, whole_lines) if r["episode_id"] == episode_id]


def test_an_episode_is_logged_to_stdout_and_the_file(server, cascade, until):
    options, trace, alias = cascade
    episode_id = server.reset(**options)
    alias = {**alias, "rationale": 'line\nbreaks\u2028and "quotes" stay text'}
    for action in ({**trace, "reasoning": "x" * 3000}, alias, alias):
        server.step(episode_id, action)
    later = server.reset()
    for name in ("stdout", "logs/episodes.jsonl"):
        until(lambda: (server.folder / name).exists() and later in server.output(name))  # noqa: B023
        start, traced, fixed, end = records(server.output(name), episode_id)
        assert start.items() >= {"format": 2, "event": "episode_start", **options}.items()
        assert (traced["event"], traced["reward"], traced["action"]) == ("step", 2.4, None)
        assert (fixed["step"], fixed["action"], fixed["signals"]) == (2, alias, ["fix_validated"])
        assert (end["event"], end["total_reward"], end["perfect"]) == ("episode_end", 4.4, True)


def test_a_record_is_ascii_and_keeps_numbers_that_json_lacks(server, until):
    episode_id = server.reset()
    for action in ('{"a": NaN, "b": null}', '{"field_path": "größe"}'):
        server.http.post("/step", content=f'{{"episode_id": "{episode_id}", "action": {action}}}')
    until(lambda: len(records(server.output("stdout"), episode_id)) == 3)
    actions = [record["action"] for record in records(server.output("stdout"), episode_id)[1:]]
    assert actions == [{"a": "NaN", "b": None}, {"field_path": "größe"}]
    assert server.output("stdout").isascii()


def test_an_unwritable_folder_costs_one_warning(cramped, until):
    for _ in range(3):
        episode_id = cramped.reset()
        until(lambda: episode_id in cramped.output("stdout"))  # noqa: B023
    until(lambda: "not reaching" in cramped.output("stderr"))
    assert cramped.output("stderr").count("episodes.jsonl") == 1
    assert "Traceback" not in cramped.output("stderr")


def test_the_end_record_tells_what_was_paid_from_the_dense_return(server, cascade, until):
    options, trace, alias = cascade
    episode_id = server.reset(**options, reward_mode="final")
    paid = [server.step(episode_id, action).json()["reward"] for action in ({}, trace, alias)]
    until(lambda: len(records(server.output("stdout"), episode_id)) == 5)
    end = records(server.output("stdout"), episode_id)[-1]
    assert paid == [0, 0, pytest.approx(4.2 / 4.4, abs=1e-3)]
    assert end["total_reward"] == server.state(episode_id)["total_reward"] == paid[-1]
    assert (end["dense_return"], end["progress"]) == (4.2, 1)
    assert end["score"] == pytest.approx(paid[-1], abs=1e-3)


def test_an_environment_in_process_prints_nothing(capfd):
    env = ValidatorEnvironment()
    env.reset()
    assert env.step({"field_path": "DONE"}).done
    assert capfd.readouterr() == ("", "")
