"""The command line of `compare`. The environment is imported only once the command runs."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, echo

EXIT_UNUSABLE = 2

Measure = Literal["score", "return", "progress", "perfect", "success"]


def compare(
    a: Annotated[Path, Argument(metavar="A.json", help="A scores file of inference.py.")],
    b: Annotated[Path, Argument(metavar="B.json", help="Another, on the same seeds.")],
    measure: Annotated[
        Measure | None, Option(help="By default score, or progress for a file that has none.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON, and not Markdown.")] = False,
) -> None:
    """Compare two runs on the problems that both played: B minus A, with 95% intervals.

    Exits with 2 if a file cannot be read, or the two cannot be compared.
    """
    from ..errors import RunError
    from ..evaluation.scores import Scores
    from .pairing import compared
    from .report import report

    try:
        comparison = compared(Scores.read(a), Scores.read(b), measure)
    except RunError as error:
        echo(f"error: {error}", err=True)
        raise Exit(EXIT_UNUSABLE) from None
    echo(comparison.model_dump_json(indent=2) if as_json else report(comparison, a, b))
