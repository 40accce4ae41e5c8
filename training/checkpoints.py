"""Which of a stage's files were written whole. A run may be killed while it saves."""

import json
import math
from pathlib import Path


def last_checkpoint(folder: Path, before: float = math.inf) -> str | None:
    steps = ((_step_of(path), str(path)) for path in folder.glob("checkpoint-*"))
    whole = {step: path for step, path in steps if step and step < before}
    return whole[max(whole)] if whole else None


def _step_of(checkpoint: Path) -> int | None:
    """The trainer writes its state after the weights, the optimiser and the random state."""
    try:
        return int(json.loads((checkpoint / "trainer_state.json").read_bytes())["global_step"])
    except (OSError, ValueError):
        return None


def is_trained(folder: Path) -> bool:
    """PEFT writes an adapter's configuration after its weights."""
    config = folder / "adapter_config.json"
    return config.is_file() and config.stat().st_size > 0
