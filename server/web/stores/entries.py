"""An episode in Redis: a list of JSON entries, with a header and then one for each step."""

import hashlib
import secrets

from pydantic import BaseModel, ConfigDict, Field

from ....contracts.model import Json
from ...core.history import Outcome, StoredScenario

# Raise it when an entry's layout changes.
STORE_FORMAT = 2

_KEY_PREFIX = "contract-guardian"


class Entry(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    # Every entry is unique, so the last one says exactly which history a list holds.
    nonce: str = Field(default_factory=lambda: secrets.token_hex(8))

    def encode(self) -> bytes:
        return self.model_dump_json().encode()


class Header(Entry):
    format: int = STORE_FORMAT
    options: dict[str, Json]  # with what the server drew
    given: dict[str, Json] | None = None  # as the client sent them, for a subclass's `reset`
    hides_seed: bool = False
    drew_id: bool = False
    clients: tuple[str, ...] = ()
    outcomes: list[Outcome] = []  # of any steps that a subclass's `reset` took
    scenario: StoredScenario


class Step(Entry):
    action: dict[str, Json]
    outcomes: list[Outcome]  # one, unless a subclass took no step for it, or several
    # A replay must arrive at these two. They can differ from the outcomes only under a subclass.
    reward: float | None = None
    seed: int | None = None
    request_id: str | None = None


def digest(entry: bytes) -> str:
    """SHA-1, because it is the digest that a Redis script can compute."""
    return hashlib.sha1(entry, usedforsecurity=False).hexdigest()


def episode_key(episode_id: str) -> str:
    return f"{_KEY_PREFIX}:episode:{episode_id}"


def latest_key(client: str) -> str:
    return f"{_KEY_PREFIX}:latest:{client}"
