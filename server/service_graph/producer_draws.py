"""Draw a producer: its operations, the fields that may change, and those that stay."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import chain

from ..domains.declarations import declarations, one_of
from ..domains.templates import Service, Template
from ..randomness import RandomSource
from .levels import Setting
from .producer import Bystander, Producer
from .sites import Place, SharedObject
from .themes import Theme
from .ways import Subject

_MOST_ENUM_VALUES = 5


def draw_producer(
    service: Service,
    setting: Setting,
    changes: int,
    bystanders: int,
    forwards: bool,
    spell: Callable[[str], str],
    rng: RandomSource,
) -> Producer:
    theme = setting.theme
    site, suited = rng.choice(setting.sites)
    places = _draw_places(site, setting.operations, rng)
    changing = rng.sample(suited, changes)
    others = [field for field in site.fields if field not in changing]
    others = rng.sample(others, min(bystanders, len(others)))
    subjects = {field: _subject(field, site, theme, spell, rng) for field in changing}
    staying = {field: _bystander(field, rng) for field in others}
    drawn: dict[Template, Subject | Bystander] = {**subjects, **staying}
    if theme.side == "request":
        forwards = forwards and len(places) > 1 and all(place.other for place in places)
    major, minor = rng.randint(1, 6), rng.below(13)
    return Producer(
        service.name,
        (f"{major}.{minor}.0", f"{major + 1}.0.0"),
        theme.side,
        site.title,
        places,
        [drawn[field] for field in site.fields if field in drawn],
        list(subjects.values()),
        list(staying.values()),
        forwards,
    )


def _draw_places(site: SharedObject, count: int, rng: RandomSource) -> list[Place]:
    """GETs come first, then plain writes, and last the actions that few consumers would call."""
    shuffled = rng.shuffled(site.places)
    chosen = sorted(shuffled, key=_unusualness)[:count]
    return sorted(chosen, key=site.places.index)


def _unusualness(place: Place) -> int:
    return 0 if place.endpoint.method == "GET" else 1 if place.endpoint.request else 2


def _bystander(field: Template, rng: RandomSource) -> Bystander:
    declared = rng.choice(declarations(field))
    schema = {**declared.schema, "description": field.about} if field.about else declared.schema
    return Bystander(field.name, schema, declared.sample)


def _subject(
    field: Template,
    site: SharedObject,
    theme: Theme,
    spell: Callable[[str], str],
    rng: RandomSource,
) -> Subject:
    ways = rng.choice(theme.options[site.fields[field]])
    name, schema, sample = _bystander(field, rng)
    moved: tuple[str, ...] = ()
    if any(way.value == "enum" for way in ways):
        assert field.values is not None
        values = field.values.enum
        chosen = rng.sample(values, min(len(values), _MOST_ENUM_VALUES))
        moved, stable = tuple(chosen[:2]), chosen[2:]
        listed = chosen if theme.side == "request" else stable
        schema, sample = {**schema, "enum": sorted(listed, key=values.index)}, one_of(stable)
    new_names = _new_names(field, site, spell)
    return Subject(theme.side, ways, name, schema, sample, new_names, moved)


@lru_cache(maxsize=8192)
def _new_names(field: Template, site: SharedObject, spell: Callable[[str], str]) -> tuple[str, str]:
    """Names that a team might give the field: `state`, and `order_status` or `status_v2`."""
    words = re.findall(r"[A-Z][a-z]+", site.title.removesuffix("Input"))
    owner = words[-1].lower() if words else "record"
    taken = {name for each in site.fields for name in (each.name, each.aka)}
    name = spell(f"{owner}_{field.name}")
    if owner in field.name.lower() or name in taken:
        name = spell(f"{field.name}_value")
    numbered = (spell(f"{field.name}_v{number}") for number in range(2, len(taken) + 3))
    return field.aka, next(each for each in chain([name], numbered) if each not in taken)
