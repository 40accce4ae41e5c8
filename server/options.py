"""Reset options: everything that decides which scenario an episode holds."""

import hashlib
import json
import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from ..contracts.model import Json
from .actions import quote
from .dice import Dice

# Raise it whenever the same options come to mean another scenario. Scores and stored episodes
# of different versions are not comparable.
SCENARIO_VERSION = 1

DEFAULT_TASK = "find_type_mismatches"
DEFAULT_DIFFICULTY = 3
DIFFICULTIES = (1, 2, 3, 4, 5)
SPLITS = ("train", "eval")
REWARD_MODES = ("dense", "final")
MAX_SEED = 2**64 - 1
MAX_EPISODE_ID_LENGTH = 255

_TASK_KEYS = ("task_name", "task", "task_id")
_KEYS = (*_TASK_KEYS, "seed", "difficulty", "split", "reward_mode", "episode_id", "spec")


class ResetError(ValueError):
    """The options name no episode. The message gives the valid choices, or the reason."""


@dataclass(frozen=True, slots=True)
class ResetOptions:
    task_name: str
    seed: int
    difficulty: int = DEFAULT_DIFFICULTY
    split: Literal["train", "eval"] = "train"
    reward_mode: Literal["dense", "final"] = "dense"
    episode_id: str = ""
    spec: str | None = None

    def random(self) -> Dice:
        """The scenario's own generator. A hash keeps neighbouring seeds unrelated."""
        identity = json.dumps([self.task_name, self.seed, self.difficulty, self.split, self.spec])
        return Dice(int.from_bytes(hashlib.sha256(identity.encode()).digest()))


def read_options(
    raw: Mapping[str, Json], tasks: Collection[str], specs: Collection[str] = ()
) -> ResetOptions:
    """Check what a client sent, and fill in what it left out. A null counts as left out."""
    for key in raw:
        _choice("reset key", key, _KEYS)
    given = {key: value for key, value in raw.items() if value is not None}

    names = {_choice(key, given[key], tasks) for key in _TASK_KEYS if key in given}
    if len(names) > 1:
        raise ResetError("task_name, task and task_id are one option, but name different tasks.")
    if "spec" in given and not specs:
        raise ResetError("spec names a document in SPECS_DIR, and there are none.")
    return ResetOptions(
        task_name=names.pop() if names else DEFAULT_TASK,
        seed=_seed(given["seed"]) if "seed" in given else secrets.randbits(31),
        difficulty=_choice("difficulty", given.get("difficulty", DEFAULT_DIFFICULTY), DIFFICULTIES),
        split=_choice("split", given.get("split", "train"), SPLITS),
        reward_mode=_choice("reward_mode", given.get("reward_mode", "dense"), REWARD_MODES),
        episode_id=_id(given["episode_id"]) if "episode_id" in given else secrets.token_hex(16),
        spec=_choice("spec", given["spec"], specs) if "spec" in given else None,
    )


def _choice(what: str, value: Json, choices: Collection[str] | Collection[int]) -> Json:
    if type(value) not in (str, int) or value not in choices:
        valid = ", ".join(map(str, choices))
        raise ResetError(f"Unknown {what} {quote(value)}. Valid choices: {valid}.")
    return value


def _seed(value: Json) -> int:
    if type(value) is not int or not 0 <= value <= MAX_SEED:
        raise ResetError(f"seed must be a whole number from 0 to {MAX_SEED}.")
    return value


def _id(value: Json) -> str:
    if not (
        isinstance(value, str) and 0 < len(value) <= MAX_EPISODE_ID_LENGTH and value.isprintable()
    ):
        raise ResetError(f"episode_id must be 1 to {MAX_EPISODE_ID_LENGTH} printable characters.")
    return value
