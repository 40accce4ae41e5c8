"""The OpenEnv environment. Every reset and step goes through it, served or in process."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from openenv.core.env_server.interfaces import Environment
from openenv.core.env_server.types import EnvironmentMetadata

from ..contracts.model import Json
from ..debugging.grader import shared_grader
from ..models import ValidatorAction, ValidatorObservation, ValidatorState
from ..sandbox.errors import GraderUnavailable
from . import catalogue, referee
from .core.episode import Episode
from .core.recording import Recording
from .core.threads import in_thread
from .domains.library import Library, configured_library

NAME = "api_contract_validator"
DESCRIPTION = (
    "Detect API contract violations, trace which consumers break, and fix the change so that "
    "every consumer keeps working."
)


class NoEpisodeError(RuntimeError):
    """A step came before any reset."""

    def __init__(self, message: str = "There is no episode. Reset to start one.") -> None:
        super().__init__(message)


class ValidatorEnvironment(Environment[ValidatorAction, ValidatorObservation, ValidatorState]):
    """Contract reasoning, graded by an engine. It holds one episode at a time.

    `reset` has the task's family build a scenario. `step` reads the action as a move, and hands
    it to the grader that the family names for it. `rubric` prices whatever the grader finds.

        Family     Scenario from    Move                     Graded by
        detection  spec_generator   report_violation, HINT   families.detection.grading
        incidents  service_graph    trace_impact             impact_tracer
                                    propose_fix              fix_validator
        debugging  tasks/           run_tests, submit_patch  a job in the sandbox

    With `mode="single_turn"` one move ends the episode, and the family's `single_turn` pays it.

    The same reset options and actions give the same episode in any process. Any action gets an
    observation; only a failure of the sandbox raises, and then no step is used. Nothing is
    printed or logged. To serve a subclass, pass it to `server.app.create_app`.

    Args:
        library: The documents that the reset key `spec` may name. By default, `SPECS_DIR`'s.
    """

    SUPPORTS_CONCURRENT_SESSIONS = True

    episode: Episode | None = None

    def __init__(self, library: Library | None = None) -> None:
        super().__init__()
        self.library = configured_library() if library is None else library
        self.recording = Recording()

    def reset(
        self, seed: int | None = None, episode_id: str | None = None, **options: Any
    ) -> ValidatorObservation:
        """Start an episode, by `task_name`, `difficulty`, `split`, `mode`, `reward_mode`, `spec`.

        Raises:
            ResetError: An option is unknown. The current episode is left as it was.
            GraderUnavailable: The task runs code, which this machine cannot confine.
        """
        given = {**options, "seed": seed, "episode_id": episode_id}
        episode = self.recording.take_episode() or catalogue.start(given, self.library)
        needs_confinement = catalogue.needs_confinement(episode.options.task_name)
        if needs_confinement and not (sandbox := shared_grader().status()).available:
            raise GraderUnavailable(sandbox.reason)
        self.episode = episode
        return self.observe(episode)

    def step(
        self,
        action: ValidatorAction | Mapping[str, Any],
        timeout_s: float | None = None,
        **kwargs: Any,
    ) -> ValidatorObservation:
        """Play one action, given as a `ValidatorAction` or as its JSON object."""
        fields = action.to_json() if isinstance(action, ValidatorAction) else action
        episode = self.episode or self._episode_started_by(fields)
        self.episode = referee.play_recorded(episode, fields, self.recording)
        return self.observe(self.episode)

    def observe(self, episode: Episode) -> ValidatorObservation:
        return ValidatorObservation(**episode.observation())

    @property
    def state(self) -> ValidatorState:
        return ValidatorState(**(self.episode.state() if self.episode else {}))

    async def reset_async(
        self, seed: int | None = None, episode_id: str | None = None, **options: Any
    ) -> ValidatorObservation:
        """`reset` on a thread, so that the event loop goes on."""
        return await in_thread(lambda: self.reset(seed=seed, episode_id=episode_id, **options))

    async def step_async(
        self,
        action: ValidatorAction | Mapping[str, Any],
        timeout_s: float | None = None,
        **kwargs: Any,
    ) -> ValidatorObservation:
        """`step` on a thread. Cancelling it calls off a job in the sandbox, and uses no step."""
        if timeout_s is not None:
            kwargs["timeout_s"] = timeout_s
        return await in_thread(lambda: self.step(action, **kwargs), waits=self.may_run_code)

    @property
    def may_run_code(self) -> bool:
        """Whether the next step may have to wait for the sandbox."""
        return self.episode is None or catalogue.family_of(self.episode.setup.task.name).runs_code

    def get_metadata(self) -> EnvironmentMetadata:
        return EnvironmentMetadata(
            name=NAME, description=DESCRIPTION, version=version("api-contract-validator")
        )

    def _episode_started_by(self, action: Mapping[str, Json]) -> Episode:
        """The new episode is kept only with its first step, so a refused step leaves none."""
        if task_name := referee.task_started_by(action):
            self.reset(task_name=task_name)
        episode, self.episode = self.episode, None
        if episode is None:
            raise NoEpisodeError
        return episode
