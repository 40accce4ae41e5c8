"""One fresh draw of traffic, what the old system does with it, and where another differs."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from random import Random

from ..changes import Edge
from ..traffic import Request, Route, Traffic, Wave, draw
from .network import Fleet, Outcome, Schedule, Stores, Trace, play


@dataclass(slots=True)
class Run:
    """A system's stores, and the trace of each request that it has served, by id."""

    stores: Stores = field(default_factory=dict)
    traces: dict[str, Trace] = field(default_factory=dict)

    def copy(self) -> "Run":
        return Run({name: dict(store) for name, store in self.stores.items()}, dict(self.traces))


@dataclass(frozen=True, slots=True)
class Difference:
    """A service whose outcomes of one request are not the old system's."""

    service: str
    request: Request
    expected: list[Outcome]  # those that did not happen
    got: list[Outcome]  # those that should not have
    trace: Trace


class Trial:
    """No code sees the same activity twice, so that it cannot remember a right answer."""

    def __init__(self, traffic: Traffic, routes: Iterable[Route], old: Fleet, rng: Random) -> None:
        self.requests = draw(traffic, routes, rng)
        self.old = Run()
        self.after: dict[Wave, Run] = {}  # the old system, as each wave left it
        for wave in Wave:
            self.play(wave, Schedule((old,)), self.old)
            self.after[wave] = self.old.copy()

    def play(
        self,
        wave: Wave,
        schedule: Schedule,
        run: Run,
        switched: Edge | None = None,
        left_out: Container[Route] = (),
    ) -> None:
        """Add a wave to the run."""
        for request in self.requests:
            if request.route.wave is wave and request.route not in left_out:
                run.traces[request.id] = play(request, schedule, run.stores, switched)

    def take_over(self, wave: Wave, fleet: Fleet, switched: Edge | None = None) -> Run:
        """The run of a fleet that serves this wave and the rest, from the old system's stores."""
        run = self.after[Wave(wave - 1)].copy() if wave else Run()
        for each in Wave:
            if each >= wave:
                self.play(each, Schedule((fleet,)), run, switched)
        return run

    def differences(self, run: Run) -> Iterator[Difference]:
        for request in self.requests:
            trace, old = run.traces.get(request.id), self.old.traces[request.id]
            if trace and trace is not old and trace.outcomes.items() != old.outcomes.items():
                lost, gained = old.outcomes - trace.outcomes, trace.outcomes - old.outcomes
                for service in sorted({outcome.service for outcome in lost + gained}):
                    expected, got = (
                        [outcome for outcome in outcomes.elements() if outcome.service == service]
                        for outcomes in (lost, gained)
                    )
                    yield Difference(service, request, expected, got, trace)
