"""The commands that judge documents. Each imports what it needs, to keep start-up short."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

EXIT_BREAKS = 1
EXIT_UNUSABLE = 2


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


def check(
    base: Annotated[Path, typer.Argument(help="The document as it was.", readable=False)],
    revision: Annotated[Path, typer.Argument(help="The document as it will be.", readable=False)],
    # A shell expands `--consumers pacts/*.json` into one option and further arguments.
    more: Annotated[
        list[Path] | None, typer.Argument(hidden=True, metavar="more consumers", readable=False)
    ] = None,
    consumers: Annotated[
        list[Path] | None,
        typer.Option(help="Pact files, declarations or folders of them.", readable=False),
    ] = None,
    output: Annotated[Format, typer.Option("--format", help="How to print.")] = Format.TEXT,
) -> None:
    """List what changed between two Swagger 2.0, OpenAPI 3.0 or 3.1 documents.

    Given consumers, also say who breaks, and which migration strategies keep them working.

    Exits with 0 if nothing breaks, 1 for a breaking change or broken consumer, 2 for bad input.
    """
    if more and not consumers:
        raise typer.BadParameter("give two documents, and any other file after --consumers")
    from ..check import check as check_change
    from ..errors import DocumentError
    from ..reporting.json_format import to_json
    from ..reporting.markdown_format import to_markdown
    from ..reporting.text_format import to_text
    from ..reporting.wording import printable

    try:
        report = check_change(base, revision, [*(consumers or ()), *(more or ())])
    except DocumentError as error:
        typer.echo(f"error: {printable(str(error))}", err=True)
        raise typer.Exit(EXIT_UNUSABLE) from None
    renderers = {
        Format.TEXT: to_text,
        Format.JSON: to_json,
        Format.MARKDOWN: to_markdown,
    }
    typer.echo(renderers[output](report).encode())  # UTF-8, whatever a Windows pipe would choose
    raise typer.Exit(EXIT_BREAKS if report.breaks else 0)
