"""The server, wired together. Start it with `uv run server`."""

import asyncio
import contextlib
import gc
import sys
from collections.abc import AsyncIterator

from dotenv import load_dotenv
from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from openenv.core.env_server.http_server import create_fastapi_app
from starlette.routing import WebSocketRoute

from api_contract_validator.debugging.grader import shared_grader
from api_contract_validator.models import ValidatorAction, ValidatorObservation
from api_contract_validator.server.environment import DESCRIPTION, ValidatorEnvironment
from api_contract_validator.server.library import Library, configured_library
from api_contract_validator.server.web import guards, page
from api_contract_validator.server.web.games import Games, sandbox_status
from api_contract_validator.server.web.info_routes import info_routes
from api_contract_validator.server.web.logs import EpisodeLog
from api_contract_validator.server.web.play_routes import play_routes
from api_contract_validator.server.web.redis_store import RedisStore
from api_contract_validator.server.web.serving import serve
from api_contract_validator.server.web.settings import Settings, read_settings
from api_contract_validator.server.web.sockets import Sessions
from api_contract_validator.server.web.stores import MemoryStore, Store

# OpenEnv's HTTP routes forget the episode between calls, its /ws serialises all of every
# observation, and its /mcp can answer 500. Ours speak the same protocol.
_REPLACED_ROUTES = ("/reset", "/step", "/state", "/schema", "/metadata", "/ws", "/mcp")


def create_app(settings: Settings) -> FastAPI:
    library, grader, log = configured_library(), shared_grader(), EpisodeLog()
    store = _open_store(settings, library)
    games = Games(library, store, log)
    sessions = Sessions(games, settings)

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        if settings.log_level in ("DEBUG", "INFO"):
            log.open(settings.log_dir)
        gc.freeze()  # or each full collection would walk all that OpenEnv imports, and stall steps
        self_test = asyncio.create_task(sandbox_status())
        yield
        await self_test
        await asyncio.to_thread(grader.close)
        await store.close()
        log.close()

    app = _openenv_app()
    app.router.lifespan_context = lifespan
    app.router.routes.insert(0, WebSocketRoute("/ws", sessions))
    app.include_router(play_routes(games))
    app.include_router(info_routes(library, sessions))
    page.install(app)
    # `openenv push` points a Space at /web, where OpenEnv's page would share one episode.
    app.add_route("/web", lambda request: RedirectResponse("/"), include_in_schema=False)
    guards.install(app, settings)
    return app


def _openenv_app() -> FastAPI:
    app = create_fastapi_app(ValidatorEnvironment, ValidatorAction, ValidatorObservation)
    routes = app.router.routes
    routes[:] = [route for route in routes if getattr(route, "path", "") not in _REPLACED_ROUTES]
    app.title, app.description = "Enterprise Contract Guardian", DESCRIPTION
    app.openapi_tags = [{"name": "Play"}, {"name": "About"}]
    app.contact = app.license_info = None
    return app


def _open_store(settings: Settings, library: Library) -> Store:
    bounds = (settings.max_episodes, settings.episode_ttl_s)
    if settings.shares_episodes:
        return RedisStore(settings.episode_store, library, *bounds)
    return MemoryStore(*bounds)


load_dotenv(".env", encoding="utf-8-sig")
try:
    settings = read_settings()
    app = create_app(settings)
except ValueError as fault:
    sys.exit(f"The server cannot start. {fault}")


def main() -> None:
    serve(app, "api_contract_validator.server.app:app", settings)


if __name__ == "__main__":
    main()
