"""The pools that generators draw from. Domains and users' documents both come in this shape."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache

from ...contracts.model import Json
from .domain_files import FormEntry


@dataclass(frozen=True, slots=True, eq=False)
class Values:
    """What a scalar field can believably hold. At most one of the groups below is given."""

    type: str  # string, integer, number or boolean
    texts: tuple[str, ...] = ()  # free text
    enum: tuple[str, ...] = ()
    code: str = ""  # a template: `#` a digit, `@` a capital, `%` a hex digit
    format: str = ""
    bounds: tuple[float, float] | None = None
    # From a user's document: the keywords that it gives the field, and values that fit them.
    keywords: Mapping[str, Json] = field(default_factory=dict)
    samples: tuple[Json, ...] = ()

    fixed: bool = False  # the bounds are a fact, like 0..100 per cent
    step: int = 1  # an integer comes in multiples of this
    host: str = ""  # for addresses and links


@dataclass(frozen=True, slots=True, eq=False)
class Template:
    """A scalar (`values`), an object (`children`), or a union (`children` and `tag`)."""

    name: str  # of a union's branch: the value of its tag
    aka: str = ""
    children: tuple["Template", ...] = ()
    tag: str = ""
    title: str = ""
    many: bool = False
    essential: bool = False  # a believable object always has it
    values: Values | None = None  # of a scalar
    about: str = ""  # a scalar's description, which a user's document may lack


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
    # Who might call it, from name to description. A writer sends bodies, and may read too.
    readers: Mapping[str, str] = field(default_factory=dict)
    writers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, eq=False)
class Material:
    services: tuple[Service, ...]
    auth_services: tuple[Service, ...] = ()
    form: FormEntry | None = None
    spell: Callable[[str], str] = field(default=str)  # a snake_case name in the house style


@cache
def capacity(template: Template, depth: int, unions: bool) -> int:
    """How many scalar fields a value can hold, with objects nested `depth` levels below it."""
    if template.values:
        return 1
    if template.tag:
        return min(capacity(branch, 0, False) for branch in template.children) if unions else 0
    return sum(
        capacity(child, depth - 1, unions)
        for child in template.children
        if child.values or depth > 0
    )


@cache
def scalar_members(template: Template) -> tuple[tuple[Template, ...], tuple[Template, ...]]:
    """An object's own scalar fields: the essential ones, and the others."""
    scalars = [child for child in template.children if child.values]
    return tuple(t for t in scalars if t.essential), tuple(t for t in scalars if not t.essential)


@cache
def nested_members(template: Template, depth: int, unions: bool) -> dict[Template, int]:
    """An object's nested parts that can hold anything, each with its capacity."""
    parts = (child for child in template.children if not child.values)
    return {part: size for part in parts if (size := capacity(part, depth - 1, unions))}


def pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.replace("-", "_").split("_"))


def camel_case(name: str) -> str:
    return name[:1] + pascal_case(name)[1:]
