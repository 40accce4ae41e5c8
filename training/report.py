"""`baseline_table.md`, from a results folder alone."""

from collections.abc import Mapping, Sequence

from ..agents.evaluation.details import Detail
from ..agents.evaluation.intervals import Estimate, mean_alone, paired_gain
from ..agents.evaluation.summary import grouped
from ..agents.evaluation.table import markdown
from .results import LABELS, STAGES, Check, CheckName, Results, measures, model_name, played_with

_SHARES = ("Precision", "Recall", "Perfect rate")
_CHECKS: Mapping[CheckName, str] = {
    "first_half_kept": "Swapped: only the schema or the change is the episode's own",
    "second_half_kept": "Swapped: only the values or the consumers are the episode's own",
    "real_documents": "Episodes from real documents",
    "next_level": "One level up",
}
_FORMAT_1_NOTE = (
    "These files are of format 1, which has no score. What they call `score` is shown here as "
    "progress, which ignores what it cost and was kept within 0.01 to 0.99."
)


def baseline_table(results: Results, checks: Sequence[Check] = ()) -> str:
    last = results["grpo"]
    first = last.details[0]
    settings = ", ".join(f"`{key}={value}`" for key, value in played_with(last).items())
    parts = [
        "# Results",
        f"`{model_name(results)}` on {len(last.details)} `{first.mode}` episodes of the "
        f"`{first.split}` split at difficulty {first.difficulty}, scenario version "
        f"{last.scenario_version}, with {settings}. Brackets are 95% intervals. "
        "`training/plot.py` writes this page from the files beside it.",
        *([_FORMAT_1_NOTE] if last.format_version == 1 else []),
        "## Each player",
        _means(results),
        "## What GRPO earns over each other player, on the same episodes",
        _gains(results),
    ]
    if checks:
        parts += ["## The GRPO model on other episodes", _checks(checks)]
    return "\n\n".join(parts) + "\n"


def _means(results: Results) -> str:
    found = {name: measures(scores) for name, scores in results.items()}
    titles = list(next(iter(found["grpo"].values())))
    rows = [["Task", "Player", *titles]]
    for task in found["grpo"]:
        for name, scores in results.items():
            policy = scores.settings.get("policies", {}).get(task)
            label = f"{LABELS[name]}: `{policy}`" if policy else LABELS[name]
            own = found[name][task]
            cells = (_cell(own[title], ".0%" if title in _SHARES else ".2f") for title in titles)
            rows.append([task, label, *cells])
    return markdown(rows)


def _cell(estimate: Estimate | None, spec: str) -> str:
    return estimate.format(spec) if estimate else "-"


def _gains(results: Results) -> str:
    others = {
        name: grouped(scores.details)
        for name, scores in results.items()
        if name != "grpo" and name in (*STAGES, "lazy")
    }
    rows = [["Task", *(LABELS[name] for name in others)]]
    for task, after in grouped(results["grpo"].details).items():
        rows.append([task, *(_gain(one[task], after).format("+.2f") for one in others.values())])
    return markdown(rows)


def _gain(before: Sequence[Detail], after: Sequence[Detail]) -> Estimate:
    old, new = ([detail.total_reward for detail in each] for each in (before, after))
    if before[0].generated:
        return paired_gain(old, new)
    return mean_alone([mean_alone(new).mean - mean_alone(old).mean])


def _checks(checks: Sequence[Check]) -> str:
    rows = [["Episodes", "Task", "Count", "GRPO", "Uniform guess"]]
    for name, label in _CHECKS.items():
        rows += [
            [label, one.task, str(one.episodes), one.model.format(), one.guess.format()]
            for one in checks
            if one.name == name
        ]
    return markdown(rows)
