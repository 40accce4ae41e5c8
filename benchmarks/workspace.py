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
from itertools import product
from pathlib import Path
from statistics import fmean, median, quantiles

from harness import NULL_SERVER, Server, print_table, running, verdict
from websockets.sync.client import connect

from api_contract_validator.agents.oracle import oracle_plan
from api_contract_validator.folders.writing import write_files
from api_contract_validator.server import catalogue, referee
from api_contract_validator.workspace.scenario import service_names

REPAIR, SHIP = "repair_incident", "ship_breaking_change"
LEVELS = (3, 5)
EPISODES = 256
MESSAGES = 400
OWN_CODE = ("services/", "libs/")
COMPARED = {
    "reset": "reset",
    "read": "read",
    "search": "search",
    REPAIR: "reference repair",
    SHIP: "deploy",
}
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
    if task == REPAIR:  # The README and infra/ are the same at every level.
        code = [text for path, text in episode.phase.files.items() if path.startswith(OWN_CODE)]
        times["code"].append(sum(map(len, code)))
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


def resident_mib_with_episodes(level: int) -> tuple[float, float]:
    """In all, with the fork servers, and what each episode of the second half adds."""
    resident = []
    with running() as server, contextlib.ExitStack() as stack:
        for seed in range(EPISODES):
            options = {"task_name": REPAIR, "seed": seed, "difficulty": level}
            socket = stack.enter_context(connect(server.ws_url, proxy=None))
            ask(socket, "reset", options)
            ask(socket, "step", EDIT)
            if (seed + 1) % (EPISODES // 2) == 0:
                resident.append(server.resident_mib())
        services = service_names(catalogue.start(options).phase.files)
        ask(socket, "step", {"action_type": "deploy", "services": services[:1]})
        return server.resident_mib(), (resident[1] - resident[0]) / (EPISODES // 2)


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
    parser.add_argument("--seeds", type=int, default=24)
    seeds = range(parser.parse_args().seeds)
    (memory, each_at_three), (_, each_at_five) = map(resident_mib_with_episodes, LEVELS)
    with running() as ours:
        idle, busy = step_p99_beside_deploys(ours)

    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    times = {level: defaultdict(list) for level in LEVELS}
    with running() as ours, running(NULL_SERVER) as null:
        baseline = median(step_seconds(null, {}, {}, 100))
        for level, (name, action) in product(LEVELS, {"read": READ, "search": SEARCH}.items()):
            options = {"task_name": REPAIR, "difficulty": level}
            times[level][name] = [median(step_seconds(ours, action, options, 100))]
    play(REPAIR, 1, 0, defaultdict(list))  # This starts the fork server.
    for task, played in ((REPAIR, seeds), (SHIP, seeds[::4])):
        for seed, level in product(played, LEVELS):
            play(task, level, seed, times[level])
    # Means, since a scenario about a status has three times the traffic of any other.
    three, five = ({key: fmean(each) for key, each in times[n].items()} for n in LEVELS)
    cold, grade = median(map(cold_start, seeds[:2])), three[REPAIR]
    growth = five["code"] / three["code"]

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
        row("A reset, over a repair's grade", three["reset"], grade, 1),
        row("A read, over a message of the baseline", three["read"], baseline, 10),
        row("A search, over a message of the baseline", three["search"], baseline, 10),
        row("A deploy, over a repair's grade", three[SHIP], grade, 5),
        *(
            row(f"Level 5's {name}, over level 3's", five[key], three[key], growth)
            for key, name in COMPARED.items()
        ),
        row("Another session's step p99 beside deploys, over idle", busy, idle, 5),
    ]
    print_table(["Measure", "ms", "Ratio", "At most", ""], rows)
    print(f"Level 5's services and libraries have {growth:.2f} times the code of level 3's.")
    more = each_at_five / each_at_three
    print(f"An open episode of level 5 takes {more:.2f} times the memory,", verdict(more <= growth))
    print(
        f"{EPISODES} open episodes, with the fork servers: {memory:.0f} MiB,", verdict(memory < 954)
    )


if __name__ == "__main__":
    main()
