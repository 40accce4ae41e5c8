"""Hold each field of a payload against its schema, one keyword at a time."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .....contracts.model import Json, Schema
from .....contracts.paths import format_path, parse_path
from .....contracts.schema.validation import plain_violations
from .....contracts.values import show, type_of
from ....core.explanation import Explanation
from ....core.family import Observation
from ....spec_generator.scenario import Finding
from ...outline import describe, type_words
from ..keys import payload_key
from ..places import ABSENT, Field, fields

_LONGEST_VALUE = 80

# For each keyword, in the order of checking: the words if the value keeps it, and if it does not.
_WORDS: Mapping[str, tuple[str, str]] = {
    "type": ("is {type}", "is {type}, not {rule}"),
    "const": ("is {rule}", "is not {rule}"),
    "enum": ("is in {rule}", "is not in {rule}"),
    "minimum": (">= min {rule}", "< min {rule}"),
    "exclusiveMinimum": ("> exclusive min {rule}", "<= exclusive min {rule}"),
    "maximum": ("<= max {rule}", "> max {rule}"),
    "exclusiveMaximum": ("< exclusive max {rule}", ">= exclusive max {rule}"),
    "multipleOf": ("a multiple of {rule}", "not a multiple of {rule}"),
    "minLength": ("length {size} >= min {rule}", "length {size} < min {rule}"),
    "maxLength": ("length {size} <= max {rule}", "length {size} > max {rule}"),
    "format": ("a valid {rule}", "not a valid {rule}"),
    "pattern": ("matches {rule}", "does not match {rule}"),
    "minItems": ("{size} items >= min {rule}", "{size} items < min {rule}"),
    "maxItems": ("{size} items <= max {rule}", "{size} items > max {rule}"),
    "uniqueItems": ("no item repeats", "an item repeats"),
}
# The types of value that each of the other keywords limits.
_LIMITED = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "maximum"), ("integer", "number")),
    **dict.fromkeys(("exclusiveMaximum", "multipleOf"), ("integer", "number")),
    **dict.fromkeys(("minLength", "maxLength", "format", "pattern"), ("string",)),
    **dict.fromkeys(("minItems", "maxItems", "uniqueItems"), ("array",)),
}


class _Check(NamedTuple):
    keyword: str
    holds: bool
    words: str


def explain_fields(observation: Observation) -> list[Explanation]:
    findings = {finding.field_path: finding for finding in payload_key(observation).findings}
    found = [
        _explain(field, findings.pop(format_path(field.path), None))
        for field in fields(observation)
    ]
    # A user's document can put a fault on an object as a whole, which is no field of its own.
    return found + [
        Explanation("field", path, True, f.violation_type, f.description, _marks(parse_path(path)))
        for path, f in findings.items()
    ]


def _marks(path: Json, keyword: str | None = None, schema: Schema | None = None) -> dict[str, Json]:
    return {"path": list(path), "keyword": keyword, "schema": schema}


def _explain(field: Field, finding: Finding | None) -> Explanation:
    keyword, schema = None, field.schema if field.options else None
    if field.value is ABSENT:
        keyword, reason = "required", "absent, and required" if finding else "absent, and optional"
    elif not field.options:
        others = "no other fields are" if finding else "other fields are"
        keyword, reason = "additionalProperties", f"undeclared, and {others} allowed"
    else:
        schema, checks = _closest(field)
        holds = all(check.holds for check in checks)
        keyword = None if holds else checks[-1].keyword
        reason = f"{show(field.value, _LONGEST_VALUE)} {_sentence(checks)}"
        if finding and holds:  # It breaks a keyword that has no words above.
            reason = finding.description
    verdict = finding.violation_type if finding else "valid"
    marks = _marks(field.path, keyword if finding else None, schema)
    path = format_path(field.path)
    return Explanation("field", path, bool(finding), verdict, reason, marks, _halves(field))


def _halves(field: Field) -> tuple[str, str] | None:
    if field.value is ABSENT or len(field.options) != 1:
        return None
    kind = "" if field.value is None else f"{type_of(field.value)} "
    return describe(field.options[0]), kind + show(field.value, _LONGEST_VALUE)


def _sentence(checks: list[_Check]) -> str:
    # A list of values says the type too.
    if len(checks) > 1 and checks[1].keyword in ("const", "enum"):
        checks = checks[1:]
    return ", ".join(check.words for check in checks) or "has no limits"


def _closest(field: Field) -> tuple[Schema, list[_Check]]:
    """The alternative that the value fits, or else the one that it gets furthest with."""
    tried = [(option, list(_checks(field.value, option))) for option in field.options]
    schema, checks = max(tried, key=lambda t: (all(c.holds for c in t[1]), len(t[1])))
    if len(tried) > 1 and checks and checks[-1][:2] == ("type", False):
        types = dict.fromkeys(type_words({"type": o["type"]}) for o in field.options if "type" in o)
        return schema, [_check("type", "|".join(types), field.value, holds=False)]
    return schema, checks


def _checks(value: Json, schema: Schema) -> Iterator[_Check]:
    """Up to the first keyword that the engine finds broken."""
    kind = type_of(value)
    for keyword in _WORDS:
        if schema.get(keyword, False) is False or kind not in _LIMITED.get(keyword, (kind,)):
            continue
        holds = not plain_violations({keyword: schema[keyword]}, value)
        yield _check(keyword, _rule(keyword, schema[keyword]), value, holds=holds)
        if not holds:
            return


def _check(keyword: str, rule: str, value: Json, *, holds: bool) -> _Check:
    wordings = _WORDS["enum" if keyword == "type" and value is None else keyword]
    size = len(value) if isinstance(value, str | list) else 0
    words = wordings[not holds].format(type=type_of(value), rule=rule, size=size)
    return _Check(keyword, holds, words)


def _rule(keyword: str, rule: Json) -> str:
    listed = rule if keyword in ("type", "enum") and isinstance(rule, list) else [rule]
    return "|".join(each if isinstance(each, str) else show(each) for each in listed)
