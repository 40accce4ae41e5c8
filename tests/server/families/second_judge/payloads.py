"""Judge a payload by the briefing's rules, with `jsonschema` and nothing from the package."""

import re
from datetime import datetime

from jsonschema import Draft202012Validator, FormatChecker

TYPES = {"type": "type_mismatch", "enum": "invalid_enum", "const": "invalid_enum"}
FORMATS = FormatChecker(["date", "email", "ipv4", "ipv6", "uuid"])


@FORMATS.checks("date-time", raises=ValueError)
def is_date_time(value):
    return not isinstance(value, str) or datetime.fromisoformat(value).tzinfo is not None


@FORMATS.checks("uri")
def is_uri(value):
    return not isinstance(value, str) or re.fullmatch(r"[a-z][a-z0-9+.-]*:\S+", value)


def faults(observation):
    """Each fault's path and type. A path that breaks two keywords is listed twice."""
    document = observation["api_spec"]
    ((operation,),) = (item.values() for item in document["paths"].values())
    holder = operation.get("requestBody") or next(iter(operation["responses"].values()))
    schema = {**holder["content"]["application/json"]["schema"], **document}
    errors = Draft202012Validator(schema, format_checker=FORMATS).iter_errors(
        observation["payload"]
    )
    return sorted(faults_in(errors))


def faults_in(errors):
    for error in errors:
        path = tuple(error.absolute_path)
        if error.validator == "required":
            yield spell((*path, error.message.split("'")[1])), "missing_required"
        elif error.validator == "additionalProperties":
            for name in error.instance.keys() - error.schema["properties"].keys():
                yield spell((*path, name)), "extra_field"
        elif error.validator in ("anyOf", "oneOf"):
            # The branch that was meant is the one whose tag matches, or that is not the null.
            others = {e.schema_path[0] for e in error.context if is_other_branch(e)}
            yield from faults_in(e for e in error.context if e.schema_path[0] not in others)
        else:
            yield spell(path), TYPES.get(error.validator, "format_error")


def is_other_branch(error):
    return error.validator == "const" or error.schema == {"type": "null"}


def spell(path):
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")
