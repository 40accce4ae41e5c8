"""TRL's `GRPOTrainer`, on single-turn problems that a curriculum draws as training goes."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from accelerate.utils import gather_object
from datasets import IterableDataset
from transformers import TrainerCallback
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR, get_last_checkpoint
from trl import GRPOConfig, GRPOTrainer

from ..export.rows import Row, make_row
from .curriculum import Curriculum
from .trl_reward import contract_reward

STATE_NAME = "curriculum.json"


class CurriculumTrainer(GRPOTrainer):
    """It brings its own dataset and reward. Each checkpoint holds the curriculum's state.

    Args:
        args: It needs `max_steps`, since the problems never run out.
        instructions: Whether prompts hold the task's description.
    """

    def __init__(
        self,
        model: Any,
        args: GRPOConfig,
        curriculum: Curriculum,
        *,
        instructions: bool = True,
        **others: Any,
    ) -> None:
        def rows() -> Iterator[Row]:
            while True:
                yield make_row(curriculum.next(), instructions=instructions)

        # Shuffling would draw a thousand problems ahead, and skipping would draw a resumed run's
        # earlier ones again.
        args.shuffle_dataset, args.ignore_data_skip = False, True
        self.curriculum = curriculum
        super().__init__(
            model=model,
            args=args,
            train_dataset=IterableDataset.from_generator(rows),
            reward_funcs=self.contract_reward,
            **others,
        )
        self.add_callback(_SaveCurriculum(curriculum))

    def train(self, resume_from_checkpoint: str | bool | None = None, **others: Any) -> Any:
        folder = resume_from_checkpoint
        if folder is True:
            folder = get_last_checkpoint(self.args.output_dir)
        if folder and (saved := Path(folder, STATE_NAME)).is_file():
            self.curriculum.load_state_dict(json.loads(saved.read_text()))
        return super().train(resume_from_checkpoint, **others)

    def contract_reward(self, log_metric: Any, **columns: Any) -> list[float]:
        rewards = contract_reward(**columns)
        if not self.model.training:
            return rewards
        problems = zip(columns["task_name"], columns["difficulty"], columns["seed"], strict=True)
        groups = defaultdict(list)
        # A group may be spread over processes, and each one's curriculum must hear all of it.
        for problem, reward in gather_object(list(zip(problems, rewards, strict=True))):
            groups[problem].append(reward)
        for (task, difficulty, _), group in groups.items():
            self.curriculum.update({"task_name": task, "difficulty": difficulty}, group)
        log_metric("curriculum/level", fmean(self.curriculum.levels.values()))
        return rewards


class _SaveCurriculum(TrainerCallback):
    def __init__(self, curriculum: Curriculum) -> None:
        self._curriculum = curriculum

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if args.should_save:
            folder = Path(args.output_dir, f"{PREFIX_CHECKPOINT_DIR}-{state.global_step}")
            (folder / STATE_NAME).write_text(json.dumps(self._curriculum.state_dict()))
