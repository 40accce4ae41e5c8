"""The objects of a service in which a release can change fields, and the operations with each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ...contracts.model import Side
from ...contracts.paths import ITEMS, METHODS, FieldPath, format_path, operation_key
from ..domains.templates import Endpoint, Service, Template
from .ways import Sort

_DEPTH = 2
# Two values may move. A response must have a choice without them, and a request need not.
_FEWEST_ENUM_VALUES = {"response": 4, "request": 3}
# Nobody turns a date or an identifier into an object.
_ATOMIC_FORMATS = ("date", "date-time", "uuid")


class Place(NamedTuple):
    """Where an operation holds the object."""

    endpoint: Endpoint
    name: str
    key: str  # in `Api.operations`
    path: FieldPath
    prefix: str  # the path as a read spells it, before a field's name
    other: Template | None  # one field of the body on the other side
    other_path: FieldPath  # to the object that holds it


@dataclass(frozen=True, slots=True, eq=False)
class SharedObject:
    side: Side
    title: str
    depth: int  # how many names lead to the object
    fields: Mapping[Template, Sort]  # in the template's order
    places: tuple[Place, ...]  # in the order of a document


@lru_cache(maxsize=1024)
def sites_of(service: Service) -> tuple[SharedObject, ...]:
    found: dict[object, tuple[Side, Template, list[Place]]] = {}
    for endpoint in sorted(service.endpoints, key=lambda e: (e.path, METHODS.index(e.method))):
        bodies: dict[Side, tuple[Template | None, Template | None]] = {
            "request": (endpoint.request, endpoint.response),
            "response": (endpoint.response, endpoint.request),
        }
        for side, (body, other) in bodies.items():
            for path, holder in _holders(body, (), _DEPTH) if body else ():
                names = (*_names(path), *(child.name for child in _scalars(holder)))
                places = found.setdefault((side, names), (side, holder, []))[2]
                places.append(_place(endpoint, path, other))
    return tuple(
        SharedObject(
            side, holder.title, len(_names(places[0].path)), _sorts(holder, side), tuple(places)
        )
        for side, holder, places in found.values()
    )


def _names(path: FieldPath) -> FieldPath:
    return tuple(segment for segment in path if segment != ITEMS)


def _holders(body: Template, path: FieldPath, depth: int) -> Iterator[tuple[FieldPath, Template]]:
    path = (*path, ITEMS) if body.many else path
    yield path, body
    for child in body.children if depth else ():
        if child.children and not child.tag:
            yield from _holders(child, (*path, child.name), depth - 1)


def _scalars(holder: Template) -> list[Template]:
    return [child for child in holder.children if child.values and not child.many]


def _place(endpoint: Endpoint, path: FieldPath, other: Template | None) -> Place:
    return Place(
        endpoint,
        endpoint.name,
        operation_key(endpoint.method, endpoint.path),
        path,
        f"{format_path(path)}." if path else "",
        next(iter(_scalars(other)), None) if other else None,
        (ITEMS,) if other and other.many else (),
    )


def _sorts(holder: Template, side: Side) -> dict[Template, Sort]:
    scalars = _scalars(holder)
    # A field is left out if another would take its name in a rename.
    new_names = {field.aka for field in scalars}
    return {field: _sort(field, side) for field in scalars if field.name not in new_names}


def _sort(field: Template, side: Side) -> Sort:
    values = field.values
    assert values is not None
    if values.enum:
        return "enum" if len(values.enum) >= _FEWEST_ENUM_VALUES[side] else "other"
    if values.type != "string":
        return "number"
    return "other" if values.format in _ATOMIC_FORMATS else "text"
