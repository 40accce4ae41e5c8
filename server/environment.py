"""The OpenEnv environment: one episode at a time, in process or behind a session."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from openenv.core.env_server.interfaces import Environment
from openenv.core.env_server.types import EnvironmentMetadata

from ..models import ValidatorAction, ValidatorObservation, ValidatorState
from . import catalogue, referee
from .actions import Move, read_action
from .episode import Episode
from .library import Library, configured_library

NAME = "api_contract_validator"
DESCRIPTION = (
    "Detect API contract violations, trace which consumers break, and fix the change so that "
    "every consumer keeps working."
)


class NoEpisodeError(RuntimeError):
    """A step came before any reset."""


class ValidatorEnvironment(Environment[ValidatorAction, ValidatorObservation, ValidatorState]):
    """Contract reasoning, graded by an engine.

    The same reset options and actions give the same episode in any process. Any action gets an
    observation; only a failure of the debugging grader raises, and then no step is used. Nothing
    is printed or logged.

    Args:
        library: The documents that the reset key `spec` may name. By default, `SPECS_DIR`'s.
    """

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, library: Library | None = None) -> None:
        super().__init__()
        self._library = configured_library() if library is None else library
        self._episode: Episode | None = None

    def reset(
        self, seed: int | None = None, episode_id: str | None = None, **options: Any
    ) -> ValidatorObservation:
        """Start an episode. Takes `task_name`, `difficulty`, `split`, `reward_mode` and `spec`.

        Raises:
            ResetError: An option is unknown. The current episode is left as it was.
        """
        options = {**options, "seed": seed, "episode_id": episode_id}
        return self._observe(catalogue.start(options, self._library))

    def step(
        self,
        action: ValidatorAction | Mapping[str, Any],
        timeout_s: float | None = None,
        **kwargs: Any,
    ) -> ValidatorObservation:
        """Play one action, given as a `ValidatorAction` or as its JSON object."""
        episode, move = self._prepare(action)
        return self._observe(episode.after(move, referee.grade(episode, move)))

    async def step_async(
        self,
        action: ValidatorAction | Mapping[str, Any],
        timeout_s: float | None = None,
        **kwargs: Any,
    ) -> ValidatorObservation:
        """Like `step`, but the event loop goes on while a diff's tests run."""
        episode, move = self._prepare(action)
        return self._observe(episode.after(move, await referee.grade_async(episode, move)))

    @property
    def state(self) -> ValidatorState:
        return ValidatorState(**(self._episode.state() if self._episode else {}))

    def get_metadata(self) -> EnvironmentMetadata:
        return EnvironmentMetadata(
            name=NAME, description=DESCRIPTION, version=version("api-contract-validator")
        )

    def _prepare(self, action: ValidatorAction | Mapping[str, Any]) -> tuple[Episode, Move]:
        fields = action.to_json() if isinstance(action, ValidatorAction) else action
        episode = self._episode
        if episode is None and (task := referee.task_started_by(fields)):
            episode = catalogue.start({"task_name": task})
        if episode is None:
            raise NoEpisodeError("There is no episode. Reset first.")
        return episode, read_action(fields)

    def _observe(self, episode: Episode) -> ValidatorObservation:
        self._episode = episode
        return ValidatorObservation(**episode.observation())
