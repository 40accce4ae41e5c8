"""Keywords that the versions of OpenAPI and JSON Schema spell differently."""

from ..media import OCTETS, canonical, is_binary
from ..model import Json, Schema
from . import keywords as kw
from .references import TRUTHS

_IN_PLACE = ("$ref", "allOf", "anyOf", "oneOf", "not", "if", "const")
_RESPELLED = frozenset(
    {"exclusiveMinimum", "exclusiveMaximum", "dependencies", "contentMediaType", "contentEncoding"}
)


def modernise(node: dict[str, Json]) -> dict[str, Json]:
    """Respell the keywords of earlier drafts."""
    is_plain = node.get("type") != "file" and not isinstance(node.get("items"), list)
    return node if is_plain and _RESPELLED.isdisjoint(node) else _modernised(node)


def _modernised(node: dict[str, Json]) -> dict[str, Json]:
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if flag in node and str(node[flag]).lower() in TRUTHS:
            node = dict(node)
            if TRUTHS[str(node.pop(flag)).lower()] and bound in node:
                node[flag] = node.pop(bound)
    if isinstance(node.get("items"), list):
        node = dict(node)
        node["prefixItems"] = node.pop("items")
        if "additionalItems" in node:
            node["items"] = node.pop("additionalItems")
    if isinstance(node.get("dependencies"), dict):
        node = dict(node)
        moved: dict[str, dict[str, Json]] = {}
        for name, needs in node.pop("dependencies").items():
            key = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
            moved.setdefault(key, {})[name] = needs
        for key, entries in moved.items():
            known = node.get(key)
            node[key] = (known if isinstance(known, dict) else {}) | entries
    if node.get("type") == "file":
        return {**node, "format": "binary"}
    if "contentMediaType" in node or "contentEncoding" in node:
        return _content_as_format(node)
    return node


def _content_as_format(node: dict[str, Json]) -> dict[str, Json]:
    """OpenAPI 3.1 says with `contentMediaType` and `contentEncoding` what 3.0 says by a format."""
    node = dict(node)
    media_type = canonical(str(node.pop("contentMediaType", OCTETS)))
    if media_type != OCTETS:
        node["contentMediaType"] = media_type
    encoding = str(node.get("contentEncoding", "binary")).lower()
    name = {"base64": "byte", "binary": "binary" if is_binary(media_type) else None}.get(encoding)
    if name is None or node.get("format", name) not in (name, encoding):
        return node
    node.pop("contentEncoding", None)
    # Raw bytes are no JSON value, so 3.1 leaves their type out.
    return {**({"type": "string"} if name == "binary" else {}), **node, "format": name}


def or_null(schema: Schema, doubtful: bool) -> Schema:
    """What `nullable: true` makes of a schema, which is edited in place."""
    mark = {kw.DOUBTFUL_NULL: True} if doubtful else {}
    if any(key in schema for key in _IN_PLACE):
        inner = {k: v for k, v in schema.items() if k in kw.ASSERTIONS or k == "discriminator"}
        notes = {k: v for k, v in schema.items() if k not in inner}
        return {**notes, "anyOf": [inner, {"type": "null", **mark}]}
    types = [schema["type"]] if isinstance(schema.get("type"), str) else schema.get("type")
    if types and "null" not in types:
        schema |= {"type": [*types, "null"], **mark}
    if "enum" in schema and None not in schema["enum"]:
        schema |= {"enum": [*schema["enum"], None], **mark}
    return schema
