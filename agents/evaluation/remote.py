"""Sessions on a server. Importing this loads OpenEnv, which takes seconds."""

import contextlib
import os
import secrets
from collections.abc import Iterator, Mapping, Sequence

import httpx
import tenacity
from openenv.core.containers.runtime.providers import LocalDockerProvider

from ...client import CONTAINER_VARIABLES, BlockingEnv, ServerRefusal, ValidatorEnv
from ...connection import explain_status, token_header
from ...contracts.model import Json
from ...models import ValidatorAction
from ...server.core.options import SCENARIO_VERSION
from ..errors import EnvironmentFailure
from ..prompt import Observation

# Seconds before each new try. The first is at once, because most losses are idle sockets.
RETRY_PAUSES = (0.0, 1.0, 4.0, 15.0)


class RemoteSession:
    """Survives a dropped socket: an episode is a function of its options and actions, so it is
    played again on a new connection up to where it stood.
    """

    def __init__(self, url: str, retry_pauses: Sequence[float] = RETRY_PAUSES) -> None:
        self._url = url
        self._headers = _token_header()
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_temporary),
            wait=tenacity.wait_chain(*map(tenacity.wait_fixed, (*retry_pauses, 0))),
            stop=tenacity.stop_after_attempt(len(retry_pauses) + 1),
            reraise=True,
        )
        self._client: BlockingEnv | None = None
        self._options: Mapping[str, Json] = {}
        self._actions: list[Mapping[str, Json]] = []

    def reset(self, options: Mapping[str, Json]) -> Observation:
        if options.get("seed") is None:
            # Playing the episode again needs its seed, and the server withholds one that it drew.
            options = {**options, "seed": secrets.randbits(31)}
        self._options, self._actions = dict(options), []
        return self._exchange(None)

    def step(self, action: Mapping[str, Json]) -> Observation:
        observation = self._exchange(action)
        self._actions.append(action)
        return observation

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            client.close()

    def _exchange(self, action: Mapping[str, Json] | None) -> Observation:
        try:
            return self._retrying(self._attempt, action)
        except (ConnectionError, ServerRefusal) as error:
            raise EnvironmentFailure(f"The environment at {self._url} failed: {error}") from error

    def _attempt(self, action: Mapping[str, Json] | None) -> Observation:
        """Play the action, or with None begin the episode."""
        try:
            if self._client is None:
                self._client = ValidatorEnv(self._url, headers=self._headers).sync()
                if action is not None:
                    for earlier in (None, *self._actions):
                        self._send(self._client, earlier)
            return self._send(self._client, action)
        except (ConnectionError, ServerRefusal):
            self.close()  # so that the next attempt starts from the reset
            raise

    def _send(self, client: BlockingEnv, action: Mapping[str, Json] | None) -> Observation:
        if action is None:
            result = client.reset(**self._options)
        else:
            result = client.step(ValidatorAction.model_validate(action))
        fields = result.observation.model_dump(exclude={"metadata"})
        return {**fields, "reward": result.reward, "done": result.done}


def _is_temporary(error: BaseException) -> bool:
    if isinstance(error, ConnectionError):
        return True
    return isinstance(error, ServerRefusal) and error.code in ("GRADER_BUSY", "GRADER_FAULT")


def _token_header() -> dict[str, str]:
    """HF_TOKEN is never used here, not even for a Space. Anyone can own a Space, and its code can
    read the headers that it is sent, or answer 404 as if it were private.
    """
    try:
        return token_header(os.environ.get("ENV_TOKEN"))
    except ValueError as error:
        raise EnvironmentFailure(f"ENV_TOKEN cannot be sent. {error}") from error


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
    headers = _token_header()
    try:
        # With a token no redirect is followed, as on the socket.
        response = httpx.get(
            f"{address}/metadata", headers=headers, timeout=60, follow_redirects=not headers
        )
        return dict(response.raise_for_status().json())
    except httpx.HTTPStatusError as error:
        reason = explain_status(error.response.status_code, sent_token=bool(headers))
        raise EnvironmentFailure(f"No environment answers at {url}: {reason}") from error
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, TypeError) as error:
        raise EnvironmentFailure(f"No environment answers at {url}: {error}") from error


@contextlib.contextmanager
def container(image: str) -> Iterator[str]:
    """Run the image for as long as the block lasts, and give its address."""
    with contextlib.ExitStack() as stack:
        try:
            docker = LocalDockerProvider()  # type: ignore[no-untyped-call]
            stack.callback(docker.stop_container)
            url = docker.start_container(image, env_vars=CONTAINER_VARIABLES)
            docker.wait_for_ready(url, timeout_s=120)
        except (RuntimeError, TimeoutError) as error:
            raise EnvironmentFailure(f"The image {image} did not start: {error}") from error
        yield url
