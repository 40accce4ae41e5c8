"""`/reset`, `/step` and `/state`: episodes that last across plain HTTP calls."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from openenv.core.env_server.types import ResetResponse, StepRequest, StepResponse

from ...contracts.model import Json
from ...models import ValidatorAction, ValidatorState
from .. import catalogue, options
from ..actions import quote
from . import examples, wire
from .games import Games
from .refusals import Refusal, RefusalBody

# Beside the action: OpenEnv's own keys, which change nothing here, and the episode's id.
_STEP_KEYS = (*StepRequest.model_fields, "episode_id")

_EpisodeId = Annotated[
    str | None, Query(description="Left out: the episode that this address reset last.")
]
_ID_SCHEMA = {"type": ["string", "null"], "maxLength": options.MAX_EPISODE_ID_LENGTH}


def play_routes(games: Games) -> APIRouter:
    """The routes read their own bodies, so that `curl -d` works with no Content-Type."""
    refusals: dict[int | str, dict[str, Any]] = {
        status: {"model": RefusalBody} for status in (400, 404, 409, 413, 422, 503)
    }
    router = APIRouter(tags=["Play"], responses=refusals)

    @router.post("/reset", response_model=ResetResponse, openapi_extra=_reset_body())
    async def reset(request: Request) -> Response:
        """Start an episode. Every option may be left out."""
        given = wire.read_object((await request.body()).strip() or b"{}")
        return _json(wire.encode_result(await games.reset_stored(given, _address(request))))

    @router.post("/step", response_model=StepResponse, openapi_extra=_step_body())
    async def step(request: Request, episode_id: _EpisodeId = None) -> Response:
        """Play one action. A malformed one is answered too: it costs 0.2, and `error` says why.

        The `action` wrapper may be left out.
        """
        named, action = _read_step(wire.read_object(await request.body()))
        episode_id = episode_id if named is None else named
        episode = await games.step_stored(episode_id, _address(request), action)
        return _json(wire.encode_result(episode))

    @router.get("/state", response_model=ValidatorState)
    async def state(request: Request, episode_id: _EpisodeId = None) -> Response:
        """The episode's counters."""
        stored = await games.find_stored(episode_id, _address(request))
        return _json(wire.encode_state(stored.episode))

    return router


def _json(body: bytes) -> Response:
    return Response(body, media_type="application/json")


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


def _read_step(body: dict[str, Json]) -> tuple[str | None, dict[str, Json]]:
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
    return episode_id, action


def _reset_body() -> dict[str, Json]:
    task = {"enum": list(catalogue.TASKS)}
    properties = {
        "task_name": {**task, "default": options.DEFAULT_TASK},
        "task": {**task, "description": "Another name for task_name"},
        "task_id": {**task, "description": "Another name for task_name"},
        "seed": {"type": "integer", "minimum": 0, "description": "Left out: a random one"},
        "difficulty": {"enum": options.DIFFICULTIES, "default": options.DEFAULT_DIFFICULTY},
        "split": {"enum": options.SPLITS, "default": "train"},
        "reward_mode": {"enum": options.REWARD_MODES, "default": "dense"},
        "episode_id": {**_ID_SCHEMA, "description": "Left out: an unguessable one"},
        "spec": {"type": "string", "description": "One of the documents in /tasks"},
    }
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return _request_body(schema, examples.reset_examples(), required=False)


def _step_body() -> dict[str, Json]:
    properties = {"action": ValidatorAction.model_json_schema(), "episode_id": _ID_SCHEMA}
    schema = {"type": "object", "properties": properties}
    return _request_body(schema, examples.step_examples(), required=True)


def _request_body(schema: Json, offered: Json, *, required: bool) -> dict[str, Json]:
    content = {"application/json": {"schema": schema, "examples": offered}}
    return {"requestBody": {"required": required, "content": content}}
