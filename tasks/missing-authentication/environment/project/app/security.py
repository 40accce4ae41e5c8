from typing import Annotated

from fastapi import Header, HTTPException

from infra import vault


def admin_token() -> str:
    return vault.read_secret("admin-token")


def require_admin(authorization: Annotated[str | None, Header()] = None) -> None:
    if authorization is None:
        raise HTTPException(401, "Not authenticated")
