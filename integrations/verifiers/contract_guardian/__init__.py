"""Every registered task as a Verifiers v1 taskset, with the id `contract-guardian`.

Installed as a top-level package, because Verifiers imports a taskset by its id.
"""

from .env import EpisodeEnv
from .taskset import EpisodeTaskset

__all__ = ["EpisodeEnv", "EpisodeTaskset"]
