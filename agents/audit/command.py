"""`contract-guardian audit`. The environment is imported only once the command runs."""

import os
from enum import StrEnum
from typing import Annotated, Literal

from typer import BadParameter, Exit, Option, echo


class Format(StrEnum):
    MARKDOWN = "markdown"
    JSON = "json"


def audit(
    tasks: Annotated[
        str, Option(help="Tasks or groups, with commas.", show_default="all but workspace")
    ] = "",
    difficulties: Annotated[str, Option(help="Levels, with commas.")] = "1,2,3,4,5",
    splits: Annotated[str, Option(help="train, eval or both, with a comma.")] = "eval",
    seeds: Annotated[int, Option(min=1, help="Seeds for each task and difficulty.")] = 100,
    mode: Annotated[Literal["guided", "single_turn"], Option(help="As in a reset.")] = "guided",
    spec: Annotated[str | None, Option(help="Audit this document from SPECS_DIR.")] = None,
    policies: Annotated[bool, Option(help="Play the policies that do no reasoning.")] = True,
    every_policy: Annotated[bool, Option(help="List each policy, not just the best.")] = False,
    tokenizer: Annotated[
        str | None, Option(help="Count tokens with this Hub tokenizer, instead of estimating.")
    ] = None,
    jobs: Annotated[int, Option(min=1, help="Worker processes.", show_default="one a core")] = (
        os.cpu_count() or 1
    ),
    output: Annotated[Format, Option("--format", help="How to print.")] = Format.MARKDOWN,
) -> None:
    """Check that the oracle is perfect, that scenarios vary, and that no shortcut pays.

    Exits with 1 if a bar is missed, 2 for an unusable option, and otherwise 0.
    The learned policies need scikit-learn, which the `audit` extra installs.
    """
    from . import report, run
    from .results import Cell

    try:
        like = Cell("", 0, "", seeds, policies, tokenizer, spec, mode)
        levels = [int(level) if level.isdecimal() else level for level in _listed(difficulties)]
        cells = run.plan_cells(_listed(tasks), levels, _listed(splits), like)
    except ValueError as error:
        raise BadParameter(str(error)) from None
    results = run.run_audit(cells, jobs)
    if output is Format.JSON:
        echo(report.as_json(results))
    else:
        echo(report.as_markdown(results, every_policy=every_policy))
    raise Exit(1 if report.misses(results) else 0)


def _listed(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]
