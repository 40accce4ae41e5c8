"""The properties that `readOnly` and `writeOnly` keep out of a request or a response."""

from ..model import Definitions, Schema, Side
from .merging import (
    flatten,
)
from .unions import alternatives


def hidden_properties(flat: Schema, definitions: Definitions, side: Side) -> frozenset[str]:
    """The properties that are not sent on `side`: readOnly in requests, writeOnly in responses."""
    properties = flat.get("properties", {})
    return frozenset(
        name for name, held in properties.items() if is_hidden(held, definitions, side)
    )


def is_hidden(schema: Schema, definitions: Definitions, side: Side) -> bool:
    flag = "readOnly" if side == "request" else "writeOnly"
    flat = flatten(schema, definitions)
    if flag in flat or ("anyOf" not in flat and "oneOf" not in flat):
        return flat.get(flag) is True
    options = [o for o in alternatives(flat, definitions) if o.get("type") != "null"]
    return bool(options) and all(option.get(flag) for option in options)
