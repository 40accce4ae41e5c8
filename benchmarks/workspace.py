"""What a workspace task costs: grades, resets, reads, memory, and the delay to other sessions.

    python benchmarks/workspace.py [--seeds N]

Everything that is timed runs on one core, the fork server's children included. The last measure
has every core, since it asks whether a deploy holds up the server's event loop.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median, quantiles

from harness import NULL_SERVER, Server, print_table, running, verdict
from websockets.sync.client import connect

from api_contract_validator.agents.oracle import oracle_plan
from api_contract_validator.folders.writing import write_files
from api_contract_validator.server import catalogue, referee
from api_contract_validator.workspace.scenario import service_names

REPAIR, SHIP = "repair_incident", "ship_breaking_change"
EPISODES = 256
MESSAGES = 400
READ = {"action_type": "read_file", "path": "README.md"}
EDIT = {"action_type": "edit_file", "path": "libs/a.py", "old_text": "", "new_text": "pass"}
SEARCH = {"action_type": "search", "pattern": r"http\.(get|post)\(|subscribe"}


@contextlib.contextmanager
def timed(samples: list[float]):
    start = time.perf_counter()
    yield
    samples.append(time.perf_counter() - start)


def play(task: str, level: int, seed: int, times: dict[str, list[float]]) -> None:
    with timed(times["reset"]):
        episode = catalogue.start({"task_name": task, "difficulty": level, "seed": seed})
        observation = episode.observation()
    times["bytes"].append(sum(map(len, episode.phase.files.values())))
    for action in oracle_plan(observation):
        with timed(times[task] if action["action_type"] == "deploy" else []):
            episode = referee.play(episode, action)
    if episode.reward != 1:
        sys.exit(f"The reference of {task}, seed {seed}, earned {episode.reward}.")


def cold_start(seed: int) -> float:
    """Seconds to start each service in an interpreter of its own, from compiled files."""
    files = catalogue.start({"task_name": REPAIR, "seed": seed}).phase.files
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
        with timed(seconds):
            for name in service_names(files):
                command = [sys.executable, "-c", f"import services.{name}.app"]
                subprocess.run(command, cwd=folder, env=variables, check=True)
    return seconds[0]


def ask(socket, kind: str, data: dict) -> None:
    socket.send(json.dumps({"type": kind, "data": data}))
    if not (reply := socket.recv(decode=False)).startswith(b'{"type":"observation"'):
        sys.exit(reply.decode())


def step_seconds(server: Server, action: dict, options: dict, steps: int) -> list[float]:
    """The round trip of each of many steps, with a reset after every `steps` of them."""
    seconds = []
    with connect(server.ws_url, proxy=None) as socket:
        for number in range(MESSAGES):
            if number % steps == 0:
                ask(socket, "reset", {**options, "seed": number})
            with timed(seconds):
                ask(socket, "step", action)
    return seconds


def resident_mib_with_episodes(server: Server) -> float:
    with contextlib.ExitStack() as stack:
        for seed in range(EPISODES):
            socket = stack.enter_context(connect(server.ws_url, proxy=None))
            ask(socket, "reset", {"task_name": REPAIR, "seed": seed})
            ask(socket, "step", EDIT)
        ask(socket, "step", {"action_type": "deploy", "services": [_a_service(seed)]})
        return server.resident_mib()


def _a_service(seed: int) -> str:
    return service_names(catalogue.start({"task_name": REPAIR, "seed": seed}).phase.files)[0]


def step_p99_beside_deploys(server: Server) -> tuple[float, float]:
    """Of a contract task's step: on an idle server, and while another session keeps deploying."""
    options = {"task_name": SHIP, "seed": 0}
    actions, stop = oracle_plan(catalogue.start(options).observation()), threading.Event()

    def keep_deploying() -> None:
        with connect(server.ws_url, proxy=None) as socket:
            while not stop.is_set():
                ask(socket, "reset", options)
                for action in actions:
                    ask(socket, "step", action)

    def p99() -> float:
        report = {"field_path": "nothing", "violation_type": "format_error"}
        seconds = [s for _ in range(10) for s in step_seconds(server, report, {}, 5)]
        return quantiles(seconds, n=100)[-1]

    idle = p99()
    (deployer := threading.Thread(target=keep_deploying)).start()
    try:
        return idle, p99()
    finally:
        stop.set()
        deployer.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=7)
    seeds = range(parser.parse_args().seeds)
    with running() as ours:
        memory = resident_mib_with_episodes(ours)
        idle, busy = step_p99_beside_deploys(ours)

    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with running() as ours, running(NULL_SERVER) as null:
        baseline = median(step_seconds(null, {}, {}, 100))
        read, search = (
            median(step_seconds(ours, action, {"task_name": REPAIR}, 100))
            for action in (READ, SEARCH)
        )
    play(REPAIR, 1, 0, defaultdict(list))  # This starts the fork server.
    three, five = defaultdict(list), defaultdict(list)
    for seed in seeds:
        for task in (REPAIR, SHIP):
            play(task, 3, seed, three)
            play(task, 5, seed, five)
    cold, grade = median(map(cold_start, seeds[:2])), median(three[REPAIR])
    growth = fmean(five["bytes"]) / fmean(three["bytes"])

    def row(name: str, seconds: float, unit: float, target: float) -> list[str]:
        ratio = seconds / unit
        return [
            name,
            f"{seconds * 1000:,.1f}",
            f"{ratio:.2f}",
            f"{target:.1f}",
            verdict(ratio <= target),
        ]

    rows = [
        row("A repair's grade, over a cold start of its services", grade, cold, 0.2),
        row("A reset, over a repair's grade", median(three["reset"]), grade, 1),
        row("A read, over a message of the baseline", read, baseline, 10),
        row("A search, over a message of the baseline", search, baseline, 10),
        row("A deploy, over a repair's grade", median(three[SHIP]), grade, 5),
        *(
            row(f"Level 5's {name}, over level 3's", median(five[key]), median(three[key]), growth)
            for name, key in (("reset", "reset"), ("repair", REPAIR), ("deploy", SHIP))
        ),
        row("Another session's step p99 beside deploys, over idle", busy, idle, 5),
    ]
    print_table(["Measure", "ms", "Ratio", "At most", ""], rows)
    print(f"Level 5 has {growth:.1f} times the text of level 3.")
    print(
        f"{EPISODES} open episodes, with the fork servers: {memory:.0f} MiB,", verdict(memory < 954)
    )


if __name__ == "__main__":
    main()
