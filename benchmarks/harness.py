"""What the server benchmarks share: real server processes, scripted episodes and tables."""

import contextlib
import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from api_contract_validator.agents.oracle import oracle_plan
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.core.episode import Episode

OUR_SERVER = ("-m", "api_contract_validator.server.app")
NULL_SERVER = (str(Path(__file__).with_name("null_server.py")),)
HEADLINE_TASK = "validate_nested_objects"
QUIET = {"GRADIO_ANALYTICS_ENABLED": "False", "HF_HUB_DISABLE_TELEMETRY": "1"}
STEPS = 9
MIB = 2**20


@dataclass(frozen=True)
class Server:
    port: int
    process: psutil.Process

    @property
    def ws_url(self) -> str:
        return f"ws://127.0.0.1:{self.port}/ws"

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.family())

    def resident_mib(self) -> float:
        """With the grader's fork servers."""
        return sum(process.memory_info().rss for process in self.family()) / MIB


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def call(connection: http.client.HTTPConnection, path: str, body: object = None) -> bytes:
    connection.request("GET" if body is None else "POST", path, body and json.dumps(body))
    response = connection.getresponse()
    reply = response.read()
    if response.status != 200:
        sys.exit(f"{path} answered {response.status}: {reply.decode()}")
    return reply


@contextlib.contextmanager
def running(program: Sequence[str] = OUR_SERVER, **settings: object) -> Iterator[Server]:
    """A server with its default settings but for those given. It logs to two real files."""
    port = free_port()
    variables = {**QUIET, "HOST": "127.0.0.1", "PORT": port, "PATH": os.environ["PATH"], **settings}
    with tempfile.TemporaryDirectory() as folder, Path(folder, "output").open("w+") as output:
        process = subprocess.Popen(
            [sys.executable, *program],
            cwd=folder,
            env={name: str(value) for name, value in variables.items()},
            stdout=output,
            stderr=output,
        )
        try:
            server = Server(port, psutil.Process(process.pid))
            while not _is_ready(server):
                if process.poll() is not None:
                    sys.exit(Path(output.name).read_text())
                time.sleep(0.1)
            yield server
        finally:
            process.terminate()
            process.wait()


def _is_ready(server: Server) -> bool:
    """`/metadata` waits for the sandbox's self-test, which must not run during a measurement."""
    with contextlib.suppress(OSError), contextlib.closing(server.connect()) as connection:
        return bool(call(connection, "/metadata"))
    return False


@dataclass(frozen=True)
class Script:
    """One reset and nine steps that end the episode, with the rewards that they must earn."""

    options: dict
    actions: list[dict]
    rewards: list[float]

    def messages(self) -> list[str]:
        steps = [{"type": "step", "data": action} for action in self.actions]
        return [json.dumps(m) for m in ({"type": "reset", "data": self.options}, *steps)]


def write_script(task: str, seed: int, **options: object) -> Script:
    """Right moves, made up to nine with wrong ones that are graded in full."""
    options = {"task_name": task, "seed": seed, **options}
    episode = catalogue.start(options)
    actions, rewards = [], []
    while not episode.done:
        right, wrong = _moves(episode)
        if episode.current == len(episode.phases) - 1:
            right = [*wrong, *right][len(actions) - STEPS :]
        for action in right:
            episode = referee.play(episode, action)
            actions.append(action)
            rewards.append(episode.reward)
    return Script(options, actions, rewards)


def _moves(episode: Episode) -> tuple[list[dict], list[dict]]:
    """The moves that finish the phase, and nine that do not."""
    phase = episode.phase
    if episode.rules.name == "detection":
        right = [(finding.field_path, finding.violation_type) for finding in phase.puzzle.findings]
        wrong = [(f"field_{n}", "format_error") for n in range(STEPS)]
        reports = [{"field_path": path, "violation_type": kind} for path, kind in right + wrong]
        return [*reports[: len(right)], {"field_path": "DONE"}], reports[len(right) :]
    if episode.rules.name == "tracing":
        names = [sorted(phase.affected), *([f"Service{n}"] for n in range(STEPS))]
        traces = [{"action_type": "trace_impact", "affected_services": some} for some in names]
        return traces[:1], traces[1:]
    observation = episode.observation()
    # At least two consumers are broken, so migrating one never ends the phase.
    patch = {"consumers_to_migrate": list(observation["consumer_specs"])[:1]}
    fix = {"action_type": "propose_fix", "fix_strategy": "consumer_patch", "spec_patch": patch}
    return oracle_plan(observation), [fix] * STEPS


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"
