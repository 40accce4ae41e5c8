"""Play out the latest deploy, stage by stage, and stop at the first wrong outcome.

Earlier deploys are played again only for the messages and records that they leave behind, so a
verdict needs nothing but the code of each deploy.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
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


def _each_combination(play: Callable[[int], int]) -> None:
    """Call `play` with every value of as many bits as it says that it uses."""
    bits, bits_used = 0, 0
    while bits < 2**bits_used:
        bits_used = max(bits_used, play(bits))
        bits += 1


def _side_by_side(old: Fleet, new: Fleet) -> Fleet:
    return {name: tuple(dict.fromkeys(new[name] + old[name])) for name in new}


class _Deploy:
    def __init__(self, terms: Terms, systems: Sequence[Fleet], rng: Random) -> None:
        self._terms = terms
        self._systems = systems
        self._rng = rng
        # What ran before the first deploy, and during each one.
        self._periods = [systems[0], *(_side_by_side(*pair) for pair in pairwise(systems))]
        self._mixed, self._new = self._periods[-1], systems[-1]

    def play(self) -> tuple[Trial, Run]:
        # This run comes last in a real deploy. It is played first to see which routes matter.
        trial = self._trial(self._terms.traffic.routes)
        complete = trial.take_over(Wave.LOAD, self._new)
        lasting, touched = self._routes_that_matter(trial, complete)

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
                self._read_older_records(loader, period, lasting)
        if self._terms.rollback and last_loader is not loader:
            self._roll_out(Stage.ROLLBACK, last_loader, (self._mixed,), touched)
        self._check(Stage.COMPLETE, trial, complete)
        return trial, complete

    def _trial(self, routes: Collection[Route]) -> Trial:
        traffic = self._terms.traffic
        in_order = [route for route in traffic.routes if route in routes]
        return Trial(traffic, in_order, self._systems[0], self._rng)

    def _routes_that_matter(self, trial: Trial, run: Run) -> tuple[set[Route], set[Route]]:
        """Those that leave or read messages or records, and those with all that meet the deploy."""
        deployed = {name for name, replicas in self._mixed.items() if len(replicas) > 1}
        lasting, touched = set(), set()
        for request in trial.requests:
            for trace in (run.traces[request.id], trial.old.traces[request.id]):
                if trace.queue_depth or trace.has_written or request.route.wave is Wave.LATER:
                    lasting.add(request.route)
                if not deployed.isdisjoint(trace.met):
                    touched.add(request.route)
        return lasting, lasting | touched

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

    def _start(
        self, stage: Stage, loader: Fleet, schedule: Schedule, routes: Collection[Route]
    ) -> tuple[Trial, Run, int]:
        """Load fresh records and play the activity. Also gives the number of bits that it used."""
        trial, run = self._trial(routes), Run()
        trial.play(Wave.LOAD, Schedule((loader,)), run)
        bits_used = trial.play(Wave.ACTIVITY, schedule, run)
        self._check(stage, trial, run)
        return trial, run, bits_used

    def _roll_out(
        self, stage: Stage, loader: Fleet, fleets: tuple[Fleet, ...], routes: Collection[Route]
    ) -> None:
        def play(bits: int) -> int:
            trial, run, bits_used = self._start(stage, loader, Schedule(fleets, bits), routes)
            self._read_records(stage, trial, run, self._new)
            if self._terms.rollback:
                self._read_records(Stage.ROLLBACK, trial, run, self._mixed)
            return bits_used

        _each_combination(play)

    def _read_older_records(self, loader: Fleet, period: Fleet, routes: Collection[Route]) -> None:
        def play(bits: int) -> int:
            stage, schedule = Stage.OLDER_RECORDS, Schedule((period,), bits)
            trial, run, bits_used = self._start(stage, loader, schedule, routes)
            self._read_records(stage, trial, run, self._mixed)
            return bits_used

        _each_combination(play)

    def _read_records(self, stage: Stage, trial: Trial, written: Run, fleet: Fleet) -> None:
        def play(bits: int) -> int:
            run = Run(written.copy().stores)
            bits_used = trial.play(Wave.LATER, Schedule((fleet,), bits), run)
            self._check(stage, trial, run)
            return bits_used

        _each_combination(play)

    def _check(self, stage: Stage, trial: Trial, run: Run) -> None:
        differences = sorted(
            trial.differences(run), key=lambda each: each.service == self._terms.producer
        )
        if differences:
            raise Incident(stage, differences[0])
