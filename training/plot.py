"""Draw `reward_curve.png` and `before_after.png`, and write `baseline_table.md`.

python training/plot.py results
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import typer
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from api_contract_validator.agents.errors import RunError
from api_contract_validator.training.report import baseline_table
from api_contract_validator.training.results import (
    LABELS,
    Results,
    measures,
    model_name,
    read_checks,
    read_results,
)
from api_contract_validator.training.settings import LOG_NAME

Log = Sequence[Mapping[str, float]]

_WINDOW = 10
# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = {
    "lazy": "#999999",
    "base": "#CC79A7",
    "warm": "#E69F00",
    "grpo": "#0072B2",
    "longer_warm": "#009E73",
}
_SHARES = {
    "share/no_variance": "groups without variance",
    "share/gave_up": "replies that gave up",
    "share/malformed": "malformed actions",
    "share/unparsed": "replies without an action",
}


def write_report(folder: Path) -> None:
    results, log = read_results(folder), _read_log(folder / LOG_NAME)
    table = baseline_table(results, read_checks(folder))
    (folder / "baseline_table.md").write_text(table, encoding="utf-8")
    reward_curve(log).savefig(folder / "reward_curve.png", dpi=110)
    before_after(results).savefig(folder / "before_after.png", dpi=110)


def _read_log(path: Path) -> Log:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        return [json.loads(line) for line in lines if line.strip()]
    except (OSError, ValueError) as error:
        raise RunError(f"{path} is not a training log that can be read: {error}") from None


def reward_curve(log: Log) -> Figure:
    figure = Figure(figsize=(10, 6.5), layout="constrained")
    returns, shares = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    figure.suptitle(f"GRPO's sampled replies to new train problems (means over {_WINDOW} steps)")

    steps, each = ([entry[key] for entry in log] for key in ("step", "return"))
    returns.plot(steps, each, ".", color="black", alpha=0.25, label="one step")
    _trend(returns, log, "return", "all tasks", color="black")
    for key in sorted({key for entry in log for key in entry if key.startswith("return/")}):
        _trend(returns, log, key, key.removeprefix("return/"))
    returns.set_ylabel("Reward")

    for key, label in _SHARES.items():
        _trend(shares, log, key, label)
    shares.set(ylabel="Share", xlabel="GRPO step", ylim=(-0.02, 1))
    shares.yaxis.set_major_formatter(PercentFormatter(1))

    for axes in (returns, shares):
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        axes.grid(alpha=0.25)
    return figure


def _trend(axes: Any, log: Log, key: str, label: str, **style: str) -> None:
    """Whole windows only: a mean over the first few steps would be noise that looks like a rise."""
    log = [entry for entry in log if key in entry]  # A step need not draw every task.
    size = min(_WINDOW, len(log))
    windows = [log[start : start + size] for start in range(len(log) - size + 1) if size]
    steps, values = ([fmean(e[name] for e in w) for w in windows] for name in ("step", key))
    axes.plot(steps, values, label=label, **style)


def before_after(results: Results) -> Figure:
    found = {name: measures(scores) for name, scores in results.items() if name in _COLOURS}
    tasks = list(found["grpo"])
    titles = list(found["grpo"][tasks[0]])
    figure = Figure(figsize=(13, 1.4 + 0.9 * len(tasks)), layout="constrained")
    panels = figure.subplots(1, len(titles), sharey=True)
    height = 0.8 / len(found)
    for axes, title in zip(panels, titles, strict=True):
        for place, (name, by_task) in enumerate(found.items()):
            rows = [row - 0.4 + height * (place + 0.5) for row in range(len(tasks))]
            column = [by_task[task][title] for task in tasks]
            means = [estimate.mean if estimate else 0 for estimate in column]
            axes.barh(rows, means, height, color=_COLOURS[name], label=LABELS[name])
            for row, estimate in zip(rows, column, strict=True):
                if estimate and estimate.interval:
                    axes.hlines(row, *estimate.interval, color="black", linewidth=0.8)
        axes.set_title(title)
        if title != "Return":
            axes.set_xlim(0, 1)
        axes.grid(axis="x", alpha=0.25)
    panels[0].set_yticks(range(len(tasks)), tasks)
    panels[0].invert_yaxis()
    details = results["grpo"].details
    figure.suptitle(
        f"{model_name(results)}: {len(details)} {details[0].split} episodes at difficulty "
        f"{details[0].difficulty}, with 95% intervals"
    )
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=len(found), frameon=False)
    return figure


def main(folder: Annotated[Path, typer.Argument()] = Path("results")) -> None:
    """Make the table and both plots from a results folder's scores and training log."""
    try:
        write_report(folder)
    except RunError as error:
        typer.echo(f"error: {error}", err=True)
        raise typer.Exit(1) from None


if __name__ == "__main__":
    typer.run(main)
