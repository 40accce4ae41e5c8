"""What plain HTTP and a shared store cost. Needs `redis-server`.

    python benchmarks/scaling.py [--rounds N]

Eight connections each play one reset to nine steps, and the set-ups take turns. In the last, each
request of an episode goes to the other of two servers, as behind a balancer with no affinity.
"""

import argparse
import contextlib
import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import psutil
from harness import (
    HEADLINE_TASK,
    STEPS,
    Script,
    Server,
    call,
    free_port,
    print_table,
    running,
    write_script,
)
from redis import Redis

CONNECTIONS = 8
EPISODES = 160  # in a round

_fresh_seeds = itertools.count()


@contextlib.contextmanager
def redis_server() -> Iterator[tuple[str, psutil.Process]]:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        try:
            yield f"redis://127.0.0.1:{port}", psutil.Process(process.pid)
        finally:
            process.terminate()
            process.wait()


def play(servers: Sequence[Server], scripts: list[Script]) -> None:
    connections = [server.connect() for server in servers]
    turns = itertools.cycle(connections)
    for script in scripts:
        call(next(turns), "/reset", script.options)
        for action, reward in zip(script.actions, script.rewards, strict=True):
            body = {"episode_id": script.options["episode_id"], "action": action}
            if json.loads(call(next(turns), "/step", body))["reward"] != reward:
                sys.exit(f"{body} did not earn {reward}.")
    for connection in connections:
        connection.close()


def measure(servers: Sequence[Server], store: psutil.Process) -> tuple[float, float, float]:
    """Requests a second, and the servers' and Redis's processor microseconds for each."""
    seeds = itertools.islice(_fresh_seeds, EPISODES)
    scripts = [write_script(HEADLINE_TASK, seed, episode_id=f"{seed:032}") for seed in seeds]

    def clocks() -> tuple[float, float, float]:
        ours = sum(server.cpu_seconds() for server in servers)
        return time.perf_counter(), ours, sum(store.cpu_times()[:2])

    before = clocks()
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(lambda n: play(servers, scripts[n::CONNECTIONS]), range(CONNECTIONS)))
    requests = EPISODES * (STEPS + 1)
    wall, ours, theirs = ((b - a) / requests for a, b in zip(before, clocks(), strict=True))
    return 1 / wall, ours * 1e6, theirs * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with (
        redis_server() as (url, store),
        running() as alone,
        running(EPISODE_STORE=url) as first,
        running(EPISODE_STORE=url) as second,
        Redis.from_url(url) as client,
    ):
        setups = {
            "In memory, one worker": [alone],
            "Redis, one worker": [first],
            "Redis, two servers in turn": [first, second],
        }
        results = [[measure(s, store) for s in setups.values()] for _ in range(rounds + 1)][1:]
        sizes = [client.memory_usage(key, samples=0) for key in client.scan_iter("*:episode:*")]
    rows = []
    for index, name in enumerate(setups):
        ratio = median(result[index][0] / result[0][0] for result in results)
        columns = zip(*(result[index] for result in results), strict=True)
        rows.append([name, f"{ratio:.2f}", *(f"{median(column):,.0f}" for column in columns)])
    header = [
        "HTTP episodes",
        "Ratio",
        "Requests/s",
        "Server CPU µs/request",
        "Redis CPU µs/request",
    ]
    print_table(header, rows)
    print(f"A finished episode takes {median(sizes):,.0f} bytes in Redis.")


if __name__ == "__main__":
    main()
