"""Messages a second on one worker, against an environment that does nothing on the stock server.

    python benchmarks/speed.py [--rounds N] [--tasks a,b]

Eight WebSocket sessions each play one reset on a fresh seed to nine steps, with logging on. The
two servers take turns, so that both meet the same load, and each figure is a median over rounds.
"""

import argparse
import asyncio
import itertools
import sys
import time
from collections import Counter
from dataclasses import dataclass
from statistics import median

import uvloop
from harness import (
    HEADLINE_TASK,
    NULL_SERVER,
    STEPS,
    Script,
    Server,
    print_table,
    running,
    verdict,
    write_script,
)
from websockets.asyncio.client import connect

from api_contract_validator import ValidatorAction, ValidatorEnvironment
from api_contract_validator.server import catalogue, referee

TARGET = 1.0
SESSIONS = 8
HEADLINE_EPISODES, OTHER_EPISODES = 400, 48  # in a round

_fresh_seeds = itertools.count(1000)


@dataclass(frozen=True)
class Round:
    per_second: float
    cpu_microseconds: float  # of the server, for one message
    reply_bytes: float


async def play(server: Server, scripts: list[Script]) -> Round:
    """Replies are checked but not parsed, or the client would be what is measured."""
    episodes = iter([script.messages() for script in scripts])
    sizes = []

    async def session(socket) -> None:
        for episode in episodes:
            for message in episode:
                await socket.send(message)
                reply = await socket.recv(decode=False)
                if not reply.startswith(b'{"type":"observation"'):
                    sys.exit(f"{message} got {reply.decode()}")
                sizes.append(len(reply))

    sockets = [await connect(server.ws_url, proxy=None) for _ in range(SESSIONS)]
    cpu, start = server.cpu_seconds(), time.perf_counter()
    await asyncio.gather(*map(session, sockets))
    seconds = time.perf_counter() - start
    await asyncio.sleep(0.12)  # until the last log records are written
    cpu = server.cpu_seconds() - cpu
    await asyncio.gather(*(socket.close() for socket in sockets))
    return Round(len(sizes) / seconds, cpu / len(sizes) * 1e6, sum(sizes) / len(sizes))


def fresh_scripts(task: str, count: int) -> list[Script]:
    return [write_script(task, next(_fresh_seeds)) for _ in range(count)]


def in_process(task: str, scripts: list[Script]) -> tuple[float, float]:
    """Mean processor microseconds of a reset and of a step of `ValidatorEnvironment`."""
    env, resets, steps = ValidatorEnvironment(), 0.0, 0.0
    for script in scripts:
        # This process has seen the script's seed, so another one is timed.
        start = time.process_time()
        env.reset(task_name=task, seed=next(_fresh_seeds))
        resets += time.process_time() - start
        env.reset(**script.options)
        start = time.process_time()
        for action in script.actions:
            env.step(ValidatorAction(**action))
        steps += time.process_time() - start
    return resets / len(scripts) * 1e6, steps / len(scripts) / STEPS * 1e6


def compare(task: str, ours: Server, null: Server, rounds: int, idle: list[Script]):
    """Pairs of rounds, after one that warms both servers up."""
    episodes = HEADLINE_EPISODES if task == HEADLINE_TASK else OTHER_EPISODES
    pairs = []
    for _ in range(rounds + 1):
        scripts = fresh_scripts(task, episodes)
        pairs.append((uvloop.run(play(ours, scripts)), uvloop.run(play(null, idle))))
    return pairs[1:], in_process(task, scripts[:24])


def print_profile(pairs: list[tuple[Round, Round]]) -> None:
    """Where the server's processor time goes. The last part is what the others leave over."""
    scripts = fresh_scripts(HEADLINE_TASK, HEADLINE_EPISODES)
    parts = Counter()
    for script in scripts:
        start = time.process_time()
        episode = catalogue.start(script.options)
        generated = time.process_time()
        for action in script.actions:
            episode = referee.play(episode, action)
            episode.changing_fields()
        parts["Generating the scenario and its key"] += generated - start
        parts["Grading nine steps"] += time.process_time() - generated
    rows = {name: seconds / len(scripts) * 1e6 for name, seconds in parts.items()}
    ours, null = (median(r.cpu_microseconds for r in side) for side in zip(*pairs, strict=True))
    rows["Sockets, JSON and logs, for ten messages"] = ours * (STEPS + 1) - sum(rows.values())
    rows |= {"Our episode": ours * (STEPS + 1), "The baseline's episode": null * (STEPS + 1)}
    cells = [[name, f"{cost:,.0f}"] for name, cost in rows.items()]
    print_table([f"One episode of `{HEADLINE_TASK}`", "Server CPU µs"], cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=7, help="for the target; 3 for other tasks")
    parser.add_argument("--tasks", default=",".join(catalogue.groups()["contract"]))
    arguments = parser.parse_args()
    idle = fresh_scripts(HEADLINE_TASK, HEADLINE_EPISODES)
    results, local_rows = {}, []
    with running() as ours, running(NULL_SERVER) as null:
        for task in arguments.tasks.split(","):
            rounds = arguments.rounds if task == HEADLINE_TASK else 3
            results[task], costs = compare(task, ours, null, rounds, idle)
            local_rows.append([f"`{task}`", *(f"{cost:,.0f}" for cost in costs)])
    rows = [["baseline", "1", *_cells([b for pairs in results.values() for _, b in pairs])]]
    ratios = {}
    for task, pairs in results.items():
        each = [a.per_second / b.per_second for a, b in pairs]
        ratios[task] = median(each)
        spread = f"{ratios[task]:.2f} ({min(each):.2f} to {max(each):.2f})"
        rows.append([f"`{task}`", spread, *_cells([a for a, _ in pairs])])
    header = ["Task", "Ratio to baseline", "Messages/s", "Server CPU µs/message", "Reply bytes"]
    print_table(header, rows)
    if HEADLINE_TASK in results:
        outcome = verdict(ratios[HEADLINE_TASK] >= TARGET)
        print(f"The target of {TARGET} for `{HEADLINE_TASK}` is {outcome}.\n")
        print_profile(results[HEADLINE_TASK])
    print_table(["Task, in process", "Reset µs", "Step µs"], local_rows)


def _cells(rounds: list[Round]) -> list[str]:
    columns = zip(*((r.per_second, r.cpu_microseconds, r.reply_bytes) for r in rounds), strict=True)
    return [f"{median(column):,.0f}" for column in columns]


if __name__ == "__main__":
    main()
