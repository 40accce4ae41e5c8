"""The playground at `/` and Swagger UI at `/docs`: their files, and the playground's routes."""

import mimetypes
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from ...actions import VIOLATION_TYPES
from ...contracts.model import Json
from .. import catalogue, rubric
from ..core import options
from ..core.threads import in_thread
from . import page_aids, page_answers
from .page_questions import Question, QuestionT, read_question
from .settings import OracleScope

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


class _PageFiles(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(_HEADERS)
        return response


def install(app: FastAPI, oracle_scope: OracleScope) -> None:
    """Add `/` and the playground's routes."""

    router = APIRouter(include_in_schema=False)

    def add(
        name: str, kind: type[QuestionT], answer: Callable[[QuestionT, str], dict[str, Json]]
    ) -> None:
        async def route(request: Request) -> Response:
            question = await read_question(request, kind)
            asker = request.client.host if request.client else ""
            return JSONResponse(await in_thread(partial(answer, question, asker)))

        router.add_api_route(f"/playground/{name}", route, methods=["POST"])

    router.add_api_route("/", _page, methods=["GET", "HEAD"])
    router.add_api_route("/docs", lambda: _swagger_ui(app.title))
    router.add_api_route("/playground/setup", lambda: _setup(oracle_scope))
    add("repository", Question, page_aids.repository)
    add("diff", page_aids.DiffQuestion, page_aids.diff)
    add("fix", page_aids.FixQuestion, page_aids.fix_fault)
    if oracle_scope != "off":
        add("oracle", page_answers.OracleQuestion, partial(page_answers.next_move, oracle_scope))
        add("explain", Question, partial(page_answers.explanations, oracle_scope))
    app.include_router(router)
    # On Windows, Python reads file types from the registry, where .js may be text/plain.
    # A browser refuses to run a module that is served as that.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", _PageFiles(directory=STATIC_DIR))


async def _page() -> Response:
    return FileResponse(STATIC_DIR / "index.html", headers=_HEADERS)


def _swagger_ui(title: str) -> Response:
    return get_swagger_ui_html(
        openapi_url="./openapi.json",
        title=title,
        swagger_js_url="static/vendor/swagger-ui-bundle.js",
        swagger_css_url="static/vendor/swagger-ui.css",
        swagger_favicon_url="static/icon.svg",
        swagger_ui_parameters={"validatorUrl": None},
    )


def _setup(oracle_scope: OracleScope) -> dict[str, Json]:
    return {
        "families": [
            {
                "name": family.name,
                "title": family.title or family.name,
                "opening": {"task_name": family.tasks[0].name, **family.opening},
                "generated": family.generated,
                "oracle_splits": page_answers.oracle_splits(family, oracle_scope),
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
                "modes": task.modes,
            }
            for task in catalogue.tasks().values()
        ],
        "difficulties": options.DIFFICULTIES,
        "splits": options.SPLITS,
        "violation_types": VIOLATION_TYPES,
        "hint_price": rubric.HINT.value,
    }
