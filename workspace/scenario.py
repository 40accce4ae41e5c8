"""A workspace scenario as plain data. It says what is asked, and never who breaks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from .changes import Edge
from .traffic import Traffic

Files: TypeAlias = Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Limits:
    deploys: int
    services: int | None = None  # how many distinct ones may be deployed


@dataclass(frozen=True, slots=True)
class Terms:
    """What the judge needs besides the code."""

    producer: str
    traffic: Traffic
    edges: tuple[Edge, ...] = ()  # those that the goal covers
    frozen: tuple[str, ...] = ()
    rollback: bool = False


@dataclass(frozen=True, slots=True)
class Scenario:
    ticket: str
    terms: Terms
    limits: Limits
    before: dict[str, str]  # the repository of the old system
    # The files that a pull request or a shipped change has rewritten since.
    changed: dict[str, str]

    @property
    def files(self) -> dict[str, str]:
        """The repository that the player is given."""
        return {**self.before, **self.changed}


def service_names(files: Files) -> list[str]:
    parts = (path.split("/") for path in files if path.endswith("/service.yaml"))
    return sorted(part[1] for part in parts if len(part) == 3 and part[0] == "services")
