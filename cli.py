"""The `contract-guardian` command. Each command imports what it needs, to keep start-up short."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Annotated, NoReturn

from .contracts.gate.command import COMMANDS as GATES

if TYPE_CHECKING:
    import typer

    app: typer.Typer


def __getattr__(name: str) -> "typer.Typer":
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _app()


@cache
def _app() -> "typer.Typer":
    """Every command. Built on first use, so that `check` and `verify` need not load Typer."""
    import typer

    from .agents.audit.command import audit
    from .agents.comparison.command import compare
    from .export.command import export
    from .folders.command import grade, workspace
    from .upgrade.command import upgrade

    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    def print_version(wanted: bool) -> None:
        if wanted:
            from importlib.metadata import version

            typer.echo(f"contract-guardian {version('api-contract-validator')}")
            raise typer.Exit

    @app.callback()
    def commands(
        version: Annotated[
            bool, typer.Option("--version", help="Print the version.", callback=print_version)
        ] = False,
    ) -> None:
        """Find the changes to an API that break its consumers."""

    def run_gate(context: typer.Context) -> None:
        GATES[str(context.info_name)](context.args)

    unparsed = {"allow_extra_args": True, "ignore_unknown_options": True}
    for name, gate in GATES.items():
        add = app.command(name, help=gate.__doc__, context_settings=unparsed, add_help_option=False)
        add(run_gate)
    for command in (audit, compare, export, workspace, grade, upgrade):
        app.command()(command)
    return app


def _run_gate(gate: Callable[[Sequence[str]], NoReturn], arguments: Sequence[str]) -> NoReturn:
    # Documents are many small objects with no cycles, and all are needed until the end. So neither
    # collecting garbage nor freeing them one by one on the way out would gain anything.
    gc.disable()
    try:
        gate(arguments)
    except SystemExit as end:
        try:
            sys.stdout.flush()
        finally:
            os._exit(int(end.code or 0))


def main() -> None:
    if sys.argv[1:] and sys.argv[1] in GATES:
        _run_gate(GATES[sys.argv[1]], sys.argv[2:])
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    _app()(prog_name="contract-guardian")


if __name__ == "__main__":
    main()
