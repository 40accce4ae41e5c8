"""`/reset`, `/step` and `/state`: episodes that last across plain HTTP calls."""

import contextlib
from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from openenv.core.env_server.types import ResetResponse, StepRequest, StepResponse

from ...actions import quote
from ...contracts.model import Json
from ...models import ValidatorState
from . import api_docs, wire
from .clients import Client, client_of
from .guards import cancelling_if_client_leaves
from .http_episodes import HttpEpisodes
from .players import StoredPlayer, is_tool_action, play_tool_action
from .refusals import Refusal, RefusalBody, as_refusal

# Beside the action: OpenEnv's own keys, and the episode's id.
_STEP_KEYS = (*StepRequest.model_fields, "episode_id")

_EpisodeId = Annotated[
    str | None, Query(description="Left out: the episode that this client reset last.")
]


def play_routes(episodes: HttpEpisodes) -> APIRouter:
    """The routes read their own bodies, so that `curl -d` works with no Content-Type."""
    refusals: dict[int | str, dict[str, Any]] = {
        status: {"model": RefusalBody} for status in (400, 404, 409, 413, 422, 503)
    }
    router = APIRouter(tags=["Play"], responses=refusals)

    @router.post("/reset", response_model=ResetResponse, openapi_extra=api_docs.reset_body())
    async def reset(request: Request) -> Response:
        """Start an episode. Every option may be left out."""
        given = wire.read_object((await request.body()).strip() or b"{}")
        client = client_of(request)
        with _failing_as_refusal():
            return _json((await episodes.reset(given, client)).encode(), client)

    @router.post("/step", response_model=StepResponse, openapi_extra=api_docs.step_body())
    async def step(request: Request, episode_id: _EpisodeId = None) -> Response:
        """Play one action. A malformed one is answered too: it costs 0.2, and `error` says why.

        The `action` wrapper may be left out.
        """
        named, action, request_id = _read_step(wire.read_object(await request.body()))
        episode_id = episode_id if named is None else named
        player = StoredPlayer(episodes, client_of(request), episode_id, request_id)
        with _failing_as_refusal(), cancelling_if_client_leaves(request.receive):
            if is_tool_action(action):
                reply = await play_tool_action(player, action)
            else:
                reply = await player.step(action)
        return _json(reply.encode())

    @router.get("/state", response_model=ValidatorState)
    async def state(request: Request, episode_id: _EpisodeId = None) -> Response:
        """The episode's counters."""
        with _failing_as_refusal():
            return _json(await episodes.state(episode_id, client_of(request)))

    return router


def _json(body: bytes, new_client: Client | None = None) -> Response:
    response = Response(body, media_type="application/json")
    if new_client:
        new_client.offer_cookie(response)
    return response


@contextlib.contextmanager
def _failing_as_refusal() -> Iterator[None]:
    """Whatever a subclass raises is answered in the same form as over the WebSocket."""
    try:
        yield
    except Exception as error:
        raise as_refusal(error) from None


def _read_step(body: dict[str, Json]) -> tuple[str | None, dict[str, Json], str | None]:
    """The episode's id, the action and the request's id."""
    rest = {key: value for key, value in body.items() if key not in _STEP_KEYS}
    if "action" in body and rest:
        # Ignoring a misspelt episode_id would play the action on another episode.
        unknown, valid = quote(next(iter(rest))), ", ".join(_STEP_KEYS)
        raise Refusal("VALIDATION_ERROR", f"Unknown key {unknown}. Valid choices: {valid}.")
    episode_id, action = body.get("episode_id"), body.get("action", rest)
    if not isinstance(action, dict):
        raise Refusal("VALIDATION_ERROR", "action must be a JSON object.")
    if not isinstance(episode_id, str | None):
        raise Refusal("VALIDATION_ERROR", "episode_id must be a string.")
    request_id, longest = body.get("request_id"), api_docs.MAX_REQUEST_ID_LENGTH
    if request_id in (None, ""):
        return episode_id, action, None
    if type(request_id) not in (str, int) or len(str(request_id)) > longest:
        reason = f"request_id must be a string of at most {longest} characters, or a whole number."
        raise Refusal("VALIDATION_ERROR", reason)
    return episode_id, action, str(request_id)
