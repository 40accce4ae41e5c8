"""Different declarations that put the same bytes on the wire."""

from dataclasses import replace
from typing import TypeAlias

from ..media import OCTETS, has_parts, is_json, is_sequence
from ..model import Parameter, Schema
from ..schema import keywords as kw
from .changes import Pair
from .versions import Version, Versions

# By location, and by what identifies one there: a name or, in the path, a position.
Key: TypeAlias = tuple[str, str | int]
Parameters: TypeAlias = dict[Key, Parameter]

_SCALARS = {"string", "number", "boolean"}
_LIST_KEYWORDS = {"type", "items", "minItems", "maxItems", "uniqueItems"}
_OBJECT_KEYWORDS = {"type", "properties", "required", "additionalProperties"}


def wire_form(parameter: Parameter, family: str) -> tuple[str, bool]:
    """Equal when values of that type are written alike. Most styles differ only for lists."""
    style, explode = parameter.style, parameter.explode
    if parameter.media_type:
        return parameter.media_type, False
    if style == "cookie" and family in ("number", "boolean"):
        return "form", False  # The two differ in percent-encoding, which these never need.
    delimited = style.endswith("Delimited")
    if family in _SCALARS:
        return "form" if delimited or style == "deepObject" else style, False
    if style == "deepObject" or (style == "simple" and family == "array"):
        return style, False
    return "form" if delimited and explode else style, explode


def single_values(old: Parameter, new: Parameter, versions: Versions) -> Pair | None:
    """Both schemas as those of one value, if the receiver takes a list where one is sent."""
    if old.media_type or new.media_type or wire_form(old, "string") != wire_form(new, "string"):
        return None
    sides = [(old.schema, versions.old), (new.schema, versions.new)]
    (sent, sender), (taken, receiver) = sides if versions.role == "request" else sides[::-1]
    families = sender.cases(sent).keys()
    if not families or not families <= _SCALARS or (item := _only_item(taken, receiver)) is None:
        return None
    return (sent, item) if versions.role == "request" else (item, sent)


def _only_item(schema: Schema, version: Version) -> Schema | None:
    """What a list demands of an item that is its only one."""
    flat = _only_case(schema, "array", version)
    if flat is None or not kw.ASSERTIONS & flat.keys() <= _LIST_KEYWORDS:
        return None
    if not flat.get("minItems", 0) <= 1 <= flat.get("maxItems", 1):
        return None
    item: Schema = flat.get("items", {})
    if version.nullable(schema):
        item = {"anyOf": [item, {"type": "null"}]}
    if (default := flat.get("default")) in (None, []):
        return item
    is_single = isinstance(default, list) and len(default) == 1
    return {"allOf": [item], "default": default[0] if is_single else default}


def _only_case(schema: Schema, family: str, version: Version) -> Schema | None:
    cases = version.cases(schema)
    return cases[family][0].flat if cases.keys() == {family} and len(cases[family]) == 1 else None


def spread(
    old: Parameters, new: Parameters, versions: Versions
) -> tuple[Parameters, Parameters, list[Parameter]]:
    """Replace an exploded object by its members, where the other version has them elsewhere.

    The third result lists those objects that had rules which no single member can carry.
    """
    sides = [(old, versions.old), (_under_old_names(old, new, versions), versions.new)]
    members = [{k: _members(p, version) for k, p in found.items()} for found, version in sides]
    before, after = (
        {name: (key, bool(held)) for key, held in side.items() for name in held or (key,)}
        for side in members
    )
    elsewhere = [name for name in before if name in after and before[name] != after[name]]
    moved = {owners[name][0] for name in elsewhere for owners in (before, after)}
    results: list[Parameters] = [{}, {}]
    ruled = []
    for (found, version), held, result in zip(sides, members, results, strict=True):
        for key, parameter in found.items():
            if key in moved and held[key]:
                result |= {name: member for name, member in held[key].items() if name not in result}
                ruled += [parameter] if _has_joint_rules(parameter, version) else []
            else:
                result[key] = parameter
    return results[0], results[1], ruled


