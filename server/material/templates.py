"""The pools that generators draw from. Domains and users' documents both come in this shape."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ...contracts.model import Json, Schema
from ..dice import Dice
from .domain_files import FormEntry


class Scalar(NamedTuple):
    """One way to declare a field, with values to match."""

    schema: Schema  # newly made, so the caller may edit it
    sample: Callable[[Dice], Json]
    spare: tuple[Json, ...] = ()  # believable values that this enum leaves out


@dataclass(frozen=True, slots=True, eq=False)
class Template:
    """A scalar (`declare`), an object (`children`), or a union (`children` and `tag`)."""

    name: str  # of a union's branch: the value of its tag
    aka: str = ""
    declare: Callable[[Dice], Scalar] | None = None
    children: tuple["Template", ...] = ()
    tag: str = ""
    title: str = ""
    many: bool = False
    essential: bool = False  # a believable object always has it


@dataclass(frozen=True, slots=True, eq=False)
class Endpoint:
    method: str
    path: str
    status: str = "200"
    request: Template | None = None
    response: Template | None = None
    parameters: tuple[Template, ...] = ()
    headers: tuple[Template, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"


@dataclass(frozen=True, slots=True, eq=False)
class Service:
    name: str
    endpoints: tuple[Endpoint, ...]
    scope: str  # the stem of its OAuth scopes


@dataclass(frozen=True, slots=True, eq=False)
class Material:
    services: tuple[Service, ...]
    consumers: Mapping[str, str]  # name to description
    auth_services: tuple[Service, ...] = ()
    form: FormEntry | None = None
    spell: Callable[[str], str] = field(default=str)  # a snake_case name in the house style


@cache
def capacity(template: Template, depth: int, unions: bool) -> int:
    """How many scalar fields a value can hold, with objects nested `depth` levels below it."""
    if template.declare:
        return 1
    if template.tag:
        return min(capacity(branch, 0, False) for branch in template.children) if unions else 0
    return sum(
        capacity(child, depth - 1, unions)
        for child in template.children
        if child.declare or depth > 0
    )


@cache
def scalar_members(template: Template) -> tuple[tuple[Template, ...], tuple[Template, ...]]:
    """An object's own scalar fields: the essential ones, and the others."""
    scalars = [child for child in template.children if child.declare]
    return tuple(t for t in scalars if t.essential), tuple(t for t in scalars if not t.essential)


@cache
def nested_members(template: Template, depth: int, unions: bool) -> dict[Template, int]:
    """An object's nested parts that can hold anything, each with its capacity."""
    parts = (child for child in template.children if not child.declare)
    return {part: size for part in parts if (size := capacity(part, depth - 1, unions))}


def pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.replace("-", "_").split("_"))


def camel_case(name: str) -> str:
    return name[:1] + pascal_case(name)[1:]
