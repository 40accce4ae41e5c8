"""Build the scenario that a reset's options name."""

from ....workspace.building.generator import Assignment, Built, build
from ....workspace.building.levels import LEVELS
from ...core.family import Observation
from ...core.options import ResetOptions
from .vocabularies import vocabularies

ASSIGNMENTS = {
    "review_pull_request": Assignment.REVIEW,
    "repair_incident": Assignment.REPAIR,
    "ship_breaking_change": Assignment.SHIP,
}


def built_for(options: ResetOptions) -> Built:
    rng, is_eval = options.random(), options.split == "eval"
    vocabulary = rng.choice(vocabularies("eval" if is_eval else "train"))
    level = LEVELS[options.difficulty - 1]
    return build(ASSIGNMENTS[options.task_name], vocabulary, level, is_eval, rng)


def built_from(observation: Observation) -> Built | None:
    """None if the server drew the seed, which it keeps to itself until the episode ends."""
    options = {key: observation[key] for key in ("task_name", "seed", "difficulty", "split")}
    return None if options["seed"] is None else built_for(ResetOptions(**options))
