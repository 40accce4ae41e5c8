"""The debugging tasks as a Verifiers v1 taskset, with the id `contract-guardian-debugging`.

Installed as a top-level package, because Verifiers imports a taskset by its id.
"""

from .taskset import DebuggingTaskset

__all__ = ["DebuggingTaskset"]
