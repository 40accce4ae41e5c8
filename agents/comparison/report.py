"""A comparison as Markdown."""

from pathlib import Path

from ..evaluation.table import markdown
from .pairing import Comparison, Difference

_COLUMNS = ["A", "B", "B - A [95%]", "B higher", "B lower"]


def report(comparison: Comparison, a: Path, b: Path) -> str:
    rows = comparison.tasks.items()
    measured = [[name, str(row.problems), *_cells(row.measured)] for name, row in rows]
    passes = [[name, str(k), *_cells(one)] for name, row in rows for k, one in row.pass_at.items()]
    parts = [
        f"A is {comparison.a} ({a}). B is {comparison.b} ({b}).",
        markdown([[comparison.measure.capitalize(), "Problems", *_COLUMNS], *measured]),
        markdown([["pass@k", "k", *_COLUMNS], *passes]) if passes else "",
        "\n".join(f"- {note}" for note in comparison.notes),
    ]
    return "\n\n".join(filter(None, parts))


def _cells(one: Difference) -> list[str]:
    means = [f"{one.a:.3f}", f"{one.b:.3f}", one.difference.format("+.3f")]
    return [*means, str(one.b_higher), str(one.b_lower)]
