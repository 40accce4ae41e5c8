"""The server's entry points. Start it with `uv run server`."""

import os
import sys
from collections.abc import Callable
from functools import cache
from typing import Annotated

import typer
from fastapi import FastAPI

from api_contract_validator.server.environment import ValidatorEnvironment
from api_contract_validator.server.web.application import build_app
from api_contract_validator.server.web.serving import serve
from api_contract_validator.server.web.settings import Settings, read_settings

__all__ = ["create_app", "main", "serve"]


def create_app(
    settings: Settings | None = None,
    *,
    environment: Callable[[], ValidatorEnvironment] = ValidatorEnvironment,
) -> FastAPI:
    """Build the server. Raises a `ValueError` that names a faulty setting.

    Args:
        settings: By default, those of the environment variables and `.env`.
        environment: A subclass of `ValidatorEnvironment`, or a function that makes one. Each
            WebSocket session and each HTTP episode gets an instance of its own.
    """
    return build_app(settings or read_settings(), environment)


@cache
def _default_app() -> FastAPI:
    try:
        return create_app()
    except ValueError as fault:
        sys.exit(f"The server cannot start. {fault}")


def __getattr__(name: str) -> FastAPI:
    """`app` is built on first use, so that `--help` and `create_app` need no sound settings."""
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _default_app()


def _run(
    host: Annotated[
        str | None, typer.Option(help="In place of HOST.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="In place of PORT.", show_default="7860")
    ] = None,
) -> None:
    """Serve the environment and its playground.

    Every other setting is an environment variable, or a line in .env: see docs/settings.md.
    """
    given = {"HOST": host, "PORT": port}
    os.environ.update({name: str(value) for name, value in given.items() if value is not None})
    app, settings = _default_app(), read_settings()
    serve(app if settings.workers == 1 else "api_contract_validator.server.app:app", settings)


def main() -> None:
    command = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    command.command(context_settings={"help_option_names": ["-h", "--help"]})(_run)
    command()


if __name__ == "__main__":
    main()
