"""One-line JSON records of every episode. docs/api.md lists their fields."""

import time
from collections.abc import Mapping
from pathlib import Path

from pydantic_core import to_json

from ...contracts.model import Json
from ..core.encoding import encode_json
from ..core.episode import Episode
from ..core.options import SCENARIO_VERSION
from .calls import Played
from .log_output import LogOutput

# Raise it when a record's field is removed or changes its meaning.
LOG_FORMAT = 2

MAX_ACTION_BYTES = 2048


class EpisodeLog:
    """Keeps nothing until it is opened."""

    def __init__(self) -> None:
        self._output: LogOutput | None = None

    def open(self, folder: Path) -> None:
        self._output = LogOutput(folder)

    def close(self) -> None:
        output, self._output = self._output, None
        if output:
            output.close()

    def record(self, played: Played) -> None:
        before, action, after, observation = played[:4]
        if before is None:
            start = _record("episode_start", after) | vars(after.options)
            self._write(
                start | {"max_steps": after.max_steps, "scenario_version": SCENARIO_VERSION}
            )
        if action is None or (before and before.done):
            return
        step = _record("step", after)
        step["step"] = observation.step_count
        step["phase"] = (before or after).rules.name
        step["action"] = action
        step["reward"] = observation.reward
        step["signals"] = [entry.get("signal") for entry in observation.reward_breakdown]
        step["error"] = observation.error
        step["done"] = observation.done
        self._write(step)
        if after.done:
            end = {
                "steps": after.step_count,
                "total_reward": after.total_reward,
                "dense_return": after.dense_return,
                "score": observation.score,
                "progress": observation.progress,
                "perfect": observation.perfect,
            }
            self._write(_record("episode_end", after) | end)

    def _write(self, record: dict[str, Json]) -> None:
        if self._output:
            line = _encode(record)
            is_long = len(line) > MAX_ACTION_BYTES  # Only then need the action be measured.
            if is_long and len(to_json(record.get("action"))) > MAX_ACTION_BYTES:
                line = _encode(record | {"action": None})
            self._output.write(line + b"\n")


def _record(event: str, episode: Episode) -> dict[str, Json]:
    options = episode.setup.options
    return {
        "format": LOG_FORMAT,
        "time": time.time(),
        "event": event,
        "episode_id": options.episode_id,
        "task_name": options.task_name,
    }


def _encode(record: Mapping[str, Json]) -> bytes:
    """`encode_json` escapes nothing outside ASCII, and a null that it adds may stand for a NaN."""
    line = encode_json(record)
    if line.isascii() and line.count(b"null") == list(record.values()).count(None):
        return line
    return to_json(record, inf_nan_mode="strings", ensure_ascii=True)
