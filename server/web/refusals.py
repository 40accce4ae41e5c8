"""Why a request was not served. A refusal is never a reward, and uses no step."""

import logging
from typing import Literal

from pydantic import BaseModel

from ...sandbox.errors import GraderBusy, GraderError, GraderUnavailable
from ..core.jobs import JobCancelled
from ..core.options import ResetError
from ..environment import NoEpisodeError

Code = Literal[
    "INVALID_JSON",
    "UNKNOWN_TYPE",
    "VALIDATION_ERROR",
    "TOO_LARGE",
    "NO_EPISODE",
    "EPISODE_IN_USE",
    "EPISODE_INCOMPATIBLE",
    "ANSWER_WITHHELD",
    "CANCELLED",  # never seen, because its client has gone
    "CAPACITY_REACHED",
    "SESSION_TIMEOUT",
    "GRADER_BUSY",
    "GRADER_UNAVAILABLE",
    "GRADER_FAULT",
    "STORE_FULL",
    "STORE_UNAVAILABLE",
    "EXECUTION_ERROR",
]

# Every other refusal is the server's own condition: a 503.
_STATUSES: dict[Code, int] = {
    "INVALID_JSON": 400,
    "NO_EPISODE": 404,
    "ANSWER_WITHHELD": 403,
    "EPISODE_IN_USE": 409,
    "EPISODE_INCOMPATIBLE": 409,
    "TOO_LARGE": 413,
    "VALIDATION_ERROR": 422,
    "EXECUTION_ERROR": 500,
}


class Refusal(Exception):
    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code

    @property
    def status(self) -> int:
        return _STATUSES.get(self.code, 503)


class RefusalBody(BaseModel):
    """The request was refused. `detail` says why, and what to do."""

    detail: str
    code: Code


def as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case ResetError():
            return Refusal("VALIDATION_ERROR", str(error))
        case NoEpisodeError():
            return Refusal("NO_EPISODE", str(error))
        case JobCancelled():
            return Refusal("CANCELLED", "The client went away, so no step was used.")
        case GraderBusy():
            return Refusal("GRADER_BUSY", f"{error} No step was used.")
        case GraderUnavailable():
            return Refusal("GRADER_UNAVAILABLE", str(error))
        case GraderError():
            return Refusal("GRADER_FAULT", f"{error} No step was used. Send the action again.")
    logging.getLogger(__name__).error("A message could not be served.", exc_info=error)
    return Refusal("EXECUTION_ERROR", f"The server failed with {type(error).__name__}.")
