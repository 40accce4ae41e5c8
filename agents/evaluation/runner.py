"""Play many episodes, a bounded number at once."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace

from ...server import catalogue
from ...server.core.history import ReplayError
from ..errors import EnvironmentFailure, RunError
from ..policies.players import Choice, Player, Situation
from .records import EpisodeRecord, action_of, measured_again, record_step
from .sessions import LocalSession, Session

# Called when an episode begins or after one of its steps, and never by two threads at once.
Listener = Callable[[EpisodeRecord], None]


class ActiveEpisode:
    """An episode in play. Steps that it already has are replayed, not asked for again."""

    def __init__(self, session: Session, record: EpisodeRecord) -> None:
        self.session = self._playing = session
        options, scenario = asdict(record.problem), record.scenario
        # A server cannot be handed a scenario, or anyone could probe a copy of a live one. So a
        # stored episode goes on in this process, unless it needs the server's sandbox.
        is_remote = not isinstance(session, LocalSession)
        if scenario is None or (is_remote and _runs_code(record)):
            self._seen = [session.reset(options), *(session.step(s.action) for s in record.steps)]
            if [seen["reward"] for seen in self._seen[1:]] != [s.reward for s in record.steps]:
                raise EnvironmentFailure(f"{record.problem} no longer plays as it was saved.")
        else:
            self._playing = local = LocalSession()
            steps = [(step.action, step.outcome) for step in record.steps]
            try:
                self._seen = local.restore(options, scenario, steps)
            except ReplayError as error:
                raise RunError(f"{record.problem} cannot be played on: {error}.") from None
        measured = tuple(map(measured_again, record.steps, self._seen[1:]))
        self.record = replace(record, steps=measured)

    @property
    def situation(self) -> Situation:
        history = tuple(step.exchange for step in self.record.steps)
        return Situation(self._seen[-1], history, tuple(self._seen[:-1]))

    def play(self, choice: Choice) -> None:
        self._seen.append(self._playing.step(action_of(choice)))
        steps = (*self.record.steps, record_step(choice, self._seen[-1]))
        self.record = replace(self.record, steps=steps)


def _runs_code(record: EpisodeRecord) -> bool:
    return catalogue.family_of(record.problem.task_name).runs_code


def play_all(
    records: Sequence[EpisodeRecord],
    player: Player,
    *,
    open_session: Callable[[], Session] = LocalSession,
    threads: int = 1,
    batch_size: int = 1,
    on_start: Listener = lambda _: None,
    on_step: Listener = lambda _: None,
) -> list[EpisodeRecord]:
    """Play each episode to its end, and return them in the order given.

    Each thread keeps `batch_size` episodes in play, and asks for all their actions in one call.
    After a failure no new call is made. The replies to calls in flight are still played, and then
    the first failure is raised.
    """
    run = _Run(records, player, on_start, on_step)

    def work() -> None:
        try:
            with contextlib.ExitStack() as stack:
                sessions = [open_session() for _ in range(batch_size)]
                for session in sessions:
                    stack.callback(session.close)
                run.play_on(sessions)
        except Exception as failure:
            run.failures.append(failure)

    try:
        _run_together([work] * min(threads, len(run.waiting)))
    finally:
        run.abandon()
    if run.failures:
        raise run.failures[0]
    return [run.latest[record.attempt] for record in records]


def _run_together(jobs: Sequence[Callable[[], None]]) -> None:
    """Run the first job here and the rest in daemon threads, so that Ctrl-C need not wait."""
    others = [threading.Thread(target=job, daemon=True) for job in jobs[1:]]
    for thread in others:
        thread.start()
    for job in jobs[:1]:
        job()
    for thread in others:
        thread.join()


class _Run:
    """What the threads share."""

    def __init__(
        self,
        records: Iterable[EpisodeRecord],
        player: Player,
        on_start: Listener,
        on_step: Listener,
    ) -> None:
        self.latest = {record.attempt: record for record in records}
        self.waiting = deque(p for p in self.latest.values() if not p.done)
        self.failures: list[Exception] = []
        self._player, self._on_start, self._on_step = player, on_start, on_step
        self._lock = threading.Lock()
        self._abandoned = False

    def abandon(self) -> None:
        """After this, no listener is called."""
        with self._lock:
            self._abandoned = True

    def play_on(self, idle: list[Session]) -> None:
        episodes: list[ActiveEpisode] = []
        while not (self.failures or self._abandoned):
            episodes += [ActiveEpisode(idle.pop(), record) for record in self._take(len(idle))]
            if not episodes:
                return
            choices = self._player.choose([episode.situation for episode in episodes])
            for episode, choice in zip(episodes, choices, strict=True):
                episode.play(choice)
                self._notify(self._on_step, episode.record)
            idle += [episode.session for episode in episodes if episode.record.done]
            episodes = [episode for episode in episodes if not episode.record.done]

    def _take(self, count: int) -> Iterator[EpisodeRecord]:
        for _ in range(count):
            try:
                record = self.waiting.popleft()
            except IndexError:
                return
            self._notify(self._on_start, record)
            yield record

    def _notify(self, listener: Listener, record: EpisodeRecord) -> None:
        with self._lock:
            if not self._abandoned:
                self.latest[record.attempt] = record
                listener(record)
