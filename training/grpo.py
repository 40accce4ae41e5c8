"""GRPO with LoRA, rewarded by the environment."""

import contextlib
import json
import logging
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any

from datasets import Dataset
from peft.helpers import disable_input_dtype_casting
from transformers import TrainerCallback
from trl import GRPOConfig, GRPOTrainer

from ..agents.evaluation.sessions import environment_at, open_session
from ..agents.policies.local_model import end_tokens
from .checkpoints import last_checkpoint
from .curriculum import Curriculum
from .policy import load_policy, trainer_arguments
from .reward import guided_reward, single_turn_reward
from .rollout_budget import rollout_budget
from .settings import LOG_NAME, Settings
from .shared_prompts import SharedPromptCurriculumTrainer, SharedPromptTrainer
from .states import guided_rows
from .tool_environment import form_penalty, tool_rows, tools_class
from .trl_curriculum import CurriculumTrainer

_WATCHED_STEPS = 10
_COLLAPSE_SHARE = 0.5


def train_grpo(settings: Settings) -> None:
    """Leaves an adapter and its log in `settings.grpo_dir`. Goes on from the last checkpoint."""
    with grpo_trainer(settings) as trainer:
        # Resumed after its last step, a trainer with endless problems would take one more.
        checkpoint = last_checkpoint(settings.grpo_dir, before=settings.max_steps)
        with disable_input_dtype_casting(trainer.model, active=trainer.args.bf16):
            trainer.train(resume_from_checkpoint=checkpoint)
        trainer.save_model()


@contextlib.contextmanager
def grpo_trainer(settings: Settings) -> Iterator[Any]:
    with environment_at(settings.env_url) as url, contextlib.ExitStack() as sessions:

        def connect() -> Any:
            return sessions.enter_context(contextlib.closing(open_session(url)))

        def factory(task_name: str) -> Callable[[], object]:
            offering = tools_class(task_name)
            return lambda: offering(connect())

        start = settings.warm_dir if settings.warm_examples else settings.initial_adapter
        model, tokenizer = load_policy(settings, start)
        common = {
            "model": model,
            "processing_class": tokenizer,
            "callbacks": [_LogWriter(settings)],
        }
        ends, shared = end_tokens(model, tokenizer), settings.shares_prompts
        if settings.tool_calls:
            rows = tool_rows(settings)
            budget = rollout_budget(settings, rows, connect(), partial(count_tokens, tokenizer))
            print(f"A rollout may take {budget} tokens (MAX_ROLLOUT_TOKENS).", file=sys.stderr)
            yield GRPOTrainer(
                **common,
                args=grpo_config(settings, budget),
                train_dataset=Dataset.from_list(rows),
                environment_factory={name: factory(name) for name in settings.train_tasks},
                reward_funcs=partial(form_penalty, max_tokens=budget),
            )
        elif settings.mode == "guided":
            yield (SharedPromptTrainer if shared else GRPOTrainer)(
                **common,
                args=grpo_config(settings),
                train_dataset=Dataset.from_list(guided_rows(settings)),
                reward_funcs=guided_reward(connect(), ends),
            )
        else:
            yield (SharedPromptCurriculumTrainer if shared else CurriculumTrainer)(
                **common,
                args=grpo_config(settings),
                curriculum=_curriculum(settings),
                instructions=settings.instructions,
                reward=single_turn_reward(connect(), ends),
            )


def _curriculum(settings: Settings) -> Curriculum:
    start = settings.train_difficulty
    highest = max(start, settings.max_difficulty)
    return Curriculum(settings.train_tasks, start=start, highest=highest, seed=settings.train_seed)


def count_tokens(tokenizer: Any, messages: Sequence[Mapping[str, Any]]) -> int:
    return len(tokenizer.apply_chat_template(list(messages), return_dict=False))


def grpo_config(settings: Settings, max_tokens: int | None = None) -> Any:
    completions = settings.prompts_per_step * settings.num_generations
    # Unshared, a completion is trained on alone, so that memory depends on one prompt's length.
    batch_size = completions if settings.shares_prompts else 1
    return GRPOConfig(
        **trainer_arguments(settings, settings.grpo_dir),
        max_steps=settings.max_steps,
        learning_rate=settings.learning_rate,
        num_generations=settings.num_generations,
        per_device_train_batch_size=batch_size,
        gradient_accumulation_steps=completions // batch_size,
        max_completion_length=max_tokens or settings.max_completion_tokens,
        temperature=settings.rollout_temperature,
        beta=0.0,
        loss_type="dapo",
        # Scaling each group to unit variance would make a gap of 0.1 count like one of 1.8.
        scale_rewards="batch",
        shuffle_dataset=False,
        logging_steps=1,
    )


class _LogWriter(TrainerCallback):
    """Keeps the log on disk, and warns of a collapse to DONE."""

    def __init__(self, settings: Settings) -> None:
        self._path = settings.grpo_dir / LOG_NAME

    def on_log(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # The history is part of a checkpoint, so a resumed run repeats and loses no line.
        steps = [entry for entry in state.log_history if "reward" in entry]
        self._path.write_text("".join(f"{json.dumps(s)}\n" for s in steps), encoding="utf-8")
        if steps and len(steps) % _WATCHED_STEPS == 0:
            gave_up = fmean(step["share/gave_up"] for step in steps[-_WATCHED_STEPS:])
            if gave_up > _COLLAPSE_SHARE:
                logging.getLogger(__name__).warning(
                    "%.0f%% of recent replies gave up with DONE. Lower TRAIN_DIFFICULTY, or raise "
                    "WARM_EXAMPLES.",
                    100 * gave_up,
                )
