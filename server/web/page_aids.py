"""What a person needs, and a model does without: files to browse, diffs, and a patch's check.

None of it is an answer, so it is served for every split.
"""

from typing import Any

from ...actions import FIX_STRATEGIES, unknown
from ...contracts.migration import PatchFaultError, read_patch
from ...contracts.model import Json
from ...debugging.patches import MAX_PATCH_BYTES, make_patch
from ...workspace.scenario import Files
from .. import catalogue
from ..core.episode import Episode
from ..families.workspace.phase import Workspace
from ..service_graph.incident import release_of
from .page_questions import Question, replay
from .refusals import Refusal


class DiffQuestion(Question):
    files: dict[str, str]  # those that differ from the scenario's


class FixQuestion(Question):
    fix_strategy: str
    spec_patch: dict[str, Any]


def files_of(episode: Episode) -> Files:
    """What the episode's next diff would apply to. Empty for a task with no code."""
    if isinstance(episode.phase, Workspace):
        return episode.phase.files
    files: Files = episode.observation()["files"]
    return files


def repository(question: Question, asker: str) -> dict[str, Json]:
    return {"files": files_of(catalogue.start(question.scenario))}


def diff(question: DiffQuestion, asker: str) -> dict[str, Json]:
    """The diff that gives the episode the edited files, after the actions that it has had."""
    start = catalogue.start(question.scenario)
    if not (original := files_of(start)):
        raise Refusal("VALIDATION_ERROR", f"{start.options.task_name} has no files.")
    limit = MAX_PATCH_BYTES // 1024
    # Comparing lines takes quadratic time at worst.
    if any(len(text) > MAX_PATCH_BYTES for text in question.files.values()):
        raise Refusal("TOO_LARGE", f"An edited file is over the limit of {limit} KiB.")
    patch = make_patch(files_of(replay(start, question.actions)), {**original, **question.files})
    if len(patch.encode(errors="replace")) > MAX_PATCH_BYTES:
        raise Refusal("TOO_LARGE", f"The edits make a diff over the limit of {limit} KiB.")
    return {"patch": patch.encode(errors="replace").decode()}


def fix_fault(question: FixQuestion, asker: str) -> dict[str, Json]:
    """Why the patch would be charged as malformed, if it would. No consumer is replayed."""
    if not (graph := catalogue.start(question.scenario).observation()["service_graph"]):
        raise Refusal("VALIDATION_ERROR", "That task takes no fix.")
    if question.fix_strategy not in FIX_STRATEGIES:
        message = unknown("fix_strategy", question.fix_strategy, FIX_STRATEGIES)
        raise Refusal("VALIDATION_ERROR", message)
    try:
        read_patch(release_of(graph), question.fix_strategy, question.spec_patch)
    except PatchFaultError as fault:
        return {"fault": str(fault)}
    return {"fault": None}
