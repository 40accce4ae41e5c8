"""Whether memory stays flat over many episodes, abandoned HTTP episodes and dropped sockets.

    python benchmarks/memory.py [--episodes N]

Each episode has a fresh seed. One in fifty takes the nine contract tasks in turn, at the default
difficulty. The rest are three payload tasks at difficulty 1, which keeps the run short.
"""

import argparse
import asyncio
import contextlib
import json
import sys
from collections.abc import Callable

import uvloop
from harness import MIB, Server, call, print_table, running, verdict
from websockets.asyncio.client import connect

from api_contract_validator.server import catalogue

MAX_EPISODES = 1000
QUICK_TASKS = ("validate_nested_objects", "validate_response_schema", "validate_auth_request")
PARTS = 5
FLAT = 0.02  # the most growth after the first part, which fills the caches and the store
DONE = json.dumps({"type": "step", "data": {"field_path": "DONE"}})


def options(seed: int) -> dict:
    tasks, difficulty = (QUICK_TASKS, 1) if seed % 50 else (catalogue.groups()["contract"], 3)
    return {"task_name": tasks[seed % len(tasks)], "seed": seed, "difficulty": difficulty}


async def send(socket, message: str) -> bool:
    """Whether the episode has ended."""
    await socket.send(message)
    reply = await socket.recv(decode=False)
    if not reply.startswith(b'{"type":"observation"'):
        sys.exit(f"{message} got {reply.decode()}")
    return reply.endswith(b'"done":true}}')


def reset(seed: int) -> str:
    return json.dumps({"type": "reset", "data": options(seed)})


def finish_episodes(server: Server, seeds: range) -> None:
    async def session(share: range) -> None:
        async with connect(server.ws_url, proxy=None) as socket:
            for seed in share:
                done = await send(socket, reset(seed))
                while not done:
                    done = await send(socket, DONE)

    async def sessions() -> None:
        await asyncio.gather(*(session(seeds[start::8]) for start in range(8)))

    uvloop.run(sessions())


def abandon_episodes(server: Server, seeds: range) -> None:
    with contextlib.closing(server.connect()) as connection:
        for seed in seeds:
            call(connection, "/reset", options(seed))


def drop_sockets(server: Server, seeds: range) -> None:
    async def drop() -> None:
        for seed in seeds:
            socket = await connect(server.ws_url, proxy=None)
            await send(socket, reset(seed))
            await socket.send(DONE)
            socket.transport.abort()

    uvloop.run(drop())


def watch(server: Server, name: str, work: Callable[[Server, range], None], seeds: range) -> list:
    sizes, part = [], len(seeds) // PARTS
    for start in range(0, part * PARTS, part):
        work(server, seeds[start : start + part])
        sizes.append(server.process.memory_info().rss / MIB)
    growth = sizes[-1] / sizes[0] - 1
    shown = ", ".join(f"{size:.1f}" for size in sizes)
    return [f"{len(seeds):,} {name}", shown, f"{growth:+.1%}", verdict(growth <= FLAT)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=100_000)
    count = parser.parse_args().episodes
    runs = (
        ("finished episodes", finish_episodes, range(count)),
        ("abandoned HTTP episodes", abandon_episodes, range(count, count + 10 * MAX_EPISODES)),
        ("dropped sockets", drop_sockets, range(2 * count, 2 * count + 5000)),
    )
    with running(MAX_EPISODES=MAX_EPISODES) as server:
        rows = [watch(server, *run) for run in runs]
        with contextlib.closing(server.connect()) as connection:
            left_open = json.loads(call(connection, "/metadata"))["open_sessions"]
    print_table(["Run", "Worker's MiB after each fifth", "Growth", f"Within {FLAT:.0%}"], rows)
    print(f"Sessions left open: {left_open}.")


if __name__ == "__main__":
    main()
