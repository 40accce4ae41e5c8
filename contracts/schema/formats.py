"""The formats that OpenAPI adds to JSON Schema's, and which formats contain which."""

from functools import cache

# The least and greatest value of each numeric format.
NUMBER_RANGES: dict[str, tuple[int, int]] = {
    **{f"int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (0, 2**bits - 1) for bits in (8, 16, 32, 64)},
    "float": (-(2**128), 2**128),
}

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


@cache
def string_formats() -> frozenset[str]:
    """Those that the validator checks."""
    import jsonschema_rs  # slow to import, and many checks never need it

    return frozenset(jsonschema_rs.known_formats(jsonschema_rs.Draft202012)) | {"byte"}
