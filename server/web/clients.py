"""Tell HTTP clients apart, for the requests that name no episode."""

import hashlib
import json
import secrets
from dataclasses import dataclass

from fastapi import Request, Response

COOKIE = "contract_guardian_client"


@dataclass(frozen=True, slots=True)
class Client:
    """Known by all that it offers: its cookie, its user agent and its address."""

    key: str
    # For a client that sent no cookie: the one it is offered, and its key if it keeps that.
    new_cookie: str | None = None
    key_with_new_cookie: str | None = None
    is_session: bool = False  # known by the id of an OpenEnv session instead

    @property
    def keys(self) -> tuple[str, ...]:
        """Every key that its next request may have."""
        return (self.key, self.key_with_new_cookie) if self.key_with_new_cookie else (self.key,)

    def offer_cookie(self, response: Response) -> None:
        if self.new_cookie:
            response.set_cookie(COOKIE, self.new_cookie, httponly=True, samesite="lax")


def client_of(request: Request) -> Client:
    def key(cookie: str) -> str:
        address = request.client.host if request.client else ""
        return _key(cookie, request.headers.get("user-agent", ""), address)

    if cookie := request.cookies.get(COOKIE):
        return Client(key(cookie))
    cookie = secrets.token_hex(16)
    return Client(key(""), cookie, key(cookie))


def session_client(session_id: str) -> Client:
    return Client(_key(session_id), is_session=True)


def _key(*offered: str) -> str:
    return hashlib.sha256(json.dumps(offered).encode()).hexdigest()[:32]
