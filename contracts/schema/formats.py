"""The formats that OpenAPI adds to JSON Schema's, and which formats contain which."""

import re
from collections.abc import Callable
from decimal import Decimal

import jsonschema_rs

# The least and greatest value of each numeric format.
NUMBER_RANGES: dict[str, tuple[int, int]] = {
    **{f"int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (0, 2**bits - 1) for bits in (8, 16, 32, 64)},
    "float": (-(2**128), 2**128),
}

_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


def _within(least: int, greatest: int) -> Callable[..., bool]:
    def check(number: int | float | Decimal) -> bool:
        return least <= number <= greatest

    return jsonschema_rs.number_format(check)


CHECKS: dict[str, Callable[..., bool]] = {
    **{name: _within(*bounds) for name, bounds in NUMBER_RANGES.items()},
    "byte": lambda text: _BASE64.fullmatch(text) is not None,
}

# The string formats that the validator checks.
STRING_FORMATS = frozenset(jsonschema_rs.known_formats(jsonschema_rs.Draft202012)) | {"byte"}

# Hints to tools, which rule no value out.
HINTS = frozenset({"double", "password"})

# Every value of the key's format is a value of these too.
WIDER = {
    "email": ("idn-email",),
    "hostname": ("idn-hostname",),
    "iri": ("iri-reference",),
    "uri": ("uri-reference", "iri", "iri-reference"),
    "uri-reference": ("iri-reference",),
}
