"""The client against a small scripted server. tests/server/web plays it against the real one."""

import asyncio
import contextlib
import functools
import gc
import json
import logging
import multiprocessing
import threading
import time
import traceback
from unittest.mock import Mock

import pytest
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from api_contract_validator import ServerRefusal, SessionClosed, ValidatorEnv, connection
from api_contract_validator.server.catalogue import start

OBSERVATION = start({"seed": 1, "difficulty": 1}).observation()
TOKEN = "hf_secret"


class CountingServer:
    """Pays each step its number in the episode. It runs on a thread of its own."""

    def __init__(self, loop, token=None, redirect=None, **options):
        self.loop, self.token, self.redirect = loop, token, redirect
        self.authorizations, self.sockets = [], set()
        quiet = logging.Logger("server", logging.CRITICAL)

        async def listen():
            return await serve(
                self.play, "127.0.0.1", 0, process_request=self.admit, logger=quiet, **options
            )

        self.listener = self.run(listen())
        self.url = f"http://127.0.0.1:{self.listener.sockets[0].getsockname()[1]}"

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result(60)

    def admit(self, socket, request):
        self.authorizations.append(request.headers.get("Authorization"))
        if self.redirect:
            response = socket.respond(307, "")
            response.headers["Location"] = self.redirect.replace("http", "ws")
            return response
        if self.token and self.authorizations[-1] != f"Bearer {self.token}":
            return socket.respond(404, "")
        return None

    async def play(self, socket):
        self.sockets.add(socket)
        steps = None
        with contextlib.suppress(ConnectionClosed):
            async for text in socket:
                message = json.loads(text)
                await asyncio.sleep(message.get("data", {}).get("delay", 0))
                if message["type"] == "step" and steps is None:
                    reply = {"type": "error", "data": {"code": "NO_EPISODE", "message": "Reset."}}
                elif message["type"] == "close":
                    break
                else:
                    steps = 0 if message["type"] == "reset" else steps + 1
                    data = {"observation": OBSERVATION, "reward": steps, "done": False}
                    reply = {"type": "observation", "data": data}
                await socket.send(json.dumps(reply))
        self.sockets.remove(socket)

    async def drop_sockets(self):
        for socket in list(self.sockets):
            socket.transport.abort()
            await socket.wait_closed()
        await asyncio.sleep(0.1)  # for the client to notice while it is idle

    async def stop(self):
        self.listener.close()
        await self.listener.wait_closed()


@pytest.fixture
def counting():
    loop, servers = asyncio.new_event_loop(), []
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def listen(**options):
        servers.append(CountingServer(loop, **options))
        return servers[-1]

    yield listen
    for server in servers:
        server.run(server.stop())
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


def in_new_loop(method, *arguments):
    async def call():
        return await method(*arguments)

    return asyncio.run(call())


def test_the_server_s_pings_are_answered_while_the_event_loop_is_blocked(counting):
    async def play(url):
        async with ValidatorEnv(url) as env:
            await env.reset()
            time.sleep(2.5)
            return (await env.step({})).reward

    assert asyncio.run(play(counting(ping_interval=0.1, ping_timeout=1.5).url)) == 1


def test_a_reply_that_comes_while_the_event_loop_is_blocked_is_no_timeout(counting):
    async def play(url):
        async with ValidatorEnv(url, message_timeout_s=1) as env:
            await env.reset()
            step = asyncio.ensure_future(env.step({"delay": 0.1}))
            await asyncio.sleep(0.02)
            time.sleep(1.2)
            return (await step).reward

    assert asyncio.run(play(counting().url)) == 1


def test_a_late_pong_does_not_end_the_session(counting, monkeypatch):
    hasty = functools.partial(connection.connect, ping_interval=0.02, ping_timeout=0.02)
    monkeypatch.setattr(connection, "connect", hasty)
    server = counting()
    with ValidatorEnv(server.url).sync() as env:
        env.reset()
        server.loop.call_soon_threadsafe(time.sleep, 0.3)
        assert [env.step({}).reward, env.step({}).reward] == [1, 2]


def test_an_episode_goes_on_in_a_new_event_loop(counting, until):
    server = counting()
    env = ValidatorEnv(server.url)
    in_new_loop(env.reset)
    assert [in_new_loop(env.step, {}).reward for _ in range(2)] == [1, 2]
    in_new_loop(env.close)
    until(lambda: not server.sockets, 10)


def test_clients_share_one_thread_and_closing_one_leaves_the_others(counting):
    url = counting().url
    before = set(threading.enumerate())
    first, *others = [ValidatorEnv(url).sync() for _ in range(40)]
    for env in (first, *others):
        env.reset()
    assert len(set(threading.enumerate()) - before) <= 1
    first.close()
    for env in others:
        with env:
            assert env.step({}).reward == 1


