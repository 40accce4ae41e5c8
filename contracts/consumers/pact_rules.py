"""What a Pact's example response and its matching rules say that the consumer reads."""

import re
from collections.abc import Iterator, Mapping
from typing import TypeAlias, cast

from ..model import Json
from ..paths import ITEMS, FieldPath, format_path
from ..schema.dialect import usable_pattern
from ..values import type_of
from .declarations import JsonType, Read

Matcher: TypeAlias = dict[str, Json]
Rules: TypeAlias = dict[str, list[Matcher]]  # by a path such as `$.items[*].id`

_STEP = re.compile(r"""\[(?:'(.*?)'|"(.*?)"|([^\]]*))\]|\.([^.\[]+)""")
_TYPES = {"integer": "integer", "decimal": "number", "number": "number", "null": "null"}
# These fix how a value is written, which the example shows.
_BY_EXAMPLE = ("equality", "date", "time", "timestamp", "datetime")


def rules_by_category(rules: Json) -> Json:
    """Version 2's `$.body.id` and version 3's `body: {"$.id": ...}`, in one form."""
    if not isinstance(rules, dict):
        return {} if rules is None else rules
    found: dict[str, Json] = {}
    for key, value in rules.items():
        if key.startswith("$.body"):
            found.setdefault("body", {})["$" + key.removeprefix("$.body")] = _matchers(value)
        elif key == "body" and isinstance(value, dict):
            found["body"] = {path: _matchers(rule) for path, rule in value.items()}
        elif key == "status":
            found["status"] = {}
    return found


def _matchers(rule: Json) -> Json:
    if not isinstance(rule, dict):
        return rule
    matchers = rule.get("matchers", [rule])
    if rule.get("combine") == "OR" and isinstance(matchers, list) and len(matchers) > 1:
        # Only one matcher has to pass, so all that is certain is the types that they allow.
        kinds = [str(m.get("match")) for m in matchers if isinstance(m, dict)]
        return [{"match": kind if kind in _TYPES else "type", "or": True} for kind in kinds]
    return matchers


def body_reads(example: Json, rules: Rules) -> dict[str, Read]:
    """A read for every field of the example. The items of an array count as one."""
    if example is None:
        return {}
    steps = [(_steps(path), matchers) for path, matchers in rules.items()]
    reads: dict[FieldPath, Read] = {}
    for path, value in _fields(example, ()):
        read = _read(value, _matchers_at(path, steps))
        place = tuple(ITEMS if isinstance(step, int) else step for step in path)
        reads[place] = _joined(reads[place], read) if place in reads else read
    return {
        format_path(path) or "$": read.model_copy(update={"path": path})
        for path, read in reads.items()
    }


def _steps(path: str) -> list[str]:
    path = path[1:] if path.startswith("$") else f".{path}"
    return ["".join(groups) for groups in _STEP.findall(path)]


def _fields(value: Json, path: FieldPath) -> Iterator[tuple[FieldPath, Json]]:
    yield path, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _fields(item, (*path, key))


def _matchers_at(path: FieldPath, rules: list[tuple[list[str], list[Matcher]]]) -> list[Matcher]:
    """Those of the nearest rule at or above the path. With none, the value must be equal."""
    fitting = [
        ((len(steps), -steps.count("*")), matchers)
        for steps, matchers in rules
        if len(steps) <= len(path)
        and all(step in ("*", str(key)) for step, key in zip(steps, path, strict=False))
    ]
    return max(fitting, key=lambda rule: rule[0])[1] if fitting else [{"match": "equality"}]


def _read(value: Json, matchers: list[Matcher]) -> Read:
    own = "number" if type_of(value) == "integer" else type_of(value)
    if isinstance(value, dict | list):
        return Read(type=cast(JsonType, own))
    kinds = [str(matcher.get("match")) for matcher in matchers]
    types = {_TYPES[kind] for kind in kinds if kind in _TYPES and own != "string"}
    if not types or any("or" in matcher for matcher in matchers):
        types = {_TYPES.get(kind, own) for kind in kinds} or {own}
    return Read(
        # A null in one example does not tell which other types the consumer accepts.
        type=None if value is None else cast(tuple[JsonType, ...], tuple(sorted(types))),
        pattern=next(filter(None, map(_pattern, matchers)), None),
        expects=(value,) if any(kind in _BY_EXAMPLE for kind in kinds) else (),
    )


def _pattern(matcher: Mapping[str, Json]) -> str | None:
    regex = matcher.get("regex")
    if not isinstance(regex, str):
        return None
    # Pact matches the whole value. Ruby writes its anchors as \A and \z.
    bare = re.sub(r"^(\\A|\^)|(?<!\\)(\\[zZ]|\$)$", "", regex)
    return usable_pattern(f"^(?:{bare})$")


def _joined(first: Read, second: Read) -> Read:
    """One read for two items of the same array."""
    types = {name for read in (first, second) for name in _type_names(read)}
    return Read(
        type=None if types == {"null"} else tuple(sorted(types)),
        pattern=first.pattern if first.pattern == second.pattern else None,
        expects=(*first.expects, *(v for v in second.expects if v not in first.expects)),
    )


def _type_names(read: Read) -> tuple[JsonType, ...]:
    return (read.type,) if isinstance(read.type, str) else read.type or ("null",)
