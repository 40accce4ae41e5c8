import asyncio
import json
import re
import time
from pathlib import Path
from random import Random

import pytest
from openenv.core.generic_client import GenericEnvClient

from api_contract_validator import ServerRefusal, SessionClosed, ValidatorAction, ValidatorEnv
from api_contract_validator.actions import BUILT_IN_MOVES, FIX_STRATEGIES, VIOLATION_TYPES
from api_contract_validator.server import catalogue

HINT = ValidatorAction(field_path="HINT")


def test_the_blocking_client_plays_the_cascade(server, cascade):
    options, trace, alias = cascade
    with ValidatorEnv(base_url=server.url).sync() as env:
        assert env.reset(**options).observation.total_consumers == 4
        assert env.step(ValidatorAction(**trace)).reward == 2.4
        last = env.step(alias)
        assert (last.reward, last.done, last.observation.perfect) == (2.0, True, True)
        assert (last.observation.reward, last.observation.done) == (2.0, True)
        assert env.state().fix_validated


def test_openenv_s_generic_client_plays_it_too(server, cascade):
    options, *actions = cascade
    with GenericEnvClient(base_url=server.url).sync() as env:
        env.reset(**options)
        assert [env.step(action).reward for action in actions] == [2.4, 2.0]


def test_sessions_stay_apart_even_with_one_episode_id(server):
    async def play(hints):
        async with ValidatorEnv(base_url=server.url) as env:
            await env.reset(seed=hints, episode_id="same")
            for _ in range(hints):
                assert (await env.step(HINT)).observation.seed == hints
            return (await env.state()).step_count

    async def together():
        return await asyncio.gather(*map(play, range(9)))

    assert asyncio.run(together()) == list(range(9))


def test_the_client_names_a_refusal_and_the_session_goes_on(server):
    with ValidatorEnv(base_url=server.url).sync() as env:
        with pytest.raises(ServerRefusal, match=r"Reset to start.*NO_EPISODE"):
            env.step(HINT)
        env.reset(episode_id="kept")
        with pytest.raises(ServerRefusal, match="validate_auth_request") as refused:
            env.reset(task_name="nope")
        assert refused.value.code == "VALIDATION_ERROR"
        malformed = env.step(ValidatorAction(field_path=["a"], colour="red"))
        assert (malformed.reward, malformed.observation.episode_id) == (-0.2, "kept")


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ("", "INVALID_JSON"),
        (b"\xff", "INVALID_JSON"),
        ("[]", "VALIDATION_ERROR"),
        ('{"type": []}', "UNKNOWN_TYPE"),
        ('{"type": "step"}', "VALIDATION_ERROR"),
        ('{"type": "reset", "seed": 1}', "VALIDATION_ERROR"),
        ('{"type": "reset", "data": {"self": 1}}', "VALIDATION_ERROR"),
        pytest.param("[" * 100_000, "TOO_LARGE", id="deep"),
        pytest.param("é" * (2**19 + 1), "TOO_LARGE", id="large"),
    ],
)
def test_a_bad_message_is_refused_and_changes_nothing(server, message, code):
    with server.session() as session:
        session.ask("reset")
        before = session.ask("state")
        assert session.raw(message)["data"]["code"] == code
        assert session.ask("state") == before


def test_messages_sent_without_waiting_are_answered_in_order(server):
    with server.session() as session:
        for seed in range(60):
            session.socket.send(json.dumps({"type": "reset", "data": {"seed": seed}}))
        assert [session.read()["data"]["observation"]["seed"] for _ in range(60)] == [*range(60)]


def test_past_the_cap_a_client_is_told_why_and_those_inside_go_on(cramped, until):
    with ValidatorEnv(base_url=cramped.url).sync() as late:
        late.disconnect()
        until(lambda: cramped.metadata()["open_sessions"] == 0)
        with cramped.session() as first, cramped.session() as second:
            first.ask("reset")
            with pytest.raises(SessionClosed, match="all 2 sessions") as refused:
                late.reset()
            assert refused.value.code == "CAPACITY_REACHED"
            assert first.ask("step", field_path="HINT")["reward"] == -0.5
            second.socket.socket.shutdown(2)  # dropped, with no closing handshake
            until(lambda: cramped.metadata()["open_sessions"] == 1)
            assert late.reset().observation.step_count == 0


def test_only_an_idle_session_times_out(cramped):
    with cramped.session() as busy, ValidatorEnv(base_url=cramped.url).sync() as idle:
        idle.reset()
        for _ in range(5):
            time.sleep(0.5)
            assert busy.ask("state")["step_count"] == 0
        assert cramped.metadata()["open_sessions"] == 1
        with pytest.raises(ServerRefusal) as ended:
            idle.step(HINT)
        # The newest OpenEnv reconnects by itself, to a session that has no episode.
        assert ended.value.code in ("SESSION_TIMEOUT", "NO_EPISODE")
        assert idle.reset().observation.step_count == 0


