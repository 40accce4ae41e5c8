"""Results as a Markdown table, which also reads well in a terminal."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from .baselines import Baselines
from .intervals import mean_of, rate_of
from .scores import Detail, by_task

ALL_TASKS = "all"


def markdown(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    cells = (map(str.ljust, row, widths) for row in ruled)
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def with_total(details: Sequence[Detail]) -> dict[str, Sequence[Detail]]:
    return {**by_task(details), ALL_TASKS: details}


def summary(details: Sequence[Detail]) -> list[str]:
    """Score, return and perfect rate, each with its 95% interval."""
    return [
        mean_of([detail.score for detail in details]).format(),
        mean_of([detail.total_reward for detail in details]).format(),
        rate_of([detail.perfect for detail in details]).format(".0%"),
    ]


def all_baselines(baselines: Mapping[str, Baselines]) -> Baselines:
    return Baselines(
        [detail for one in baselines.values() for detail in one.oracle],
        "each task's best",
        [detail for one in baselines.values() for detail in one.lazy],
    )


def results_table(details: Sequence[Detail], baselines: Mapping[str, Baselines]) -> str:
    rows = [["Task", "Episodes", "Score", "Return", "Perfect"]]
    if baselines:
        rows[0] += ["Oracle: score / return", "Best no-reasoning: score / return"]
    if baselines.keys() == by_task(details).keys():
        baselines = {**baselines, ALL_TASKS: all_baselines(baselines)}
    for task, group in with_total(details).items():
        rows.append([task, str(len(group)), *summary(group)])
        if beside := baselines.get(task):
            rows[-1] += [_means(beside.oracle), f"{_means(beside.lazy)} ({beside.lazy_name})"]
        rows[-1] += [""] * (len(rows[0]) - len(rows[-1]))
    return markdown(rows)


def _means(details: Sequence[Detail]) -> str:
    score, total = fmean(d.score for d in details), fmean(d.total_reward for d in details)
    return f"{score:.2f} / {total:.2f}"
