"""The typed client. It holds one WebSocket session, and so one episode at a time."""

import asyncio
import contextlib
from collections.abc import Mapping
from typing import Any

from openenv.core.client_types import StepResult
from openenv.core.env_client import EnvClient
from websockets.exceptions import ConnectionClosed

from api_contract_validator.models import ValidatorAction, ValidatorObservation, ValidatorState

_CLOSE_CODES = {
    1009: ("TOO_LARGE", "The message was far over the server's size limit."),
    1012: ("SERVER_STOPPING", "The server is shutting down."),
}
_SESSION_ENDERS = ("CAPACITY_REACHED", "SESSION_TIMEOUT")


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
    """

    @classmethod
    def from_docker_image(cls, image: str, provider: Any = None, **kwargs: Any) -> Any:
        """Await this to start the image and get a client that is connected to it."""
        # OpenEnv publishes the container's port 8000, whatever the image says.
        kwargs["env_vars"] = {"PORT": "8000", **(kwargs.get("env_vars") or {})}
        return super().from_docker_image(image, provider, **kwargs)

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
            # A server that closed the session said why first, and that can still be read.
            with contextlib.suppress(ConnectionClosed):
                await self._send(message)
            reply = await self._receive()
        except ConnectionClosed as closed:
            self._abandon()
            lost = ("CONNECTION_LOST", f"The connection to the server was lost: {closed}.")
            raise SessionClosed(*_CLOSE_CODES.get(getattr(closed.rcvd, "code", 0), lost)) from None
        except TimeoutError:
            self._abandon()
            reason = (
                f"The server gave no answer in {self._message_timeout:g} s (message_timeout_s)."
            )
            raise SessionClosed("NO_ANSWER", reason) from None
        except asyncio.CancelledError:
            self._abandon()
            raise
        if reply.get("type") != "error":
            return reply
        code, reason = reply["data"]["code"], reply["data"]["message"]
        if code in _SESSION_ENDERS:
            self._abandon()
            raise SessionClosed(code, reason)
        raise ServerRefusal(code, reason)

    def _abandon(self) -> None:
        """Drop the socket, or a late reply would be taken for the next call's reward."""
        socket, self._ws = self._ws, None
        if socket is not None:
            socket.transport.abort()
