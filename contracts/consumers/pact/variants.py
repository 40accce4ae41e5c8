"""The other requests that a Pact's matchers and generators let its consumer send."""

import re
from collections.abc import Iterator, Mapping
from random import Random

from ...model import Json
from ...paths import FieldPath
from ...schema import patterns
from ...values import identity, show, type_of
from .dates import literal
from .interaction import Variant
from .matchers import text_of
from .rules import Rule, RuleReader, Rules, covers, name_of, steps_of

MAX_ALTERNATIVES = 32  # of one regular expression
_MAX_SIZE = 1_000  # of an array or text that is built for a variant
# What these generate is written as the example is.
_LIKE_THE_EXAMPLE = ("Date", "Time", "DateTime", "Timestamp", "MockServerURL", "ArrayContains")
_UUID = "c56a4180-65aa-42ec-a945-5fd21dec0538"
_UUIDS = {"simple": _UUID.replace("-", ""), "upper-case-hyphenated": _UUID.upper()}
_UUIDS["URN"] = f"urn:uuid:{_UUID}"
_CHARACTER_CLASS = re.compile(r"\\[dwDW]|\[[^\]]*.-.")  # such an expression lists no values
_STATE_VALUE = re.compile(r"\$\{[^{}]*\}")

_Stated = Mapping[str, Mapping[str, Json]]  # rules or generators, by category


class RequestReader:
    """Reads the rules and generators of one request. `examples` are by location."""

    def __init__(self, examples: Mapping[str, Json], reader: RuleReader) -> None:
        self.examples, self.reader = examples, reader
        self.variants: list[Variant] = []
        self.supplied: dict[str, frozenset[FieldPath]] = {}
        self.path: str = examples["path"]

    def read(self, rules: _Stated, generators: _Stated) -> None:
        for location, stated in generators.items():
            for key, generator in stated.items() if location in self.examples else ():
                self._generator(location, key, generator)
        for location, example in self.examples.items():
            found = self._rules(location, rules.get(location, {}))
            for place, value in parts_of(example) if found.by_path else ():
                if place not in self.supplied.get(location, ()):
                    self._add(location, place, value, _matching(found.at(place), value))

    def _rules(self, location: str, stated: Mapping[str, Json]) -> Rules:
        if location in ("body", "path"):
            return self.reader.body(stated)
        named = self.reader.named(stated).items()
        return Rules({(_folded(location, name),): rule for name, rule in named})

    def _generator(self, location: str, key: str, generator: Json) -> None:
        named = location in ("query", "header")
        steps = (_folded(location, name_of(key)),) if named else steps_of(key)
        places = [
            (place, value)
            for place, value in parts_of(self.examples[location])
            if covers(steps, place) and not isinstance(value, dict | list)
        ]
        if isinstance(generator, dict) and generator.get("type") == "ProviderState":
            known = self.supplied.get(location, frozenset())
            self.supplied[location] = known | {place for place, _ in places}
            if location == "path":
                self.path = _templated(self.path, str(generator.get("expression")))
            return
        for place, value in places:
            try:
                self._add(location, place, value, _generated(generator, value))
            except (LookupError, TypeError, ValueError, patterns.Undecidable):
                note = f"the generator {show(generator, 120)} of {key} is not understood."
                self.reader.notes.append(note)

    def _add(self, location: str, place: FieldPath, example: Json, values: list[Json]) -> None:
        others = (value for value in values if identity(value) != identity(example))
        self.variants += (Variant(location, place, value) for value in others)


def with_value(whole: Json, place: FieldPath, value: Json) -> Json:
    if not place:
        return value
    copy = whole.copy()
    copy[place[0]] = with_value(whole[place[0]], place[1:], value)
    return copy


def _folded(location: str, name: str) -> str:
    return name.lower() if location == "header" else name


def parts_of(value: Json, place: FieldPath = ()) -> Iterator[tuple[FieldPath, Json]]:
    """The value and each of its parts. An array's first item stands for the others."""
    yield place, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            yield from parts_of(item, (*place, key))


def _templated(path: str, expression: str) -> str:
    """The example's path, with a variable for each segment that the provider state supplies."""
    pairs = list(zip(path.split("/"), expression.split("/"), strict=False))
    if path.count("/") != expression.count("/"):
        return path
    return "/".join("{value}" if _STATE_VALUE.fullmatch(theirs) else ours for ours, theirs in pairs)


def _matching(rule: Rule, example: Json) -> list[Json]:
    """Values that a rule names outright. An open-ended rule names none."""
    if isinstance(example, list):
        sizes = (size for size in (rule.least, rule.greatest) if 0 < size <= _MAX_SIZE)
        return [(example * int(size))[: int(size)] for size in sizes if example]
    if isinstance(example, dict):
        return []
    values: list[Json] = []
    for matcher in rule.matchers:
        if matcher.name == "regex" and matcher.pattern and isinstance(example, str):
            values += _alternatives(matcher.pattern)
        elif matcher.name == "boolean":
            values += ["true", "false"] if isinstance(example, str) else [True, False]
        elif matcher.name in ("number", "decimal") and type_of(example) == "integer":
            values += [example + 0.5] if abs(example) < 2**50 else []
        elif matcher.name == "null":
            values.append(None)
    return [value for value in values if rule.accepts(example, value)]


def _alternatives(pattern: str) -> list[str]:
    """Every text that matches, if there are few."""
    if patterns.length_range(pattern)[1] > _MAX_SIZE or _CHARACTER_CLASS.search(pattern):
        return []
    found: list[str] = []
    try:
        while len(found) <= MAX_ALTERNATIVES:
            known = f"^(?:{'|'.join(map(literal, found))})$" if found else r"[^\s\S]"
            if (text := patterns.counterexample((pattern,), known)) is None:
                return found
            found.append(text)
    except patterns.Undecidable:
        pass
    return []


def _generated(generator: Json, example: Json) -> list[Json]:
    """The extremes of what a generator sends, written as text where the example is."""
    kind = generator["type"]
    if kind in _LIKE_THE_EXAMPLE:
        return []
    size = min(int(generator.get("size", generator.get("digits", 10))), _MAX_SIZE)
    if kind == "Regex":
        pattern = f"^(?:{generator['regex']})$"
        return [*_alternatives(pattern)] or [patterns.sample(pattern, Random(0), len(str(example)))]
    values: dict[str, list[Json]] = {
        "RandomInt": [int(generator.get("min", 0)), int(generator.get("max", 10))],
        "RandomDecimal": [float(f"{'9' * min(max(size - 1, 1), 14)}.5")],
        "RandomBoolean": [True, False],
        "RandomHexadecimal": [("9f" * size)[:size]],
        "RandomString": [("x7Q" * size)[:size]],
        "Uuid": [_UUIDS.get(str(generator.get("format")), _UUID)],
    }
    return [text_of(value) if isinstance(example, str) else value for value in values[kind]]
