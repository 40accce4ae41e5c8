"""Play many episodes, a bounded number at once."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict

from .errors import EnvironmentFailure
from .players import Choice, Player, Situation
from .records import Playthrough, action_of, record_step
from .sessions import LocalSession, Session

# Called when an episode is taken up, and after each of its steps; never by two threads at once.
Listener = Callable[[Playthrough], None]


class Game:
    """An episode in play. Steps that it already has are replayed, not asked for again."""

    def __init__(self, session: Session, playthrough: Playthrough) -> None:
        self.session = session
        self.playthrough = playthrough
        self._seen = [session.reset(asdict(playthrough.problem))]
        for step in playthrough.steps:
            self._seen.append(session.step(step.action))
            if self._seen[-1]["reward"] != step.reward:
                raise EnvironmentFailure(f"{playthrough.problem} no longer plays as it was saved.")

    @property
    def situation(self) -> Situation:
        history = tuple(step.exchange for step in self.playthrough.steps)
        return Situation(self._seen[-1], history, tuple(self._seen[:-1]))

    def play(self, choice: Choice) -> None:
        self._seen.append(self.session.step(action_of(choice)))
        steps = (*self.playthrough.steps, record_step(choice, self._seen[-1]))
        self.playthrough = Playthrough(self.playthrough.problem, steps)


def play_all(
    playthroughs: Sequence[Playthrough],
    player: Player,
    *,
    open_session: Callable[[], Session] = LocalSession,
    threads: int = 1,
    batch_size: int = 1,
    on_start: Listener = lambda _: None,
    on_step: Listener = lambda _: None,
) -> list[Playthrough]:
    """Play each episode to its end, and return them in the order given.

    Each thread keeps `batch_size` episodes in play, and asks for all their actions in one call.
    The first failure is raised once the replies already on their way have been played.
    """
    run = _Run(playthroughs, player, on_start, on_step)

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
    return [run.latest[playthrough.problem] for playthrough in playthroughs]


def _run_together(jobs: Sequence[Callable[[], None]]) -> None:
    """One job runs here. The others are daemons, so that Ctrl-C waits for no endpoint."""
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
        playthroughs: Iterable[Playthrough],
        player: Player,
        on_start: Listener,
        on_step: Listener,
    ) -> None:
        self.latest = {playthrough.problem: playthrough for playthrough in playthroughs}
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
        games: list[Game] = []
        while not (self.failures or self._abandoned):
            games += [Game(idle.pop(), playthrough) for playthrough in self._take(len(idle))]
            if not games:
                return
            choices = self._player.choose([game.situation for game in games])
            for game, choice in zip(games, choices, strict=True):
                game.play(choice)
                self._tell(self._on_step, game.playthrough)
            idle += [game.session for game in games if game.playthrough.done]
            games = [game for game in games if not game.playthrough.done]

    def _take(self, count: int) -> Iterator[Playthrough]:
        for _ in range(count):
            try:
                playthrough = self.waiting.popleft()
            except IndexError:
                return
            self._tell(self._on_start, playthrough)
            yield playthrough

    def _tell(self, listener: Listener, playthrough: Playthrough) -> None:
        with self._lock:
            if not self._abandoned:
                self.latest[playthrough.problem] = playthrough
                listener(playthrough)
