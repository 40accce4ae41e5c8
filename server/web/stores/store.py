"""What every store of episodes offers."""

from dataclasses import dataclass, field
from typing import Protocol

from ...environment import ValidatorEnvironment
from ..calls import Played, Reply


@dataclass(slots=True, eq=False)
class Stored:
    """An HTTP episode, with the environment that plays it."""

    episode_id: str
    environment: ValidatorEnvironment
    clients: tuple[str, ...]  # the keys of the client that began it
    shown: Reply  # the last reply, from which tools answer
    drew_id: bool = False  # the server chose the id, and not the client
    replies: dict[str, Reply] = field(default_factory=dict)  # by request id
    shown_before: dict[str, Reply] = field(default_factory=dict)  # the reply before each of those
    steps: int = 0  # the requests that were kept; a subclass may answer one without a step
    done: bool = False  # as the last step's reply had it, since a subclass may decide that
    revision: str = ""  # the store's own mark of what it held when this was read

    def count(self, reply: Reply, request_id: str | None) -> None:
        """Note that a step was played and answered."""
        self.steps += 1
        self.done = reply.done
        if request_id is not None:
            self.replies[request_id], self.shown_before[request_id] = reply, self.shown
        self.shown = reply


class Store(Protocol):
    """No lock is shared, so a worker that dies holds nothing up. Any call may raise `Refusal`."""

    def new_environment(self) -> ValidatorEnvironment:
        """An environment whose episode this store can keep."""

    async def latest(self, client: str) -> str | None:
        """The id of the episode that the client began last."""

    async def forget(self, client: str) -> None:
        """The client has no latest episode from now on."""

    async def load(self, episode_id: str) -> Stored | None:
        """The episode, for this caller alone. Pass it to `append` or `release` afterwards."""

    def release(self, stored: Stored) -> None:
        """Hand back an episode that has not changed."""

    async def add(
        self, stored: Stored, first: Played, request_id: str | None, replacing: Stored | None
    ) -> bool:
        """Keep a new episode, unless its id has come to name anything but `replacing`."""

    async def append(self, stored: Stored, played: Played, request_id: str | None) -> bool:
        """Keep a step, unless the episode has changed since it was loaded."""

    async def close(self) -> None: ...
