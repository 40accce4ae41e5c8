"""The command line of `inference.py`."""

import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from ...contracts.reporting.wording import counted
from ...server import catalogue
from ...server.core.options import DEFAULT_DIFFICULTY, MAX_SEED, Mode
from ..errors import EnvironmentFailure, ModelError, RunError
from ..policies.players import CutOffRule
from ..prompt import PromptForm
from .agent import Agent, endpoint_agent, local_agent, policy_agent
from .baselines import POLICY_NAMES
from .config import Variables, load_env_file, task_names
from .details import by_problem, by_task
from .files import claim_transcript
from .records import Attempt, EpisodeRecord, Problem
from .resuming import first_problem
from .run import Plan, check_paths, evaluate, scores_of
from .scores import Scores
from .sessions import environment_at, why_no_sandbox
from .table import results_tables

EXIT_FAILED = 1
EXIT_INTERRUPTED = 130

_MAX_SEEDS = 100_000
_MAX_SAMPLES = 1024
_FEW_SEEDS = 10
_FEW_SEEDS_NOTE = (
    f"On fewer than {_FEW_SEEDS} seeds there are no intervals for a task, and the best of many "
    f"no-reasoning policies is mostly luck. Use --seeds {_FEW_SEEDS} or more."
)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def inference(
    tasks: Annotated[
        str | None,
        Option(help="Tasks or groups, with commas between. By default, all but workspace."),
    ] = None,
    seeds: Annotated[int, Option(min=1, max=_MAX_SEEDS, help="Problems of each task.")] = 1,
    first_seed: Annotated[int, Option(min=0, max=MAX_SEED - _MAX_SEEDS, metavar="N")] = 0,
    samples: Annotated[
        int, Option(min=1, max=_MAX_SAMPLES, help="Play each seed so many times, for pass@k.")
    ] = 1,
    difficulty: Annotated[int, Option(min=1, max=5)] = DEFAULT_DIFFICULTY,
    split: Annotated[
        Literal["train", "eval"] | None,
        Option(help="By default eval, or with --resume the transcript's."),
    ] = None,
    mode: Annotated[
        Mode | None, Option(help="By default guided, or with --resume the transcript's.")
    ] = None,
    policy: Annotated[str, Option(help="llm, oracle, or a no-reasoning policy's name.")] = "llm",
    local_model: Annotated[
        str | None, Option(help="Run this model, a name or a folder, instead of an endpoint.")
    ] = None,
    adapter: Annotated[str | None, Option(help="Run this LoRA adapter on its base model.")] = None,
    instructions: Annotated[bool, Option(help="Put the task's description in the prompt.")] = True,
    prompt: Annotated[
        PromptForm,
        Option(
            help="A fresh prompt for each step, one growing conversation, or a conversation with "
            "native tool calls."
        ),
    ] = "fresh",
    max_actions: Annotated[
        int | None, Option(min=1, help="After this many actions, end the episode with DONE.")
    ] = None,
    cut_off: Annotated[
        CutOffRule,
        Option(
            help="For a reply that runs into MAX_TOKENS: ask again with more room and then fail, "
            "or charge it as a malformed action."
        ),
    ] = "retry",
    concurrency: Annotated[int, Option(min=1, max=256, help="Episodes in play at once.")] = 8,
    transcript: Annotated[
        Path | None, Option(help="Where each step is saved. By default beside the scores.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the transcript.")] = False,
    baselines: Annotated[
        bool, Option(help="Also score the oracle and the best no-reasoning policy.")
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
        variables = Variables.read()
        scores_path = variables.scores_out_path
        wanted = transcript or scores_path.parent / f"{scores_path.stem}.transcript.jsonl"
        agent = _agent(
            variables, policy, seeds, local_model, adapter, instructions, cut_off, prompt
        )
        check_paths(scores_path, wanted)
        with claim_transcript(wanted, may_rename=not (resume or transcript)) as path:
            saved = first_problem(path) if resume else None
            split_name = split or (saved.split if saved else "eval")
            mode = mode or (saved.mode if saved else "guided")
            with environment_at(variables.env_base_url, variables.local_image_name) as url:
                plan = Plan(
                    attempts=[
                        Attempt(Problem(task, seed, difficulty, split_name, mode), sample)
                        for task in _playable(names, mode, url)
                        for seed in range(first_seed, first_seed + seeds)
                        for sample in range(samples)
                    ],
                    transcript_path=path,
                    threshold=variables.success_score_threshold,
                    concurrency=concurrency,
                    max_actions=max_actions,
                    resume=resume,
                    baselines=baselines,
                )
                flags = "--resume" if path == wanted else f"--resume --transcript {path}"
                advice = f"Every step so far is saved. Run the same command with {flags} to go on."
                records = evaluate(plan, agent, url)
        scores = scores_of(records, plan, agent)
        if earlier := scores.write(scores_path):
            _say(f"The earlier scores are kept as {earlier}")
        advice = ""
        _say(f"Scores: {scores_path}\nTranscript: {path}")
        _report(scores, records)
    except KeyboardInterrupt:
        _say(f"Interrupted. {advice}")
        raise typer.Exit(EXIT_INTERRUPTED) from None
    except (RunError, OSError) as error:
        _say(f"error: {error}")
        if isinstance(error, ModelError | EnvironmentFailure) and advice:
            _say(advice)
        raise typer.Exit(EXIT_FAILED) from None


def _agent(
    variables: Variables,
    policy: str,
    seeds: int,
    model: str | None,
    adapter: str | None,
    instructions: bool,
    cut_off: CutOffRule,
    form: PromptForm,
) -> Agent:
    if policy != "llm":
        return policy_agent(policy, seeds)
    if model or adapter:
        return local_agent(
            variables, model, adapter, instructions=instructions, cut_off=cut_off, form=form
        )
    return endpoint_agent(variables, instructions=instructions, cut_off=cut_off, form=form)


def _playable(names: Sequence[str] | None, mode: Mode, url: str | None) -> Sequence[str]:
    """A task that lacks the mode, or its sandbox, is an error if it was named, or else left out."""
    wanted = names or catalogue.default_tasks(mode)
    if lacking := [name for name in wanted if mode not in catalogue.tasks()[name].modes]:
        raise RunError(f"{lacking[0]} has no {mode} form. The group `contract` has one.")
    run_code = [name for name in wanted if catalogue.needs_confinement(name)]
    if not run_code or (reason := why_no_sandbox(url)) is None:
        return wanted
    families = " and ".join(dict.fromkeys(catalogue.family_of(name).name for name in run_code))
    if names:
        raise RunError(f"The {families} tasks cannot be graded. {reason}")
    _say(f"The {families} tasks are left out. {reason}")
    return [name for name in wanted if name not in run_code]


def _report(scores: Scores, records: Sequence[EpisodeRecord]) -> None:
    _say(results_tables(scores))
    sizes = [len(by_problem(one)) for one in by_task(scores.details).values() if one[0].generated]
    if scores.baselines and sizes and min(sizes) < _FEW_SEEDS:
        _say(_FEW_SEEDS_NOTE)

    if (usage := scores.usage).requests:
        missing = usage.uncounted_requests
        _say(
            f"{counted(usage.requests, 'request')} took {usage.prompt_tokens} prompt tokens and "
            f"{usage.completion_tokens} completion tokens."
            + (f" That leaves out {missing} of them, which came with no count." if missing else "")
        )
    if refused := scores.settings.get("refused"):
        _say(f"The endpoint refused {' and '.join(refused)}, so the requests did without.")
    steps = [step for record in records for step in record.steps]
    replies = [step for step in steps if step.reply is not None]
    if unparsed := [step for step in replies if not step.parsed]:
        cut = sum(step.truncated for step in unparsed)
        empty = sum(not ((step.reply or "").strip() or step.call_message) for step in unparsed)
        _say(
            f"{len(unparsed)} of {len(replies)} replies held no action: {empty} were empty"
            + (f", and {cut} were cut off by MAX_TOKENS." if cut else ".")
        )


def _say(text: str) -> None:
    typer.echo(text, err=True)
