"""TRL's `GRPOTrainer`, on single-turn problems that a curriculum draws as training goes."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from accelerate.utils import gather_object
from datasets import IterableDataset
from transformers import TrainerCallback, set_seed
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR
from trl import GRPOConfig, GRPOTrainer

from ..contracts.model import Json
from ..export.rows import Row, make_row
from .checkpoints import last_checkpoint
from .curriculum import Curriculum
from .trl_reward import contract_reward

STATE_NAME = "curriculum.json"


class CurriculumTrainer(GRPOTrainer):
    """It brings its own dataset and reward. Each checkpoint holds the curriculum's state.

    Args:
        args: It needs `max_steps`, since the problems never run out.
        instructions: Whether prompts hold the task's description.
        reward: A reward function for TRL, which pays from 0 to 1.
    """

    def __init__(
        self,
        model: Any,
        args: GRPOConfig,
        curriculum: Curriculum,
        *,
        instructions: bool = True,
        reward: Callable[..., list[float]] = contract_reward,
        **others: Any,
    ) -> None:
        # TRL fetches problems ahead of the step that plays them. A resumed run plays these first.
        waiting: list[dict[str, Json]] = []

        def rows() -> Iterator[Row]:
            for problem in list(waiting):
                yield make_row(problem, instructions=instructions)
            while True:
                waiting.append(curriculum.next())
                yield make_row(waiting[-1], instructions=instructions)

        # Shuffling would draw a thousand problems ahead, and skipping would draw a resumed run's
        # earlier ones again.
        args.shuffle_dataset, args.ignore_data_skip = False, True
        self.curriculum, self._waiting, self._reward = curriculum, waiting, reward
        super().__init__(
            model=model,
            args=args,
            train_dataset=IterableDataset.from_generator(rows),
            reward_funcs=self.contract_reward,
            **others,
        )
        self.add_callback(_SaveCurriculum(curriculum, waiting))
        self.add_callback(_SeedEachStep())

    def train(self, resume_from_checkpoint: str | bool | None = None, **others: Any) -> Any:
        folder = resume_from_checkpoint
        if folder is True:
            folder = last_checkpoint(Path(self.args.output_dir))
        if folder and (path := Path(folder, STATE_NAME)).is_file():
            saved = json.loads(path.read_text())
            self.curriculum.load_state_dict(saved["curriculum"])
            self._waiting[:] = saved["waiting"]
        return super().train(folder or resume_from_checkpoint, **others)

    def contract_reward(self, **columns: Any) -> list[float]:
        rewards = self._reward(**columns)
        if not self.model.training:
            return rewards
        problems = zip(columns["task_name"], columns["difficulty"], columns["seed"], strict=True)
        groups = defaultdict(list)
        # A group may be spread over processes, and each one's curriculum must hear all of it.
        for problem, reward in gather_object(list(zip(problems, rewards, strict=True))):
            groups[problem].append(reward)
        for (task, difficulty, _), group in groups.items():
            self.curriculum.update({"task_name": task, "difficulty": difficulty}, group)
        del self._waiting[: len(groups)]
        columns["log_metric"]("curriculum/level", fmean(self.curriculum.levels.values()))
        return rewards


class _SaveCurriculum(TrainerCallback):
    """It writes before the trainer does, so that a finished checkpoint never lacks the file."""

    def __init__(self, curriculum: Curriculum, waiting: list[dict[str, Json]]) -> None:
        self._curriculum, self._waiting = curriculum, waiting

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if control.should_save and args.should_save:
            folder = Path(args.output_dir, f"{PREFIX_CHECKPOINT_DIR}-{state.global_step}")
            folder.mkdir(parents=True, exist_ok=True)
            saved = {"curriculum": self._curriculum.state_dict(), "waiting": self._waiting}
            (folder / STATE_NAME).write_text(json.dumps(saved))

    # With `save_strategy="epoch"`, the trainer decides to save only after the last step has ended.
    on_epoch_end = on_step_end


class _SeedEachStep(TrainerCallback):
    """A resumed run begins its data loader anew, which draws from the restored random state."""

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        set_seed(hash((args.seed, state.global_step, args.process_index)) % 2**32)
