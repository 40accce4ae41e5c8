"""The playground at `/`: its files, and the few routes that only it needs."""

import logging
import mimetypes
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from ...agents.oracle import oracle
from ...contracts.model import Json
from ...debugging.catalogue import load_project
from ...debugging.patches import MAX_PATCH_BYTES, apply_patch, is_editable, make_patch
from .. import catalogue, options
from ..actions import VIOLATION_TYPES, quote
from .refusals import Refusal
from .wire import read_object

STATIC_DIR = Path(__file__).with_name("static")

# Any site may frame the page, as a Space and its embeds do. It has no login or cookie to abuse.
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


class _Switches(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True)

    playground_oracle: bool = True


class _Question(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _OracleQuestion(_Question):
    scenario: dict[str, Any]  # reset options
    phase: str
    found: list[str] = []  # the paths of the violations found so far


class _DiffQuestion(_Question):
    task_name: str
    files: dict[str, str]  # only those that were edited


_Q = TypeVar("_Q", bound=_Question)


class _PageFiles(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(_HEADERS)
        return response


def install(app: FastAPI) -> None:
    """Add `/` and the playground's routes. Raises a `ValueError` if its setting is faulty."""
    try:
        has_oracle = _Switches().playground_oracle
    except ValidationError:
        raise ValueError("PLAYGROUND_ORACLE: must be on or off.") from None

    router = APIRouter(include_in_schema=False)
    router.add_api_route("/", _page, methods=["GET", "HEAD"])
    router.add_api_route("/playground/setup", lambda: _setup(has_oracle))
    router.add_api_route("/playground/diff", _diff, methods=["POST"])
    if has_oracle:
        router.add_api_route("/playground/oracle", _advise, methods=["POST"])
    app.include_router(router)
    # Windows takes this from its registry, and a browser refuses a module of any other type.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", _PageFiles(directory=STATIC_DIR))


async def _page() -> Response:
    return FileResponse(STATIC_DIR / "index.html", headers=_HEADERS)


def _setup(has_oracle: bool) -> dict[str, Json]:
    tasks = catalogue.TASKS.values()
    return {
        "tasks": [{"name": t.name, "summary": t.summary, "phases": t.phases} for t in tasks],
        "difficulties": options.DIFFICULTIES,
        "splits": options.SPLITS,
        "violation_types": VIOLATION_TYPES,
        "oracle": has_oracle,
    }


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
    if question.task_name not in catalogue.DEBUGGING_TASKS:
        raise Refusal("VALIDATION_ERROR", f"{quote(question.task_name)} is no debugging task.")
    original = load_project(question.task_name).files
    for path in question.files:
        if path not in original or not is_editable(path):
            raise Refusal("VALIDATION_ERROR", f"{quote(path)} is not a file that can be edited.")
    if sum(map(len, question.files.values())) > MAX_PATCH_BYTES:
        limit = MAX_PATCH_BYTES // 1024
        raise Refusal("TOO_LARGE", f"The edited files are over the limit of {limit} KiB.")
    return JSONResponse({"patch": make_patch(original, {**original, **question.files})})


async def _advise(request: Request) -> Response:
    """The oracle's next action. It gives answers away, so each one is logged."""
    question = await _read(request, _OracleQuestion)
    episode = catalogue.start(question.scenario)
    phases = [phase.name for phase in episode.phases]
    if question.phase not in phases:
        raise Refusal("VALIDATION_ERROR", f"phase must be {' or '.join(phases)}.")
    observation = replace(episode, current=phases.index(question.phase)).observation()
    observation["violations_found"] = [{"field_path": path} for path in question.found]
    action = oracle(observation)

    _logger.warning(
        "The oracle gave an answer to %s: task_name=%s seed=%d difficulty=%d split=%s",
        quote(request.client.host if request.client else ""),
        *(observation[key] for key in ("task_name", "seed", "difficulty", "split")),
    )
    files = apply_patch(observation["files"], action["patch"]) if "patch" in action else {}
    return JSONResponse({"action": action, "files": files})
