"""What running a system found. A verdict is stored with its step, and decides the reward."""

from dataclasses import dataclass
from enum import StrEnum


class Stage(StrEnum):
    ROLLOUT = "rollout"
    BACKLOG = "backlog"
    OLDER_RECORDS = "older_records"
    ROLLBACK = "rollback"
    COMPLETE = "complete"


@dataclass(frozen=True, slots=True)
class WrongOutcome:
    service: str
    request: str  # the public request that led to it
    expected: tuple[str, ...]  # outcomes that did not happen
    got: tuple[str, ...]  # outcomes that should not have
    versions: dict[str, str]  # of the services on its path
    errors: dict[str, str]  # the exceptions that they raised


@dataclass(frozen=True, slots=True)
class ReviewVerdict:
    broken: dict[str, WrongOutcome]  # never the producer


@dataclass(frozen=True, slots=True)
class RepairVerdict:
    broken: tuple[str, ...]  # before the repair, and never the producer
    # These two may hold the producer, whose outcomes a wrong request can change.
    still_broken: dict[str, WrongOutcome]
    newly_broken: dict[str, WrongOutcome]
    goal_problem: str | None  # on the exchanges of a service whose outcomes are right

    @property
    def mended(self) -> list[str]:
        return [name for name in self.broken if name not in self.still_broken]


@dataclass(frozen=True, slots=True)
class OwnTests:
    passed: bool
    output: str


@dataclass(frozen=True, slots=True)
class DeployVerdict:
    stage: Stage | None = None  # where the incident happened, if one did
    incident: WrongOutcome | None = None
    goal_reached: bool = False
    # Of the ticket's edges on which switching the sender alone breaks something, the share that
    # is in the new form.
    share: float = 0.0
    edge_problems: tuple[tuple[str, str | None], ...] = ()  # by the edge's name
    other_problem: str | None = None