def _is_exploded(parameter: Parameter, version: Version) -> bool:
    """Whether its members are sent under their own names, and its name not at all."""
    style, explode = wire_form(parameter, "object")
    return (
        explode
        and style in ("form", "cookie")
        and version.cases(parameter.schema).keys() == {"object"}
    )


def _under_old_names(old: Parameters, new: Parameters, versions: Versions) -> Parameters:
    gone = [k for k, p in old.items() if k not in new and _is_exploded(p, versions.old)]
    arrived = [k for k, p in new.items() if k not in old and _is_exploded(p, versions.new)]
    if len(gone) != 1 or len(arrived) != 1 or gone[0][0] != arrived[0][0]:
        return new
    return {gone[0] if key == arrived[0] else key: found for key, found in new.items()}


def _members(parameter: Parameter, version: Version) -> Parameters:
    is_deep = parameter.style == "deepObject" and not parameter.media_type
    if not is_deep and not _is_exploded(parameter, version):
        return {}
    flat = _only_case(parameter.schema, "object", version) or {}
    members: Parameters = {}
    for name, schema in flat.get("properties", {}).items():
        plain = replace(parameter, style="form" if is_deep else parameter.style, explode=True)
        member = replace(
            parameter.fields.get(name, plain),
            name=f"{parameter.name}[{name}]" if is_deep else name,
            location=parameter.location,
            required=parameter.required and name in flat.get("required", ()),
            schema=schema,
            description="",
            fields={},
        )
        members[member.location, member.name] = member
    return members


def _has_joint_rules(parameter: Parameter, version: Version) -> bool:
    flat = _only_case(parameter.schema, "object", version) or {}
    required, names = set(flat.get("required", ())), flat["properties"].keys()
    return (
        not kw.ASSERTIONS & flat.keys() <= _OBJECT_KEYWORDS
        or isinstance(flat.get("additionalProperties"), dict)
        or "default" in flat
        or not required <= names
        # An optional object demands its required members as soon as any other is sent.
        or (not parameter.required and bool(required) and len(names) > 1)
    )


def implied_part_type(schema: Schema, version: Version) -> str:
    """The media type of a part whose encoding states none."""
    flat = version.notes(schema)
    flat = version.notes(flat["items"]) if "items" in flat else flat
    families = version.cases(flat).keys()
    if families == {"object"}:
        return "application/json"
    is_text = families <= _SCALARS and flat.get("format") not in ("binary", "byte")
    return str(flat.get("contentMediaType", "text/plain" if is_text else OCTETS))


def without_media_type(schema: Schema, version: Version) -> Schema:
    flat = version.flat(schema)
    if "contentMediaType" in flat:
        return {key: value for key, value in flat.items() if key != "contentMediaType"}
    return schema


def comparable_bodies(roots: Pair, media_type: str, versions: Versions) -> Pair | None:
    """The schemas of two bodies in the same terms, or None if both are just bytes."""
    old, new = roots
    if is_json(media_type) or has_parts(media_type):
        return roots
    if _is_bytes(old, versions.old) and _is_bytes(new, versions.new):
        flats = versions.old.flat(old), versions.new.flat(new)
        stated = {flat.get("contentMediaType", media_type) for flat in flats}
        return None if stated == {media_type} else roots
    if is_sequence(media_type):
        # Before `itemSchema`, the schema of a stream was often that of one of its items.
        if "items" in (flat := versions.new.flat(new)) and "object" in versions.old.cases(old):
            return {"type": "array", "items": old}, flat
        if "items" in (flat := versions.old.flat(old)) and "object" in versions.new.cases(new):
            return flat, {"type": "array", "items": new}
    return roots


def _is_bytes(schema: Schema, version: Version) -> bool:
    flat = version.flat(schema)
    return (
        kw.ASSERTIONS & flat.keys() <= {"type", "format"}
        and (flat.get("type", "string"), flat.get("format", "binary")) == ("string", "binary")
        and flat.keys().isdisjoint((kw.UNREADABLE, "contentEncoding", "contentSchema"))
    )
