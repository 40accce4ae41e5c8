"""The built-in actions, each defined once.

The server's parser, `ValidatorAction`, `/schema` and the training tools are all made from these
classes. They lie outside `server/` because the client needs them too.
"""

import json
from collections.abc import Collection
from typing import Annotated, Any, ClassVar, NotRequired

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, with_config
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from .contracts.migration import STRATEGIES

VIOLATION_TYPES = (
    "type_mismatch",
    "missing_required",
    "invalid_enum",
    "format_error",
    "extra_field",
    "breaking_change",
    "cross_field_constraint",
)
FIX_STRATEGIES = tuple(STRATEGIES)

# An episode remembers the paths and names that it was sent, so their size is bounded.
MAX_NAME_LENGTH = 500
MAX_SERVICES = 100
MAX_REPORTS = 100

_encode = json.JSONEncoder(default=repr).encode


class Move(BaseModel):
    """An action that was understood. A subclass defines one kind of action.

    Its docstring and its fields' descriptions are what a model is told about it. A field without
    a default is graded, and the action is malformed when that field is missing or empty,
    unless the phase's rules let it be empty.
    """

    model_config = ConfigDict(frozen=True, strict=True, extra="ignore")

    # The values of `action_type` that select it. The first is its name.
    action_types: ClassVar[tuple[str, ...]] = ()
    # Whether a caller with no episode may name a task in `task_name`, and so start one.
    starts_episode: ClassVar[bool] = False


def graded_keys(move: type[Move]) -> list[str]:
    return [key for key, field in move.model_fields.items() if field.is_required()]


def graded(description: str) -> Any:
    return Field(description=description)


def free_text() -> Any:
    return Field(default=None, description="Free text, never graded")


def quote(value: object, limit: int = 80) -> str:
    """A user's value as short, escaped, one-line text that is safe to echo."""
    text = _encode(value[:limit] if isinstance(value, str) else value)
    return text if len(text) <= limit else text[:limit] + "..."


def one_of(key: str, choices: Collection[str]) -> AfterValidator:
    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(unknown(key, value, choices))
        return value

    return AfterValidator(check)


def unknown(what: str, value: object, choices: Collection[str]) -> str:
    return f"Unknown {what} {quote(value)}. Use one of: {', '.join(choices)}."


def _short_path(path: str) -> str:
    if not path.strip():
        raise ValueError("field_path is empty.")
    if len(path) > MAX_NAME_LENGTH:
        raise ValueError(f"field_path is longer than {MAX_NAME_LENGTH} characters.")
    return path


def _service_names(names: list[str], info: ValidationInfo) -> list[str]:
    if len(names) > MAX_SERVICES:
        raise ValueError(f"{info.field_name} holds more than {MAX_SERVICES} names.")
    stripped = [name.strip() for name in names]
    if not all(0 < len(name) <= MAX_NAME_LENGTH for name in stripped):
        raise ValueError(f"{info.field_name} must be a list of service names.")
    return stripped


FieldPathText = Annotated[str, AfterValidator(_short_path)]
ViolationType = Annotated[str, one_of("violation_type", VIOLATION_TYPES)]
ServiceNames = Annotated[list[str], AfterValidator(_service_names)]

_WHERE = "Where the violation is"
_WHICH_TYPE = f"One of {', '.join(VIOLATION_TYPES)}"
_PATH = "A path from the repository's root"
_WHO_BREAKS = "The names of the consumers that the change breaks"


class Done(Move):
    """End the current phase."""


class Hint(Move):
    """Buy a clue to where a violation is, in the detection phase."""


# These two have no `action_type`. They are sent as the `field_path` of any action.
KEYWORD_MOVES: dict[str, Move] = {"DONE": Done(), "HINT": Hint()}


class ReportViolation(Move):
    """Report one violation, in the detection phase."""

    action_types = ("report_violation",)

    field_path: FieldPathText = graded(_WHERE)
    violation_type: ViolationType = graded(_WHICH_TYPE)
    description: str | None = free_text()
    suggested_fix: str | None = free_text()


