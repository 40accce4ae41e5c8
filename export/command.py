"""`contract-guardian export`. The environment is imported only once the command runs."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Exit, Option, echo

EXIT_UNUSABLE = 2

# So that every seed stays exact in any reader of JSON.
_MAX_SEED_OPTION = 2**52


def export(
    out: Annotated[Path, Option(help="Where to write.")],
    format_name: Annotated[
        str | None,
        Option(
            "--format", help="jsonl, parquet, verl or harbor.", show_default="by --out's ending"
        ),
    ] = None,
    tasks: Annotated[
        str | None,
        Option(help="Tasks or groups, with commas.", show_default="all that the format takes"),
    ] = None,
    seeds: Annotated[
        int, Option(min=1, max=10**9, help="Seeds for each task and difficulty.")
    ] = 100,
    first_seed: Annotated[int, Option(min=0, max=_MAX_SEED_OPTION, metavar="N")] = 0,
    difficulties: Annotated[str, Option(help="Levels from 1 to 5, with commas.")] = "3",
    split: Annotated[Literal["train", "eval"], Option(help="eval has the held-out domains.")] = (
        "train"
    ),
    spec: Annotated[str | None, Option(help="Use this document from SPECS_DIR.")] = None,
    answers: Annotated[bool, Option(help="Add a worked answer to each row.")] = False,
    instructions: Annotated[bool, Option(help="Put the task's description in the prompt.")] = True,
    grader_image: Annotated[
        str, Option(help="For harbor: the image built from this project's Dockerfile.")
    ] = "contract-guardian",
) -> None:
    """Write tasks as a dataset of prompts with their scenarios, or as Harbor tasks.

    Exits with 0, or with 2 if nothing was written.
    """
    from ..server.core.options import ResetError
    from . import planning
    from .formats import FORMATS
    from .selection import ExportError, Selection

    try:
        name = planning.format_for(format_name, out)
        levels = planning.levels_in(difficulties)
        selection = Selection(
            tasks=planning.tasks_for(name, tasks, levels, spec),
            seeds=range(first_seed, first_seed + seeds),
            difficulties=levels,
            split=split,
            spec=spec,
            instructions=instructions,
            answers=answers,
            grader_image=grader_image,
        )
        FORMATS[name].write(selection, out)
    except (ExportError, ResetError, OSError) as error:
        echo(f"error: {error}", err=True)
        raise Exit(EXIT_UNUSABLE) from None
    echo(f"Wrote {len(selection):,} episodes of {', '.join(selection.tasks)} to {out}")
