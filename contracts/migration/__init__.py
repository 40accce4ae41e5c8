"""The five migration strategies, one to a file. `replay` lists them, and tries their patches."""

from .replay import STRATEGIES, left_broken, passing_patch, read_patch
from .strategy import Migration, PatchFaultError, Strategy

__all__ = [
    "STRATEGIES",
    "Migration",
    "PatchFaultError",
    "Strategy",
    "left_broken",
    "passing_patch",
    "read_patch",
]
