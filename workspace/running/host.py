"""The fork server of a workspace grade. Each child becomes a service, the judge or pytest.

The server itself is never sent a job, so a service inherits nobody's code and no traffic.
"""

import contextlib
import gc
import importlib
import logging
import os
import socket
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from random import Random
from typing import Any

from pydantic import TypeAdapter

from ...sandbox import confinement, forkserver
from ...sandbox.app_host import prepare_to_fork
from ...sandbox.channel import Channel, Message
from ..builds import Build, build, infra_of
from ..scenario import Terms
from . import judge
from .loading import load_infra
from .local_replica import LocalReplica
from .own_tests import be_pytest
from .remote_replica import RemoteReplica
from .replica import Replica
from .service_process import run_service

MAX_JOB_BYTES = 64 << 20
MAX_DESCRIPTORS = 250

_SERVICE_LIMITS = {"cpu_seconds": 30, "memory_mb": 512, "output_kb": 0}
_JUDGE_LIMITS = {"cpu_seconds": 300, "memory_mb": 2048, "output_kb": 0, "open_files": 512}
# In objects. At the usual 700, a large system's traces are walked again and again.
_JUDGE_COLLECTS_AFTER = 200_000
_QUESTIONS: Mapping[str, Callable[..., Any]] = {
    "review": judge.review,
    "repair": judge.repair,
    "deploy": judge.deploy,
}
_TERMS = TypeAdapter(Terms)

Layers = Mapping[str, Callable[[], None]]


def _run_job(layers: Layers, descriptors: list[int]) -> None:
    connection = socket.socket(fileno=descriptors[0])
    channel = Channel(connection, max_bytes=MAX_JOB_BYTES)
    job = channel.receive()
    layers = layers if job["confined"] else {}
    with open(os.devnull, "w") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 2)
    if "question" in job:
        _be_judge(job, layers, connection, channel)
    elif "root" in job:
        be_pytest(job, layers, channel, log=descriptors[1])
    else:
        failures = confinement.confine(layers, _SERVICE_LIMITS)
        channel.send(failures=failures, pid=os.getpid())
        connection.close()
        if not failures:
            connection = socket.socket(fileno=descriptors[1])
            to_judge = Channel(connection, max_bytes=MAX_JOB_BYTES, reads_ahead=True)
            run_service(to_judge, job["infra"], Build(**job["build"]))


def _be_judge(job: Message, layers: Layers, connection: socket.socket, channel: Channel) -> None:
    """It is confined too: a stored scenario's code may come from a file that a user was sent."""
    _, descriptors, _, _ = socket.recv_fds(connection, 1, MAX_DESCRIPTORS)
    failures = confinement.confine(layers, _JUDGE_LIMITS)
    channel.send(failures=failures)
    if failures:
        return
    logging.disable()
    gc.disable()  # The services' modules live as long as the judge does.
    try:
        load_infra(infra_of(job["snapshots"][0]))
        replicas = [_replica(each, job, descriptors) for each in job["replicas"]]
        gc.freeze()
        gc.set_threshold(_JUDGE_COLLECTS_AFTER)
        gc.enable()
        systems = [{name: (replicas[at],) for name, at in each.items()} for each in job["systems"]]
        # Seeded by the operating system, so that the values follow from nothing a player knows.
        ask = partial(_QUESTIONS[job["question"]], _TERMS.validate_python(job["terms"]), systems)
        channel.send(verdicts=[asdict(ask(Random())) for _ in range(job["draws"])])
    except Exception as error:
        channel.send(fault=f"{type(error).__name__}: {error}")


def _replica(plan: Message, job: Message, descriptors: list[int]) -> Replica:
    if "snapshot" in plan:
        return LocalReplica(
            build(job["snapshots"][plan["snapshot"]], plan["service"]), plan["label"]
        )
    process_stat = None if plan["stat"] is None else descriptors[plan["stat"]]
    return RemoteReplica(descriptors[plan["socket"]], process_stat, plan["label"])


if __name__ == "__main__":
    for name in ("_strptime", "fastapi.responses"):
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    forkserver.serve(partial(_run_job, prepare_to_fork()))
