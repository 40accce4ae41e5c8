"""One evaluation: play the episodes, keeping every step, and write the scores."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ..contracts.model import Json
from . import transcripts
from .contestants import Contestant
from .errors import RunError
from .lines import EpisodeLines
from .players import capped
from .records import Playthrough, Problem
from .runner import play_all
from .scores import Detail, Scores
from .sessions import open_session


@dataclass(frozen=True, slots=True)
class Plan:
    problems: Sequence[Problem]
    scores_path: Path
    transcript_path: Path
    threshold: float
    concurrency: int
    max_actions: int | None = None
    resume: bool = False


def evaluate(plan: Plan, contestant: Contestant, env_url: str | None) -> list[Playthrough]:
    """The scores file is written only when every episode was played to its end."""
    _check_writable(plan.scores_path)
    settings = {**contestant.settings, "max_actions": plan.max_actions}
    saved = _open_transcript(plan, {"model": contestant.name, **settings})
    playthroughs = _play(plan, contestant, env_url, saved)
    details = [Detail.of(playthrough, plan.threshold) for playthrough in playthroughs]
    settings["success_score_threshold"] = plan.threshold
    Scores.of(contestant.name, settings, details).write(plan.scores_path)
    return playthroughs


def _check_writable(path: Path) -> None:
    """Now, and not after the model has been paid for."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise RunError(f"The scores cannot be written to {path}. Set SCORES_OUT_PATH to a file.")


def _open_transcript(plan: Plan, settings: Mapping[str, Json]) -> dict[Problem, Playthrough]:
    if plan.resume and plan.transcript_path.exists():
        return transcripts.resume(plan.transcript_path, settings)
    transcripts.begin(plan.transcript_path, settings)
    return {}


def _play(
    plan: Plan, contestant: Contestant, env_url: str | None, saved: Mapping[Problem, Playthrough]
) -> list[Playthrough]:
    playthroughs = [saved.get(problem, Playthrough(problem)) for problem in plan.problems]
    finished = [playthrough for playthrough in playthroughs if playthrough.done]
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # In a terminal the lines scroll above the bar. Redirected, they must stay on stdout.
    console = Console(stderr=True)
    with Progress(*columns, console=console, redirect_stdout=sys.stdout.isatty()) as progress:
        console.soft_wrap = sys.stdout.isatty()
        bar = progress.add_task("Episodes", total=len(playthroughs), completed=len(finished))
        lines = EpisodeLines(
            plan.problems, sys.stdout, model=contestant.name, threshold=plan.threshold
        )

        def on_step(playthrough: Playthrough) -> None:
            transcripts.append_last_step(plan.transcript_path, playthrough)
            lines.update(playthrough)
            progress.advance(bar, playthrough.done)

        try:
            for playthrough in finished:
                lines.update(playthrough)
            return play_all(
                playthroughs,
                capped(contestant.player, plan.max_actions),
                open_session=partial(open_session, env_url),
                threads=1 if contestant.batches else plan.concurrency,
                batch_size=plan.concurrency if contestant.batches else 1,
                on_start=lines.update,
                on_step=on_step,
            )
        finally:
            lines.close()
