"""Spare a generated service from doing the same work twice.

Its code keeps no state that shows, and its clock is part of the work. So, given the same work and
the same results, it asks for the same operations and gives the same reply.
"""

from collections import defaultdict
from typing import Any, NamedTuple

from .replica import Operate, Replica, Reply, Work
from .stores import Store


class _Step(NamedTuple):
    operation: str
    arguments: dict[str, Any]
    result: Any  # or the exception that the operation raised


class _Recording(NamedTuple):
    steps: list[_Step]
    reply: Reply


class Recordings:
    """What generated services have done with one draw of traffic. Edited code is always run."""

    def __init__(self) -> None:
        self._by_work: dict[tuple[object, ...], list[_Recording]] = defaultdict(list)

    def handle(self, replica: Replica, work: Work, operate: Operate, store: Store) -> Reply:
        """Like `replica.handle`. Every operation is carried out once, recorded or not."""
        if not replica.is_generated:
            return replica.handle(work, operate, store)
        recordings = self._by_work[replica, *work.values()]
        steps: list[_Step] = []
        for recording in recordings:
            if _follow(recording, steps, operate):
                return recording.reply
        reply = replica.handle(work, _resuming(steps, operate), store)
        recordings.append(_Recording(steps, reply))
        return reply


def _follow(recording: _Recording, steps: list[_Step], operate: Operate) -> bool:
    """Add the recording's further operations to `steps`, for as long as their results agree."""
    if recording.steps[: len(steps)] != steps:
        return False
    for operation, arguments, result in recording.steps[len(steps) :]:
        steps.append(_carry_out(operate, operation, arguments))
        if steps[-1].result != result:
            return False
    return True


def _resuming(steps: list[_Step], operate: Operate) -> Operate:
    """Answers from `steps` at first, and then carries operations out and adds them."""
    done = iter(steps.copy())

    def resume(operation: str, arguments: dict[str, Any]) -> Any:
        if (step := next(done, None)) is None:
            steps.append(step := _carry_out(operate, operation, arguments))
        if isinstance(step.result, Exception):
            raise step.result
        return step.result

    return resume


def _carry_out(operate: Operate, operation: str, arguments: dict[str, Any]) -> _Step:
    try:
        return _Step(operation, arguments, operate(operation, arguments))
    except Exception as error:
        return _Step(operation, arguments, error)
