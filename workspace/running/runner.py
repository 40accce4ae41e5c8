"""Start a judge and a confined process for each edited service, connect them, and end them all."""

import contextlib
import os
import socket
import time
from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic_core import to_jsonable_python

from ...contracts.model import Json
from ...sandbox.cancellation import Cancellation
from ...sandbox.channel import Channel, Message
from ...sandbox.errors import GraderFault
from ...sandbox.forkserver import ForkServer
from ...sandbox.launcher import CONFINE_SECONDS, wait_until_confined
from ..builds import Build, build, infra_of
from ..deploys import Deploy
from ..scenario import Scenario, service_names

Question = Literal["review", "repair", "deploy"]

# A judge that takes longer has failed. Services are limited by what they do, not by this clock.
_JUDGE_SECONDS = 600
_BEFORE, _CHANGED = "before the change", "with the change"


class WorkspaceRunner(ForkServer):
    """Safe to use from several threads."""

    def __init__(self) -> None:
        super().__init__("api_contract_validator.workspace.running.host")

    def ask(
        self,
        question: Question,
        scenario: Scenario,
        deploys: Sequence[Deploy] = (),
        *,
        confined: bool,
        draws: int = 1,
        cancellation: Cancellation | None = None,
    ) -> list[Json]:
        """The judge's verdict for each fresh draw of traffic. Raises a `GraderError`."""
        replicas, systems = _systems(scenario, deploys)
        try:
            with contextlib.ExitStack() as stack:
                grade = _Grade(self, stack, confined, cancellation or Cancellation())
                infra = infra_of(scenario.before)
                judge = grade.start_judge(
                    question=question,
                    terms=to_jsonable_python(scenario.terms),
                    snapshots=[scenario.before, scenario.files if scenario.changed else {}],
                    replicas=[grade.start_if_edited(each, infra) for each in replicas],
                    systems=systems,
                    draws=draws,
                )
                answer = judge.receive()
        except (OSError, ValueError) as error:
            raise GraderFault(f"The judge failed: {error}.") from error
        if "fault" in answer:
            raise GraderFault(f"The judge failed: {answer['fault']}.")
        verdicts: list[Json] = answer["verdicts"]
        return verdicts


def _systems(
    scenario: Scenario, deploys: Sequence[Deploy]
) -> tuple[list[Message], list[dict[str, int]]]:
    """Every version of a service that runs, and which of them each system is made of."""
    replicas: list[Message] = []

    def add(**replica: object) -> int:
        replicas.append(replica)
        return len(replicas) - 1

    names = service_names(scenario.before)
    label = _BEFORE if scenario.changed else "before the first deploy"
    systems = [{name: add(service=name, snapshot=0, label=label) for name in names}]
    if scenario.changed:
        name = scenario.terms.producer
        systems.append({**systems[0], name: add(service=name, snapshot=1, label=_CHANGED)})
    running: dict[str, Build] = {}
    files = scenario.files
    for number, deploy in enumerate(deploys, 1):
        system = dict(systems[-1])
        for name in deploy.services:
            new = build(deploy.files, name)
            if new != (running.get(name) or build(files, name)):
                running[name] = new
                system[name] = add(build=new, label=f"deploy {number}")
        systems.append(system)
    return replicas, systems


class _Grade:
    """The processes of one grade. They end when `stack` closes."""

    def __init__(
        self,
        server: ForkServer,
        stack: contextlib.ExitStack,
        confined: bool,
        cancellation: Cancellation,
    ) -> None:
        self._server = server
        self._stack = stack
        self._confined = confined
        self._cancellation = cancellation
        self._for_judge: list[int] = []

    def start_if_edited(self, replica: Message, infra: Mapping[str, str]) -> Message:
        """The replica as the judge is told of it. The judge never sees edited code."""
        if "build" not in replica:
            return replica
        judges_end, services_end = map(self._stack.enter_context, socket.socketpair())
        with services_end:
            _, channel = self._fork([services_end.fileno()], CONFINE_SECONDS)
        channel.send(
            confined=self._confined, infra=infra, build=to_jsonable_python(replica["build"])
        )
        pid = wait_until_confined(channel)["pid"]
        plan = {
            "label": replica["label"],
            "socket": self._pass_on(judges_end.fileno()),
            "stat": None,
        }
        if self._confined:
            # With this the judge tells a service that sleeps from one that waits for a processor.
            process_stat = os.open(f"/proc/{pid}/stat", os.O_RDONLY)
            self._stack.callback(os.close, process_stat)
            plan["stat"] = self._pass_on(process_stat)
        return plan

    def start_judge(self, **job: object) -> Channel:
        connection, channel = self._fork([], _JUDGE_SECONDS)
        channel.send(confined=self._confined, **job)
        socket.send_fds(connection, [b"d"], self._for_judge)
        wait_until_confined(channel)
        return channel

    def _pass_on(self, descriptor: int) -> int:
        self._for_judge.append(descriptor)
        return len(self._for_judge) - 1

    def _fork(self, descriptors: list[int], seconds: float) -> tuple[socket.socket, Channel]:
        ours, theirs = map(self._stack.enter_context, socket.socketpair())
        self._stack.enter_context(self._cancellation.interrupting(ours))
        with theirs:
            self._stack.enter_context(self._server.fork([theirs.fileno(), *descriptors]))
        return ours, Channel(ours, deadline=time.monotonic() + seconds)
