"""The size of an incident at each difficulty, and the themes that a service can stage there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ...contracts.migration import STRATEGIES
from ..domains.attempts import UnsupportedError
from ..domains.templates import Material, Service, Template
from .sites import SharedObject, sites_of
from .themes import (
    DEPRECATION,
    DUAL_WRITE,
    LAST_RESORT,
    RESTORING,
    SMALL_FIXES,
    THEMES,
    Theme,
)


@dataclass(frozen=True, slots=True, eq=False)
class Level:
    changes: tuple[int, ...]  # one of each tuple is drawn
    callers: tuple[int, ...]  # consumers that break by their own calls
    hops: tuple[int, ...]  # of forwarding
    candidates: int
    operations: int  # at most. Everyone calls each, so this bounds the prompt.
    bystanders: int  # fields that stay as they are. A small object may have fewer.
    constraints: int  # harmless ones fill the list up to this length
    depth: int = 0  # how deep in the body the changed fields may lie, if there is a choice

    @property
    def most_affected(self) -> int:
        """The most consumers that a guided incident of this level can have broken."""
        return max(self.callers) + max(self.hops)


LEVELS = (
    Level((1,), (1,), (0,), candidates=3, operations=1, bystanders=1, constraints=1),
    Level((1,), (2,), (0,), candidates=3, operations=3, bystanders=2, constraints=2),
    # Mostly large: in the cascade, flagging everyone reveals who is affected, and what that costs
    # must outweigh the easier fix.
    Level(
        (1, 1, 2), (2, 3, 3, 3), (0, 1, 1), candidates=4, operations=4, bystanders=2, constraints=3
    ),
    Level((2,), (3, 4), (2,), candidates=4, operations=2, bystanders=3, constraints=4, depth=1),
    # Longer paths would take the prompt of 36 consumers too near its limit.
    Level((3,), (5, 6), (3,), candidates=4, operations=2, bystanders=2, constraints=4),
)


class Setting(NamedTuple):
    """A theme that a service can stage."""

    theme: Theme
    odds: Mapping[str, float]  # by strategy: the share of its wins that fall to this theme
    sites: Sequence[
        tuple[SharedObject, Sequence[Template]]
    ]  # each with the fields that suit the theme


@lru_cache(maxsize=1024)
def services_for(material: Material, level: Level) -> list[Service]:
    if services := [service for service in material.services if settings_of(service, level)]:
        return services
    fields = min(level.changes) + level.bystanders
    raise UnsupportedError(
        f"it has no JSON body with {fields} fields that can change in enough ways"
    )


@lru_cache(maxsize=2048)
def settings_of(service: Service, level: Level) -> list[Setting]:
    for themes in (THEMES, LAST_RESORT):
        staged = {theme: sites for theme in themes if (sites := _sites_for(service, theme, level))}
        if staged:
            break
    totals = {name: sum(theme.weights[name] for theme in staged) for name in STRATEGIES}
    return [
        Setting(theme, {name: w / totals[name] for name, w in theme.weights.items() if w}, sites)
        for theme, sites in staged.items()
    ]


@lru_cache(maxsize=2048)
def hard_to_guess(service: Service, level: Level) -> list[Setting]:
    """Odds under which no strategy is likelier than the restoring one that the constraints allow.

    Only where a response field is renamed can the consumers defeat both restoring strategies.
    Anywhere else a constraint must, and so gives away that another strategy wins. So the other
    three win in one theme of renames alone, each as often as the restoring two together.
    """
    settings = settings_of(service, level)
    renames = next((each for each in settings if DUAL_WRITE in each.theme.contested), None)
    others = [each for each in settings if not each.theme.contested]
    totals = {name: sum(each.odds.get(name, 0) for each in others) for name in RESTORING}
    if renames is None or not totals[DEPRECATION]:
        return settings
    # What the other themes take of each restoring strategy's wins. It adds up to one strategy's.
    shares = {DUAL_WRITE: totals[DUAL_WRITE], DEPRECATION: 1 - totals[DUAL_WRITE]}
    odds = {name: 1 - shares.get(name, 0) for name in STRATEGIES}
    found = [renames._replace(odds=odds)]
    for each in others:
        restoring = (name for name in RESTORING if name in each.odds)
        if odds := {name: shares[name] * each.odds[name] / totals[name] for name in restoring}:
            found.append(each._replace(odds=odds))
    return found


@lru_cache(maxsize=2048)
def small_fixes(service: Service, level: Level) -> list[Setting]:
    """Empty for a user's document that has no response with fields to rename."""
    staged = ((theme, _sites_for(service, theme, level)) for theme in SMALL_FIXES)
    return [Setting(theme, theme.weights, sites) for theme, sites in staged if sites]


def _sites_for(
    service: Service, theme: Theme, level: Level
) -> list[tuple[SharedObject, Sequence[Template]]]:
    operations, rest = divmod(level.candidates, theme.ways)
    fewest = min(level.changes)
    if rest or operations > level.operations or (theme.removes_operation and fewest > 1):
        return []
    # A lone call needs a second read, from which others can take a sound feed.
    needed = fewest + (min(level.bystanders, 2) if operations == 1 else 1)
    found: list[tuple[SharedObject, Sequence[Template]]] = []
    for site in sites_of(service):
        roomy = len(site.fields) >= needed and len(site.places) >= operations
        if site.side == theme.side and roomy:
            suited = [
                f for f, sort in site.fields.items() if sort in theme.options and f.name != "id"
            ]
            if len(suited) >= fewest:
                found.append((site, suited))
    return [entry for entry in found if entry[0].depth <= level.depth] or found
