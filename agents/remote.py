"""Sessions on a server. Importing this loads OpenEnv, which takes seconds."""

import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence

import httpx
from openenv.core.containers.runtime.providers import LocalDockerProvider
from openenv.core.sync_client import SyncEnvClient
from websockets.exceptions import WebSocketException

from ..client import ServerRefusal, SessionClosed, ValidatorEnv
from ..contracts.model import Json
from ..models import ValidatorAction, ValidatorObservation, ValidatorState
from ..server.options import SCENARIO_VERSION
from .errors import EnvironmentFailure
from .prompt import Observation

# Seconds before each new try. The first is at once, because most losses are idle sockets.
RETRY_PAUSES = (0.0, 1.0, 4.0, 15.0)

_Client = SyncEnvClient[ValidatorAction, ValidatorObservation, ValidatorState]


class RemoteSession:
    """Survives a dropped socket: an episode is a function of its options and actions, so it is
    played again on a new connection up to where it stood.
    """

    def __init__(self, url: str, retry_pauses: Sequence[float] = RETRY_PAUSES) -> None:
        self._url = url
        self._retry_pauses = retry_pauses
        self._client: _Client | None = None
        self._options: Mapping[str, Json] = {}
        self._actions: list[Mapping[str, Json]] = []

    def reset(self, options: Mapping[str, Json]) -> Observation:
        self._options, self._actions = options, []
        observation = self._exchange(None)
        self._options = {**options, "seed": observation["seed"]}  # in case none was given
        return observation

    def step(self, action: Mapping[str, Json]) -> Observation:
        observation = self._exchange(action)
        self._actions.append(action)
        return observation

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            client.close()

    def _exchange(self, action: Mapping[str, Json] | None) -> Observation:
        pauses = iter(self._retry_pauses)
        while True:
            try:
                return self._send(action)
            except (OSError, WebSocketException, ServerRefusal) as error:
                self.close()
                if not _may_pass(error) or (pause := next(pauses, None)) is None:
                    message = f"The environment at {self._url} failed: {error}"
                    raise EnvironmentFailure(message) from error
                time.sleep(pause)

    def _send(self, action: Mapping[str, Json] | None) -> Observation:
        """Play the action, or with None begin the episode."""
        if self._client is None:
            self._client = ValidatorEnv(base_url=self._url).sync()
            if action is not None:
                for earlier in (None, *self._actions):
                    self._send(earlier)
        if action is None:
            result = self._client.reset(**self._options)
        else:
            result = self._client.step(ValidatorAction.model_validate(action))
        fields = result.observation.model_dump(exclude={"metadata"})
        return {**fields, "reward": result.reward, "done": result.done}


def _may_pass(error: Exception) -> bool:
    if isinstance(error, ServerRefusal) and not isinstance(error, SessionClosed):
        return error.code in ("GRADER_BUSY", "GRADER_FAULT")
    return True


def check_server(url: str) -> None:
    """Scores, baselines and training states all assume that a seed means what it means here."""
    version = _metadata(url).get("scenario_version")
    if version != SCENARIO_VERSION:
        raise EnvironmentFailure(
            f"The server at {url} has scenario version {version}, and this checkout has "
            f"{SCENARIO_VERSION}. Use the same release for both."
        )


def why_no_remote_sandbox(url: str) -> str | None:
    sandbox = _metadata(url)["sandbox"]
    return None if sandbox["available"] else str(sandbox["reason"])


def _metadata(url: str) -> dict[str, Json]:
    address = url.rstrip("/").replace("ws", "http", url.startswith("ws"))
    try:
        response = httpx.get(f"{address}/metadata", timeout=60, follow_redirects=True)
        return dict(response.raise_for_status().json())
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, TypeError) as error:
        raise EnvironmentFailure(f"No environment answers at {url}: {error}") from error


@contextlib.contextmanager
def container(image: str) -> Iterator[str]:
    """Run the image for as long as the block lasts, and give its address."""
    with contextlib.ExitStack() as stack:
        try:
            docker = LocalDockerProvider()  # type: ignore[no-untyped-call]
            stack.callback(docker.stop_container)
            # OpenEnv publishes the container's port 8000, whatever the image says.
            url = docker.start_container(image, env_vars={"PORT": "8000"})
            docker.wait_for_ready(url, timeout_s=120)
        except (RuntimeError, TimeoutError) as error:
            raise EnvironmentFailure(f"The image {image} did not start: {error}") from error
        yield url
