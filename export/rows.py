"""A single-turn episode as one row of a dataset."""

from collections.abc import Mapping
from typing import TypeAlias

from ..agents.explain import worked_answer
from ..agents.prompt import render_prompt
from ..agents.scoring import scenario_text
from ..contracts.model import Json
from ..server import catalogue
from ..server.domains.library import configured_library

Row: TypeAlias = dict[str, Json]


def make_row(
    options: Mapping[str, Json], *, instructions: bool = True, answer: bool = False
) -> Row:
    """The row of the single-turn episode that these reset options name. Raises `ResetError`."""
    episode = catalogue.start({**options, "mode": "single_turn"}, configured_library())
    observation = episode.observation()
    row: Row = {
        "task_name": episode.options.task_name,
        "seed": episode.options.seed,
        "difficulty": episode.options.difficulty,
        "split": episode.options.split,
        "prompt": render_prompt(observation, instructions=instructions),
        "scenario": scenario_text(episode),
    }
    if answer:
        row["completion"] = [{"role": "assistant", "content": worked_answer(observation)}]
    return row


def as_verl_row(row: Row, index: int) -> Row:
    """The same row, under the names that verl's datasets and reward managers read."""
    named = {key: row[key] for key in ("task_name", "seed", "difficulty", "split")}
    verl_row: Row = {
        # verl reports its validation metrics for each data source.
        "data_source": f"contract_guardian/{row['task_name']}",
        "prompt": row["prompt"],
        "reward_model": {"style": "rule", "ground_truth": row["scenario"]},
        "extra_info": {"index": index, **named},
    }
    if "completion" in row:
        verl_row["messages"] = [*row["prompt"], *row["completion"]]
    return verl_row
