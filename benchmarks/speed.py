"""Messages a second on one worker, against an environment that does nothing on the stock server.

    python benchmarks/speed.py [--rounds N] [--tasks a,b]

Eight WebSocket sessions each play one reset on a fresh seed to nine steps, with logging on. In a
round the servers play in the order ours, baseline, baseline, ours, so that a drift in the machine's
speed favours neither. Each figure is a median over rounds. The ratio by server CPU divides the
baseline's processor time by ours, so it leaves out the client and most of what else is running.
"""

import argparse
import asyncio
import itertools
import sys
import time
from collections import Counter
from dataclasses import astuple, dataclass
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
from api_contract_validator.server.families.detection import PAYLOAD

PAYLOAD_TARGET, OTHER_TARGET = 1.0, 0.5
SESSIONS = 8
TURN_EPISODES = 160  # A round has two turns for each server.

_fresh_seeds = itertools.count(1000)


@dataclass(frozen=True)
class Work:
    """What a server did in one turn, or in several."""

    messages: int
    seconds: float
    cpu_seconds: float
    reply_bytes: int

    def __add__(self, other: "Work") -> "Work":
        return Work(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def per_second(self) -> float:
        return self.messages / self.seconds

    @property
    def cpu_microseconds(self) -> float:
        """For one message."""
        return self.cpu_seconds / self.messages * 1e6


Round = tuple[Work, Work]  # ours, and the baseline's


async def play(server: Server, scripts: list[Script]) -> Work:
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
    return Work(len(sizes), seconds, cpu, sum(sizes))


def fresh_scripts(task: str, count: int = TURN_EPISODES) -> list[Script]:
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


def compare(task: str, ours: Server, null: Server, count: int, idle: list[Script]) -> list[Round]:
    """So many rounds, after a turn that warms each server up."""

    def take_turns(*turns: tuple[Server, list[Script]]) -> list[Work]:
        return [uvloop.run(play(*turn)) for turn in turns]

    take_turns((ours, fresh_scripts(task)), (null, idle))
    rounds = []
    for _ in range(count):
        first, second, third, fourth = take_turns(
            (ours, fresh_scripts(task)), (null, idle), (null, idle), (ours, fresh_scripts(task))
        )
        rounds.append((first + fourth, second + third))
    return rounds


def print_ratios(results: dict[str, list[Round]]) -> None:
    baseline = [null for rounds in results.values() for _, null in rounds]
    rows = [["baseline", "1", "", "1", *_cells(baseline)]]
    for task, rounds in results.items():
        ratios = [ours.per_second / null.per_second for ours, null in rounds]
        target = PAYLOAD_TARGET if catalogue.tasks()[task].kind == PAYLOAD else OTHER_TARGET
        outcome = f"{target}, {verdict(median(ratios) >= target)}"
        by_cpu = [null.cpu_microseconds / ours.cpu_microseconds for ours, null in rounds]
        cells = _cells([ours for ours, _ in rounds])
        rows.append([f"`{task}`", _spread(ratios), outcome, _spread(by_cpu), *cells])
    measures = ["Ratio by server CPU", "Messages/s", "Server CPU µs/message", "Reply bytes"]
    print_table(["Task", "Ratio to baseline", "Target", *measures], rows)


def print_profile(rounds: list[Round]) -> None:
    """Where the server's processor time goes. The last part is what the others leave over."""
    scripts = fresh_scripts(HEADLINE_TASK, 2 * TURN_EPISODES)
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
    ours, null = (median(r.cpu_microseconds for r in side) for side in zip(*rounds, strict=True))
    rows["Sockets, JSON and logs, for ten messages"] = ours * (STEPS + 1) - sum(rows.values())
    rows |= {"Our episode": ours * (STEPS + 1), "The baseline's episode": null * (STEPS + 1)}
    cells = [[name, f"{cost:,.0f}"] for name, cost in rows.items()]
    print_table([f"One episode of `{HEADLINE_TASK}`", "Server CPU µs"], cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=5, help="for each task")
    parser.add_argument("--tasks", default=",".join(catalogue.groups()["contract"]))
    arguments = parser.parse_args()
    tasks, idle = arguments.tasks.split(","), fresh_scripts(HEADLINE_TASK)
    with running() as ours, running(NULL_SERVER) as null:
        results = {task: compare(task, ours, null, arguments.rounds, idle) for task in tasks}
    print_ratios(results)
    if HEADLINE_TASK in results:
        print_profile(results[HEADLINE_TASK])
    costs = {task: in_process(task, fresh_scripts(task, 48)) for task in tasks}
    rows = [[f"`{task}`", *(f"{cost:,.0f}" for cost in costs[task])] for task in tasks]
    print_table(["Task, in process", "Reset µs", "Step µs"], rows)


def _spread(ratios: list[float]) -> str:
    return f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def _cells(works: list[Work]) -> list[str]:
    rows = ((w.per_second, w.cpu_microseconds, w.reply_bytes / w.messages) for w in works)
    return [f"{median(column):,.0f}" for column in zip(*rows, strict=True)]


if __name__ == "__main__":
    main()
