"""The answers that the playground is given: the oracle's moves, and the engine's explanations."""

import logging
from dataclasses import asdict, replace

from pydantic import Field

from ...actions import quote
from ...contracts.model import Json
from ...debugging.patches import apply_patch
from .. import catalogue
from ..core import options
from ..core.episode import Episode
from ..core.family import Family
from ..domains.library import Library
from .page_aids import files_of
from .page_questions import Question, replay
from .refusals import Refusal
from .settings import OracleScope

_logger = logging.getLogger(__name__)


class OracleQuestion(Question):
    # A caller that keeps no list of actions says where it stands with these.
    phase: str | None = None
    found: list[str] = Field(default=[])  # the paths of the violations found so far


def oracle_splits(family: Family, scope: OracleScope) -> tuple[str, ...]:
    """A fixed problem is the same in every split, so its answer would be one for `eval` too."""
    if scope == "on":
        return options.SPLITS
    return ("demo",) if scope == "demo" and family.generated else ()


def next_move(scope: OracleScope, question: OracleQuestion, asker: str) -> dict[str, Json]:
    """The oracle's next `action`, and the `files` that its diffs have changed by then."""
    start = _opened(scope, question, asker)
    episode = replay(start, question.actions)
    if episode.done:
        raise Refusal("VALIDATION_ERROR", "These actions end the episode, so no move is left.")
    phases = episode.setup.task.phase_names
    if question.phase not in (None, *phases):
        raise Refusal("VALIDATION_ERROR", f"phase must be {' or '.join(phases)}.")
    if question.phase:
        episode = replace(episode, current=phases.index(question.phase))
    observation = episode.observation()
    observation["violations_found"] += [{"field_path": path} for path in question.found]
    action = episode.rules.oracle(observation)[0]
    files, original = files_of(episode), files_of(start)
    if files and "patch" in action:
        files = apply_patch(files, action["patch"], lambda path: None)
    changed = {path: text for path, text in files.items() if original.get(path) != text}
    return {"action": action, "files": changed}


def explanations(scope: OracleScope, question: Question, asker: str) -> dict[str, Json]:
    """The verdict on every candidate. The last phase's explanations cover the earlier ones'."""
    start = _opened(scope, question, asker)
    last = replace(start, current=len(start.phases) - 1)
    explain = last.rules.explain
    return {
        "explanations": [asdict(each) for each in explain(last.observation())] if explain else []
    }


def _opened(scope: OracleScope, question: Question, asker: str) -> Episode:
    """The episode, if its answers may be given. One that the default would withhold is logged."""
    asked = catalogue.checked_options(question.scenario, Library())
    family = catalogue.family_of(asked.task_name)
    if asked.split not in oracle_splits(family, scope):
        raise _withheld(
            "outside the demo split" if family.generated else "to a task with one fixed problem"
        )
    episode = catalogue.start(asked.model_dump())
    if scope != "on" and _is_also_in_eval(episode):
        raise _withheld("to a demo scenario that the eval split has too")
    if asked.split not in oracle_splits(family, "demo"):
        _logger.warning(
            "The oracle gave an answer to %s: task_name=%s seed=%d difficulty=%d split=%s",
            *(quote(asker), asked.task_name, asked.seed, asked.difficulty, asked.split),
        )
    return episode


def _withheld(which: str) -> Refusal:
    reason = f"This server gives no answers {which}. PLAYGROUND_ORACLE=on opens them all."
    return Refusal("ANSWER_WITHHELD", reason)


def _is_also_in_eval(episode: Episode) -> bool:
    """True for a family from another package that builds from the seed and ignores the split."""
    in_eval = catalogue.start({**episode.options.model_dump(), "split": "eval"})
    return (in_eval.phase.scene, files_of(in_eval)) == (episode.phase.scene, files_of(episode))
