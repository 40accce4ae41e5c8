"""How much a confined app may use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """What an app may use from its start to its end."""

    wall_seconds: float
    cpu_seconds: int
    memory_mb: int
    output_kb: int
