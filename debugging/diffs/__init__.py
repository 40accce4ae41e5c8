"""Unified diffs, as git and models write them, on files held in memory.

Nothing here touches the disk, starts a program or knows a task's rules.
"""

from .applying import apply_diff
from .model import PatchError
from .reading import MAX_PATCH_BYTES
from .writing import make_patch

__all__ = ["MAX_PATCH_BYTES", "PatchError", "apply_diff", "make_patch"]
