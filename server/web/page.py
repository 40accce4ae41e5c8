"""The playground at `/`: its files, and the few routes that only it needs."""

import contextlib
import logging
import mimetypes
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, ValidationError

from ...actions import VIOLATION_TYPES, quote
from ...contracts.model import Json
from ...debugging.patches import MAX_PATCH_BYTES, apply_patch, is_editable, make_patch
from ...debugging.projects import PROJECT_NAMES, load_project
from .. import catalogue, referee
from ..core import options
from ..core.episode import Episode
from ..core.family import Family
from ..core.jobs import Job
from ..core.threads import in_thread
from ..domains.library import Library
from .refusals import Refusal
from .settings import OracleScope
from .wire import read_object

STATIC_DIR = Path(__file__).with_name("static")

# Any site may frame the page, as a Space and its embeds do. It has no login to abuse.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors *; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    # The modules have no version in their names, so a cached one must be checked before use.
    "Cache-Control": "no-cache",
}

_logger = logging.getLogger(__name__)


class _Question(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _OracleQuestion(_Question):
    scenario: dict[str, Any]  # reset options
    actions: list[dict[str, Any]] = []  # those played so far
    # A caller that keeps no list of actions says where it stands with these.
    phase: str | None = None
    found: list[str] = []  # the paths of the violations found so far


class _DiffQuestion(_Question):
    task_name: str
    files: dict[str, str]  # only those that were edited


_Q = TypeVar("_Q", bound=_Question)


class _NeedsSandbox(Exception):
    """The action would run code, which the oracle's route never does."""


class _PageFiles(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(_HEADERS)
        return response


def install(app: FastAPI, oracle_scope: OracleScope) -> None:
    """Add `/` and the playground's routes."""

    async def ask_oracle(request: Request) -> Response:
        question = await _read(request, _OracleQuestion)
        asker = request.client.host if request.client else ""
        return JSONResponse(await in_thread(lambda: _answer(question, oracle_scope, asker)))

    router = APIRouter(include_in_schema=False)
    router.add_api_route("/", _page, methods=["GET", "HEAD"])
    router.add_api_route("/playground/setup", lambda: _setup(oracle_scope))
    router.add_api_route("/playground/diff", _diff, methods=["POST"])
    if oracle_scope != "off":
        router.add_api_route("/playground/oracle", ask_oracle, methods=["POST"])
    app.include_router(router)
    # On Windows, Python reads file types from the registry, where .js may be text/plain.
    # A browser refuses to run a module that is served as that.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", _PageFiles(directory=STATIC_DIR))


async def _page() -> Response:
    return FileResponse(STATIC_DIR / "index.html", headers=_HEADERS)


def _setup(oracle_scope: OracleScope) -> dict[str, Json]:
    return {
        "families": [
            {
                "name": family.name,
                "title": family.title or family.name,
                "opening": {"task_name": family.tasks[0].name, **family.opening},
                "generated": family.generated,
                "oracle_splits": _oracle_splits(family, oracle_scope),
            }
            for family in catalogue.registry().families
        ],
        "tasks": [
            {
                "name": task.name,
                "summary": task.summary,
                "family": catalogue.family_of(task.name).name,
                "kind": task.kind,
                "phases": task.phase_names,
            }
            for task in catalogue.tasks().values()
        ],
        "difficulties": options.DIFFICULTIES,
        "splits": options.SPLITS,
        "violation_types": VIOLATION_TYPES,
    }


def _oracle_splits(family: Family, scope: OracleScope) -> tuple[str, ...]:
    """A fixed problem is the same in every split, so its answer would be one for `eval` too."""
    if scope == "on":
        return options.SPLITS
    return ("demo",) if scope == "demo" and family.generated else ()


async def _read(request: Request, kind: type[_Q]) -> _Q:
    try:
        return kind.model_validate(read_object(await request.body()))
    except ValidationError as error:
        fault = error.errors()[0]
        where = quote(".".join(map(str, fault["loc"])))
        raise Refusal("VALIDATION_ERROR", f"{where}: {fault['msg']}.") from None


async def _diff(request: Request) -> Response:
    """The diff that turns a debugging task's files into the edited ones."""
    question = await _read(request, _DiffQuestion)
    if question.task_name not in PROJECT_NAMES:
        raise Refusal("VALIDATION_ERROR", f"{quote(question.task_name)} is no debugging task.")
    original = load_project(question.task_name).files
    for path in question.files:
        if path not in original or not is_editable(path):
            raise Refusal("VALIDATION_ERROR", f"{quote(path)} is not a file that can be edited.")
    if sum(map(len, question.files.values())) > MAX_PATCH_BYTES:
        limit = MAX_PATCH_BYTES // 1024
        raise Refusal("TOO_LARGE", f"The edited files are over the limit of {limit} KiB.")
    return JSONResponse({"patch": make_patch(original, {**original, **question.files})})


def _answer(question: _OracleQuestion, scope: OracleScope, asker: str) -> dict[str, Json]:
    """The oracle's next action. An answer that the default scope would withhold is logged."""
    asked = catalogue.checked_options(question.scenario, Library())
    family = catalogue.family_of(asked.task_name)
    if asked.split not in _oracle_splits(family, scope):
        raise _withheld(
            "outside the demo split" if family.generated else "to a task with one fixed problem"
        )
    episode = catalogue.start(asked.model_dump())
    if scope != "on" and _is_also_in_eval(episode):
        raise _withheld("to a demo scenario that the eval split has too")
    episode = _replay(episode, question.actions)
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

    if asked.split not in _oracle_splits(family, "demo"):
        _logger.warning(
            "The oracle gave an answer to %s: task_name=%s seed=%d difficulty=%d split=%s",
            *(quote(asker), asked.task_name, asked.seed, asked.difficulty, asked.split),
        )
    is_project = asked.task_name in PROJECT_NAMES
    files = apply_patch(observation["files"], action["patch"]) if is_project else {}
    return {"action": action, "files": files}


def _withheld(which: str) -> Refusal:
    reason = f"This server gives no answers {which}. PLAYGROUND_ORACLE=on opens them all."
    return Refusal("ANSWER_WITHHELD", reason)


def _is_also_in_eval(episode: Episode) -> bool:
    """True for a family from another package that builds from the seed and ignores the split."""
    in_eval = catalogue.start({**episode.options.model_dump(), "split": "eval"})
    return in_eval.phase.scene == episode.phase.scene


def _replay(episode: Episode, actions: list[dict[str, Json]]) -> Episode:
    """The episode after the actions. Any that would run code in the sandbox is skipped."""

    def refuse(job: Job) -> Json:
        raise _NeedsSandbox

    for action in actions[: episode.max_steps]:
        with contextlib.suppress(_NeedsSandbox):
            episode = referee.play(episode, action, refuse)
    return episode