@with_config(ConfigDict(strict=True, extra="forbid"))
class Report(TypedDict):
    """One violation."""

    field_path: Annotated[FieldPathText, graded(_WHERE)]
    violation_type: Annotated[ViolationType, graded(_WHICH_TYPE)]
    description: NotRequired[str | None]
    suggested_fix: NotRequired[str | None]


class ReportViolations(Move):
    """Report every violation at once, in a single-turn episode."""

    action_types = ("report_violations",)

    violations: Annotated[list[Report], Field(max_length=MAX_REPORTS)] = graded(
        "Each violation's field_path and violation_type. Empty if there are none"
    )


class TraceImpact(Move):
    """Flag consumers as broken, in the tracing phase. A flag cannot be taken back."""

    action_types = ("trace_impact",)

    affected_services: ServiceNames = graded(_WHO_BREAKS)
    reasoning: str | None = free_text()


class ProposeFix(Move):
    """Propose a migration, in the fix phase."""

    action_types = ("propose_fix", "validate_fix")

    fix_strategy: Annotated[str, one_of("fix_strategy", FIX_STRATEGIES)] = graded(
        f"One of {', '.join(FIX_STRATEGIES)}"
    )
    spec_patch: dict[str, Any] = graded("The strategy's details, as the task lays them out")
    rationale: str | None = free_text()


class TraceAndFix(ProposeFix):
    """Name the consumers that break, and propose a migration, in a single-turn cascade."""

    affected_services: ServiceNames = graded(_WHO_BREAKS)


class Patch(Move):
    patch: str = graded("A unified diff against the original files")
    task_name: str | None = Field(
        default=None, description="Lets submit_patch start its own episode"
    )


class SubmitPatch(Patch):
    """Submit a diff for grading, in a debugging task."""

    action_types = ("submit_patch",)
    starts_episode = True


class RunTests(Patch):
    """Try a diff against the public tests, in a debugging task."""

    action_types = ("run_tests",)


class ListFiles(Move):
    """List the files under a folder, in a workspace task."""

    action_types = ("list_files",)

    path: str | None = Field(default=None, description=_PATH)


class ReadFile(Move):
    """Read a file, in a workspace task."""

    action_types = ("read_file",)

    path: str = graded(_PATH)
    start_line: int | None = Field(default=None, description="The first line to read, from 1")
    end_line: int | None = Field(default=None, description="The last line to read")


class Search(Move):
    """Find the lines that match a regular expression, in a workspace task."""

    action_types = ("search",)

    pattern: str = graded("A regular expression, with no backreference and no lookaround")
    path: str | None = Field(default=None, description=_PATH)


class EditFile(Move):
    """Replace text that stands once in a file, or make a new file, in a workspace task."""

    action_types = ("edit_file",)

    path: str = graded(_PATH)
    old_text: str = graded("The text to replace, exactly. Empty for a new file")
    new_text: str = graded("What takes its place")


class ApplyPatch(Move):
    """Apply a diff to the repository, in a workspace task."""

    action_types = ("apply_patch",)

    patch: str = graded("A unified diff against the files as they are now")


class RunOwnTests(Move):
    """Run a service's own tests with pytest, in a workspace task. They earn nothing."""

    action_types = ("run_tests",)

    service: str = graded("The name of a service's folder")


class DeployServices(Move):
    """Deploy services with their current files and libraries, in a workspace task."""

    action_types = ("deploy",)

    services: ServiceNames = graded("The names of their folders")


BUILT_IN_MOVES = (
    ReportViolation,
    ReportViolations,
    TraceImpact,
    ProposeFix,
    SubmitPatch,
    RunTests,
    ListFiles,
    ReadFile,
    Search,
    EditFile,
    ApplyPatch,
    RunOwnTests,
    DeployServices,
)
DEFAULT_ACTION_TYPE = ReportViolation.action_types[0]
