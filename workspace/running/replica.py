"""One running version of a service, as the judge sees it."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeAlias

from .stores import Store

Work: TypeAlias = dict[str, Any]
Reply: TypeAlias = Mapping[str, Any]
Operate: TypeAlias = Callable[[str, dict[str, Any]], Any]


class Replica(Protocol):
    label: str  # its version, for a report
    topics: frozenset[str]
    is_generated: bool  # No player has edited it.

    def handle(self, work: Work, operate: Operate, store: Store) -> Reply:
        """`store` is the service's own. Only `operate` may change it."""
