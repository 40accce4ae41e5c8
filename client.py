"""The typed client. It holds one WebSocket session, and so one episode at a time."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any, Self

from openenv.core.client_types import StepResult
from openenv.core.env_client import EnvClient
from openenv.core.sync_client import SyncEnvClient
from websockets.exceptions import ConnectionClosed

from api_contract_validator.connection import Connection, background_loop, token_header
from api_contract_validator.models import ValidatorAction, ValidatorObservation, ValidatorState

_CLOSE_CODES = {
    1009: ("TOO_LARGE", "The message was far over the server's size limit."),
    1012: ("SERVER_STOPPING", "The server is shutting down."),
}
_SESSION_ENDERS = ("CAPACITY_REACHED", "SESSION_TIMEOUT")
# What a call finds when its socket was closed while the client was idle.
_CLOSED_WHILE_IDLE = ("CONNECTION_LOST", "SERVER_STOPPING", "SESSION_TIMEOUT")

# OpenEnv publishes a container's port 8000, whatever the image says.
CONTAINER_VARIABLES = {"PORT": "8000"}


class ServerRefusal(RuntimeError):
    """The server did not serve the call. `code` names the cause: docs/api.md lists them."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} ({self.code})"


class SessionClosed(ServerRefusal, ConnectionError):
    """The session is over, and its episode is gone. The next `reset` connects again."""


class BlockingEnv(SyncEnvClient[ValidatorAction, ValidatorObservation, ValidatorState]):
    """What `ValidatorEnv.sync()` gives. OpenEnv's own wrapper starts a thread for each client."""

    def _ensure_loop(self) -> asyncio.AbstractEventLoop:
        self._loop = background_loop()
        return self._loop

    def _stop_loop(self) -> None:
        """The loop goes on, because other clients share it."""


class ValidatorEnv(EnvClient[ValidatorAction, ValidatorObservation, ValidatorState]):
    """Play on a server.

    ```python
    async with ValidatorEnv(base_url="http://localhost:7860") as env:
        result = await env.reset(task_name="validate_nested_objects", seed=7)
        result = await env.step(ValidatorAction(field_path="HINT"))

    with ValidatorEnv(base_url="http://localhost:7860").sync() as env:
        result = env.reset()
    ```

    A refused call raises `ServerRefusal`, uses no step and leaves the session usable, unless it is
    a `SessionClosed`. A malformed action is no refusal: it gets an observation with an `error`.

    The episode goes on after a call that blocks the event loop, and in another event loop.
    `token` is sent to `base_url` as a Bearer header, which a private Space needs.
    """

    def __init__(
        self,
        base_url: str,
        *args: Any,
        token: str | None = None,
        headers: Mapping[str, str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(base_url, *args, **kwargs)
        # openenv 0.10 hands `_headers` on to the clients that its `new_session` makes.
        self._headers = {**(headers or {}), **token_header(token)}
        self._connection = Connection(
            self._ws_url, self._headers, self._connect_timeout, self._max_message_size
        )

    @classmethod
    def from_docker_image(cls, image: str, provider: Any = None, **kwargs: Any) -> Any:
        """Await this to start the image and get a client that is connected to it."""
        kwargs["env_vars"] = CONTAINER_VARIABLES | (kwargs.get("env_vars") or {})
        return super().from_docker_image(image, provider, **kwargs)

    @classmethod
    def from_env(
        cls, repo_id: str, *, use_docker: bool = True, provider: Any = None, **kwargs: Any
    ) -> Any:
        """Await this to run a Space on this machine and get a client that is connected to it."""
        if use_docker:
            kwargs["env_vars"] = CONTAINER_VARIABLES | (kwargs.get("env_vars") or {})
        elif provider is None:
            # OpenEnv gives uvicorn the port. But it would listen on every address, and look for
            # `server.app` in the current folder.
            kwargs = {"host": "127.0.0.1", "app": "api_contract_validator.server.app:app", **kwargs}
        return super().from_env(repo_id, use_docker=use_docker, provider=provider, **kwargs)

    async def connect(self) -> Self:
        await self._connection.open()
        return self

    async def disconnect(self) -> None:
        await self._connection.close()

    # The names under which openenv 0.10 calls these two.
    _connect_async = connect
    _disconnect_async = disconnect

    def sync(self) -> BlockingEnv:
        """The same client, with methods that block instead of being awaited."""
        self._sync_client = BlockingEnv(self)  # where openenv 0.10 looks for it
        return self._sync_client

    def _step_payload(self, action: ValidatorAction | Mapping[str, Any]) -> dict[str, Any]:
        return action.to_json() if isinstance(action, ValidatorAction) else dict(action)

    def _parse_result(self, payload: dict[str, Any]) -> StepResult[ValidatorObservation]:
        outcome = {"reward": payload["reward"], "done": payload["done"]}
        observation = ValidatorObservation.model_validate({**payload["observation"], **outcome})
        return StepResult(observation=observation, **outcome)

    def _parse_state(self, payload: dict[str, Any]) -> ValidatorState:
        return ValidatorState.model_validate(payload)

    async def _send_and_receive(self, message: dict[str, Any]) -> dict[str, Any]:
        try:
            return await self._ask(message)
        except SessionClosed as closed:
            if message["type"] != "reset" or closed.code not in _CLOSED_WHILE_IDLE:
                raise
        # A reset needs nothing from the session that was lost, so a new one serves as well.
        return await self._ask(message)

    async def _ask(self, message: dict[str, Any]) -> dict[str, Any]:
        try:
            text = await self._connection.exchange(json.dumps(message), self._message_timeout)
        except ConnectionClosed as closed:
            lost = ("CONNECTION_LOST", f"The connection to the server was lost: {closed}.")
            raise SessionClosed(*_CLOSE_CODES.get(getattr(closed.rcvd, "code", 0), lost)) from None
        except TimeoutError:
            reason = (
                f"The server gave no answer in {self._message_timeout:g} s (message_timeout_s)."
            )
            raise SessionClosed("NO_ANSWER", reason) from None
        reply: dict[str, Any] = json.loads(text)
        if reply.get("type") != "error":
            return reply
        code, reason = reply["data"]["code"], reply["data"]["message"]
        if code in _SESSION_ENDERS:
            self._connection.abort()
            raise SessionClosed(code, reason)
        raise ServerRefusal(code, reason)
