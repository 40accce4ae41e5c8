"""The grader's environment variables."""

import os
from typing import Any

from pydantic import Field, ValidationError, field_validator
from pydantic_core import PydanticUseDefault
from pydantic_settings import BaseSettings, SettingsConfigDict

DEFAULT_QUEUE = 16
UNSAFE_SETTING = "ALLOW_UNCONFINED_GRADING"

_MINIMUMS = {"GRADER_WORKERS": 1, "GRADER_QUEUE": 0}


def default_workers() -> int:
    """Leave a core free: with a grade on every core, other steps wait for processor time."""
    return 2 if (os.cpu_count() or 1) > 2 else 1


class GraderSettings(BaseSettings):
    model_config = SettingsConfigDict(case_sensitive=True, frozen=True)

    workers: int = Field(
        default_factory=default_workers, alias="GRADER_WORKERS", ge=_MINIMUMS["GRADER_WORKERS"]
    )
    queue: int = Field(default=DEFAULT_QUEUE, alias="GRADER_QUEUE", ge=_MINIMUMS["GRADER_QUEUE"])
    allow_unconfined: bool = Field(default=False, alias="ALLOW_UNCONFINED_GRADING")

    @field_validator("workers", "queue", mode="before")
    @classmethod
    def _digits_or_blank(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        if not value.strip():
            raise PydanticUseDefault
        if not value.strip().isdecimal():
            raise ValueError("not a whole number")
        return int(value)

    @field_validator("allow_unconfined", mode="before")
    @classmethod
    def _only_one_is_true(cls, value: object) -> bool:
        # Not pydantic's "yes", "on" and "t": the sandbox is turned off by one exact value.
        return value in (True, "1")


def read_settings(
    workers: int | None, queue: int | None, allow_unconfined: bool | None
) -> GraderSettings:
    """An argument that is None is read from its variable. Raises `ValueError`, naming it."""
    given: dict[str, Any] = {
        "GRADER_WORKERS": workers,
        "GRADER_QUEUE": queue,
        UNSAFE_SETTING: allow_unconfined,
    }
    try:
        return GraderSettings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        name, text = str(fault["loc"][0]), str(fault["input"]).strip()
        raise ValueError(
            f"{name} must be a whole number of at least {_MINIMUMS[name]}, not {text!r}."
        ) from None
