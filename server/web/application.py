"""Put the routes, the sessions, the store and the log together as one application."""

import asyncio
import contextlib
import gc
from collections.abc import AsyncIterator, Callable
from functools import partial

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from openenv.core.env_server.http_server import create_fastapi_app
from starlette.routing import WebSocketRoute

from ...debugging.grader import shared_grader
from ...models import ValidatorAction, ValidatorObservation
from .. import catalogue
from ..domains.library import configured_library
from ..environment import DESCRIPTION, ValidatorEnvironment
from . import guards, page
from .http_episodes import HttpEpisodes
from .info_routes import info_routes
from .logs import EpisodeLog
from .mcp_route import mcp_route
from .play_routes import play_routes
from .settings import Settings
from .sockets import Sessions
from .stock import StockEnvironment
from .stores.memory import MemoryStore
from .stores.redis import RedisStore
from .stores.store import Store

# OpenEnv's HTTP routes forget the episode between calls, its /ws serialises all of every
# observation, and its /mcp has no handshake for an MCP client. Ours speak the same protocol.
# FastAPI's /docs and /redoc load their scripts from other hosts.
_REPLACED_ROUTES = (
    "/reset",
    "/step",
    "/state",
    "/schema",
    "/metadata",
    "/ws",
    "/mcp",
    "/docs",
    "/redoc",
)
# At Python's default, a collection runs in most resets, over objects that are about to be freed.
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def build_app(settings: Settings, environment: Callable[[], ValidatorEnvironment]) -> FastAPI:
    if environment is ValidatorEnvironment:
        environment = partial(StockEnvironment, configured_library(), asyncio.Lock())
    grader, log = shared_grader(), EpisodeLog()
    store = _open_store(settings, environment)
    episodes = HttpEpisodes(store, log)
    sessions = Sessions(environment, episodes, log, settings)

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        if settings.log_level in ("DEBUG", "INFO"):
            log.open(settings.log_dir)
        for family in catalogue.registry().families:
            family.warm_up()
        gc.freeze()  # or each full collection would walk all that OpenEnv imports, and stall steps
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        self_test = asyncio.create_task(asyncio.to_thread(grader.status))
        yield
        await self_test
        await asyncio.to_thread(grader.close)
        await store.close()
        log.close()

    app = _openenv_app()
    app.router.lifespan_context = lifespan
    app.router.routes.insert(0, WebSocketRoute("/ws", sessions))
    app.router.routes.insert(1, WebSocketRoute("/mcp", sessions.serve_json_rpc))
    app.include_router(play_routes(episodes))
    app.include_router(mcp_route(episodes))
    app.include_router(info_routes(environment(), sessions))
    page.install(app, settings.playground_oracle)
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


def _open_store(settings: Settings, environment: Callable[[], ValidatorEnvironment]) -> Store:
    bounds = (settings.max_episodes, settings.episode_ttl_s)
    if settings.shares_episodes:
        return RedisStore(settings.episode_store, environment, *bounds)
    return MemoryStore(environment, *bounds)
