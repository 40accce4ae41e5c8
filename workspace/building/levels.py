"""The five levels, as data."""

from dataclasses import dataclass

from ..scenario import Limits
from .idioms.idiom import Style

ITEM, LIST, PAGED, EVENT, HOOK, WRITE = Style

# One review in so many has a pull request that breaks nobody.
HARMLESS_REVIEWS = 20


@dataclass(frozen=True, slots=True)
class Slot:
    """One of the operations that a candidate changes."""

    styles: tuple[Style, ...]
    reach: int  # how many services its data reaches, those in between included
    victims: int  # of a repair, or of a change to ship
    reviewed_victims: tuple[int, int]  # the fewest and the most, so that counting tells nothing
    # Those that are as many renames away as the level has hops. A request passes through none.
    distant_victims: int = 0
    only_the_field: bool = False  # No change is to a whole answer, such as its status or its order.


@dataclass(frozen=True, slots=True)
class Level:
    number: int
    services: int  # with the producer
    # No service breaks under two candidates, so with four its code makes it at most 25% likely.
    candidates: int
    slots: tuple[Slot, ...]
    repair_limits: Limits
    ship_limits: Limits
    steps: int
    second_change: float = 0  # the chance of a second change to the same operation
    silent_changes: bool = False
    hop_chance: float = 0
    max_hops: int = 0
    frozen: int = 0
    rollback: bool = False
    # The goal also covers the services that pass records on untouched. So many of those may have
    # to be deployed, to pass the version number on.
    covers_hops: bool = False
    hops_to_deploy: int = 0
    shared_views: int = 0  # how many pairs of the producer's operations share one


_ANY = (ITEM, ITEM, LIST, PAGED, EVENT, EVENT, WRITE)

LEVELS = (
    Level(
        1,
        services=3,
        candidates=2,
        slots=(Slot((ITEM, ITEM, LIST, WRITE), 2, 1, (1, 1)),),
        repair_limits=Limits(1),
        ship_limits=Limits(3),
        steps=30,
    ),
    Level(
        2,
        services=6,
        candidates=2,
        slots=(Slot((ITEM, ITEM, LIST, PAGED, WRITE), 5, 2, (1, 3)),),
        repair_limits=Limits(1),
        ship_limits=Limits(3),
        steps=60,
    ),
    Level(
        3,
        services=16,
        candidates=4,
        slots=(Slot(_ANY, 15, 3, (2, 4), distant_victims=1),),
        repair_limits=Limits(1, 4),
        ship_limits=Limits(3, 5),
        steps=150,
        second_change=0.4,
        silent_changes=True,
        hop_chance=0.15,
        max_hops=1,
    ),
    Level(
        4,
        services=30,
        candidates=4,
        slots=(
            Slot((EVENT,), 14, 3, (2, 4), distant_victims=1),
            Slot((ITEM, LIST, PAGED, WRITE), 13, 3, (1, 4), distant_victims=1),
        ),
        repair_limits=Limits(1, 7),
        ship_limits=Limits(3, 8),
        steps=250,
        silent_changes=True,
        hop_chance=0.25,
        max_hops=2,
        frozen=3,
        rollback=True,
    ),
    Level(
        5,
        services=61,
        candidates=4,
        slots=(
            Slot((EVENT, HOOK), 23, 4, (3, 5), distant_victims=2),
            Slot((ITEM, LIST, PAGED), 21, 4, (3, 5), distant_victims=2, only_the_field=True),
            # The producer must take this one before its senders switch, and switch the other two
            # after their receivers do. So no one order of services suits all three.
            Slot((WRITE,), 14, 4, (2, 5), only_the_field=True),
        ),
        repair_limits=Limits(1, 15),
        ship_limits=Limits(3, 16),
        steps=500,
        silent_changes=True,
        hop_chance=0.35,
        max_hops=2,
        frozen=5,
        rollback=True,
        covers_hops=True,
        hops_to_deploy=2,
        shared_views=4,
    ),
)
