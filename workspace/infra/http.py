"""Call other services, and answer them.

A request or response is a status, a JSON body and a version number. No header is passed on.
"""

import json as _json
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from fastapi.responses import JSONResponse

from . import runtime


class HTTPError(Exception):
    pass


@dataclass(frozen=True)
class Response:
    status: int
    text: str
    version: int = 0

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def json(self) -> Any:
        return _json.loads(self.text)

    def raise_for_status(self) -> None:
        if not self.ok:
            raise HTTPError(f"The service answered {self.status}.")


async def request(
    service: str,
    method: str,
    path: str,
    *,
    params: dict[str, Any] | None = None,
    json: Any = None,
    version: int = 0,
) -> Response:
    """Call a service. One that is down, or that does not exist, answers 503."""
    answer = await runtime.ask(
        "call",
        service=service,
        method=method,
        path=f"{path}?{urlencode(params)}" if params else path,
        body="" if json is None else runtime.encode(json),
        version=runtime.checked_version(version),
    )
    return Response(answer["status"], answer["body"], answer["version"])


async def get(
    service: str, path: str, *, params: dict[str, Any] | None = None, version: int = 0
) -> Response:
    return await request(service, "GET", path, params=params, version=version)


async def post(service: str, path: str, *, json: Any = None, version: int = 0) -> Response:
    return await request(service, "POST", path, json=json, version=version)


def reply(body: Any, *, status: int = 200, version: int = 0) -> JSONResponse:
    """A route's answer. A route that returns a plain value answers with version 0."""
    headers = {runtime.VERSION_HEADER: str(runtime.checked_version(version))}
    return JSONResponse(body, status, headers)


def caller() -> str:
    """The service that sent the request being served, or `public` for the public edge."""
    return str(runtime.current.get().work["sender"])


def request_version() -> int:
    """The version number of the request being served."""
    return int(runtime.current.get().work["version"])
