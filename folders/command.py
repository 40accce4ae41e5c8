"""`contract-guardian workspace` and `grade`. The environment is imported only once they run."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, echo

EXIT_NOT_SOLVED = 1
EXIT_UNUSABLE = 2


def workspace(
    task: Annotated[str, Option(help="A workspace task, or a debugging task.")],
    out: Annotated[Path, Option(help="A new folder.")],
    seed: Annotated[int | None, Option(metavar="N", show_default="a random one")] = None,
    difficulty: Annotated[int, Option(min=1, max=5)] = 3,
    split: Annotated[Literal["train", "eval"], Option(help="eval has the held-out domains.")] = (
        "train"
    ),
) -> None:
    """Write a task's repository, with its instructions in TASK.md, for `grade` to score."""
    from ..server import catalogue
    from ..server.core.options import ResetError
    from . import episode_file, writing

    try:
        names = [name for name, each in catalogue.tasks().items() if writing.has_folder(each)]
        if task not in names:
            raise ResetError(f"Unknown task {task!r}. Valid choices: {', '.join(names)}.")
        options = {"task_name": task, "seed": seed, "difficulty": difficulty, "split": split}
        episode, stored = catalogue.start(options), episode_file.beside(out)
        writing.check_unused(out)
        files = {**writing.starting_files(episode), "TASK.md": writing.instructions(episode)}
        writing.write_files(out, files)
        stored.write_text(episode_file.of(episode).model_dump_json(), "utf-8")
    except (episode_file.FolderError, ResetError, OSError) as error:
        echo(f"error: {error}", err=True)
        raise Exit(EXIT_UNUSABLE) from None
    echo(f"Wrote {out}. Begin with its TASK.md. `grade` will need {stored}.")


def grade(
    folder: Annotated[Path, Argument(exists=True, file_okay=False, help="From `workspace`.")],
    episode: Annotated[
        Path | None, Option(help="What it is graded against.", show_default="FOLDER.episode.json")
    ] = None,
    reward_file: Annotated[Path | None, Option(help="Also write the reward here.")] = None,
) -> None:
    """Score the work in a folder, from 0 to 1.

    Exits with 0 if it earns 1, with 1 if it earns less, and with 2 if it could not be graded.
    """
    from ..sandbox.errors import GraderError
    from . import episode_file
    from .grading import grade_folder
    from .writing import has_folder

    try:
        start = episode_file.read(episode or episode_file.beside(folder))
        if not has_folder(start.setup.task):
            raise episode_file.FolderError(f"{start.options.task_name} has no folder.")
        result = grade_folder(folder, start)
        if reward_file:
            reward_file.write_text(f"{result.reward:g}\n")
    except (episode_file.FolderError, GraderError, OSError) as error:
        echo(f"error: {error}", err=True)
        raise Exit(EXIT_UNUSABLE) from None
    # The report quotes what the player's code raised, which must not drive a terminal.
    report = "".join(c if c.isprintable() or c == "\n" else " " for c in result.report)
    echo(f"{report}\nReward: {result.reward:g}")
    raise Exit(0 if result.reward == 1 else EXIT_NOT_SOLVED)
