"""The size of an incident at each difficulty, and the themes that a service can stage there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from ..domains.attempts import UnsupportedError
from ..domains.templates import Material, Service, Template
from .layouts import (
    ONE_OF_THREE_FIELDS,
    THIRDS,
    UNEVEN_THIRDS,
    Layout,
    even,
    even_cascade,
    even_fix,
    plain,
    small_cascade,
    uneven,
    uneven_fix,
)
from .sites import SharedObject, sites_of
from .themes import (
    LAST_RESORT,
    NULLABLE_RENAME,
    NULLABLE_RENAMES,
    ONE_RENAME,
    THEMES,
    TWO_RENAMES,
    Theme,
)

# `cascade` is a fix that follows a trace with feedback.
Purpose: TypeAlias = Literal["tracing", "fix", "cascade"]


class Layouts(NamedTuple):
    tracing: Layout
    fix: Layout


@dataclass(frozen=True, slots=True, eq=False)
class Level:
    most_affected: int  # a guided episode has exactly so many
    fixed: Layouts  # for that many
    varied: Layouts  # for any number up to it
    cascade: Layout
    hops: tuple[int, ...]  # of forwarding. One is drawn.
    operations: int  # at most. Everyone calls each, so this bounds the prompt.
    bystanders: int  # fields that stay as they are. A small object may have fewer.
    constraints: int  # harmless ones fill the list up to this length
    renames: Theme = TWO_RENAMES  # the theme of its fixes
    nullable_renames: Theme = NULLABLE_RENAMES  # and of its cascades
    fewest_changes: int = 1  # with which a user's document will do
    depth: int = 0  # how deep in the body the changed fields may lie, if there is a choice


def _fixed(*sizes: int) -> Layouts:
    return Layouts(even(sizes), even_fix(sizes))


def _varied(*fields: Sequence[int]) -> Layouts:
    return Layouts(uneven(*fields, (1,) * 5), uneven_fix(*fields))


LEVELS = (
    Level(
        1,
        Layouts(even((1,), candidates=3), ONE_OF_THREE_FIELDS),
        Layouts(uneven((1, 1, 1)), ONE_OF_THREE_FIELDS),
        small_cascade(1),
        hops=(0,), operations=1, bystanders=1, constraints=1,
        renames=ONE_RENAME, nullable_renames=NULLABLE_RENAME,
    ),
    Level(
        2,
        Layouts(even((1, 1), candidates=3), THIRDS),
        Layouts(uneven((1, 1, 1), (1, 1, 1)), UNEVEN_THIRDS),
        small_cascade(2),
        hops=(0,), operations=3, bystanders=2, constraints=2,
    ),
    Level(
        4,
        # A wrong fix names those it left broken. That would be too cheap if it could be just one.
        Layouts(even((2, 1, 1)), even_fix((2, 2))),
        _varied((1, 1, 1, 2, 2), (1, 1, 1, 1)),
        even_cascade((2, 1, 1)),
        hops=(0, 1, 1), operations=4, bystanders=1, constraints=3,
    ),
    Level(
        6,
        _fixed(3, 2, 1),
        _varied((1, 2, 2, 3, 3), (1, 1, 2, 2, 2)),
        even_cascade((3, 2, 1)),
        hops=(2,), operations=3, bystanders=2, constraints=4, fewest_changes=2, depth=1,
    ),
    # Longer paths would take the prompt of 32 consumers too near its limit.
    Level(
        8,
        _fixed(4, 2, 1, 1),
        _varied((1, 2, 3, 4, 4), (1, 1, 2, 2, 2), (1,) * 5),
        even_cascade((4, 2, 1, 1)),
        hops=(3,), operations=3, bystanders=2, constraints=4, fewest_changes=3,
    ),
)  # fmt: skip


class Setting(NamedTuple):
    """A theme that a service can stage."""

    theme: Theme
    operations: int
    # Each with the fields that suit the theme.
    sites: Sequence[tuple[SharedObject, Sequence[Template]]]


class Plan(NamedTuple):
    layout: Layout
    services: Sequence[tuple[Service, Sequence[Setting]]]


@lru_cache(maxsize=2048)
def plan_for(material: Material, level: Level, purpose: Purpose, affected: int | None) -> Plan:
    """The best layout that any of the services can stage."""
    for layout, themes in _preferences(level, purpose, affected):
        staged = ((each, _settings(each, level, layout, themes)) for each in material.services)
        if services := [(service, settings) for service, settings in staged if settings]:
            return Plan(layout, services)
    fields = level.fewest_changes + level.bystanders
    raise UnsupportedError(
        f"it has no JSON body with {fields} fields that can change in enough ways"
    )


def _preferences(
    level: Level, purpose: Purpose, affected: int | None
) -> Iterator[tuple[Layout, tuple[Theme, ...]]]:
    layouts = level.fixed if affected is None else level.varied
    for_fix = purpose != "tracing"
    if purpose == "cascade" and affected is None:
        yield level.cascade, (level.nullable_renames,)
    if not for_fix:
        yield layouts.tracing, THEMES
    # Where one field of three changes, a release that changes nothing is no incident.
    elif affected != 0 or layouts.fix is not ONE_OF_THREE_FIELDS:
        yield layouts.fix, (level.renames,)
    usual, count = level.fixed.tracing, level.most_affected if affected is None else affected
    for themes in (THEMES, LAST_RESORT):
        for fields in range(len(usual.fields), level.fewest_changes - 1, -1):
            yield plain(fields, usual.candidates, count, level.most_affected, for_fix), themes


@lru_cache(maxsize=4096)
def _settings(
    service: Service, level: Level, layout: Layout, themes: tuple[Theme, ...]
) -> list[Setting]:
    settings, changes = [], len(layout.fields)
    for theme in themes:
        operations = -(-layout.candidates // theme.ways)
        if operations > level.operations or (theme.removes_operation and changes > 1):
            continue
        if sites := _sites_for(service, theme, level, operations, changes):
            settings.append(Setting(theme, operations, sites))
    return settings


@lru_cache(maxsize=8192)
def _sites_for(
    service: Service, theme: Theme, level: Level, operations: int, changes: int
) -> list[tuple[SharedObject, Sequence[Template]]]:
    # A lone call needs a second read, from which others can take a sound feed.
    needed = changes + (2 if operations == 1 and any(level.hops) else 1)
    found: list[tuple[SharedObject, Sequence[Template]]] = []
    for site in sites_of(service):
        roomy = len(site.fields) >= needed and len(site.places) >= operations
        if site.side == theme.side and roomy:
            suited = [
                f for f, sort in site.fields.items() if sort in theme.options and f.name != "id"
            ]
            if len(suited) >= changes:
                found.append((site, suited))
    return [entry for entry in found if entry[0].depth <= level.depth] or found
