"""Score each stage of a run, and the baselines, on the same episodes."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence

from ..agents.errors import RunError
from ..agents.evaluation import transcripts
from ..agents.evaluation.baselines import distinct, policy_player
from ..agents.evaluation.details import Detail
from ..agents.evaluation.files import replace_keeping_copy
from ..agents.evaluation.records import EpisodeRecord
from ..agents.evaluation.runner import play_all
from ..agents.evaluation.scores import Scores
from ..agents.policies.players import Player, capped
from ..server.core.options import SCENARIO_VERSION
from .blind import best_blind_policy
from .settings import LOG_NAME, Settings
from .tallies import tally_of


def evaluate_stages(settings: Settings) -> None:
    """Fill the results folder with the scores of every stage and baseline, and the log."""
    for stage in settings.stages:
        evaluate_stage(settings, stage)
    for name in (LOG_NAME, "settings.json"):
        text = (settings.grpo_dir / name).read_text(encoding="utf-8")
        replace_keeping_copy(settings.results / name, text)
    _score_baselines(settings, Scores.read(settings.results / "scores" / "grpo.json"))


def evaluate_stage(settings: Settings, stage: str) -> None:
    """Run `inference.py`, in a process of its own so that each model gives its memory back."""
    transcript = settings.output_dir / f"{stage}.transcript.jsonl"
    untallied = settings.output_dir / f"{stage}.scores.json"
    options = {
        "local-model": settings.base_model,
        "adapter": settings.initial_adapter if stage == "base" else settings.output_dir / stage,
        "tasks": ",".join(settings.scored_tasks),
        "mode": settings.mode,
        "seeds": settings.eval_seeds,
        "difficulty": settings.train_difficulty,
        "split": settings.eval_split,
        "max-actions": settings.eval_max_actions if settings.mode == "guided" else None,
        # A base model may never stop, however much room it gets. So every stage is scored under
        # the limit that training uses, and a reply that overruns it is charged as malformed.
        "cut-off": "malformed",
        "concurrency": settings.eval_batch_size,
        "transcript": transcript,
    }
    variables = {
        "TEMPERATURE": "0",
        "MAX_TOKENS": str(settings.max_completion_tokens),
        "DTYPE": settings.dtype,
        "LOAD_IN_4BIT": str(settings.load_in_4bit),
        "SCORES_OUT_PATH": str(untallied),
        "ENV_BASE_URL": settings.env_url or "",
        "LOCAL_IMAGE_NAME": "",
    }
    command = [sys.executable, "-m", "api_contract_validator.inference"]
    # A run on other scenarios is kept, and not gone on with. One on other seeds or tasks can be:
    # only the episodes that are asked for now are scored.
    if transcript.is_file() and _has_version_and_split(transcripts.read(transcript), settings):
        command.append("--resume")
    command += [f"--{name}={value}" for name, value in options.items() if value is not None]
    command += [
        "--no-baselines",
        "--instructions" if settings.instructions else "--no-instructions",
    ]
    finished = subprocess.run(command, env=os.environ | variables, stdout=subprocess.DEVNULL)
    if finished.returncode:
        raise RunError(f"The evaluation of {stage} failed, for the reason above.")

    scores = Scores.read(untallied)
    records = {one.problem: one for one in transcripts.read(transcript).records.values()}
    details = [_tallied(detail, records[detail.problem]) for detail in scores.details]
    tallied = scores.model_copy(update={"details": details})
    tallied.write(settings.results / "scores" / f"{stage}.json")


def _has_version_and_split(transcript: transcripts.Transcript, settings: Settings) -> bool:
    splits = {attempt.problem.split for attempt in transcript.records}
    return transcript.scenario_version == SCENARIO_VERSION and splits <= {settings.eval_split}


def _tallied(detail: Detail, record: EpisodeRecord) -> Detail:
    return detail.model_copy(update={"tally": tally_of(record)})


def _score_baselines(settings: Settings, trained: Scores) -> None:
    shared = {key: trained.settings[key] for key in ("max_actions", "success_score_threshold")}
    every: dict[str, list[EpisodeRecord]] = {}
    for detail in trained.details:
        every.setdefault(detail.task, []).append(EpisodeRecord(detail.problem))
    episodes = {task: distinct(group) for task, group in every.items()}

    def play(players: Mapping[str, Player]) -> Sequence[Detail]:
        return [
            _tallied(Detail.of(record, shared["success_score_threshold"]), record)
            for task, player in players.items()
            for record in play_all(episodes[task], capped(player, shared["max_actions"]))
        ]

    folder = settings.results / "scores"
    oracle = play(dict.fromkeys(episodes, policy_player("oracle", 1)))
    Scores.of("oracle", shared, oracle).write(folder / "oracle.json")
    best = {
        task: best_blind_policy(group[0].problem, len(group), shared["max_actions"])
        for task, group in episodes.items()
    }
    lazy = play({task: player for task, (_, player) in best.items()})
    names = {task: name for task, (name, _) in best.items()}
    Scores.of("no-reasoning", {**shared, "policies": names}, lazy).write(folder / "lazy.json")
