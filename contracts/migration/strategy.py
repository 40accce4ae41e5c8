"""What every migration strategy provides."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..consumers.declarations import Consumer
from ..consumers.release import Release
from ..model import Api, Json

Patch = Mapping[str, Json]


class PatchFaultError(ValueError):
    """The patch is malformed or names something unknown, so there is nothing to replay."""


@dataclass(frozen=True, slots=True)
class Migration:
    """What a valid patch does: which API each consumer is served."""

    served: Callable[[Consumer], Api | None]  # None: the consumer has been moved to the revision
    note: str
    needless: tuple[str, ...] = ()  # consumers that it migrates although they were not broken


@dataclass(frozen=True, slots=True)
class Strategy:
    keys: tuple[str, ...]
    read: Callable[[Release, Patch], Migration]
    draft: Callable[[Release], dict[str, Json]]  # the patch that is most likely to pass
    amends: bool = True  # its patch names changes, and not versions or consumers
