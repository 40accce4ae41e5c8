"""One evaluation: play the episodes, saving every step, and work out the scores."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ...server import catalogue
from ...server.core.options import SCENARIO_VERSION
from ..errors import RunError
from ..policies.parameters import TEMPERATURE
from ..policies.players import capped
from . import transcripts
from .agent import Agent
from .baselines import Baselines, play_baselines, summarise_baselines
from .details import Detail
from .files import keep_copy
from .lines import EpisodeLines
from .records import Attempt, EpisodeRecord
from .resuming import resume
from .runner import play_all
from .scores import Scores
from .sessions import open_session, why_no_sandbox


@dataclass(frozen=True, slots=True)
class Plan:
    attempts: Sequence[Attempt]
    transcript_path: Path
    threshold: float
    concurrency: int
    max_actions: int | None = None
    resume: bool = False
    baselines: bool = True


def check_paths(scores: Path, transcript: Path) -> None:
    """Refuse a bad path at the start, and not after the model has been paid for."""
    scores.parent.mkdir(parents=True, exist_ok=True)
    needed = [scores] if scores.exists() else [scores.parent]
    if scores.is_file():
        needed.append(scores.parent)  # a copy of the earlier scores is kept there
    if scores.is_dir() or not all(os.access(path, os.W_OK) for path in needed):
        raise RunError(f"The scores cannot be written to {scores}. Set SCORES_OUT_PATH to a file.")
    if scores.resolve() == transcript.resolve() and not scores.is_char_device():
        raise RunError(f"SCORES_OUT_PATH and --transcript are both {scores}.")


def evaluate(plan: Plan, agent: Agent, env_url: str | None) -> list[EpisodeRecord]:
    """Play every episode to its end, going on from the transcript if the plan says so."""
    settings = {**agent.settings, "max_actions": plan.max_actions}
    header = transcripts.header_of({"model": agent.name, "endpoint": agent.endpoint, **settings})
    path, saved = plan.transcript_path, dict[Attempt, EpisodeRecord]()
    if plan.resume and path.is_file():
        resumed = resume(path, header)
        saved.update(resumed.records)
        if resumed.scenario_version != SCENARIO_VERSION:
            plan = replace(plan, attempts=list(saved))
            print(
                f"{path} has scenario version {resumed.scenario_version}. This run finishes its "
                f"{len(saved)} episodes, and none of version {SCENARIO_VERSION} is added.",
                file=sys.stderr,
            )
    else:
        if earlier := keep_copy(path):
            print(f"The earlier transcript is kept as {earlier}", file=sys.stderr)
        path.write_text(transcripts.text_of(header), encoding="utf-8")
    return _play(plan, agent, env_url, saved)


def scores_of(records: Sequence[EpisodeRecord], plan: Plan, agent: Agent) -> Scores:
    details = [Detail.of(record, plan.threshold) for record in records]
    settings = {
        **agent.settings,
        "max_actions": plan.max_actions,
        "success_score_threshold": plan.threshold,
    }
    if refused := {part for record in records for step in record.steps for part in step.refused}:
        settings["refused"] = sorted(refused)
        if TEMPERATURE in refused:
            settings[TEMPERATURE] = None  # The model sampled at its own.
    baselines = summarise_baselines(_baselines(records, plan) if plan.baselines else {}, details)
    scores = Scores.of(agent.name, settings, details, endpoint=agent.endpoint, baselines=baselines)
    # A transcript never mixes versions, so any stored scenario says which one this run has.
    versions = (record.scenario.version for record in records if record.scenario)
    return scores.model_copy(update={"scenario_version": next(versions, SCENARIO_VERSION)})


def _baselines(records: Sequence[EpisodeRecord], plan: Plan) -> dict[str, Baselines]:
    """They play in this process, which may lack the sandbox even where the server has it."""
    unplayed: dict[str, list[EpisodeRecord]] = {}
    for record in {record.problem: record for record in records}.values():  # one sample of each
        unplayed.setdefault(record.problem.task_name, []).append(replace(record, steps=()))
    return {
        task: play_baselines(group, plan.max_actions, plan.threshold)
        for task, group in unplayed.items()
        if not catalogue.needs_confinement(task) or why_no_sandbox() is None
    }


def _play(
    plan: Plan, agent: Agent, env_url: str | None, saved: Mapping[Attempt, EpisodeRecord]
) -> list[EpisodeRecord]:
    records = [
        saved.get(one, EpisodeRecord(one.problem, sample=one.sample)) for one in plan.attempts
    ]
    finished = [record for record in records if record.done]
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # If stdout is a terminal, Rich prints its lines above the bar. If not, Rich leaves it alone.
    console = Console(stderr=True)
    with Progress(*columns, console=console, redirect_stdout=sys.stdout.isatty()) as progress:
        console.soft_wrap = sys.stdout.isatty()
        bar = progress.add_task("Episodes", total=len(records), completed=len(finished))
        lines = EpisodeLines(plan.attempts, sys.stdout, model=agent.name, threshold=plan.threshold)

        def on_step(record: EpisodeRecord) -> None:
            transcripts.append_last_step(plan.transcript_path, record)
            lines.update(record)
            progress.advance(bar, record.done)

        try:
            for record in finished:
                lines.update(record)
            return play_all(
                records,
                capped(agent.player, plan.max_actions),
                open_session=partial(open_session, env_url),
                threads=1 if agent.batches else plan.concurrency,
                batch_size=plan.concurrency if agent.batches else 1,
                on_start=lines.update,
                on_step=on_step,
            )
        finally:
            lines.close()
