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
from api_contract_validator.training.experiment import LOG_NAME
from api_contract_validator.training.report import (
    LABELS,
    STAGES,
    Results,
    baseline_table,
    estimates,
    read_results,
)

Log = Sequence[Mapping[str, float]]

_WINDOW = 20
# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = {"base": "#999999", "warm": "#E69F00", "grpo": "#0072B2"}
_MARKS = {"lazy": ("x", "#D55E00"), "oracle": ("|", "black")}
_SHARES = {
    "share/no_variance": "groups without variance",
    "share/gave_up": "replies that gave up",
    "share/malformed": "malformed actions",
    "share/unparsed": "replies without an action",
}


def write_report(folder: Path) -> None:
    results = read_results(folder)
    (folder / "baseline_table.md").write_text(baseline_table(results), encoding="utf-8")
    reward_curve(_read_log(folder / LOG_NAME)).savefig(folder / "reward_curve.png", dpi=110)
    before_after(results).savefig(folder / "before_after.png", dpi=110)


def _read_log(path: Path) -> Log:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        return [json.loads(line) for line in lines if line.strip()]
    except (OSError, ValueError) as error:
        raise RunError(f"{path} is not a training log that can be read: {error}") from None


def reward_curve(log: Log) -> Figure:
    figure = Figure(figsize=(10, 9), layout="constrained")
    returns, signals, shares = figure.subplots(3, sharex=True)
    figure.suptitle(f"GRPO on train states, each new to the model (means over {_WINDOW} steps)")

    steps = [entry["step"] for entry in log]
    each = [entry["return"] for entry in log]
    returns.plot(steps, each, ".", color=_COLOURS["grpo"], alpha=0.25, label="one step")
    _trend(returns, log, "return", "mean", color=_COLOURS["grpo"])
    returns.set_ylabel("Return of a reply, then DONE")

    names = [key for key in log[0] if key.startswith("signals/")]
    largest = sorted(names, key=lambda key: -abs(sum(entry[key] for entry in log)))[:8]
    for key in largest:
        _trend(signals, log, key, key.removeprefix("signals/"))
    signals.set_ylabel("Largest signals, per reply")

    for key, label in _SHARES.items():
        _trend(shares, log, key, label)
    shares.set(ylabel="Share", xlabel="GRPO step", ylim=(-0.02, 1))
    shares.yaxis.set_major_formatter(PercentFormatter(1))

    for axes in (returns, signals, shares):
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        axes.grid(alpha=0.25)
    return figure


def _trend(axes: Any, log: Log, key: str, label: str, **style: str) -> None:
    """Whole windows only: a mean over the first few steps would be noise that looks like a rise."""
    size = min(_WINDOW, len(log))
    windows = [log[start : start + size] for start in range(len(log) - size + 1)]
    steps, values = ([fmean(e[name] for e in w) for w in windows] for name in ("step", key))
    axes.plot(steps, values, label=label, **style)


def before_after(results: Results) -> Figure:
    last = results["grpo"]
    tasks, stages = list(last.summary), [stage for stage in STAGES if stage in results]
    titles = list(estimates(last.summary[tasks[0]]))
    figure = Figure(figsize=(13, 1.6 + 0.6 * len(tasks)), layout="constrained")
    panels = figure.subplots(1, len(titles), sharey=True)
    height = 0.8 / len(stages)
    for axes, title in zip(panels, titles, strict=True):
        for name, scores in results.items():
            column = [estimates(scores.summary[task])[title] for task in tasks]
            means = [estimate.mean for estimate in column]
            if name in _MARKS:
                mark, colour = _MARKS[name]
                style = {"marker": mark, "color": colour, "s": 70, "zorder": 3}
                axes.scatter(means, range(len(tasks)), label=LABELS[name], **style)
                continue
            rows = [row - 0.4 + height * (stages.index(name) + 0.5) for row in range(len(tasks))]
            axes.barh(rows, means, height, color=_COLOURS[name], label=LABELS[name])
            for row, estimate in zip(rows, column, strict=True):
                if estimate.interval:
                    axes.hlines(row, *estimate.interval, color="black", linewidth=0.8)
        axes.set_title(title)
        axes.axvline(0, color="black", linewidth=0.6)
        axes.axhline(
            len({detail.task for detail in last.details}) - 0.5, color="black", linewidth=0.6
        )
        axes.grid(axis="x", alpha=0.25)
    panels[-1].xaxis.set_major_formatter(PercentFormatter(1))
    panels[0].set_yticks(range(len(tasks)), tasks)
    panels[0].invert_yaxis()
    details = last.details
    figure.suptitle(
        f"{results['base'].model}: {len(details)} {details[0].split} episodes at difficulty "
        f"{details[0].difficulty}, with 95% intervals"
    )
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=len(results), frameon=False)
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
