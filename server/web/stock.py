"""The environment that is served when no subclass is given."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any

from ...models import ValidatorAction, ValidatorObservation
from .. import catalogue
from ..core.episode import Episode
from ..core.options import TASK_KEYS
from ..domains.library import Library
from ..environment import ValidatorEnvironment

_LONG_RESET_SECONDS = 0.01
# A request for /health takes about this many turns of the event loop, from accept to reply.
_TURNS_AFTER_A_LONG_RESET = 8


class StockEnvironment(ValidatorEnvironment):
    """Plays as its base class does, with two savings that another subclass might not allow.

    Calls that are known to be short run on the event loop, not on a thread. And observations
    leave out the scene, which `Reply` adds as the bytes that the episode already holds.

    Args:
        reset_turn: One lock for the whole worker, at which resets queue.
    """

    def __init__(self, library: Library, reset_turn: asyncio.Lock) -> None:
        super().__init__(library)
        self._reset_turn = reset_turn

    def observe(self, episode: Episode) -> ValidatorObservation:
        fields = episode.changing_fields()
        fields["reward"], fields["done"] = episode.reward, episode.done
        # Even `model_construct` would fill in the scene's defaults, for a sixth of a step's cost.
        observation = ValidatorObservation.__new__(ValidatorObservation)
        observation.__setstate__({"__dict__": fields, "__pydantic_extra__": {}})
        return observation

    async def reset_async(
        self, seed: int | None = None, episode_id: str | None = None, **options: Any
    ) -> ValidatorObservation:
        if _may_block(options):
            return await super().reset_async(seed, episode_id, **options)
        # Sessions take turns, and every step that has arrived is answered between two resets.
        async with self._reset_turn:
            await asyncio.sleep(0)
            began = time.perf_counter()
            observation = self.reset(seed, episode_id, **options)
            if time.perf_counter() - began > _LONG_RESET_SECONDS:
                for _ in range(_TURNS_AFTER_A_LONG_RESET):
                    await asyncio.sleep(0)
        return observation

    async def step_async(
        self,
        action: ValidatorAction | Mapping[str, Any],
        timeout_s: float | None = None,
        **kwargs: Any,
    ) -> ValidatorObservation:
        return await super().step_async(action) if self.may_run_code else self.step(action)


def _may_block(options: Mapping[str, Any]) -> bool:
    """A user's document can be of any size, and the sandbox's self-test takes a second or two."""
    families = catalogue.registry().family_of
    named = (families.get(str(options[key])) for key in TASK_KEYS if key in options)
    return options.get("spec") is not None or any(f and f.runs_code for f in named)
