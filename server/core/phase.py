"""The state of one phase of an episode. It is frozen: playing a move gives a new one."""

from collections.abc import Mapping
from typing import Protocol

from msgspec import Struct

from ...contracts.model import Json
from ..rubric import Signal
from .encoding import encode_json

# These fields are in every observation, and empty in the phases that have no use for them.
EMPTY_SCENE: Mapping[str, Json] = {
    "task_description": "",
    "api_spec": {},
    "payload": {},
    "service_graph": {},
    "detected_violation": {},
    "consumer_specs": {},
    "constraints": [],
    "files": {},
    "ticket": "",
}


def encode_scene(**fields: Json) -> bytes:
    """The observation fields that stay the same all through a phase, as one JSON object.

    They are kept encoded so that no step serialises them again, and so that a caller who edits
    an observation cannot reach into the episode.
    """
    return encode_json({**EMPTY_SCENE, **fields})


class Phase(Protocol):
    """A frozen dataclass with these members. It need not inherit from this class."""

    @property
    def scene(self) -> bytes:
        """From `encode_scene`."""

    @property
    def solved(self) -> bool:
        """Whether the phase's goal has been reached."""

    @property
    def progress(self) -> float:
        """How much of the goal is reached, from 0 to 1, whatever it cost."""

    @property
    def flawless_return(self) -> float: ...

    def close(self, *, voluntarily: bool) -> "Turn":
        """End the phase, by `DONE` or because the budget ran out."""

    def results(self) -> dict[str, Json]:
        """The observation fields that moves change."""

    def counters(self) -> dict[str, int | bool]:
        """The phase's fields of the state. Clients read them, so they hold no answers."""


class Turn(Struct, frozen=True):
    """What a move did."""

    phase: Phase
    signals: tuple[Signal, ...]
    feedback: str
    ends_phase: bool = False
