import contextlib
import gc
import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import httpx
import psutil
import pytest
from typer.testing import CliRunner
from websockets.sync.client import connect

from api_contract_validator import cli
from api_contract_validator.debugging.grader import shared_grader
from api_contract_validator.debugging.patches import apply_patch, make_patch
from api_contract_validator.debugging.projects import load_project

FIRST_RELEASE = "4bcda8c"
QUIET = {"GRADIO_ANALYTICS_ENABLED": "False", "HF_HUB_DISABLE_TELEMETRY": "1"}
WITHOUT_GRADIO = str(Path(__file__).with_name("without_gradio"))
# The warm-up only fills caches, and takes seconds.
WITHOUT_WARM_UP = """
from api_contract_validator.server import app, catalogue
for family in catalogue.registry().families:
    object.__setattr__(family, "warm_up", lambda: None)
app.main()
"""

sys.path.insert(0, WITHOUT_GRADIO)
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk all that the tests have imported


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


class Session:
    """A raw WebSocket session."""

    def __init__(self, socket):
        self.socket = socket

    def raw(self, message):
        self.socket.send(message)
        return self.read()

    def read(self):
        return json.loads(self.socket.recv(timeout=60))

    def ask(self, kind, **data):
        return self.raw(json.dumps({"type": kind, "data": data}))["data"]


class Server:
    """The real server, in a process and a folder of its own."""

    def __init__(self, folder, settings, command=("-m", "api_contract_validator.server.app")):
        self.folder = folder
        self.port = int(settings.get("PORT") or free_port())
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        address = {**QUIET, "HOST": "127.0.0.1", "PORT": self.port, "PATH": os.environ["PATH"]}
        variables = {name: str(value) for name, value in {**address, **settings}.items()}
        if "ENABLE_WEB_INTERFACE" not in settings:
            paths = [WITHOUT_GRADIO, variables.get("PYTHONPATH")]
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        with (folder / "stdout").open("w") as stdout, (folder / "stderr").open("w") as stderr:
            self.process = subprocess.Popen(
                [sys.executable, *command], cwd=folder, env=variables, stdout=stdout, stderr=stderr
            )

    def output(self, name):
        return (self.folder / name).read_text()

    def ready(self):
        def answers():
            assert self.process.poll() is None, self.output("stderr")
            with contextlib.suppress(httpx.TransportError):
                return self.http.get("/metadata").is_success

        wait_until(answers)
        return self

    def with_sandbox(self):
        sandbox = self.metadata()["sandbox"]
        if not sandbox["available"]:
            pytest.skip(sandbox["reason"])
        return self

    def metadata(self):
        return self.http.get("/metadata").json()

    def reset(self, **options):
        response = self.http.post("/reset", json=options)
        assert response.status_code == 200, response.text
        return response.json()["observation"]["episode_id"]

    def step(self, episode_id, action):
        return self.http.post("/step", json={"episode_id": episode_id, "action": action})

    def state(self, episode_id):
        return self.http.get("/state", params={"episode_id": episode_id}).json()

    @contextlib.contextmanager
    def session(self):
        with connect(f"ws://127.0.0.1:{self.port}/ws", proxy=None, max_size=None) as socket:
            yield Session(socket)

    def descendants(self, marker):
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if marker in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def wait_for_a_grade(self):
        """Until the app's fork server has a child. Gives the fork server."""
        hosts = wait_until(lambda: (h := self.descendants("app_host")) and len(h) > 1 and h)
        return hosts[0]

    def stop(self):
        self.http.close()
        self.process.terminate()
        try:
            self.process.wait(timeout=60)
        finally:
            self.process.kill()


@pytest.fixture(scope="session")
def launcher(tmp_path_factory):
    """Starts servers without waiting for them, and stops them when its block ends."""

    @contextlib.contextmanager
    def launching():
        with contextlib.ExitStack() as stack:

            def start(*command, **settings):
                folder = tmp_path_factory.mktemp("server")
                server = Server(folder, settings, *([command] if command else []))
                stack.callback(server.stop)
                return server

            yield start

    return launching


@pytest.fixture
def launch(launcher):
    with launcher() as start:
        yield start


