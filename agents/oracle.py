"""Flawless play. Each task's family works it out from the observation alone."""

from ..server import catalogue
from ..server.core.family import DONE, Action, Observation

__all__ = ["DONE", "Action", "Observation", "oracle", "oracle_plan"]


def oracle(observation: Observation) -> Action:
    """The next action of flawless play, from any state."""
    return oracle_plan(observation)[0]


def oracle_plan(observation: Observation) -> list[Action]:
    """The actions that finish the current phase from here."""
    return catalogue.rules_of(observation).oracle(observation)
