"""Score a reply to an exported row. It needs no server, and does not import OpenEnv."""

from functools import lru_cache
from typing import Literal

from pydantic import BaseModel, ValidationError

from ..contracts.model import Json
from ..server import catalogue, referee
from ..server.core.episode import Episode
from ..server.core.history import ReplayError, StoredScenario
from .reply import parse_reply

# A trainer scores a group's replies close together, so each scenario is judged about once.
_REMEMBERED_SCENARIOS = 256


class ScenarioError(ValueError):
    """A row's scenario cannot be played. That is never the model's fault, so it is no reward."""


class _ExportedScenario(BaseModel):
    format_version: Literal[2] = 2
    options: dict[str, Json]
    scenario: StoredScenario


def scenario_text(episode: Episode) -> str:
    """A row's `scenario`. It is one text, so that every row of a table has the same type."""
    options = episode.options.model_dump(exclude={"episode_id", "reward_mode"}, exclude_none=True)
    stored = StoredScenario.of(episode.setup.scenario())
    return _ExportedScenario(options=options, scenario=stored).model_dump_json()


def score_reply(scenario: str, reply: str) -> float:
    """The reward, from 0 to 1, that the server pays for this reply in a single-turn episode.

    It is a pure function, which any number of threads may call. Every malformed reply earns 0.

    Args:
        scenario: The `scenario` column of an exported row.
        reply: All that the model wrote.

    Raises:
        ScenarioError: The scenario is damaged, or comes from a later release.
    """
    return play_reply(scenario, reply).total_reward


def play_reply(scenario: str, reply: str) -> Episode:
    """The finished episode behind `score_reply`, for its feedback and its other measures."""
    episode = _begin(scenario)
    return referee.play(episode, parse_reply(reply, episode.rules.name) or {})


@lru_cache(maxsize=_REMEMBERED_SCENARIOS)
def _begin(scenario: str) -> Episode:
    try:
        exported = _ExportedScenario.model_validate_json(scenario)
        episode = catalogue.restore(exported.options, exported.scenario)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join([*map(str, fault["loc"]), fault["msg"]])
        raise ScenarioError(f"This is not the scenario of an exported row ({cause}).") from None
    except ReplayError as error:
        raise ScenarioError(f"The row cannot be scored, since {error}.") from None
    if episode.options.mode != "single_turn":
        raise ScenarioError("The row cannot be scored, since its episode is not a single turn.")
    return episode
