"""Generators draw at random and let the engine judge; a draw that it faults is thrown away."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

MAX_ATTEMPTS = 300


class UnfitDrawError(Exception):
    """This draw does not make a fair scenario. Another may."""


class UnsupportedError(ValueError):
    """The material cannot support the task. The message says what it lacks."""


def require(condition: object, lack: str) -> None:
    if not condition:
        raise UnfitDrawError(lack)


def first_fit(draw: Callable[[], T]) -> T:
    lack = ""
    for _ in range(MAX_ATTEMPTS):
        try:
            return draw()
        except UnfitDrawError as unfit:
            lack = str(unfit)
    raise UnsupportedError(lack)
