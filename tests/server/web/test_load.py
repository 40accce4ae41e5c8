"""Clients that flood, vanish, or stop reading. These assert on order and counts, not on speed."""

import contextlib
import json
import secrets
import socket
import threading

import psutil
import pytest
from websockets.frames import Frame, Opcode

PROJECT = "pagination-error"
HARDEST = {"task_name": "detect_breaking_changes", "difficulty": 5}
HANDSHAKE = (
    b"GET /ws HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)
# uvicorn's defaults for pings, made short. Whatever the server passes takes their place.
QUICK_PINGS = """
import functools, uvicorn
uvicorn.run = functools.partial(uvicorn.run, ws_ping_interval=0.1, ws_ping_timeout=0.1)
"""


def frame(payload):
    return Frame(Opcode.TEXT, payload).serialize(mask=True)


def message(kind, **data):
    return frame(json.dumps({"type": kind, "data": data}).encode())


def post(path, **body):
    text = json.dumps(body)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(text)}\r\n\r\n"
    return (head + text).encode()


class Connection:
    """A bare socket: it answers no ping, reads only when told to, and leaves without a word."""

    def __init__(self, server, websocket=True):
        self.socket = socket.create_connection(("127.0.0.1", server.port), timeout=120)
        self.port = self.socket.getsockname()[1]
        if websocket:
            self.socket.sendall(HANDSHAKE)
            self.read_until(b"\r\n\r\n")

    def read_until(self, text):
        received = b""
        while text not in received:
            more = self.socket.recv(2**16)
            assert more, "the server closed the connection"
            received += more
        return received

    def flood(self, data):
        """Sends without waiting, and throws the replies away."""

        def send():
            with contextlib.suppress(OSError):
                self.socket.sendall(data)

        def discard():
            with contextlib.suppress(OSError):
                while self.socket.recv(2**20):
                    pass

        for work in (send, discard):
            threading.Thread(target=work, daemon=True).start()

    def close(self):
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.socket.close()


@pytest.fixture(scope="module")
def _queueing(launcher, without_warm_up):
    script = QUICK_PINGS + without_warm_up
    with launcher() as start:
        yield start("-c", script, HOST="", GRADER_WORKERS=1, GRADER_QUEUE=2).ready()


@pytest.fixture
def queueing(_queueing, until):
    """It grades one diff while two wait, and every test must leave it with no session."""
    yield _queueing
    until(lambda: _queueing.metadata()["open_sessions"] == 0)
    # uvicorn itself logs one when a client leaves in the middle of pipelined HTTP requests.
    stderr = _queueing.output("stderr")
    assert stderr.count("Traceback") == stderr.count("the handler is closed")


@pytest.fixture
def connect():
    with contextlib.ExitStack() as stack:
        yield lambda *given: stack.enter_context(contextlib.closing(Connection(*given)))


def test_with_no_host_it_listens_on_loopback(queueing):
    sockets = psutil.Process(queueing.process.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]


@pytest.mark.parametrize(
    ("websocket", "connections", "request_", "count"),
    [
        pytest.param(True, 1, message("reset", **HARDEST), 100, id="resets"),
        pytest.param(True, 8, message("reset", **HARDEST), 100, id="resets on many sockets"),
        pytest.param(True, 1, message("step", field_path="HINT"), 100_000, id="steps"),
        pytest.param(True, 8, frame(b"1"), 200_000, id="tiny messages"),
        pytest.param(False, 8, post("/reset", **HARDEST), 100, id="resets over HTTP"),
    ],
)
def test_a_flood_starves_nobody(queueing, connect, until, websocket, connections, request_, count):
    def reset(episode_id):
        options = {"episode_id": episode_id, "difficulty": 1}
        return message("reset", **options) if websocket else post("/reset", **options)

    began, ended, served = (secrets.token_hex(8) for _ in range(3))
    floods = [connect(queueing, websocket) for _ in range(connections)]
    for flood in floods:
        flood.flood(reset(began) + request_ * count + reset(ended))
    until(lambda: began in queueing.output("stdout"))
    assert queueing.http.get("/health").is_success
    with queueing.session() as session:
        session.ask("reset", episode_id=served)
        assert session.ask("step", field_path="DONE")["done"]
    for flood in floods:
        flood.close()
    # The log has the order in which things were served.
    until(lambda: queueing.output("stdout").count(served) == 3)
    until(lambda: queueing.metadata()["open_sessions"] == 0)
    assert ended not in queueing.output("stdout")


def test_messages_of_every_size_sent_at_once_are_answered_in_order(server, connect):
    sizes = [10, 9000, 70_000, 300_000, 10, 8192] * 5
    connection = connect(server)
    padded = (frame(b'{"type": "n%d"}%b' % (n, b" " * size)) for n, size in enumerate(sizes))
    connection.socket.sendall(b"".join(padded))
    replies = connection.read_until(b"n29")
    places = [replies.index(b'n%d\\"' % number) for number in range(30)]
    assert places == sorted(places)


@pytest.mark.parametrize("websocket", [True, False], ids=["WebSocket", "HTTP"])
def test_clients_that_leave_lose_their_grades_and_their_slots(
    queueing, connect, fix, until, websocket
):
    endless = fix("import time; time.sleep(600)")
    episodes = [queueing.with_sandbox().reset(task_name=PROJECT) for _ in range(4)]
    live = episodes.pop()
    leaving = [connect(queueing, websocket) for _ in episodes]
    for connection, episode_id in zip(leaving, episodes, strict=True):
        if websocket:
            reset = message("reset", task_name=PROJECT, episode_id=episode_id)
            connection.socket.sendall(reset)
            connection.read_until(episode_id.encode())
            connection.socket.sendall(message("step", **endless) * 5)
        else:
            connection.socket.sendall(post("/step", episode_id=episode_id, action=endless))
    queueing.wait_for_a_grade()
    assert queueing.step(live, fix()).json()["code"] == "GRADER_BUSY"
    for connection in leaving:
        connection.close()
    until(lambda: queueing.metadata()["open_sessions"] == 0)
    # A state is read at once, but a step waits for the one before it.
    counts = [queueing.step(each, {}).json()["observation"]["step_count"] for each in episodes]
    assert counts == [1, 1, 1]
    assert queueing.step(live, fix()).json()["reward"] == 1.0
    until(lambda: live in queueing.output("stdout").splitlines()[-1])
    assert "sleep(600)" not in queueing.output("stdout")
    until(lambda: len(queueing.descendants("app_host")) == 1)


def test_a_client_that_answers_no_pings_keeps_its_episode(queueing, connect):
    connection = connect(queueing)
    connection.socket.sendall(message("reset", difficulty=1))
    connection.read_until(b'"done":false')
    for _ in range(10):
        connection.read_until(b"\x89\x04")  # a ping
    connection.socket.sendall(message("step", field_path="HINT"))
    assert b'"reward":-0.5' in connection.read_until(b'"done":false')


def test_a_client_that_stops_reading_times_out_and_is_disconnected(cramped, connect, until):
    def is_connected():
        sockets = psutil.Process(cramped.process.pid).net_connections()
        return any(each.raddr and each.raddr.port == connection.port for each in sockets)

    connection = connect(cramped)
    connection.socket.sendall(message("reset", **HARDEST) + message("step") * 2000)
    assert is_connected()
    assert cramped.metadata()["open_sessions"] == 1
    until(lambda: cramped.metadata()["open_sessions"] == 0)
    until(lambda: not is_connected())
    assert "Traceback" not in cramped.output("stderr")
