"""The server's settings, from environment variables. docs/settings.md describes each one."""

from pathlib import Path
from typing import Annotated, Literal, Self

from dotenv import load_dotenv
from pydantic import (
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from .stores.redis_connection import check_address

_PRIVATE_NETWORKS = "127.0.0.0/8,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,::1,fc00::/7"

_Level = Literal["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"]
OracleScope = Literal["demo", "on", "off"]


def _oracle_scope(value: str) -> str:
    if value.lower() == "demo":
        return "demo"
    try:
        return "on" if TypeAdapter(bool).validate_python(value) else "off"
    except ValidationError:
        raise ValueError("must be demo, on or off") from None


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(default=7860, ge=0, le=65535)
    tools_port: int | None = Field(default=None, ge=1, le=65535)
    workers: int = Field(default=1, ge=1)
    forwarded_allow_ips: str = _PRIVATE_NETWORKS
    max_body_bytes: int = Field(default=2**20, ge=1024)

    max_concurrent_envs: int = Field(default=1024, ge=1)
    session_timeout_s: float = Field(default=3600, gt=0, allow_inf_nan=False)

    episode_store: str = "memory"
    max_episodes: int = Field(default=10_000, ge=1)
    episode_ttl_s: int = Field(default=3600, ge=1, le=2**31)

    playground_oracle: Annotated[OracleScope, BeforeValidator(_oracle_scope)] = "demo"

    log_dir: Path = Path("logs")
    log_level: Annotated[_Level, BeforeValidator(str.upper)] = "INFO"

    @property
    def shares_episodes(self) -> bool:
        return self.episode_store != "memory"

    @field_validator("episode_store")
    @classmethod
    def _known_store(cls, store: str) -> str:
        if store != "memory":
            check_address(store)
        return store

    @model_validator(mode="after")
    def _workers_share_a_store(self) -> Self:
        if self.workers > 1 and not self.shares_episodes:
            raise ValueError(needs_shared_store(f"WORKERS={self.workers}"))
        return self

    @model_validator(mode="after")
    def _ports_differ(self) -> Self:
        if self.tools_port == self.port:
            raise ValueError("TOOLS_PORT must differ from PORT.")
        return self


def needs_shared_store(what: str) -> str:
    return (
        f"{what} needs EPISODE_STORE=redis://... An HTTP episode in one process's memory is "
        "unknown to the process that gets its next step."
    )


def read_settings() -> Settings:
    """From the variables and `.env`. A `ValueError` names each faulty one, never its value."""
    load_dotenv(".env", encoding="utf-8-sig")  # into the environment, where the grader looks too
    try:
        return Settings()
    except ValidationError as error:
        faults = (
            [*(str(name).upper() for name in fault["loc"]), fault["msg"]]
            for fault in error.errors()
        )
        message = "\n".join(map(": ".join, faults))
        raise ValueError(message.replace("Value error, ", "")) from None