def test_a_dropped_socket_fails_a_step_with_its_cause_but_not_a_reset(counting):
    server = counting()
    with ValidatorEnv(server.url).sync() as env:
        env.reset()
        server.run(server.drop_sockets())
        assert env.reset().reward == 0
        server.run(server.drop_sockets())
        with pytest.raises(SessionClosed, match="CONNECTION_LOST"):
            env.step({})
        assert env.reset().reward == 0


def test_a_cancelled_step_ends_the_episode_and_its_reply_is_never_used(counting):
    async def play(url):
        async with ValidatorEnv(url) as env:
            await env.reset()
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(env.step({"delay": 0.5}), 0.05)
            with pytest.raises(ServerRefusal, match="NO_EPISODE"):
                await env.step({})
            return (await env.reset()).reward

    assert asyncio.run(play(counting().url)) == 0


def test_calls_made_at_once_on_one_client_each_get_their_own_reply(counting):
    async def play(url):
        async with ValidatorEnv(url) as env:
            results = await asyncio.gather(env.reset(), env.step({"delay": 0.05}), env.step({}))
            return [result.reward for result in results]

    assert asyncio.run(play(counting().url)) == [0, 1, 2]


def test_a_client_that_is_never_closed_gives_up_its_socket_once_it_is_collected(counting, until):
    server = counting()
    env = ValidatorEnv(server.url).sync()
    env.reset()
    assert len(server.sockets) == 1
    del env
    until(lambda: gc.collect() >= 0 and not server.sockets, 10)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_a_session_of_its_own(counting):
    def play():
        env.reset()
        assert [env.step({}).reward, env.step({}).reward] == [1, 2]
        env.close()

    with ValidatorEnv(counting().url).sync() as env:
        env.reset()
        child = multiprocessing.get_context("fork").Process(target=play, daemon=True)
        child.start()
        child.join(60)
        assert (child.exitcode, env.step({}).reward) == (0, 1)


def test_a_token_opens_a_private_space_and_is_not_logged(counting, caplog):
    caplog.set_level(logging.DEBUG)
    with ValidatorEnv(counting(token=TOKEN).url, token=f"{TOKEN}\n").sync() as env:
        assert env.reset().reward == 0
    assert TOKEN not in caplog.text


@pytest.mark.parametrize(
    ("token", "error", "reason"),
    [
        (None, ConnectionError, "private Space answers 404 without a token"),
        (f"{TOKEN}x", ConnectionError, "404.*the token may not read it"),
        (f"{TOKEN}\nx", ValueError, "line break"),
        (f"{TOKEN}\u200b", ValueError, "outside ASCII"),
    ],
)
def test_a_missing_or_bad_token_is_named_but_not_shown(counting, token, error, reason):
    with pytest.raises(error, match=reason) as failure:
        ValidatorEnv(counting(token=TOKEN).url, token=token).sync().connect()
    assert TOKEN not in "".join(traceback.format_exception(failure.value))


def test_a_redirect_is_followed_only_without_a_token(counting):
    other = counting()
    url = counting(redirect=other.url).url
    with pytest.raises(ConnectionError, match="redirect"):
        ValidatorEnv(url, token=TOKEN).sync().connect()
    with ValidatorEnv(url).sync() as env:
        assert env.reset().reward == 0
    assert other.authorizations == [None]


def play_and_close(starting):
    async def play():
        async with await starting as env:
            assert (await env.reset()).reward == 0

    asyncio.run(play())


@pytest.mark.parametrize("factory", [ValidatorEnv.from_env, ValidatorEnv.from_docker_image])
def test_a_container_listens_on_the_port_that_openenv_publishes(counting, factory):
    docker = Mock(["start_container", "wait_for_ready", "stop_container"])
    docker.start_container.return_value = counting().url
    play_and_close(factory("owner/space", provider=docker, env_vars={"WORKERS": "1"}))
    assert docker.start_container.call_args.kwargs == {"env_vars": {"PORT": "8000", "WORKERS": "1"}}
    docker.stop_container.assert_called_once()


@pytest.mark.parametrize("own_provider", [False, True])
def test_uv_runs_the_installed_app_on_loopback_and_the_given_port(
    counting, monkeypatch, own_provider
):
    uv = Mock(["start", "wait_for_ready", "stop"])
    uv.start.return_value = counting().url
    make_provider = Mock(return_value=uv)
    monkeypatch.setattr("openenv.core.env_client.UVProvider", make_provider)
    options = {"provider": uv} if own_provider else {"project_path": "here"}
    play_and_close(ValidatorEnv.from_env("owner/space", use_docker=False, port=1234, **options))
    uv.start.assert_called_once_with(port=1234)
    uv.stop.assert_called_once()
    if not own_provider:
        app = "api_contract_validator.server.app:app"
        make_provider.assert_called_once_with(project_path="here", host="127.0.0.1", app=app)
