"""A results folder, read and measured."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from ..agents.errors import RunError
from ..agents.evaluation.details import Detail
from ..agents.evaluation.intervals import Estimate, mean_alone
from ..agents.evaluation.scores import Scores
from ..agents.evaluation.summary import grouped

STAGES = ("base", "warm", "grpo", "longer_warm")
LABELS = {
    "lazy": "Best no-reasoning",
    "base": "Base model",
    "warm": "Warm start",
    "grpo": "GRPO",
    "longer_warm": "Longer warm start",
    "oracle": "Oracle",
}
CHECKS_NAME = "checks.json"

Results = Mapping[str, Scores]
CheckName = Literal["first_half_kept", "second_half_kept", "real_documents", "next_level"]


class Check(BaseModel, frozen=True):
    """The mean reward of the GRPO model, and of a uniform guess, on the same episodes."""

    name: CheckName
    task: str
    episodes: int
    model: Estimate
    guess: Estimate
    digest: str | None = None  # of the weights, the settings and the prompts


class Checks(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    checks: list[Check]


def measures(scores: Scores) -> dict[str, dict[str, Estimate | None]]:
    """For each task and total, each measure by its title. None where it has no value."""
    found: dict[str, dict[str, Estimate | None]] = {}
    for task, details in grouped(scores.details).items():
        summary = scores.summary[task]
        if details[0].mode == "single_turn":
            found[task] = {"Reward": summary.total_reward, **_precision_and_recall(details)}
        else:
            score = {"Score": summary.score} if summary.score else {}  # format 1 has none
            found[task] = {"Return": summary.total_reward, **score, "Progress": summary.progress}
        found[task]["Perfect rate"] = summary.perfect_rate
    return found


def _precision_and_recall(details: Sequence[Detail]) -> dict[str, Estimate | None]:
    """Over names, which are not independent within an episode. So there is no interval."""
    tallies = [detail.tally for detail in details if detail.tally]
    right = sum(tally.right for tally in tallies)
    totals = {
        "Precision": right + sum(tally.wrong for tally in tallies),
        "Recall": sum(tally.faults for tally in tallies),
    }
    return {title: mean_alone([right / n]) if n else None for title, n in totals.items()}


def read_results(folder: Path) -> Results:
    """Only runs on the same episodes, under the same settings, are compared."""
    paths = {name: folder / "scores" / f"{name}.json" for name in LABELS}
    results = {n: Scores.read(p) for n, p in paths.items() if p.exists() or n == "grpo"}
    last = results["grpo"]
    for name, scores in results.items():
        if scores.format_version != last.format_version:
            raise RunError(
                f"{paths[name]} and {paths['grpo']} are of different formats, whose scores do not "
                "mean the same. Run train.py with --evaluate again."
            )
        if _episodes(scores) != _episodes(last):
            raise RunError(f"{paths[name]} and {paths['grpo']} hold different episodes.")
        if name in STAGES and played_with(scores) != played_with(last):
            raise RunError(f"{paths[name]} and {paths['grpo']} were played with other settings.")
    return results


def _episodes(scores: Scores) -> object:
    """The baselines play a fixed project only once, so its seeds are not compared."""
    episodes = {one.problem if one.generated else one.task for one in scores.details}
    return scores.scenario_version, episodes


def played_with(scores: Scores) -> dict[str, object]:
    return {key: value for key, value in scores.settings.items() if key != "adapter_sha256"}


def read_checks(folder: Path) -> Sequence[Check]:
    path = folder / CHECKS_NAME
    if not path.exists():
        return []
    try:
        return Checks.model_validate_json(path.read_text(encoding="utf-8-sig")).checks
    except (OSError, ValueError) as error:
        raise RunError(f"{path} is not a file of checks that can be read: {error}") from None


def model_name(results: Results) -> str:
    """A trained stage's name ends with its adapter's folder."""
    return results["grpo"].model.partition("+")[0]