@pytest.fixture(scope="session")
def _standing_servers(launcher, tmp_path_factory):
    """They start side by side, because each takes seconds."""
    specs = tmp_path_factory.mktemp("specs")
    shutil.copy(Path(__file__).with_name("lockers.yaml"), specs)
    (specs / "notes.json").write_text('{"title": "not an API"}')
    (specs / "occupied").write_text("")
    with launcher() as start:
        usual = start(
            SPECS_DIR=specs, GRADER_WORKERS=1, GRADER_QUEUE=0, ENABLE_WEB_INTERFACE="true"
        )
        cramped = start(
            MAX_CONCURRENT_ENVS=2,
            SESSION_TIMEOUT_S=2,
            MAX_EPISODES=3,
            EPISODE_TTL_S=2,
            MAX_BODY_BYTES=4096,
            LOG_DIR=specs / "occupied" / "logs",
        )
        yield usual, cramped


@pytest.fixture(scope="session")
def server(_standing_servers):
    return _standing_servers[0].ready()


@pytest.fixture
def cramped(_standing_servers):
    """A server with small limits, no open session, and a log folder that cannot be made."""
    server = _standing_servers[1].ready()
    wait_until(lambda: server.metadata()["open_sessions"] == 0)
    return server


@pytest.fixture(scope="session")
def without_warm_up():
    """A script for `python -c` that starts the server."""
    return WITHOUT_WARM_UP


@pytest.fixture(scope="session")
def without_gradio():
    """A folder for PYTHONPATH."""
    return WITHOUT_GRADIO


@pytest.fixture(scope="session")
def until():
    return wait_until


@pytest.fixture(scope="session")
def new_port():
    return free_port


class Redis:
    """A real redis-server that writes every change to disk before it answers."""

    def __init__(self, folder):
        import redis

        self.folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis(port=self.port, host="127.0.0.1")
        self.start()

    def start(self):
        options = f"--bind 127.0.0.1 --port {self.port} --appendonly yes --appendfsync always"
        log = self.folder / "log"
        log.write_text("")
        self.process = subprocess.Popen(
            ["redis-server", *options.split(), "--logfile", log], cwd=self.folder
        )
        wait_until(lambda: "Ready to accept" in log.read_text())

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    store = Redis(tmp_path_factory.mktemp("redis"))
    yield store
    store.kill()


@pytest.fixture(scope="session")
def fix():
    """A right `submit_patch` for pagination-error, whose app first runs `code`."""
    project = load_project("pagination-error")

    def action(code="", **fields):
        files = apply_patch(project.files, project.reference_patch)
        files["app/main.py"] += f"{code}\n"
        return {"action_type": "submit_patch", "patch": make_patch(project.files, files), **fields}

    return action


@pytest.fixture(scope="session")
def cascade():
    """The fixed incident's reset options, and the actions that pay 2.4 and 2.0."""
    affected = ["OrdersService", "BillingService", "NotificationsService"]
    alias = {"fix_strategy": "field_alias", "spec_patch": {"aliases": {"email": "email_address"}}}
    return (
        {"task_name": "multi_service_cascade_fix", "seed": 1},
        {"action_type": "trace_impact", "affected_services": affected},
        {"action_type": "propose_fix", **alias},
    )


@pytest.fixture(scope="session")
def old_python(tmp_path_factory):
    """An interpreter with the first release's own code, from git, and with our dependencies."""
    folder = tmp_path_factory.mktemp("first_release")
    command = ["git", "archive", "--prefix=api_contract_validator/", FIRST_RELEASE]
    archive = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True)
    if archive.returncode:
        assert not os.environ.get("CI"), "CI needs the repository's whole history"
        pytest.skip("this checkout does not have the first release's commit")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    (site,) = folder.glob("venv/lib/*/site-packages")
    (site / "first_release.pth").write_text(f"{folder}\n{sysconfig.get_path('purelib')}\n")
    return str(folder / "venv" / "bin" / "python")


@pytest.fixture
def upgrade(old_python):
    def run(target, python=old_python):
        arguments = ["upgrade", str(target), "--old-python", python]
        return CliRunner().invoke(cli.app, arguments, catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def sandbox():
    """Skips a test that runs a player's code where that cannot be confined."""
    status = shared_grader().status()
    if not status.available:
        pytest.skip(status.reason)
