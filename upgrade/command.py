"""The command line of `upgrade`. The environment is imported only once the command runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

EXIT_INCOMPLETE = 1
EXIT_UNUSABLE = 2


def upgrade(
    target: Annotated[str, Argument(help="A transcript, or the redis:// address of a store.")],
    old_python: Annotated[str, Option(help="A Python that has the first release installed.")],
) -> None:
    """Rewrite episodes of format 1, which hold only a seed, so that they can be played on.

    Exits with 0 if all are upgraded, 1 if some of a store's were left as they were, and 2 if the
    upgrade could not go on. It can be run again.
    """
    from ..agents.errors import RunError
    from .first_release import UpgradeError, first_release
    from .store import upgrade_store
    from .transcript import upgrade_transcript

    try:
        with first_release(old_python) as ask:
            if "://" not in target:
                echo(upgrade_transcript(Path(target), ask))
                return
            report = upgrade_store(target, ask)
    except (UpgradeError, RunError, OSError) as error:
        echo(f"error: {error}", err=True)
        raise Exit(EXIT_UNUSABLE) from None
    echo("\n".join(report.lines()))
    raise Exit(EXIT_INCOMPLETE if report.failures else 0)
