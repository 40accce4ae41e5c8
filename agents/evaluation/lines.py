"""The `[START]`, `[STEP]` and `[END]` lines, which are all that goes to stdout."""

from collections import deque
from collections.abc import Iterable
from typing import TextIO

from ..reply import format_action
from .records import Attempt, EpisodeRecord
from .scores import BENCHMARK


class EpisodeLines:
    """Prints one episode after another, in the planned order, however they are played.

    The earliest unfinished episode is printed as it goes, and the others wait for it.
    """

    def __init__(
        self, attempts: Iterable[Attempt], out: TextIO, *, model: str, threshold: float
    ) -> None:
        self._queue = deque(attempts)
        self._latest: dict[Attempt, EpisodeRecord] = {}
        self._printed = 0  # how many lines of the first episode in the queue are printed
        self._out, self._model, self._threshold = out, model, threshold

    def update(self, record: EpisodeRecord) -> None:
        self._latest[record.attempt] = record
        while self._queue and (head := self._latest.get(self._queue[0])):
            self._print(head, end=head.done)
            if not head.done:
                break
            self._queue.popleft()

    def close(self) -> None:
        """Print `[END]` for every episode that was begun. An unfinished one is not a success."""
        while self._queue:
            if record := self._latest.get(self._queue.popleft()):
                self._print(record, end=True)

    def _print(self, record: EpisodeRecord, *, end: bool) -> None:
        task, steps = record.problem.task_name, record.steps
        lines = [f"[START] task={task} env={BENCHMARK} model={_one_line(self._model)}"]
        lines += [
            f"[STEP] step={number} action={format_action(step.action)} reward={step.reward:.2f} "
            f"done={_flag(step.done)} error={_one_line(step.error or 'null')}"
            for number, step in enumerate(steps, start=1)
        ]
        if end:
            rewards = ",".join(f"{step.reward:.2f}" for step in steps)
            lines.append(
                f"[END] success={_flag(record.succeeded(self._threshold))} "
                f"steps={len(steps)} score={record.score:.2f} rewards={rewards}"
            )
        self._out.writelines(f"{line}\n" for line in lines[self._printed :])
        self._out.flush()
        self._printed = 0 if end else len(lines)


def _flag(value: bool) -> str:
    return "true" if value else "false"


def _one_line(text: str) -> str:
    return " ".join(text.split())
