"""Play out the latest deploy, stage by stage, and stop at the first wrong outcome.

Earlier deploys are played again only for the messages and records that they leave behind, so a
verdict needs nothing but the code of each deploy.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from random import Random

from ..scenario import Terms
from ..traffic import Route, Wave
from .network import Fleet, Schedule
from .trial import Difference, Run, Trial
from .verdicts import Stage

# A message may wait for the next deploy in any of the first so many queues on its path.
_MAX_WAITING_DEPTH = 3


@dataclass
class Incident(Exception):
    stage: Stage
    difference: Difference


def play_deploy(terms: Terms, systems: Sequence[Fleet], rng: Random) -> tuple[Trial, Run]:
    """The trial and run of the finished deploy, from empty stores. Raises `Incident`.

    `systems` are the old system and then the system after each deploy.
    """
    return _Deploy(terms, systems, rng).play()


class _Combinations:
    """Counts through every value of as many of a schedule's bits as the noted requests use."""

    def __init__(self) -> None:
        self._bits_used: dict[Route, int] = {}

    def __iter__(self) -> Iterator[tuple[int, set[Route]]]:
        """Each value, with the routes that have already met every combination on their paths."""
        for bits in count():
            finished = {route for route, used in self._bits_used.items() if bits >= 2**used}
            if bits and len(finished) == len(self._bits_used):
                return
            yield bits, finished

    def note(self, trial: Trial, run: Run) -> None:
        for request in trial.requests:
            if trace := run.traces.get(request.id):
                known = self._bits_used.get(request.route, 0)
                self._bits_used[request.route] = max(known, trace.mixed_services)


def _side_by_side(old: Fleet, new: Fleet) -> Fleet:
    return {name: tuple(dict.fromkeys(new[name] + old[name])) for name in new}


def _routes_that_last(trial: Trial, run: Run) -> set[Route]:
    """Those that leave messages or records, or read records later."""
    return {
        request.route
        for request in trial.requests
        for trace in (run.traces[request.id], trial.old.traces[request.id])
        if trace.queue_depth or trace.has_written or request.route.wave is Wave.LATER
    }


class _Deploy:
    def __init__(self, terms: Terms, systems: Sequence[Fleet], rng: Random) -> None:
        self._terms = terms
        self._systems = systems
        self._rng = rng
        # What ran before the first deploy, and during each one.
        self._periods = [systems[0], *(_side_by_side(*pair) for pair in pairwise(systems))]
        self._mixed, self._new = self._periods[-1], systems[-1]
        self._deployed = {name for name, replicas in self._mixed.items() if len(replicas) > 1}
        # This run comes last in a real deploy. It is played first to see which routes matter.
        self._last_trial = Trial(terms.traffic, terms.traffic.routes, systems[0], rng)
        self._complete = self._last_trial.take_over(Wave.LOAD, self._new)
        self._lasting = _routes_that_last(self._last_trial, self._complete)

    def play(self) -> tuple[Trial, Run]:
        trial, complete, lasting = self._last_trial, self._complete, self._lasting
        touched = lasting.union(
            *(self._routes_that_meet_the_deploy(trial, run) for run in (complete, trial.old))
        )
        *earlier_loaders, last_loader = self._loaders()
        for loader in earlier_loaders:
            self._roll_out(Stage.ROLLOUT, loader, (self._mixed,), touched)
        loader = earlier_loaders[-1]
        queue_depth = max(trace.queue_depth for trace in complete.traces.values())
        for depth in range(1, min(queue_depth, _MAX_WAITING_DEPTH) + 1):
            fleets = (*[self._periods[-2]] * depth, self._mixed)
            self._roll_out(Stage.BACKLOG, loader, fleets, lasting)
        if any(route.wave is Wave.LATER for route in lasting):
            for period in self._periods[:-1]:
                self._read_older_records(loader, period)
        if self._terms.rollback and last_loader is not loader:
            self._roll_out(Stage.ROLLBACK, last_loader, (self._mixed,), touched)
        self._check(Stage.COMPLETE, trial, complete)
        return trial, complete

    def _trial(self, routes: Collection[Route]) -> Trial:
        traffic = self._terms.traffic
        in_order = [route for route in traffic.routes if route in routes]
        return Trial(traffic, in_order, self._systems[0], self._rng, self._last_trial.readers)

    def _loaders(self) -> list[Fleet]:
        """An earlier system for each way of storing the records, and then one for the new way."""
        trial = self._trial([r for r in self._terms.traffic.routes if r.wave is Wave.LOAD])
        first_to_store: dict[str, Fleet] = {}
        loaders = []
        for system in self._systems:
            stored = repr(trial.take_over(Wave.LOAD, system).stores)
            loaders.append(first_to_store.setdefault(stored, system))
        earlier = {id(loader): loader for loader in loaders[:-1]}
        return [*earlier.values(), loaders[-1]]

    def _activities(
        self, stage: Stage, loader: Fleet, fleets: tuple[Fleet, ...], routes: set[Route]
    ) -> Iterator[tuple[Trial, Run]]:
        """For each combination of replicas: load fresh records, and play the activity."""
        combinations = _Combinations()
        for bits, finished in combinations:
            trial, run = self._trial(routes - (finished - self._lasting)), Run()
            trial.play(Wave.LOAD, Schedule((loader,)), run)
            trial.play(Wave.ACTIVITY, Schedule(fleets, bits), run)
            combinations.note(trial, run)
            self._check(stage, trial, run)
            yield trial, run

    def _roll_out(
        self, stage: Stage, loader: Fleet, fleets: tuple[Fleet, ...], routes: set[Route]
    ) -> None:
        for trial, run in self._activities(stage, loader, fleets, routes):
            met_none = self._read_records(stage, trial, run, self._new)
            if self._terms.rollback:
                self._read_records(Stage.ROLLBACK, trial, run, self._mixed, met_none)

    def _read_older_records(self, loader: Fleet, period: Fleet) -> None:
        for trial, run in self._activities(Stage.OLDER_RECORDS, loader, (period,), self._lasting):
            self._read_records(Stage.OLDER_RECORDS, trial, run, self._mixed)

    def _read_records(
        self, stage: Stage, trial: Trial, written: Run, fleet: Fleet, left_out: Iterable[Route] = ()
    ) -> set[Route]:
        """Gives the routes on which no request met a service of this deploy."""
        combinations, met_one = _Combinations(), set()
        for bits, finished in combinations:
            run = Run(written.copy().stores)
            trial.play(Wave.LATER, Schedule((fleet,), bits), run, left_out={*finished, *left_out})
            combinations.note(trial, run)
            self._check(stage, trial, run)
            met_one |= self._routes_that_meet_the_deploy(trial, run)
        return set(self._terms.traffic.routes) - met_one

    def _routes_that_meet_the_deploy(self, trial: Trial, run: Run) -> set[Route]:
        return {
            request.route
            for request in trial.requests
            if (trace := run.traces.get(request.id)) and not self._deployed.isdisjoint(trace.met)
        }

    def _check(self, stage: Stage, trial: Trial, run: Run) -> None:
        differences = sorted(
            trial.differences(run), key=lambda each: each.service == self._terms.producer
        )
        if differences:
            raise Incident(stage, differences[0])
