"""A Pact's matching rules, in any version's spelling, and the one that applies at each place."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ...model import Definitions, Json, Schema
from ...paths import FieldPath
from ...schema.keyword_values import usable_pattern
from ...values import show
from .dates import date_pattern, literal
from .matchers import EQUALITY, TYPE, Fit, Matcher

ANY = None  # the step `*` of a rule's path
Steps = tuple[str | None, ...]

_STEP = re.compile(r"""\[(?:'(.*?)'|"(.*?)"|([^\]]*))\]|\.([^.\[]+)""")
_V2_KEY = re.compile(r"\$\.(body|headers?|query|path|status)(?![^.\[])(.*)", re.DOTALL)
_CATEGORIES = {"headers": "header", "content": "body"}
_ALIASES = {"real": "decimal", "timestamp": "datetime", "min": "type", "max": "type"}
_IMPLIED_BY = ("regex", "min", "max", "timestamp", "datetime", "date", "time")  # in version 2
_DAY, _CLOCK = "[0-9]{4}-[0-9]{2}-[0-9]{2}", "[0-9]{2}:[0-9]{2}"
_ISO = {"date": f"^{_DAY}$", "time": f"^T?{_CLOCK}", "datetime": f"^{_DAY}[Tt ]{_CLOCK}"}
_PLAIN = {
    matcher.name: matcher
    for matcher in (
        EQUALITY,
        TYPE,
        Matcher("integer", "is an integer", "^-?[0-9]+$"),
        Matcher("decimal", "has a fraction", r"^-?[0-9]+\.[0-9]+$"),
        Matcher("number", "is a number", r"^-?[0-9]+(\.[0-9]+)?$"),
        Matcher("boolean", "is true or false", "^(true|false)$"),
        Matcher("null", "is null"),
        Matcher("notEmpty", "is not empty", r"[\s\S]"),
        Matcher(
            "semver",
            "is a semantic version",
            r"^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$",
        ),
    )
}
_STATUS_CLASSES = {
    "info": "1",
    "information": "1",
    "success": "2",
    "redirect": "3",
    "clientError": "4",
    "serverError": "5",
    "nonError": "123",
    "error": "45",
}


class _NotUnderstood(Exception):
    """A matcher is not in the specification, or lacks what the specification gives it."""


@dataclass(frozen=True, slots=True)
class Rule:
    """The matchers at one path. Only `matchers` and `either` cascade to what lies below."""

    matchers: tuple[Matcher, ...] = (EQUALITY,)
    either: bool = False  # one matcher is enough
    least: int = 0  # items
    greatest: float = math.inf
    any_keys: bool = False  # an object's values are matched, whatever they are called
    each_key: "Rule | None" = None
    each_value: "Rule | None" = None
    # For `arrayContains`: an index in the example, and the rules for an item like that one.
    variants: "tuple[tuple[int, Rules], ...] | None" = None

    def has(self, name: str) -> bool:
        return any(matcher.name == name for matcher in self.matchers)

    @property
    def wanted(self) -> str:
        return (" or " if self.either else " and ").join(m.wanted for m in self.matchers)

    def handles(self, example: Json, kind: str) -> bool:
        return (any if self.either else all)(m.handles(example, kind) for m in self.matchers)

    def accepts(self, example: Json, value: Json) -> bool:
        return (any if self.either else all)(m.accepts(example, value) for m in self.matchers)

    def fit(self, example: Json, flat: Schema, kind: str, definitions: Definitions) -> Fit:
        fits = (matcher.fit(example, flat, kind, definitions) for matcher in self.matchers)
        return max(fits) if self.either else min(fits)


@dataclass(frozen=True, slots=True)
class Rules:
    """The rules of a body, by the steps of their paths."""

    by_path: Mapping[Steps, Rule] = field(default_factory=dict)

    def at(self, path: FieldPath) -> Rule:
        """The rule of greatest weight at or above the path. With none, the value must be equal.

        Each step that names its field doubles a rule's weight, and the longer path wins a tie.
        """
        fitting = [steps for steps in self.by_path if covers(steps, path)]
        if not fitting:
            return Rule()
        best = max(fitting, key=lambda steps: (len(steps) - steps.count(ANY), len(steps)))
        rule = self.by_path[best]
        return rule if len(best) == len(path) else Rule(rule.matchers, rule.either)


def covers(steps: Steps, path: FieldPath) -> bool:
    pairs = zip(steps, path, strict=False)
    return len(steps) <= len(path) and all(step in (ANY, str(key)) for step, key in pairs)


def steps_of(path: str) -> Steps:
    path = path[1:] if re.match(r"\$($|[.\[])", path) else f".{path}"
    return tuple(
        ANY if "*" in (index, name) else single + double + index + name
        for single, double, index, name in _STEP.findall(path)
    )


def by_category(stated: Json) -> Json:
    """Rules or generators as `{category: {path or name: entry}}`. A path's or status's is `$`."""
    if not isinstance(stated, dict):
        return {} if stated is None else stated
    found: dict[str, Json] = {}
    for key, value in stated.items():
        if flat := _V2_KEY.fullmatch(key):
            key, value = flat[1], {f"${flat[2]}": value}
        elif key in ("path", "status") and isinstance(value, dict) and not {"$", ""} & set(value):
            value = {"$": value} if value else {}
        category = _CATEGORIES.get(key) or str(key)
        if not isinstance(value, dict):
            return {category: value}  # refused by the caller's model, with its place
        found.setdefault(category, {}).update({k or "$": entry for k, entry in value.items()})
    return found


class RuleReader:
    """Reads rules, and keeps a note of each matcher that it does not understand."""

    def __init__(self) -> None:
        self.notes: list[str] = []

    def body(self, stated: Mapping[str, Json]) -> Rules:
        rules = {steps_of(path): self.rule(entry, path) for path, entry in stated.items()}
        for steps, rule in list(rules.items()):
            while rule.each_value:
                steps, rule = (*steps, ANY), rule.each_value
                rules.setdefault(steps, rule)
        return Rules(rules)

    def named(self, stated: Mapping[str, Json]) -> dict[str, Rule]:
        """The rules of headers or query parameters. One for the items counts for the whole."""
        rules = {name_of(key): self.rule(entry, key) for key, entry in stated.items()}
        return {name: rule.each_value or rule for name, rule in rules.items()}

    def statuses(self, entry: Json, example: int) -> frozenset[int]:
        """The statuses that a rule accepts."""
        found = []
        for stated in _matchers_of(entry):
            codes = stated.get("status") if isinstance(stated, dict) else None
            if isinstance(codes, list) and codes and all(str(code).isdecimal() for code in codes):
                found.append(set(map(int, codes)))
            elif isinstance(codes, str) and codes in _STATUS_CLASSES:
                found.append({n for n in range(100, 600) if str(n)[0] in _STATUS_CLASSES[codes]})
            else:
                rule = self.rule(stated, "the status")
                found.append({n for n in range(100, 600) if rule.accepts(example, n)})
        combine = set.union if _is_either(entry) else set.intersection
        return frozenset(combine(*found) if found else {example})

    def rule(self, entry: Json, place: str) -> Rule:
        rule, matchers = Rule(either=_is_either(entry)), []
        for stated in _matchers_of(entry):
            try:
                name = _name_of_matcher(stated)
                rule = self._with_collection(rule, name, stated, place)
                matchers.append(_matcher(name, stated))
            except _NotUnderstood:
                self.notes.append(f"the matcher {show(stated, 120)} of {place} is not understood.")
                matchers.append(TYPE)
        return replace(rule, matchers=tuple(dict.fromkeys(matchers)) or (EQUALITY,))

    def _with_collection(self, rule: Rule, name: str, stated: Json, place: str) -> Rule:
        least, greatest = stated.get("min", int(name == "notEmpty")), stated.get("max", math.inf)
        if not isinstance(least, int) or not isinstance(greatest, int | float):
            raise _NotUnderstood
        rule = replace(rule, least=max(rule.least, least), greatest=min(rule.greatest, greatest))
        if name == "values":
            return replace(rule, any_keys=True)
        if name == "arrayContains":
            return replace(rule, variants=tuple(self._variants(stated.get("variants"))))
        if name not in ("eachKey", "eachValue"):
            return rule
        if not isinstance(stated.get("rules"), list):
            raise _NotUnderstood
        inner = self.rule(stated["rules"] or [{"match": "type"}], place)
        if name == "eachKey":
            return replace(rule, each_key=inner)
        return replace(rule, any_keys=True, each_value=inner)

    def _variants(self, variants: Json) -> Iterator[tuple[int, Rules]]:
        if not isinstance(variants, list):
            raise _NotUnderstood
        for position, variant in enumerate(variants):
            if not isinstance(variant, dict):
                raise _NotUnderstood
            index, rules = variant.get("index", position), variant.get("rules") or {}
            rules = rules.get("body", rules) if isinstance(rules, dict) else None
            if not isinstance(index, int) or not isinstance(rules, dict):
                raise _NotUnderstood
            yield index, self.body(rules)


def name_of(key: str) -> str:
    """The header or query parameter in `Name`, `$.Name`, `$['Name']` or `Name[*]`."""
    if re.match(r"\$\[", key):
        return str(steps_of(key)[0])
    return re.sub(r"\[(\*|[0-9]+)\]$", "", key.removeprefix("$."))


def _is_either(entry: Json) -> bool:
    return isinstance(entry, dict) and str(entry.get("combine")).upper() == "OR"


def _matchers_of(entry: Json) -> list[Json]:
    matchers = entry.get("matchers", entry) if isinstance(entry, dict) else entry
    return matchers if isinstance(matchers, list) else [matchers]


def _name_of_matcher(stated: Json) -> str:
    if not isinstance(stated, dict):
        raise _NotUnderstood
    name = str(stated.get("match") or next((key for key in _IMPLIED_BY if key in stated), ""))
    name = re.sub("-(.)", lambda letter: letter[1].upper(), name)  # some write `each-key`
    return _ALIASES.get(name, name)


def _matcher(name: str, stated: Json) -> Matcher:
    if name in _PLAIN:
        return _PLAIN[name]
    if name in ("values", "eachKey", "eachValue", "arrayContains"):
        return TYPE
    if name in _ISO:
        form = stated.get("format") or stated.get(name) or stated.get("timestamp")
        pattern = date_pattern(str(form)) if form else _ISO[name]
        return Matcher(name, f"is written as {form or f'an ISO 8601 {name}'}", _usable(pattern))
    text = stated.get("regex" if name == "regex" else "value")
    if name == "regex" and isinstance(text, str):
        # Ruby and Java also write their anchors as \A and \z.
        ecma = re.sub(r"\\(.)", lambda e: {"A": "^", "z": "$", "Z": "$"}.get(e[1], e[0]), text)
        return Matcher(name, f"matches {text}", _usable(f"^(?:{ecma})$"), _usable(ecma))
    if name == "include" and isinstance(text, str):
        return Matcher(name, f"includes {show(text)}", _usable(literal(text)))
    if name == "contentType" and isinstance(text, str):
        return Matcher(name, f"is {text}", media_type=text)
    raise _NotUnderstood


def _usable(pattern: str | None) -> str:
    usable = None if pattern is None else usable_pattern(pattern)
    if usable is None:
        raise _NotUnderstood
    return usable
