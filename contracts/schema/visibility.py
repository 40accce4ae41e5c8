"""The properties that `readOnly` and `writeOnly` keep out of a request or a response."""

from ..model import Definitions, Schema, Side
from . import keywords as kw
from .merging import flatten
from .unions import alternatives


def hidden_properties(flat: Schema, definitions: Definitions, side: Side) -> frozenset[str]:
    """The properties that are not sent on `side`: readOnly in requests, writeOnly in responses."""
    properties = flat.get("properties", {})
    return frozenset(
        name for name, held in properties.items() if is_hidden(held, definitions, side)
    )


def is_hidden(schema: Schema, definitions: Definitions, side: Side) -> bool:
    flag = "readOnly" if side == "request" else "writeOnly"
    if not _any_part_states(flag, schema, definitions):
        return False
    flat = flatten(schema, definitions)
    if flag in flat or ("anyOf" not in flat and "oneOf" not in flat):
        return flat.get(flag) is True
    options = [o for o in alternatives(flat, definitions) if o.get("type") != "null"]
    return bool(options) and all(option.get(flag) for option in options)


def _any_part_states(keyword: str, schema: Schema, definitions: Definitions) -> bool:
    """Most schemas have neither flag, and looking for one costs far less than merging the parts."""
    parts, followed = [schema], set()
    for part in parts:
        if keyword in part:
            return True
        if "$ref" in part and part["$ref"] not in followed:
            followed.add(part["$ref"])
            parts.append(definitions[part["$ref"].removeprefix(kw.DEFS)])
        for key in ("allOf", "anyOf", "oneOf"):
            if key in part:
                parts += part[key]
    return False
