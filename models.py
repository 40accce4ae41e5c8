"""The action, observation and state that travel between client and server."""

from typing import Annotated, Any

from openenv.core.env_server.types import Action, Observation, State
from pydantic import ConfigDict, Field, SkipValidation

Text = Annotated[str | None, SkipValidation]


class ValidatorAction(Action):
    """One move. `field_path="DONE"` ends any phase; `field_path="HINT"` buys a clue in detection.

    Building one never raises, whatever a model wrote: the environment grades a faulty action as
    malformed and says why, so that one bad completion cannot abort a rollout.
    """

    model_config = ConfigDict(extra="allow")

    action_type: Text = Field(
        default="report_violation",
        description="report_violation, trace_impact, propose_fix, validate_fix, run_tests "
        "or submit_patch",
    )

    field_path: Text = Field(default=None, description="Where the violation is, or DONE, or HINT")
    violation_type: Text = Field(
        default=None,
        description="type_mismatch, missing_required, invalid_enum, format_error, extra_field, "
        "breaking_change or cross_field_constraint",
    )
    description: Text = Field(default=None, description="Free text, never graded")
    suggested_fix: Text = Field(default=None, description="Free text, never graded")

    affected_services: Annotated[list[str] | None, SkipValidation] = Field(
        default=None, description="The consumers that the change breaks"
    )
    reasoning: Text = Field(default=None, description="Free text, never graded")

    fix_strategy: Text = Field(
        default=None,
        description="field_alias, dual_write, deprecation_window, version_bump or consumer_patch",
    )
    spec_patch: Annotated[dict[str, Any] | None, SkipValidation] = Field(
        default=None, description="The strategy's details, as task_description lays them out"
    )
    rationale: Text = Field(default=None, description="Free text, never graded")

    patch: Text = Field(default=None, description="A unified diff against the original files")
    task_name: Text = Field(default=None, description="Lets submit_patch start its own episode")

    metadata: Annotated[dict[str, Any], SkipValidation] = Field(
        default_factory=dict, description="Never graded"
    )

    def to_json(self) -> dict[str, Any]:
        """The keys that were given, exactly as they were given."""
        return {key: value for key, value in self if key in self.model_fields_set}


class ValidatorObservation(Observation):
    """Enough to play from. Fields of other phases are present and empty."""

    # A client keeps working when a later server adds a field.
    model_config = ConfigDict(extra="ignore")

    episode_id: str = ""
    task_name: str = ""
    seed: int = 0
    difficulty: int = 3
    split: str = "train"
    task_description: str = Field(default="", description="The goal, action format and vocabulary")
    phase: str = Field(default="", description="detection, tracing, fix_proposal or debugging")
    feedback: str = ""
    error: str | None = Field(default=None, description="Why the action was not understood")
    step_count: int = 0
    max_steps: int = 0
    score: float = Field(default=0.01, description="From 0.01 to 0.99")
    perfect: bool = Field(default=False, description="Solved with no hint, near miss or penalty")
    reward_breakdown: list[dict[str, Any]] = Field(
        default_factory=list, description="{signal, value} pairs that sum to the dense reward"
    )

    api_spec: dict[str, Any] = Field(
        default_factory=dict, description="An OpenAPI 3.1 document, or {v1, v2}"
    )
    payload: dict[str, Any] | list[Any] = Field(default_factory=dict)
    violations_found: list[dict[str, Any]] = Field(default_factory=list)
    violations_remaining: int = 0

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


class ValidatorState(State):
    """The episode's counters. Clients can read it, so it holds no answers."""

    task_name: str = ""
    phase: str = ""
    score: float = 0.01
    done: bool = False
    total_reward: float = Field(default=0.0, description="The dense return so far")

    total_violations: int = 0
    correct_reports: int = 0
    false_positives: int = 0
    duplicate_reports: int = 0

    total_consumers: int = 0
    consumers_correctly_traced: int = 0
    consumers_missed: int = 0
    consumers_false_flagged: int = 0

    fix_attempts: int = 0
    fix_validated: bool = False
    fix_breaks_consumers: int = Field(default=0, description="Left broken by the last proposal")
