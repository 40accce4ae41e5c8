"""The action, observation and state that travel between client and server."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from openenv.core.env_server.types import Action, Observation, State
from pydantic import ConfigDict, Field, SkipValidation, create_model

from . import actions

_SEED = "Null until the episode ends, if the server drew it"
_SCORE = "The dense return so far over flawless play's, kept within 0.01 to 0.99"
_MODE = "guided, or single_turn: one action ends the episode"
_HIDDEN = "Always 0 in a single-turn episode, which does not say how many there are"
_PROGRESS = "How much of the goal is reached, from 0 to 1, whatever it cost"


def action_fields(moves: Sequence[type[actions.Move]]) -> dict[str, Any]:
    """Every key that an action may have, for `create_model`. All are optional and unchecked."""
    types = ", ".join(dict.fromkeys(name for move in moves for name in move.action_types))
    described: dict[str, Any] = {"action_type": (str, actions.DEFAULT_ACTION_TYPE, types)}
    for move in moves:
        for key, field in move.model_fields.items():
            described.setdefault(key, (field.annotation, None, field.description))
    return {
        key: (Annotated[kind | None, SkipValidation], Field(default, description=description))
        for key, (kind, default, description) in described.items()
    }


if TYPE_CHECKING:  # A type checker cannot follow `create_model`, so it is shown the same fields.

    class _ActionFields(  # type: ignore[misc]
        Action,
        actions.ReportViolation,
        actions.ReportViolations,
        actions.TraceImpact,
        actions.ProposeFix,
        actions.Patch,
        actions.ReadFile,
        actions.Search,
        actions.EditFile,
        actions.RunOwnTests,
        actions.DeployServices,
    ):
        action_type: str | None = None

else:
    _ActionFields = create_model(
        "_ActionFields", __base__=Action, **action_fields(actions.BUILT_IN_MOVES)
    )


class ValidatorAction(_ActionFields):
    """One move. `field_path="DONE"` ends any phase; `field_path="HINT"` buys a clue in detection.

    Building one never raises, whatever a model wrote: the environment grades a faulty action as
    malformed and says why, so that one bad completion cannot abort a rollout.
    """

    model_config = ConfigDict(extra="allow", frozen=False)

    metadata: Annotated[dict[str, Any], SkipValidation] = Field(
        default_factory=dict, description="Never graded"
    )

    def to_json(self) -> dict[str, Any]:
        """The keys that were given, exactly as they were given."""
        given = self.__pydantic_fields_set__
        declared = {key: value for key, value in self.__dict__.items() if key in given}
        return declared | (self.__pydantic_extra__ or {})


class ValidatorObservation(Observation):
    """Enough to play from. Fields of other phases are present and empty."""

    # A task family from another package may add fields, and so may a later server.
    model_config = ConfigDict(extra="allow")

    episode_id: str = ""
    task_name: str = ""
    seed: int | None = Field(default=None, description=_SEED)
    difficulty: int = 3
    split: str = "train"
    mode: str = Field(default="guided", description=_MODE)
    task_description: str = Field(default="", description="The goal, action format and vocabulary")
    phase: str = Field(default="", description="One of the task's phases in /tasks")
    feedback: str = ""
    error: str | None = Field(default=None, description="Why the action was not understood")
    step_count: int = 0
    max_steps: int = 0
    score: float = Field(default=0.01, description=_SCORE)
    progress: float = Field(default=0.0, description=_PROGRESS)
    perfect: bool = Field(default=False, description="Solved with no hint, near miss or penalty")
    reward_breakdown: list[dict[str, Any]] = Field(
        default_factory=list, description="{signal, value} pairs that sum to the dense reward"
    )

    api_spec: dict[str, Any] = Field(
        default_factory=dict, description="An OpenAPI 3.1 document, or {v1, v2}"
    )
    payload: dict[str, Any] | list[Any] = Field(default_factory=dict)
    violations_found: list[dict[str, Any]] = Field(default_factory=list)
    violations_remaining: int = Field(default=0, description=_HIDDEN)

    service_graph: dict[str, Any] = Field(default_factory=dict)
    consumers_traced: list[str] = Field(
        default_factory=list, description="The affected consumers that were flagged"
    )
    total_consumers: int = 0

    detected_violation: dict[str, Any] = Field(default_factory=dict)
    consumer_specs: dict[str, Any] = Field(default_factory=dict)
    constraints: list[str] = Field(
        default_factory=list, description="Facts that a fix must respect"
    )
    fix_validation_results: dict[str, Any] = Field(default_factory=dict)

    files: dict[str, str] = Field(default_factory=dict, description="The project, path to text")
    test_results: dict[str, Any] = Field(default_factory=dict)

    ticket: str = Field(default="", description="A workspace task's pull request or ticket")
    tool_output: str = Field(default="", description="The answer to the last action, up to 16 kB")
    verdict: dict[str, Any] = Field(
        default_factory=dict, description="What the last action found by running code, if it did"
    )


class ValidatorState(State):
    """The episode's counters. Clients can read it, so it holds no answers."""

    task_name: str = ""
    mode: str = Field(default="guided", description=_MODE)
    phase: str = ""
    seed: int | None = Field(default=None, description=_SEED)
    score: float = Field(default=0.01, description=_SCORE)
    progress: float = Field(default=0.0, description=_PROGRESS)
    done: bool = False
    total_reward: float = Field(default=0.0, description="The sum of the rewards that were paid")

    total_violations: int = Field(default=0, description=_HIDDEN)
    correct_reports: int = 0
    false_positives: int = 0
    duplicate_reports: int = 0

    total_consumers: int = 0
    consumers_correctly_traced: int = 0
    consumers_missed: int = Field(default=0, description=_HIDDEN)
    consumers_false_flagged: int = 0

    fix_attempts: int = 0
    fix_validated: bool = False
    fix_breaks_consumers: int = Field(default=0, description="Left broken by the last proposal")
