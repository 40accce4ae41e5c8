"""A subclass of ValidatorEnvironment is what clients play, however they reach it."""

import asyncio
import contextlib
import itertools
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from api_contract_validator import ValidatorAction, ValidatorEnv, ValidatorEnvironment
from api_contract_validator.debugging.grader import Grader
from api_contract_validator.server.core.options import ResetError

HINT, DONE = {"field_path": "HINT"}, {"field_path": "DONE"}
PROJECT = "pagination-error"


class OverWebSocket:
    def __init__(self, socket):
        self.socket = socket

    def ask(self, kind, data):
        self.socket.send_json({"type": kind, "data": data})
        reply = self.socket.receive_json()["data"]
        return {"code": reply["code"], "detail": reply["message"]} if "code" in reply else reply


class OverHttp:
    """Each request goes to the next worker."""

    def __init__(self, workers):
        self.workers = itertools.cycle(workers)

    def ask(self, kind, data):
        http = next(self.workers).client()
        return (http.get("/state") if kind == "state" else http.post(f"/{kind}", json=data)).json()


@pytest.fixture(params=["ws", "memory", "redis"])
def serve(request, new_worker):
    """Gives a function from a message's type and data to its reply."""
    with contextlib.ExitStack() as stack:

        def start(environment):
            if request.param == "ws":
                connecting = new_worker(environment).http.websocket_connect("/ws")
                player = OverWebSocket(stack.enter_context(connecting))
            elif request.param == "memory":
                player = OverHttp([new_worker(environment)])
            else:
                (redis := request.getfixturevalue("redis")).client.flushall()
                player = OverHttp([new_worker(environment, episode_store=redis.url) for _ in "ab"])
            return lambda kind, data=None: player.ask(kind, data or {})

        yield start


class Counting(ValidatorEnvironment):
    """Has an option, a state and an observation field of its own, and pays a bonus."""

    def reset(self, seed=None, episode_id=None, bonus=1, **options):
        self.bonus, self.hints = bonus, 0
        return super().reset(seed, episode_id, **{**options, "difficulty": 4})

    def step(self, action, timeout_s=None, **kwargs):
        self.hints += action.field_path == "HINT"
        observation = super().step(action)
        observation.reward += self.bonus * self.hints
        observation.hints = self.hints
        observation.payload = {"hidden": True}
        return observation

    @property
    def state(self):
        return super().state.model_copy(update={"hints": self.hints})


def test_reset_step_and_state_are_the_subclass_s(serve):
    ask = serve(Counting)
    assert ask("reset", {"bonus": 10, "difficulty": 1})["observation"]["difficulty"] == 4
    replies = [ask("step", HINT) for _ in range(3)]
    assert [reply["reward"] for reply in replies] == [9.5, 19.5, 29.5]
    seen = replies[-1]["observation"]
    assert (seen["hints"], seen["payload"], seen["seed"]) == (3, {"hidden": True}, None)
    assert [ask("state")["hints"] for _ in range(2)] == [3, 3]
    ask("reset")
    assert ask("step", HINT)["reward"] == 0.5


def test_the_async_forms_are_the_subclass_s(serve):
    class Awaiting(ValidatorEnvironment):
        async def reset_async(self, seed=None, episode_id=None, **options):
            await asyncio.sleep(0.01)
            return await super().reset_async(7, episode_id, **options)

        async def step_async(self, action, timeout_s=None, **kwargs):
            observation = await super().step_async(action)
            return observation.model_copy(update={"reward": observation.step_count * 100})

    ask = serve(Awaiting)
    assert ask("reset")["observation"]["seed"] == 7
    assert [ask("step", HINT)["reward"] for _ in range(3)] == [100, 200, 300]


def test_an_action_that_is_edited_in_place_is_edited_once(serve, cascade):
    class DroppingTheFirstName(ValidatorEnvironment):
        def step(self, action, timeout_s=None, **kwargs):
            if action.affected_services:
                del action.affected_services[0]
            return super().step(ValidatorAction(**DONE) if action.field_path == "STOP" else action)

    options, trace, _ = cascade
    ask = serve(DroppingTheFirstName)
    ask("reset", options)
    traced = ask("step", {**trace, "affected_services": ["Nobody", "OrdersService"]})
    stopped = ask("step", {"field_path": "STOP"})["observation"]
    assert traced["observation"]["consumers_traced"] == stopped["consumers_traced"]
    assert (stopped["consumers_traced"], stopped["phase"]) == (["OrdersService"], "fix_proposal")


def test_a_subclass_that_raises_is_a_refusal_and_uses_no_step(serve):
    class Failing(ValidatorEnvironment):
        def reset(self, seed=None, episode_id=None, **options):
            if seed == 2:
                raise ResetError("Seed 2 is held out.")
            observation = super().reset(seed, episode_id, **options)
            if seed == 3:
                raise TimeoutError("a secret")
            return observation

        def step(self, action, timeout_s=None, **kwargs):
            observation = super().step(action)
            if observation.done:
                raise OSError("a secret")
            return observation

    ask = serve(Failing)
    ask("reset", {"seed": 1})
    ask("step", HINT)
    before = ask("state")
    assert ask("reset", {"seed": 2}) == {
        "code": "VALIDATION_ERROR",
        "detail": "Seed 2 is held out.",
    }
    for reply, name in (
        (ask("reset", {"seed": 3}), "TimeoutError"),
        (ask("step", DONE), "OSError"),
    ):
        assert reply == {"code": "EXECUTION_ERROR", "detail": f"The server failed with {name}."}
    assert ask("state") == ask("state") == before
    assert ask("step", HINT)["observation"]["step_count"] == 2


