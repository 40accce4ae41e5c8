"""Every policy that does no reasoning: the fixed ones, and those that are fitted to a task."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...contracts.model import Json
from . import learned
from .lazy import LAZY_POLICIES, LazyPolicy
from .lazy.answers import study_episodes
from .learned import services

FEWEST_TRAINING_SEEDS = 300


@dataclass(frozen=True, slots=True)
class BlindPolicies:
    by_name: Mapping[str, LazyPolicy]
    learner: learned.Learner | None = None  # the classifiers of the task's views, if it has any


def blind_policies(task: str, options: Mapping[str, Json], seeds: int = 0) -> BlindPolicies:
    """For the task's episodes with these reset options. Those that learn study `train` ones."""
    studied = study_episodes({**options, "split": "train"}, max(seeds, FEWEST_TRAINING_SEEDS))
    if learned.available() and learned.has_views(task):
        learner = learned.learn(studied)
        return BlindPolicies({**LAZY_POLICIES, **learner.policies()}, learner)
    if learned.available() and learned.reads_code(task):
        return BlindPolicies({**LAZY_POLICIES, learned.PREFIX + "code": services.learn(studied)})
    return BlindPolicies(LAZY_POLICIES)
