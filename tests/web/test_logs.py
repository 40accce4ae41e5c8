import json
import time

from api_contract_validator import ValidatorEnvironment
from api_contract_validator.server import catalogue
from api_contract_validator.server.web import logs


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
        assert start.items() >= {"format": 1, "event": "episode_start", **options}.items()
        assert (traced["event"], traced["reward"], traced["action"]) == ("step", 2.4, None)
        assert (fixed["step"], fixed["action"], fixed["signals"]) == (2, alias, ["fix_validated"])
        assert (end["event"], end["total_reward"], end["perfect"]) == ("episode_end", 4.4, True)


def test_an_unwritable_folder_costs_one_warning(cramped, until):
    for _ in range(3):
        episode_id = cramped.reset()
        until(lambda: episode_id in cramped.output("stdout"))  # noqa: B023
    until(lambda: "not reaching" in cramped.output("stderr"))
    assert cramped.output("stderr").count("episodes.jsonl") == 1
    assert "Traceback" not in cramped.output("stderr")


def test_two_writers_rotate_one_file_and_lose_nothing(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(logs, "MAX_FILE_BYTES", 20_000)
    episode, writers = catalogue.start({}), [logs.EpisodeLog(), logs.EpisodeLog()]
    for writer in writers:
        writer.open(tmp_path)
    for _ in range(3):
        for writer in writers * 50:
            writer.started(episode)
        time.sleep(0.15)
    for writer in writers:
        writer.close()
    files = list(tmp_path.glob("episodes.jsonl*"))
    assert len(files) > 1
    for text in ("".join(file.read_text() for file in files), capfd.readouterr().out):
        assert len(records(text, episode.options.episode_id)) == 300


def test_an_environment_in_process_prints_nothing(capfd):
    env = ValidatorEnvironment()
    env.reset()
    assert env.step({"field_path": "DONE"}).done
    assert capfd.readouterr() == ("", "")
