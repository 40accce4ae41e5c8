"""Places in a payload or an API, and the spellings that mean the same place."""

import re
from functools import lru_cache
from typing import TypeAlias

# Property names and array indexes. In a schema, where no index applies, ITEMS stands for one.
FieldPath: TypeAlias = tuple[str | int, ...]
ITEMS = "[]"

METHODS = ("GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH", "TRACE")

_TEMPLATE_VARIABLE = re.compile(r"\{[^{}]*\}")
_OPERATION = re.compile(rf"({'|'.join(METHODS)})\s*(/.*)", re.IGNORECASE | re.DOTALL)
_SEGMENT = re.compile(r"""\[\*?\]|[^./\[\]'"\s]+""")


def operation_key(method: str, path: str) -> str:
    """What identifies an operation on the wire: the names of template variables do not."""
    return f"{method.upper()} {_TEMPLATE_VARIABLE.sub('{}', path)}"


def format_path(path: FieldPath, operation: str = "") -> str:
    """`items[1].quantity`, or with an operation `GET /products[].id`."""
    text = operation
    for segment in path:
        if isinstance(segment, int):
            text += f"[{segment}]"
        elif segment == ITEMS or not text:
            text += segment
        else:
            text += f".{segment}"
    return text


def parse_path(text: str) -> FieldPath:
    """Read a dotted path, a JSONPath or a JSON Pointer."""
    segments = _SEGMENT.findall(text)
    if segments and segments[0] in ("$", "#"):
        del segments[0]
    return tuple(_parse_segment(segment) for segment in segments)


def _parse_segment(segment: str) -> str | int:
    if segment.startswith("["):
        return ITEMS
    return int(segment) if segment.isdecimal() and len(segment) < 10 else segment


@lru_cache(maxsize=512)  # A generator indexes its faults by place just before they are reported.
def place(text: str) -> FieldPath:
    """A key that is equal for two spellings exactly when they name the same place."""
    match = _OPERATION.fullmatch(text.strip())
    if match is None:
        return parse_path(text)
    method, rest = match.groups()
    route, *field = re.split(r"(?=[.\[])", _TEMPLATE_VARIABLE.sub("{}", rest), maxsplit=1)
    names = (segment for segment in parse_path("".join(field)) if segment != ITEMS)
    return (f"{method.upper()} {route.strip().rstrip('/')}", *names)
