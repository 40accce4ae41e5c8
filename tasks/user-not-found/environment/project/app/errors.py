import json

from fastapi import Request
from fastapi.responses import JSONResponse


class UserError(Exception):
    def __init__(self, **context) -> None:
        self.context = context


def user_error(request: Request, error: UserError) -> JSONResponse:
    return JSONResponse(
        {"detail": "Could not load user", "debug": error.context},
        status_code=500,
        headers={"X-Error-Context": json.dumps(error.context)},
    )


def directory_down(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": "Try again later"}, status_code=503)
