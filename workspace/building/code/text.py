"""Fill templates of Python, and put a module together with the imports that it needs."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from json.encoder import encode_basestring_ascii
from textwrap import dedent

from ....contracts.model import Json

# A `$name`, with the blank start of its line if it stands first.
_PLACEHOLDER = re.compile(r"(^ *)?\$(?:\{(\w+)\}|([A-Za-z]+))", re.MULTILINE)

# In groups and in the order in which they are imported.
_IMPORTS = (
    {
        "collections": ("Counter",),
        "contextlib": ("suppress",),
        "dataclasses": ("asdict", "dataclass"),
        "datetime": ("UTC", "datetime", "timedelta", "timezone"),
        "decimal": ("Decimal",),
        "enum": ("StrEnum", "auto"),
        "operator": ("itemgetter",),
        "typing": ("Literal",),
    },
    {
        "fastapi": ("FastAPI", "HTTPException", "Request"),
        "pydantic": ("AliasChoices", "BaseModel", "ConfigDict", "Field", "ValidationError"),
    },
    {"infra": ("clock", "config", "effects", "http", "queue", "store"), "libs.catalog": ("Name",)},
)
_NAME_USED = re.compile(
    r"(?<![\w.])(?:(json|log|clock|config|effects|http|queue|store|settings)(?=\.\w+[(), ]|\[)"
    r"|(UTC(?=[),])|Request(?=\))|(?:Counter|Field)(?=\()|asdict|dataclass|datetime|timedelta"
    r"|timezone|Decimal|itemgetter|Literal|FastAPI|HTTPException|BaseModel|ConfigDict"
    r"|ValidationError|AliasChoices|suppress|StrEnum|auto(?=\()|Name(?=\.[A-Z]))\b)"
)


def fill(template: str, names: Mapping[str, str], **more: str) -> str:
    """A value of several lines is indented like its placeholder. An empty one leaves no line."""
    pieces = []
    for text, indent, name in _parsed(template):
        pieces.append(text)
        if name:
            value = more[name] if name in more else names[name]
            if indent is None:
                pieces.append(value)
            elif value:
                pieces.append(indent + value.replace("\n", "\n" + indent))
            else:
                pieces.append("\0")
    text = "".join(pieces)
    return text.replace("\0\n", "").replace("\n\0", "").replace("\0", "")


@cache
def _parsed(template: str) -> list[tuple[str, str | None, str | None]]:
    """Each stretch of plain text, with the indent and the name of the placeholder after it."""
    parts = [*_PLACEHOLDER.split(dedent(template).strip("\n").rstrip()), None, None, None]
    return [
        (parts[at] or "", parts[at + 1], parts[at + 2] or parts[at + 3])
        for at in range(0, len(parts), 4)
    ]


def module(docstring: str, definitions: Iterable[str], own_imports: Iterable[str] = ()) -> str:
    """`own_imports` are whole statements that import from the repository's own code."""
    constants: list[str] = []
    compounds: list[str] = []
    used: frozenset[str] = frozenset()
    for block in filter(None, definitions):
        (compounds if _is_compound(block) else constants).append(block)
        used |= _names_used(block)
    if "settings" in used:
        used |= {"config"}
        constants.insert(0, "settings = config.load(__package__)")
    if "log" in used:
        constants.insert(0, "log = logging.getLogger(__name__)")
    *groups, last = _imports(used)
    last = "\n".join(filter(None, [last, *own_imports]))
    head = "\n\n".join(filter(None, [f'"""{docstring}"""', *groups, last, "\n".join(constants)]))
    text = "\n\n\n".join([head, *compounds]) + "\n"
    return re.sub(r" +\n", "\n", text) if " \n" in text else text


# The larger a repository, the more of its definitions and imports repeat.
@lru_cache(maxsize=1024)
def _names_used(block: str) -> frozenset[str]:
    return frozenset(a or b for a, b in _NAME_USED.findall(block))


@lru_cache(maxsize=1024)
def _imports(used: frozenset[str]) -> tuple[str, ...]:
    """The statements of each group."""
    groups = [
        [
            f"from {source} import {', '.join(wanted)}"
            for source, names in group.items()
            if (wanted := [name for name in names if name in used])
        ]
        for group in _IMPORTS
    ]
    groups[0][:0] = ["import json"] * ("json" in used) + ["import logging"] * ("log" in used)
    return tuple(map("\n".join, groups))


def _is_compound(block: str) -> bool:
    return block.startswith(("def ", "async ", "class ", "@"))


def literal(value: Json) -> str:
    """A JSON value as Python, with one line for each member of an object."""
    if isinstance(value, dict) and value:
        members = "".join(f'\n"{key}": {literal(each)},' for key, each in value.items())
        return "{" + members.replace("\n", "\n    ") + "\n}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    return encode_basestring_ascii(value) if isinstance(value, str) else repr(value)
