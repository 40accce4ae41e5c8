"""One phase of one scenario, with whatever policies have read from it."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from ...oracle import Observation

T = TypeVar("T")


class Scene:
    """The policies that play one scenario share this, so that it is read only once."""

    def __init__(self, observation: Observation) -> None:
        self.observation = observation  # Use only the fields that no move changes.
        self._results: dict[Hashable, Any] = {}

    def read(self, reader: Callable[..., T], *arguments: Hashable) -> T:
        """`reader(self, *arguments)`, remembered."""
        key = (reader, arguments)
        if key not in self._results:
            self._results[key] = reader(self, *arguments)
        result: T = self._results[key]
        return result
