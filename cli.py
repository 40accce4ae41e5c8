"""The `contract-guardian` command. Each command imports what it needs, to keep start-up short."""

import atexit
import gc
from typing import Annotated

import typer

from .agents.audit.command import audit
from .agents.comparison.command import compare
from .contracts.gate.command import check, verify
from .export.command import export
from .folders.command import grade, workspace
from .upgrade.command import upgrade

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"contract-guardian {version('api-contract-validator')}")
        raise typer.Exit


@app.callback()
def _commands(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Find the changes to an API that break its consumers."""


app.command()(check)
app.command()(verify)
app.command()(audit)
app.command()(compare)
app.command()(export)
app.command()(workspace)
app.command()(grade)
app.command()(upgrade)


def main() -> None:
    # Documents are many small objects with no cycles, so collecting garbage would only cost time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    app(prog_name="contract-guardian")


if __name__ == "__main__":
    main()
