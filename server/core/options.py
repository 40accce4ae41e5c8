"""Reset options: everything that decides which scenario an episode holds."""

import hashlib
import json
import secrets
from collections.abc import Collection, Mapping
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from ...actions import quote
from ...contracts.model import Json
from ..randomness import RandomSource

# Raise it whenever the same options come to mean another scenario. Scores and stored episodes
# of different versions are not comparable.
SCENARIO_VERSION = 2

Split = Literal["train", "eval", "demo"]
RewardMode = Literal["dense", "final"]
Mode = Literal["guided", "single_turn"]

DEFAULT_DIFFICULTY = 3
DIFFICULTIES = (1, 2, 3, 4, 5)
SPLITS: tuple[Split, ...] = get_args(Split)
REWARD_MODES: tuple[RewardMode, ...] = get_args(RewardMode)
MODES: tuple[Mode, ...] = get_args(Mode)
MAX_SEED = 2**64 - 1
MAX_EPISODE_ID_LENGTH = 255
TASK_KEYS = ("task_name", "task", "task_id")

# Too many seeds to search for the one behind an observation, and few enough for JavaScript.
_DRAWN_SEED_BITS = 53


class ResetError(ValueError):
    """The options name no episode. The message gives the valid choices, or the reason."""


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it is not printable")
    return text


class ResetOptions(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid")

    task_name: str
    seed: int = Field(
        default_factory=lambda: secrets.randbits(_DRAWN_SEED_BITS),
        ge=0,
        le=MAX_SEED,
        description="Left out: a random one, which is reported once the episode is over",
    )
    difficulty: int = Field(default=DEFAULT_DIFFICULTY, ge=DIFFICULTIES[0], le=DIFFICULTIES[-1])
    split: Split = "train"
    mode: Mode = Field(default="guided", description="One of the task's modes in /tasks")
    reward_mode: RewardMode = "dense"
    episode_id: Annotated[str, AfterValidator(_printable)] = Field(
        default_factory=lambda: secrets.token_hex(16),
        min_length=1,
        max_length=MAX_EPISODE_ID_LENGTH,
        description="Left out: an unguessable one",
    )
    spec: str | None = Field(default=None, description="One of the documents in /tasks")

    def random(self) -> RandomSource:
        """The scenario's own generator. A hash keeps neighbouring seeds unrelated."""
        named = [self.task_name, self.seed, self.difficulty, self.split, self.spec]
        identity = json.dumps(named if self.mode == "guided" else [*named, self.mode])
        return RandomSource(int.from_bytes(hashlib.sha256(identity.encode()).digest()))


_KEYS = tuple(dict.fromkeys([*TASK_KEYS, *ResetOptions.model_fields]))
_CHOICES = {"difficulty": DIFFICULTIES, "split": SPLITS, "mode": MODES, "reward_mode": REWARD_MODES}
_RULES = {
    "seed": f"seed must be a whole number from 0 to {MAX_SEED}.",
    "episode_id": f"episode_id must be 1 to {MAX_EPISODE_ID_LENGTH} printable characters.",
}


def read_options(
    raw: Mapping[str, Json], tasks: Collection[str], specs: Collection[str] = ()
) -> ResetOptions:
    """Check what a client sent, and fill in what it left out. A null counts as left out.

    The first of `tasks` is the default.
    """
    for key in raw:
        _check_choice("reset key", key, _KEYS)
    given = {key: value for key, value in raw.items() if value is not None}
    names = {_check_choice(key, given.pop(key), tasks) for key in TASK_KEYS if key in given}
    if len(names) > 1:
        raise ResetError("task_name, task and task_id are one option, but name different tasks.")
    if "spec" in given:
        if not specs:
            raise ResetError("spec names a document in SPECS_DIR, and there are none.")
        _check_choice("spec", given["spec"], specs)
    try:
        return ResetOptions(task_name=next(iter(names or tasks)), **given)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        raise ResetError(_RULES.get(key) or _unknown(key, given[key], _CHOICES[key])) from None


def _check_choice(what: str, value: Json, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ResetError(_unknown(what, value, choices))
    return value


def _unknown(what: str, value: Json, choices: Collection[object]) -> str:
    return f"Unknown {what} {quote(value)}. Valid choices: {', '.join(map(str, choices))}."
