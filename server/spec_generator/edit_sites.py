"""The places at which two versions of an API may be made to differ."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ...contracts.model import Side
from ...contracts.paths import FieldPath
from ..dice import Dice
from ..material.drafts import Draft
from ..material.writing import OperationDraft

Place = Literal["body", "parameter", "header"]


@dataclass(frozen=True, slots=True)
class Version:
    """A field as one version has it."""

    operation: OperationDraft
    holder: Draft | None  # None for a parameter or a header
    siblings: list[Draft]
    field: Draft


@dataclass(frozen=True, slots=True)
class Site:
    side: Side
    place: Place
    path: FieldPath
    old: Version
    new: Version
    composition: bool  # whether the level allows `allOf`, `anyOf` and `oneOf`


@dataclass(frozen=True, slots=True)
class Edit:
    name: str
    breaks: bool  # only steers the draw: the engine's comparison is the answer key
    weight: float
    fits: Callable[[Site], object]
    apply: Callable[[Site, Dice], None]


def is_scalar(site: Site) -> bool:
    return site.old.field.scalar is not None


def in_body(site: Site) -> bool:
    return is_scalar(site) and site.place == "body"


def has(keyword: str) -> Callable[[Site], bool]:
    return lambda site: is_scalar(site) and keyword in site.old.field.schema


def is_whole(site: Site) -> bool:
    schema = site.old.field.schema
    return schema.get("type") == "integer" and not schema.keys() & {"multipleOf", "format"}


def is_object(site: Site) -> bool:
    return not is_scalar(site) and not site.old.field.tag


def is_union(site: Site) -> bool:
    return bool(site.old.field.tag)
