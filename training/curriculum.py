"""Choose each next task and level, so that the replies to one prompt earn different rewards.

A group whose replies all earn the same gives GRPO no gradient. Each task has a position between
two levels, and is drawn at either, the nearer one more often. A group that all did well moves the
position up, and one that all did badly moves it down. It therefore settles where groups are too
easy as often as too hard, which is about where the most of them vary.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, Field, NonNegativeInt

from ..contracts.model import Json
from ..server import catalogue
from ..server.core.options import DIFFICULTIES
from ..server.randomness import RandomSource

_LOWEST, _HIGHEST = DIFFICULTIES[0], DIFFICULTIES[-1]
_STEP = 0.125  # of a level, for each group without variance
_WELL = 0.5  # A group that all earned more than this was too easy.
_NEWEST_GROUP = 0.05  # its weight in a task's share of groups with variance
# A task that teaches nothing now is still drawn this often, against one that always teaches.
_LEAST_WEIGHT = 0.1
# Seeds below this are left to evaluation.
_FIRST_SEED = 1_000_000
_SEEDS = 2**48


class _Standing(BaseModel, frozen=True):
    position: Annotated[float, Field(ge=_LOWEST, le=_HIGHEST)]
    varied: Annotated[float, Field(ge=0, le=1)] = 1.0  # the recent share of groups with variance


class _State(BaseModel):
    format_version: Literal[1] = 1
    seed: int
    drawn: NonNegativeInt = 0
    tasks: dict[str, _Standing]


class Curriculum:
    """Ask `next` for a problem, and tell `update` what the group of replies to it earned.

    The same seed and the same updates give the same problems, in any process.

    Args:
        tasks: By default, all that have a single-turn form.
        start: The level at which each task begins.
        highest: The level above which no task goes, such as the last whose prompts fit in memory.
    """

    def __init__(
        self,
        tasks: Sequence[str] | None = None,
        *,
        start: int = 1,
        highest: int = _HIGHEST,
        seed: int = 0,
    ) -> None:
        known = catalogue.tasks()
        leveled = [name for name in known if catalogue.family_of(name).generated]
        names = [name for name in leveled if known[name].single_turn] if tasks is None else tasks
        if not names or not set(names) <= set(leveled):
            raise ValueError(f"tasks must be a list of some of these: {', '.join(leveled)}.")
        if start not in DIFFICULTIES:
            raise ValueError(f"start must be a level from {_LOWEST} to {_HIGHEST}.")
        if highest not in DIFFICULTIES or highest < start:
            raise ValueError(f"highest must be a level from {start} to {_HIGHEST}.")
        self._highest = highest
        self._state = _State(seed=seed, tasks=dict.fromkeys(names, _Standing(position=start)))

    @property
    def levels(self) -> dict[str, float]:
        """The mean level at which each task is now drawn."""
        return {name: standing.position for name, standing in self._state.tasks.items()}

    def next(self) -> dict[str, Json]:
        """The reset options of a new problem of the `train` split."""
        state = self._state
        rng = RandomSource(f"curriculum {state.seed} {state.drawn}")
        state.drawn += 1
        weights = [max(standing.varied, _LEAST_WEIGHT) for standing in state.tasks.values()]
        task = rng.weighted(list(state.tasks), weights)
        return {
            "task_name": task,
            "difficulty": math.floor(state.tasks[task].position + rng.random()),
            "seed": _FIRST_SEED + rng.below(_SEEDS),
            "split": "train",
        }

    def update(self, problem: Mapping[str, Json], rewards: Sequence[float]) -> None:
        """Updates may come late, and in any order.

        Args:
            problem: What `next` gave, or any row with its `task_name` and `difficulty`.
            rewards: From 0 to 1, as single-turn episodes and `reward_mode: final` pay them.
        """
        task, level = problem["task_name"], problem["difficulty"]
        if task not in self._state.tasks or level not in DIFFICULTIES:
            raise ValueError(f"This curriculum does not hold {task} at difficulty {level}.")
        if len(rewards) < 2 or not all(0 <= reward <= 1 for reward in rewards):
            raise ValueError("A group is two or more rewards, each from 0 to 1.")
        before = self._state.tasks[task]
        varies, position = min(rewards) < max(rewards), before.position
        # A group speaks only for the levels next to its own, or a large batch would overshoot.
        if not varies and rewards[0] > _WELL:
            position = max(position, min(position + _STEP, level + 1, self._highest))
        elif not varies:
            position = min(position, max(position - _STEP, level - 1, _LOWEST))
        varied = before.varied + _NEWEST_GROUP * (bool(varies) - before.varied)
        self._state.tasks[task] = _Standing(position=position, varied=varied)

    def state_dict(self) -> dict[str, Json]:
        """Plain JSON, to save with a checkpoint."""
        return self._state.model_dump()

    def load_state_dict(self, state: Mapping[str, Json]) -> None:
        """Go on from a saved state. A task that it lacks stays as it is, and no task is added."""
        saved = _State.model_validate(state)
        saved.tasks = {name: saved.tasks.get(name, own) for name, own in self._state.tasks.items()}
        self._state = saved
