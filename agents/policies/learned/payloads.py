"""The partial views of a payload task: the schema without the payload, and the reverse."""

import json

from ....contracts.model import Json
from ....server.families.detection.places import ABSENT, Field, name_in
from ..lazy.readers import fields
from ..lazy.scene import Scene
from . import values
from .features import Features, Views, is_number, magnitude, of_name, of_position, words

_RANGES = (("minimum", "maximum"), ("minLength", "maxLength"), ("minItems", "maxItems"))
_NESTED = ("properties", "items")


def views(scene: Scene) -> Views:
    payload, places = scene.observation["payload"], scene.read(fields)
    schemas = [_of_schema(field) if field.options else None for field in places]
    return {
        "schema": schemas,
        # What a reader sees who goes through the payload's names and looks each one up.
        "schema-of-present": [
            None if field.value is ABSENT else schema
            for field, schema in zip(places, schemas, strict=True)
        ],
        "value": [values.of_place(payload, field.path) for field in places],
        "position": [
            None if field.value is ABSENT else values.position(payload, field.path)
            for field in places
        ],
        "names": [of_name(field.path) for field in places],
    }


def _of_schema(field: Field) -> Features:
    schema = {key: value for key, value in field.schema.items() if key not in _NESTED}
    limits = json.dumps({k: v for k, v in schema.items() if k != "description"}, sort_keys=True)
    features = of_name(field.path) | _in_parent(field)
    features |= {
        "keywords": " ".join(sorted(schema)),
        "keywords in order": " ".join(schema),
        "limits": limits,
        "limits' length": len(limits),
        "name with limits": f"{features['name']} {limits}",
        "last word with type": f"{words(name_in(field.path))[-1]} {schema.get('type')}",
        "branches": len(field.options),
        "depth": len(field.path),
    }
    for keyword, setting in schema.items():
        features |= _of_keyword(keyword, setting)
    for low, high in _RANGES:
        if is_number(schema.get(low)) and is_number(schema.get(high)):
            features[f"{low} to {high}"] = magnitude(schema[high] - schema[low])
    return features


def _of_keyword(keyword: str, setting: Json) -> Features:
    features: Features = {f"has {keyword}": 1}
    if is_number(setting):
        digits = str(setting)
        features[f"{keyword} magnitude"] = magnitude(setting)
        features[f"{keyword} zeros"] = len(digits) - len(digits.rstrip("0"))
    else:
        features[keyword] = str(setting)
        features[f"{keyword} size"] = len(setting) if isinstance(setting, str | list) else 0
    return features


def _in_parent(field: Field) -> Features:
    declared, name = field.parent.get("properties", {}), field.path[-1]
    if name not in declared:
        return {"array's keywords": " ".join(sorted(field.parent))}
    required, own = list(field.parent.get("required", ())), declared[name]
    features = of_position("position", list(declared).index(name), len(declared))
    if name in required:
        features |= of_position("position in required", required.index(name), len(required))
    return features | {
        "required": name in required,
        "required siblings": len(required) / len(declared),
        "siblings": len(declared),
        "siblings with its keywords": sum(s.keys() == own.keys() for s in declared.values()),
        "siblings of its type": sum(s.get("type") == own.get("type") for s in declared.values()),
        "closed": field.parent.get("additionalProperties") is False,
        "written with": " ".join(sorted(own)),
    }
