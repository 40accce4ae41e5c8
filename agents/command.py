"""The command line of `inference.py`."""

import os
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from ..server.catalogue import CONTRACT_TASKS, DEBUGGING_TASKS, TASKS
from ..server.options import DEFAULT_DIFFICULTY, MAX_SEED
from . import contestants
from .baselines import POLICY_NAMES, play_baselines
from .config import load_env_file, read_variables, task_names
from .contestants import Contestant, Variables
from .errors import EnvironmentFailure, ModelError, RunError
from .evaluation import Plan, evaluate
from .records import Playthrough, Problem
from .scores import Detail, by_task
from .sessions import environment_at, why_no_sandbox
from .table import results_table

EXIT_FAILED = 1
EXIT_INTERRUPTED = 130

_MAX_SEEDS = 100_000
_FEW_SEEDS = 10
_LUCK = (
    "On so few seeds the best of many no-reasoning policies is mostly luck, and seeds 0 and 1 of "
    "the graph tasks are small fixed incidents. For a fair figure: --first-seed 2 --seeds 10."
)
_RESUME = "Every step so far is saved. Run the same command with --resume to go on."

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def inference(
    tasks: Annotated[
        str | None,
        Option(help="Names with commas between, or contract, debugging or all (the default)."),
    ] = None,
    seeds: Annotated[int, Option(min=1, max=_MAX_SEEDS, help="Episodes of each task.")] = 1,
    first_seed: Annotated[int, Option(min=0, max=MAX_SEED - _MAX_SEEDS, metavar="N")] = 0,
    difficulty: Annotated[int, Option(min=1, max=5)] = DEFAULT_DIFFICULTY,
    split: Literal["train", "eval"] = "train",
    policy: Annotated[str, Option(help="llm, oracle, or a no-reasoning policy's name.")] = "llm",
    local_model: Annotated[
        str | None, Option(help="Run this model, a name or a folder, instead of an endpoint.")
    ] = None,
    adapter: Annotated[str | None, Option(help="Run this LoRA adapter on its base model.")] = None,
    instructions: Annotated[bool, Option(help="Put the task's description in the prompt.")] = True,
    max_actions: Annotated[
        int | None, Option(min=1, help="After so many actions, end the episode with DONE.")
    ] = None,
    concurrency: Annotated[int, Option(min=1, max=256, help="Episodes in play at once.")] = 8,
    transcript: Annotated[
        Path | None, Option(help="Where each step is saved. By default beside the scores.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the transcript.")] = False,
    baselines: Annotated[
        bool, Option(help="Show the oracle and the best no-reasoning policy.")
    ] = True,
) -> None:
    """Score a model or a policy. The endpoint is set by variables: see .env.example."""
    if policy not in ("llm", *POLICY_NAMES):
        choices = ", ".join(("llm", *POLICY_NAMES))
        raise typer.BadParameter(f"Valid choices: {choices}.", param_hint="--policy")
    if policy != "llm" and (local_model or adapter):
        raise typer.BadParameter("A local model plays only as llm.", param_hint="--policy")
    try:
        names = None if tasks is None else task_names(tasks)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--tasks") from None

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    advice = ""
    try:
        load_env_file()
        variables = read_variables(Variables(), os.environ)
        contestant = _contestant(variables, policy, seeds, local_model, adapter, instructions)
        scores_path = variables.scores_out_path
        with environment_at(variables.env_base_url, variables.local_image_name) as url:
            plan = Plan(
                problems=[
                    Problem(task, seed, difficulty, split)
                    for task in _playable(names, url)
                    for seed in range(first_seed, first_seed + seeds)
                ],
                scores_path=scores_path,
                transcript_path=transcript
                or scores_path.parent / f"{scores_path.stem}.transcript.jsonl",
                threshold=variables.success_score_threshold,
                concurrency=concurrency,
                max_actions=max_actions,
                resume=resume,
            )
            advice = _RESUME
            played = evaluate(plan, contestant, url)
        advice = ""
        _report(played, plan, with_baselines=baselines)
    except KeyboardInterrupt:
        _say(f"Interrupted. {advice}")
        raise typer.Exit(EXIT_INTERRUPTED) from None
    except (RunError, OSError) as error:
        _say(f"error: {error}")
        if isinstance(error, ModelError | EnvironmentFailure) and advice:
            _say(advice)
        raise typer.Exit(EXIT_FAILED) from None


def _contestant(
    variables: Variables,
    policy: str,
    seeds: int,
    model: str | None,
    adapter: str | None,
    instructions: bool,
) -> Contestant:
    if policy != "llm":
        return contestants.python_policy(policy, seeds)
    if model or adapter:
        return contestants.local_model(variables, model, adapter, instructions=instructions)
    return contestants.endpoint_model(variables, instructions=instructions)


def _playable(names: Sequence[str] | None, url: str | None) -> Sequence[str]:
    """Tasks that were asked for are never left out."""
    wanted = names or tuple(TASKS)
    if set(wanted).isdisjoint(DEBUGGING_TASKS) or (reason := why_no_sandbox(url)) is None:
        return wanted
    if names:
        raise RunError(f"The debugging tasks cannot be graded. {reason}")
    _say(f"The debugging tasks are left out. {reason}")
    return CONTRACT_TASKS


def _report(played: Sequence[Playthrough], plan: Plan, *, with_baselines: bool) -> None:
    _say(f"Scores: {plan.scores_path}\nTranscript: {plan.transcript_path}")
    details = [Detail.of(playthrough, plan.threshold) for playthrough in played]
    baselines = {}
    if with_baselines:
        for task, group in by_task(details).items():
            # The baselines play in this process, which may lack what the server has.
            if task in CONTRACT_TASKS or why_no_sandbox() is None:
                baselines[task] = play_baselines([d.problem for d in group], plan.max_actions)
    _say(results_table(details, baselines))
    if baselines and len(details) < _FEW_SEEDS * len(by_task(details)):
        _say(_LUCK)

    replies = [step for p in played for step in p.steps if step.reply is not None]
    if unparsed := [step for step in replies if not step.parsed]:
        cut = sum(step.truncated for step in unparsed)
        empty = sum(not (step.reply or "").strip() for step in unparsed)
        _say(
            f"{len(unparsed)} of {len(replies)} replies held no action: {empty} were empty, and "
            f"{cut} were cut off by MAX_TOKENS."
        )


def _say(text: str) -> None:
    typer.echo(text, err=True)