def test_a_debugging_task_is_the_subclass_s_and_each_diff_is_graded_once(
    serve, sandbox, fix, monkeypatch
):
    class TryingFirst(ValidatorEnvironment):
        """Shows the tests' output at the reset, and tries every diff before it submits it."""

        def reset(self, seed=None, episode_id=None, **options):
            super().reset(seed, episode_id, **options)
            return super().step({"action_type": "run_tests", "patch": "no diff"})

        def step(self, action, timeout_s=None, **kwargs):
            if action.action_type == "submit_patch":
                super().step({"action_type": "run_tests", "patch": action.patch})
            observation = super().step(action)
            observation.reward *= 5
            return observation

    grades, submit = [], Grader.submit
    monkeypatch.setattr(Grader, "submit", lambda *a, **k: grades.append(k) or submit(*a, **k))
    ask = serve(TryingFirst)
    ask("reset", {"task_name": PROJECT})
    assert ask("step", fix())["reward"] == 5
    assert [(s["step_count"], s["score"]) for s in (ask("state"), ask("state"))] == [(3, 0.99)] * 2
    assert [grade["hidden"] for grade in grades] == [False, False, True]


def test_a_subclass_s_own_time_limit_calls_off_one_grade_and_no_later_one(serve, sandbox, fix):
    class Impatient(ValidatorEnvironment):
        async def step_async(self, action, timeout_s=None, **kwargs):
            async with asyncio.timeout(0.1 if "sleep" in action.patch else None):
                return await super().step_async(action)

    ask = serve(Impatient)
    ask("reset", {"task_name": PROJECT})
    assert ask("step", fix("import time; time.sleep(600)"))["code"] == "EXECUTION_ERROR"
    won = ask("step", fix())
    assert (won["reward"], won["observation"]["step_count"]) == (1, 1)


def test_a_patch_that_starts_its_own_episode_goes_through_both_methods(serve, sandbox, fix):
    ask = serve(Counting)
    assert ask("step", HINT)["code"] == "NO_EPISODE"
    seen = ask("step", fix(task_name=PROJECT))["observation"]
    assert (seen["difficulty"], seen["hints"], seen["perfect"]) == (4, 0, True)
    assert ask("state")["total_reward"] == 1


@pytest.mark.parametrize("kind", ["reset", "step"])
def test_a_slow_subclass_holds_up_nobody_else(new_worker, kind):
    entered, go_on = threading.Event(), threading.Event()

    class Slow(ValidatorEnvironment):
        def observe(self, episode):
            if episode.options.seed == 1 and episode.step_count == (kind == "step"):
                entered.set()
                go_on.wait(60)
            return super().observe(episode)

    worker = new_worker(Slow)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(lambda: worker.step(worker.reset(seed=1), HINT))
        assert entered.wait(60)
        assert worker.http.get("/health").is_success
        assert worker.step(worker.reset(), HINT).json()["reward"] == -0.5
        assert not slow.done()
        go_on.set()
        assert slow.result().json()["reward"] == -0.5


def test_a_subclass_that_chooses_the_id_cannot_wipe_an_unfinished_episode(two_workers, sandbox):
    class OneHint(ValidatorEnvironment):
        def reset(self, seed=None, episode_id=None, **options):
            return super().reset(seed, "always", **options)

        def step(self, action, timeout_s=None, **kwargs):
            observation = super().step(action)
            observation.done = action.field_path == "HINT"
            return observation

    first, second = two_workers(OneHint)
    first.step(first.reset(), DONE)  # This subclass does not let that end it.
    assert second.http.post("/reset").json()["code"] == "EPISODE_IN_USE"
    assert first.step("always", HINT).json()["done"]
    assert second.state(second.reset())["step_count"] == 0
    first.step("always", DONE)
    starting = {"action_type": "submit_patch", "patch": "no diff", "task_name": PROJECT}
    assert second.step(None, starting).json()["code"] == "EPISODE_IN_USE"


@pytest.mark.parametrize("where", ["reset", "step"])
def test_a_subclass_that_cannot_be_replayed_is_refused_not_mispaid(new_worker, redis, where):
    class DrawingAgain(ValidatorEnvironment):
        def reset(self, seed=None, episode_id=None, **options):
            for _ in range(2 if where == "reset" else 1):
                observation = super().reset(seed, episode_id, **options)
            return observation

        def step(self, action, timeout_s=None, **kwargs):
            return self.reset() if where == "step" else super().step(action)

    first, second = (new_worker(DrawingAgain, episode_store=redis.url) for _ in range(2))
    first.step(episode_id := first.reset(), HINT)
    assert second.step(episode_id, HINT).json()["code"] == "EPISODE_INCOMPATIBLE"


@pytest.mark.slow
def test_the_example_in_the_docs_is_served_by_two_workers(launch, redis, tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "api.md").read_text()
    code = re.search(r"## Serving a subclass.*?```python\n(.*?)```", page, re.DOTALL)[1]
    (script := tmp_path / "my_server.py").write_text(code)
    server = launch(str(script), WORKERS=2, EPISODE_STORE=redis.url).ready()
    with ValidatorEnv(base_url=server.url).sync() as env:
        env.reset()
        assert [env.step(HINT).reward for _ in range(3)] == [-0.5, -1.0, -1.5]
    server.http.headers["Connection"] = "close"  # so that either worker may get the next request
    episode_id = server.reset()
    rewards = [server.step(episode_id, HINT).json()["reward"] for _ in range(8)]
    assert rewards == [-0.5 * count for count in range(1, 9)]
    assert server.state(episode_id)["total_reward"] == sum(rewards)