def test_a_message_far_over_the_limit_ends_the_session_with_its_cause(cramped):
    with ValidatorEnv(base_url=cramped.url).sync() as env:
        env.reset()
        with pytest.raises(SessionClosed, match="TOO_LARGE"):
            env.step({"description": "x" * 20_000})


WORDS = (
    *("action_type", "field_path", "violation_type", "affected_services", "fix_strategy"),
    *("spec_patch", "patch", "task_name", "metadata", "seed", "difficulty", "episode_id", "spec"),
    *("aliases", "versions", "emit_fields", "deprecated_fields", "deprecated_enum_values"),
    *("consumers_to_migrate", "email", "status", "OrdersService", "HINT", "type", "data"),
)
ODDITIES = (
    *(None, True, 0, -1, 2**80, 1.5, float("nan"), float("inf"), "", " ", "\x00", "\ud83d", "😀"),
    *(
        "a[",
        "[" + "9" * 400 + "]",
        "a[²]",
        "$.",
        "/~2",
        "GET ",
        "v" + "1" * 5000,
        "%s{0}",
        "\u2028",
    ),
)


def junk(rng, depth=3):
    roll = rng.random()
    if depth and roll < 0.25:
        return [junk(rng, depth - 1) for _ in range(rng.randrange(4))]
    if depth and roll < 0.5:
        return junk_object(rng, depth - 1)
    return rng.choice(rng.choice((WORDS, ODDITIES)))


def junk_object(rng, depth=2):
    return {rng.choice(WORDS): junk(rng, depth) for _ in range(rng.randrange(3))}


def junk_message(rng):
    """Most are nearly right, so that they get past the first check."""
    action = rng.choice(
        (
            junk_object(rng),
            {
                "action_type": rng.choice(
                    [name for move in BUILT_IN_MOVES for name in move.action_types]
                ),
                **junk_object(rng),
            },
            {"field_path": junk(rng, 0), "violation_type": rng.choice(VIOLATION_TYPES)},
            {"action_type": "trace_impact", "affected_services": [junk(rng, 0), junk(rng, 0)]},
            {
                "action_type": "run_tests",
                "patch": f"--- a/{junk(rng, 0)}\n+++ {junk(rng, 0)}\n@@\n+",
            },
            {
                "action_type": "propose_fix",
                "fix_strategy": rng.choice(FIX_STRATEGIES),
                "spec_patch": {rng.choice(WORDS[13:19]): junk(rng, 1)},
            },
        )
    )
    text = json.dumps({"type": rng.choice(["step"] * 12 + ["reset", junk(rng)]), "data": action})
    cut = rng.randrange(len(text))
    return rng.choice([text] * 12 + [text.encode(), text[:cut], rng.randbytes(cut)])


@pytest.mark.parametrize("task", [*catalogue.groups()["contract"], "cache-defect"])
def test_seeded_junk_finds_no_crash_and_no_dead_session(server, task):
    rng, kinds = Random(task), set()
    with server.session() as session:
        for count in range(300):
            if count % 10 == 0:
                session.ask("reset", task_name=task, seed=count % 20 // 10, difficulty=3)
            message = junk_message(rng)
            reply = session.raw(message)
            kinds.add(reply["type"])
            assert reply["data"].get("code") not in ("EXECUTION_ERROR", "GRADER_FAULT"), message
        assert session.ask("reset")["observation"]["step_count"] == 0
    assert kinds == {"observation", "error"}
    assert "Traceback" not in server.output("stderr")


def test_the_example_in_the_docs_prints_what_it_says(server, capsys):
    page = (Path(__file__).parents[3] / "docs" / "api.md").read_text()
    code, printed = re.search(r"```python\n(.*?)```\s+```text\n(.*?)```", page, re.DOTALL).groups()
    exec(code.replace("http://localhost:7860", server.url), {})
    assert capsys.readouterr().out == printed


def test_the_model_loop_in_the_docs_plays_an_episode(server):
    page = (Path(__file__).parents[3] / "docs" / "api.md").read_text()
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[1], defined := {})
    replies, prompts = iter(["Hmm.", 'So: {"field_path": "HINT"}', '{"field_path": "DONE"}']), []

    def ask(messages):
        prompts.append(messages[-1]["content"])
        return next(replies)

    with ValidatorEnv(base_url=server.url).sync() as env:
        assert defined["rollout"](env, ask, seed=7) == pytest.approx(-0.7)
    assert "A violation is at one of" in prompts[-1]
