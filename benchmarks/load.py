"""One worker with 1,024 sessions, one session too many, and a full debugging queue.

    python benchmarks/load.py

Every reply to the 1,024 sessions is checked against the same episode played in this process.
"""

import asyncio
import itertools
import json
import time
from collections import Counter
from statistics import median, quantiles

import uvloop
from harness import HEADLINE_TASK, MIB, Script, Server, print_table, running, verdict, write_script
from websockets.asyncio.client import connect

from api_contract_validator.debugging.projects import load_project
from api_contract_validator.debugging.settings import DEFAULT_QUEUE, default_workers
from api_contract_validator.server import catalogue
from api_contract_validator.server.web.serving import allow_open_files

SESSIONS = 1024
MEMORY_TARGET_MIB = 10**9 / MIB
LATENCY_TARGET = 5
ROUNDS, EPISODES_A_ROUND = 5, 100
DEBUGGING_CLIENTS = default_workers() + DEFAULT_QUEUE + 4


async def ask(socket, message: str) -> dict:
    await socket.send(message)
    return json.loads(await socket.recv())["data"]


def outcome(reply: dict) -> tuple:
    seen = reply.get("observation", {})
    return seen.get("episode_id"), seen.get("seed"), seen.get("step_count"), reply.get("reward")


async def hold_sessions(server: Server, scripts: list[Script]) -> list[list[str]]:
    """All sessions send each message at once, so every episode is open all the while."""
    empty = server.resident_mib()
    sockets = [await connect(server.ws_url, proxy=None, ping_interval=None) for _ in scripts]
    errors = crossed = peak = 0
    for step, messages in enumerate(zip(*(script.messages() for script in scripts), strict=True)):
        replies = await asyncio.gather(*map(ask, sockets, messages))
        for script, reply in zip(scripts, replies, strict=True):
            reward = script.rewards[step - 1] if step else None
            expected = (script.options["episode_id"], script.options["seed"], step, reward)
            errors += "code" in reply
            crossed += outcome(reply) != expected
        peak = max(peak, server.resident_mib())
        if step == 4:
            async with connect(server.ws_url, proxy=None) as extra:
                refusal = json.loads(await extra.recv())["data"]["code"]
    await asyncio.gather(*(socket.close() for socket in sockets))
    return [
        ["Errors", f"{errors} in {len(scripts) * 10:,} replies", "0", verdict(not errors)],
        ["Crossed or wrong replies", f"{crossed}", "0", verdict(not crossed)],
        ["Memory", f"{peak:.0f} MiB", "under 1 GB", verdict(peak < MEMORY_TARGET_MIB)],
        ["Memory for each session", f"{(peak - empty) * 1024 / len(scripts):.0f} KiB", "", ""],
        ["One session more", f"`{refusal}`", "refused", verdict(refusal == "CAPACITY_REACHED")],
    ]


async def step_p99(server: Server, scripts: list[Script]) -> float:
    """Milliseconds, for one session that pauses between steps as an agent would."""
    seconds = []
    async with connect(server.ws_url, proxy=None) as socket:
        for reset, *steps in (script.messages() for script in scripts):
            await ask(socket, reset)
            for message in steps:
                await asyncio.sleep(0.001)
                start = time.perf_counter()
                await socket.send(message)
                await socket.recv(decode=False)
                seconds.append(time.perf_counter() - start)
    return quantiles(seconds, n=100)[98] * 1000


async def keep_grading(server: Server, stop: asyncio.Event, outcomes: Counter) -> None:
    project = load_project("database-transaction")
    reset = json.dumps({"type": "reset", "data": {"task_name": project.name}})
    action = {"action_type": "submit_patch", "patch": project.reference_patch}
    async with connect(server.ws_url, proxy=None) as socket:
        while not stop.is_set():
            await ask(socket, reset)
            reply = await ask(socket, json.dumps({"type": "step", "data": action}))
            outcomes[reply.get("code") or reply["reward"]] += 1
            if "code" in reply:
                await asyncio.sleep(0.1)


async def step_beside_graders(server: Server, scripts: list[Script]) -> list[list[str]]:
    idle, busy, outcomes = [], [], Counter()
    for _ in range(ROUNDS):
        idle.append(await step_p99(server, scripts))
        stop, refused = asyncio.Event(), outcomes["GRADER_BUSY"]
        async with asyncio.TaskGroup() as clients:
            for _ in range(DEBUGGING_CLIENTS):
                clients.create_task(keep_grading(server, stop, outcomes))
            while outcomes["GRADER_BUSY"] == refused:  # the queue is not yet full
                await asyncio.sleep(0.01)
            busy.append(await step_p99(server, scripts))
            stop.set()
    ratio = median(b / i for b, i in zip(busy, idle, strict=True))
    paid, refused = outcomes.pop(1.0, 0), outcomes.pop("GRADER_BUSY")
    grades = f"{paid} paid 1, {refused} busy, {outcomes.total()} other"
    return [
        ["Step p99, idle", f"{median(idle):.2f} ms", "", ""],
        ["Step p99, debugging queue full", f"{median(busy):.2f} ms", "", ""],
        [
            "Their ratio",
            f"{ratio:.1f}",
            f"at most {LATENCY_TARGET}",
            verdict(ratio <= LATENCY_TARGET),
        ],
        ["Right diffs meanwhile", grades, "0 other", verdict(not outcomes)],
    ]


def main() -> None:
    tasks = zip(range(SESSIONS), itertools.cycle(catalogue.groups()["contract"]))
    mixed = [write_script(task, 2 + n, episode_id=f"session-{n}") for n, task in tasks]
    probes = [write_script(HEADLINE_TASK, seed) for seed in range(EPISODES_A_ROUND)]
    with running() as server:
        allow_open_files(2 * SESSIONS)
        rows = uvloop.run(hold_sessions(server, mixed))
        rows += uvloop.run(step_beside_graders(server, probes))
    print_table(["Measure", "Result", "Target", ""], rows)


if __name__ == "__main__":
    main()
