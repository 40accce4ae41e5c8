"""Parameters and form fields travel as text. This reads them as a server would."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from ..model import Definitions, Json, Parameter, Schema
from ..paths import ITEMS
from ..schema.fields import below
from ..schema.schemas import types_of
from ..schema.unions import alternatives

Texts = Mapping[str, list[str]]  # by name; a name may be repeated

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_NUMBER = re.compile(r"[-+]?[0-9]{0,100}\.?[0-9]{1,100}([eE][-+]?[0-9]{1,2})?")


@dataclass(frozen=True, slots=True)
class Received:
    value: Json
    names: tuple[str, ...]  # the ones that it was read from


def as_texts(values: Mapping[str, Json]) -> dict[str, list[str]]:
    def text(value: Json) -> str:
        return value if isinstance(value, str) else "" if value is None else json.dumps(value)

    return {
        name: [*map(text, value if isinstance(value, list) else [value])]
        for name, value in values.items()
    }


def receive(parameter: Parameter, texts: Texts, definitions: Definitions) -> Received | None:
    """The value that the parameter gets, or None if it was not sent."""
    options = alternatives(parameter.schema, definitions)
    name = parameter.name.lower() if parameter.location == "header" else parameter.name
    if texts.get(name):
        return Received(_value(parameter, texts[name], options, definitions), (name,))
    if parameter.style == "deepObject":
        inside = re.compile(rf"{re.escape(name)}\[([^\]]+)\](?:\[\])?")
        members = {key: found[1] for key in texts if (found := inside.fullmatch(key))}
    elif parameter.style == "form" and parameter.explode and parameter.location != "body":
        members = {k: k for k in texts if any(k in flat.get("properties", ()) for flat in options)}
    else:
        members = {}
    value = _object({member: texts[key] for key, member in members.items()}, options, definitions)
    return Received(value, tuple(members)) if members else None


def _value(
    parameter: Parameter, texts: list[str], options: tuple[Schema, ...], definitions: Definitions
) -> Json:
    types, style = _types(options), parameter.style
    if parameter.media_type.endswith("json") or ("object" in types and texts[0][:1] == "{"):
        with suppress(ValueError, RecursionError):
            return json.loads(texts[0]) if len(texts) == 1 else texts
    prefix = {"label": ".", "matrix": f";{parameter.name}="}.get(style, "")
    texts = [text.removeprefix(prefix) for text in texts]
    repeated = parameter.explode and style not in ("simple", "label", "matrix")
    delimiter = (prefix if parameter.explode else "") or _DELIMITERS.get(style, ",")
    if repeated or "string" in types or types.isdisjoint(("array", "object")):
        return _typed(texts, options, definitions)
    # Where a list is one delimited text, a server reads only one of a repeated name's values.
    parts = [part.strip() for part in texts[-1].split(delimiter)]
    if "array" in types:
        return _typed(parts, options, definitions)
    if parameter.explode:
        parts = [half for part in parts for half in part.partition("=")[::2]]
    members = {name: [text] for name, text in zip(parts[::2], parts[1::2], strict=False)}
    return _object(members, options, definitions) or texts[-1]


def _object(texts: Texts, options: tuple[Schema, ...], definitions: Definitions) -> Json:
    return {
        name: _typed(values, below(options, name, definitions, "request").options, definitions)
        for name, values in texts.items()
    }


def _typed(texts: list[str], options: tuple[Schema, ...], definitions: Definitions) -> Json:
    types = _types(options)
    if len(texts) != 1 or ("array" in types and types <= {"array", "null"}):
        items = _types(below(options, ITEMS, definitions, "request").options)
        return [_scalar(text, items) for text in texts]
    return _scalar(texts[0], types)


def _types(options: Iterable[Schema]) -> frozenset[str]:
    return frozenset().union(*map(types_of, options))


def _scalar(text: str, types: frozenset[str]) -> Json:
    if len(types) >= 6:  # any type: there is no reason to take it for more than text
        return text
    if "boolean" in types and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if not types.isdisjoint(("integer", "number")) and _NUMBER.fullmatch(text):
        return int(text) if _INTEGER.fullmatch(text) else float(text)
    if "object" in types and text.startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text
