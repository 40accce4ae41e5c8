"""The places that a detection scenario offers for a guess, with cues for the memoriser.

A cue comes from the payload or from the schema, from the side or from the edit. None joins the
two, because comparing them is the reasoning that is meant to pay.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from ....contracts.model import Json
from ....contracts.paths import format_path
from ....contracts.values import type_of
from ....server import catalogue
from ....server.families.detection import RULES, VERSIONS
from ....server.families.detection.differences import Difference
from ....server.families.detection.places import ABSENT, Field, RuleTarget, name_in, value_at
from .readers import differences, fields, targets
from .scene import Scene

_LIMITS = frozenset(
    ("format", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
     "multipleOf", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems")
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Suspect:
    path: str
    likely_type: str  # the type to try first, should the place be guessed
    cues: tuple[str, ...]
    has_nothing_to_check: bool = False


def suspects(scene: Scene) -> list[Suspect]:
    kind = catalogue.task_of(scene.observation).kind
    if kind == VERSIONS:
        return [_of_difference(difference) for difference in scene.read(differences)]
    if kind == RULES:
        return [_of_target(t, scene.observation["payload"]) for t in scene.read(targets)]
    return [_of_field(field) for field in scene.read(fields)]


def shape(value: Json) -> str:
    """What a value looks like, such as `text A-9` for "SKU-1042"."""
    if value is ABSENT:
        return "absent"
    if isinstance(value, str):
        return _shape_of_text(value)
    if isinstance(value, list):
        return f"list of {len(value)}, {len(set(map(repr, value)))} distinct"
    if type_of(value) == "integer":
        return f"integer ending {abs(int(value)) % 10}, sign {(value > 0) - (value < 0)}"
    return type_of(value)


@lru_cache(maxsize=4096)
def _shape_of_text(text: str) -> str:
    return "text " + re.sub(r"[a-z]+", "a", re.sub(r"[A-Z]+", "A", re.sub(r"\d+", "9", text)))


def looks_quoted(value: Json) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"-?[\d.]+|true|false", value))


def rule_form(rule: str) -> str:
    """The rule without its names and constants."""
    return re.sub(r"""\b\w+(\.\w+\b(?!\())+|'[^']*'|"[^"]*"|\d+""", "_", rule)


def _of_field(field: Field) -> Suspect:
    name, value, looks = name_in(field.path), field.value, shape(field.value)
    cues = (
        f"name {name}",
        f"value {name}={value!r}" if value is not ABSENT else f"value {name} absent",
        f"shape {looks}",
        f"shape of {name} {looks}",
        f"keywords {sorted(field.schema)}",
        f"type {field.schema.get('type')}",
        f"depth {len(field.path)}",
    )
    return Suspect(format_path(field.path), _likely_type(field), cues, field.has_nothing_to_check)


def _likely_type(field: Field) -> str:
    if field.value is ABSENT:
        return "missing_required"
    if not field.options:
        return "extra_field"
    if "enum" in field.schema or "const" in field.schema:
        return "invalid_enum"
    if field.value is None or looks_quoted(field.value) or _LIMITS.isdisjoint(field.schema):
        return "type_mismatch"
    return "format_error"


def _of_target(target: RuleTarget, payload: Json) -> Suspect:
    cues = (
        f"name {target.path[-1]}",
        f"rule {rule_form(target.rule['rule'])}",
        f"position {target.position}",
        f"row {target.path[1:-1]}",
        f"shape {shape(value_at(payload, target.path))}",
    )
    return Suspect(format_path(target.path), "cross_field_constraint", cues)


def _of_difference(difference: Difference) -> Suspect:
    was, now = difference.was, difference.now
    edit = "added" if not was else "removed" if not now else f"changed {difference.changed}"
    growth = "grew" if len(repr(now)) > len(repr(was)) else "shrank"
    cues = (
        f"side {difference.part}",
        f"edit {edit}",
        f"edit {edit} {growth}",
        f"size {growth}",
        f"name {difference.address[-1]}",
        f"method {difference.path.partition(' ')[0]}",
    )
    return Suspect(difference.path, "breaking_change", cues)
