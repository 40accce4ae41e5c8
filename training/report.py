"""`baseline_table.md`, from the scores files alone."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import cast

from ..agents.errors import RunError
from ..agents.evaluation.details import Detail
from ..agents.evaluation.intervals import Estimate, mean_alone, paired_gain
from ..agents.evaluation.scores import Scores
from ..agents.evaluation.summary import Summary, grouped
from ..agents.evaluation.table import markdown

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
    "Score": lambda detail: cast(float, detail.score),
    "Progress": lambda detail: detail.progress,
    "Perfect rate": lambda detail: float(detail.perfect),
}
_SOURCES: _Measures = {
    "Rewards earned": lambda detail: sum(r for r in detail.rewards if r > 0),
    "Penalties avoided": lambda detail: sum(r for r in detail.rewards if r < 0),
    "First action's reward": lambda detail: detail.rewards[0],
    "Steps": lambda detail: detail.steps,
}
_FORMAT_1_NOTE = (
    "These files are of format 1, which has no score. What they call `score` is shown here as "
    "progress, which ignores what it cost and was kept within 0.01 to 0.99."
)


def estimates(summary: Summary) -> dict[str, Estimate]:
    """Each measure by its title. A format-1 file has no score."""
    measures = {
        "Return": summary.total_reward,
        "Score": summary.score,
        "Progress": summary.progress,
        "Perfect rate": summary.perfect_rate,
    }
    return {title: estimate for title, estimate in measures.items() if estimate}


def read_results(folder: Path) -> Results:
    """Only runs on the same episodes, under the same settings, are compared."""
    paths = {name: folder / "scores" / f"{name}.json" for name in LABELS}
    results = {n: Scores.read(p) for n, p in paths.items() if p.exists() or n in ("base", "grpo")}
    last = results["grpo"]
    for name, scores in results.items():
        if scores.format_version != last.format_version:
            raise RunError(
                f"{paths[name]} and {paths['grpo']} are of different formats, whose scores do not "
                "mean the same. Run train.py with --evaluate again."
            )
        if _episodes(scores) != _episodes(last):
            raise RunError(f"{paths[name]} and {paths['grpo']} hold different episodes.")
        if name in STAGES and _settings(scores) != _settings(last):
            raise RunError(f"{paths[name]} and {paths['grpo']} were played with other settings.")
    return results


def _episodes(scores: Scores) -> object:
    """The baselines play a fixed project only once, so its seeds are not compared."""
    episodes = {one.problem if one.generated else one.task for one in scores.details}
    return scores.scenario_version, episodes


def _settings(scores: Scores) -> dict[str, object]:
    return {key: value for key, value in scores.settings.items() if key != "adapter_sha256"}


def baseline_table(results: Results) -> str:
    last = results["grpo"]
    first = last.details[0]
    settings = ", ".join(f"`{key}={value}`" for key, value in _settings(last).items())
    tasks = list(dict.fromkeys(detail.task for detail in last.details))
    titles = list(estimates(last.summary[first.task]))
    parts = [
        "# Results",
        f"`{results['base'].model}` on {len(last.details)} `{first.split}` episodes at difficulty "
        f"{first.difficulty}, scenario version {last.scenario_version}, with {settings}. Brackets "
        "are 95% intervals. `training/plot.py` writes this page from the files in `scores/`.",
        *([_FORMAT_1_NOTE] if last.format_version == 1 else []),
        "## All tasks together",
        _means(results, [name for name in last.summary if name not in tasks], titles),
    ]
    before, after = list(pairwise(stage for stage in STAGES if stage in results))[-1]
    pair = (results[before].details, results[after].details)
    parts += [
        f"## {LABELS[after]} less {LABELS[before].lower()}, on the same episodes",
        _gains(*pair, {title: _OUTCOMES[title] for title in titles}),
        "## Where the change in return comes from",
        "Rewards earned and penalties avoided add up to the change in return: the first is over "
        "the steps that paid, the second over those that cost. A model that only learns to stop "
        "sooner avoids penalties and earns nothing more.",
        _gains(*pair, _SOURCES),
        "## Each task",
        _means(results, tasks, titles),
    ]
    return "\n\n".join(parts) + "\n"


def _means(results: Results, tasks: Sequence[str], titles: Sequence[str]) -> str:
    rows = [["Task", "Player", *titles]]
    for task in tasks:
        for name, scores in results.items():
            policy = scores.settings.get("policies", {}).get(task)
            label = f"{LABELS[name]}: `{policy}`" if policy else LABELS[name]
            found = estimates(scores.summary[task])
            cells = (found[t].format(".0%" if t == "Perfect rate" else ".2f") for t in titles)
            rows.append([task, label, *cells])
    return markdown(rows)


def _gains(before: Sequence[Detail], after: Sequence[Detail], measures: _Measures) -> str:
    rows = [["Task", *measures]]
    for (task, old), new in zip(grouped(before).items(), grouped(after).values(), strict=True):
        rows.append([task, *(_gain(old, new, m).format("+.2f") for m in measures.values())])
    return markdown(rows)


def _gain(
    before: Sequence[Detail], after: Sequence[Detail], measure: Callable[[Detail], float]
) -> Estimate:
    old, new = list(map(measure, before)), list(map(measure, after))
    if before[0].generated:
        return paired_gain(old, new)
    return mean_alone([b - a for a, b in zip(old, new, strict=True)])
