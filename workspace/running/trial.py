"""One fresh draw of traffic, what the old system does with it, and where another differs."""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from random import Random

from ..changes import Edge
from ..traffic import Request, Route, Traffic, Wave, draw
from .network import Fleet, Outcome, Schedule, Stores, Trace, play
from .recordings import Recordings


@dataclass(slots=True)
class Run:
    """A system's stores, and the trace of each request that it has served, by id."""

    stores: Stores = field(default_factory=dict)
    traces: dict[str, Trace] = field(default_factory=dict)

    def copy(self) -> "Run":
        return Run({name: dict(store) for name, store in self.stores.items()}, dict(self.traces))

    def has_records_of(self, other: "Run", services: Iterable[str]) -> bool:
        return all(self.stores.get(name, {}) == other.stores.get(name, {}) for name in services)


@dataclass(frozen=True, slots=True)
class Difference:
    """A service whose outcomes of one request are not the old system's."""

    service: str
    request: Request
    expected: list[Outcome]  # those that did not happen
    got: list[Outcome]  # those that should not have
    trace: Trace


class Trial:
    """No code sees the same activity twice, so that it cannot remember a right answer.

    A request to one of the `readers` is played only where a service on its path has other code or
    other records. Given those of an earlier trial, the old system leaves the others out too.
    """

    def __init__(
        self,
        traffic: Traffic,
        routes: Iterable[Route],
        old: Fleet,
        rng: Random,
        readers: Mapping[Route, set[str]] | None = None,
    ) -> None:
        self.requests = draw(traffic, routes, rng)
        self._old_schedule = Schedule((old,))
        self.readers = readers or {}
        self._recordings = Recordings()
        self.old = Run()
        self.after: dict[Wave, Run] = {}  # the old system, as each wave left it
        for wave in Wave:
            self.play(wave, self._old_schedule, self.old)
            self.after[wave] = self.old.copy()
        if readers is None:
            self.readers = self._find_readers()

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
                if services := self.readers.get(request.route):
                    known = self.old.traces.get(request.id)
                    if not switched and self._are_as_before(services, schedule.fleet(0), run):
                        if known:
                            run.traces[request.id] = known
                        continue
                    if not known:
                        self._serve(request, self._old_schedule, self.old)
                self._serve(request, schedule, run, switched)

    def _serve(
        self, request: Request, schedule: Schedule, run: Run, switched: Edge | None = None
    ) -> None:
        run.traces[request.id] = play(request, schedule, run.stores, self._recordings, switched)

    def _are_as_before(self, services: set[str], fleet: Fleet, run: Run) -> bool:
        old = self._old_schedule.fleet(0)
        has_old_code = all(fleet[name] == old[name] for name in services)
        return has_old_code and run.has_records_of(self.old, services)

    def _find_readers(self) -> dict[Route, set[str]]:
        """The services that each route of the last wave meets in the old system, in every draw.

        It is empty if that wave writes or publishes, since its requests then depend on one another.
        """
        readers: dict[Route, set[str]] = {}
        for request in self.requests:
            if request.route.wave is Wave.LATER:
                trace = self.old.traces[request.id]
                if trace.has_written or trace.queue_depth:
                    return {}
                readers.setdefault(request.route, set()).update(trace.met)
        return readers

    def take_over(self, wave: Wave, fleet: Fleet, switched: Edge | None = None) -> Run:
        """The run of a fleet that serves this wave and the rest, from the old system's stores."""
        run = self.after[Wave(wave - 1)].copy() if wave else Run()
        schedule = Schedule((fleet,))
        for each in Wave:
            if each >= wave:
                self.play(each, schedule, run, switched)
        return run

    def read_old_records(self, fleet: Fleet, earlier: Run) -> Run:
        """The last wave again, from the old system's stores. `earlier` is that fleet's whole run.

        A request is left out if every service on its path has the records that it had then.
        """
        run, schedule = self.after[Wave.ACTIVITY].copy(), Schedule((fleet,))
        later = [(r, earlier.traces[r.id]) for r in self.requests if r.route.wave is Wave.LATER]
        only_read = not any(trace.has_written or trace.queue_depth for _, trace in later)
        for request, trace in later:
            if not (only_read and run.has_records_of(earlier, trace.met)):
                self._serve(request, schedule, run)
        return run

    def differences(self, run: Run) -> Iterator[Difference]:
        for request in self.requests:
            if not (trace := run.traces.get(request.id)):
                continue
            old = self.old.traces[request.id]
            if trace is not old and trace.outcomes.items() != old.outcomes.items():
                lost, gained = old.outcomes - trace.outcomes, trace.outcomes - old.outcomes
                for service in sorted({outcome.service for outcome in lost + gained}):
                    expected, got = (
                        [outcome for outcome in outcomes.elements() if outcome.service == service]
                        for outcomes in (lost, gained)
                    )
                    yield Difference(service, request, expected, got, trace)
