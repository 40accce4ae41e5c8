"""`baseline_table.md`, from the scores files alone."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from ..agents.errors import RunError
from ..agents.intervals import paired_gain
from ..agents.scores import Detail, Scores
from ..agents.table import ALL_TASKS, markdown, summary, with_total

STAGES = ("base", "warm", "grpo")
LABELS = {
    "base": "Base model",
    "warm": "Warm start",
    "grpo": "GRPO",
    "lazy": "Best no-reasoning",
    "oracle": "Oracle",
}

Results = Mapping[str, Scores]
_Measures = Mapping[str, Callable[[Detail], float]]

_OUTCOMES: _Measures = {
    "Return": lambda detail: detail.total_reward,
    "Score": lambda detail: detail.score,
    "Perfect rate": lambda detail: float(detail.perfect),
}
_SOURCES: _Measures = {
    "Rewards earned": lambda detail: sum(r for r in detail.rewards if r > 0),
    "Penalties avoided": lambda detail: sum(r for r in detail.rewards if r < 0),
    "First action's reward": lambda detail: detail.rewards[0],
    "Steps": lambda detail: detail.steps,
}


def read_results(folder: Path) -> Results:
    """Only runs on the same episodes, under the same settings, are compared."""
    paths = {name: folder / "scores" / f"{name}.json" for name in LABELS}
    results = {n: Scores.read(p) for n, p in paths.items() if p.exists() or n in ("base", "grpo")}
    last = results["grpo"]
    for name, scores in results.items():
        if _episodes(scores) != _episodes(last):
            raise RunError(f"{paths[name]} and {paths['grpo']} hold different episodes.")
        if name in STAGES and _settings(scores) != _settings(last):
            raise RunError(f"{paths[name]} and {paths['grpo']} were played with other settings.")
    return results


def _episodes(scores: Scores) -> object:
    return scores.scenario_version, [detail.problem for detail in scores.details]


def _settings(scores: Scores) -> dict[str, object]:
    return {key: value for key, value in scores.settings.items() if key != "adapter_sha256"}


def baseline_table(results: Results) -> str:
    last = results["grpo"]
    first = last.details[0]
    settings = ", ".join(f"`{key}={value}`" for key, value in _settings(last).items())
    parts = [
        "# Results",
        f"`{results['base'].model}` on {len(last.details)} `{first.split}` episodes at difficulty "
        f"{first.difficulty}, scenario version {last.scenario_version}, with {settings}. Brackets "
        "are 95% intervals. `training/plot.py` writes this page from the files in `scores/`.",
        "## All tasks together",
        _standings(results, [ALL_TASKS]),
    ]
    before, after = list(pairwise(stage for stage in STAGES if stage in results))[-1]
    pair = (results[before].details, results[after].details)
    parts += [
        f"## {LABELS[after]} less {LABELS[before].lower()}, on the same episodes",
        _gains(*pair, _OUTCOMES),
        "## Where the change in return comes from",
        "Rewards earned and penalties avoided add up to the change in return: the first is over "
        "the steps that paid, the second over those that cost. A model that only learns to stop "
        "sooner avoids penalties and earns nothing more.",
        _gains(*pair, _SOURCES),
        "## Each task",
        _standings(results, list(last.scores)),
    ]
    return "\n\n".join(parts) + "\n"


def _standings(results: Results, tasks: Sequence[str]) -> str:
    rows = [["Task", "Player", "Score", "Return", "Perfect"]]
    for task in tasks:
        for name, scores in results.items():
            policy = scores.settings.get("policies", {}).get(task)
            label = f"{LABELS[name]}: `{policy}`" if policy else LABELS[name]
            rows.append([task, label, *summary(with_total(scores.details)[task])])
    return markdown(rows)


def _gains(before: Sequence[Detail], after: Sequence[Detail], measures: _Measures) -> str:
    rows = [["Task", *measures]]
    for task, old in with_total(before).items():
        new = with_total(after)[task]
        gains = (paired_gain([*map(m, old)], [*map(m, new)]) for m in measures.values())
        rows.append([task, *(gain.format("+.2f") for gain in gains)])
    return markdown(rows)
