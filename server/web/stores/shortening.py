"""Store a large, well-formed action as a small one that plays the same."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress

from pydantic_core import to_json

from ....actions import MAX_NAME_LENGTH, MAX_SERVICES
from ....contracts.model import Json
from ... import referee
from ...core.episode import Episode
from ...core.jobs import Job

MAX_WHOLE_BYTES = 2048

# Longer than any text that feedback quotes.
_SHORT = 100

# Characters of a string, members of a container, and whether repeated items are dropped.
_CUTS = (
    (_SHORT, 1, False),
    (_SHORT, 16, True),
    (_SHORT, MAX_SERVICES, True),
    (MAX_NAME_LENGTH, MAX_SERVICES, True),
)


def is_large(action: Mapping[str, Json]) -> bool:
    return len(to_json(action)) > MAX_WHOLE_BYTES


def shortened(
    action: Mapping[str, Json], before: Episode, after: Episode, results: Sequence[Json]
) -> Mapping[str, Json]:
    """Each key is left out or cut, but only if playing the result shows that nothing changes."""

    def stored_result(job: Job) -> Json:
        return results[0] if results else "A cut action must not need a job."

    def plays_the_same(candidate: Mapping[str, Json]) -> bool:
        return referee.play(before, candidate, stored_result) == after

    kept = dict(action)
    for key, value in action.items():
        if plays_the_same(without := {name: kept[name] for name in kept if name != key}):
            kept = without
        elif len(to_json(value)) > _SHORT:
            cuts = ({**kept, key: _cut(value, *limits)} for limits in _CUTS)
            kept = next(filter(plays_the_same, cuts), kept)
    return kept


def _cut(value: Json, characters: int, members: int, distinct: bool, depth: int = 0) -> Json:
    def inner(member: Json) -> Json:
        return _cut(member, characters, members, distinct, depth + 1)

    if isinstance(value, str):
        return _cut_text(value, characters)
    if type(value) is int:
        return int(str(value)[:_SHORT])
    if not isinstance(value, list | dict):
        return value
    if depth == 2:  # Inside a patch's list, a container is wrong whatever it holds.
        return type(value)()
    if isinstance(value, dict):
        keys = compress(value, _sampled(value.values(), members))
        return {_cut_text(key, characters): inner(value[key]) for key in keys}
    if distinct:
        value = {repr(item): item for item in map(inner, value)}.values()
    return [inner(item) for item in compress(value, _sampled(value, members))]


def _cut_text(text: str, characters: int) -> str:
    """Keeps the start, which feedback may quote, and what follows any padding."""
    if len(text) <= characters:
        return text
    padding = min(len(text) - len(text.lstrip()), characters - 1)
    return text[:padding] + (text.lstrip() or " ")[:characters]


def _sampled(members: Iterable[Json], count: int) -> Iterator[bool]:
    """True for the first members, and for the first of each other type, which may be the fault."""
    types: set[type] = set()
    for index, member in enumerate(members):
        yield index < count or type(member) not in types
        types.add(type(member))
