"""One Pact matcher, and how well the values of a schema fit it."""

import json
from dataclasses import dataclass
from enum import IntEnum
from random import Random

from ... import media
from ...errors import NoExample
from ...model import Definitions, Json, Schema
from ...schema import patterns
from ...schema.formats import string_formats
from ...schema.scalars import guess_string, length_range, patterns_of
from ...schema.validation import validator_for
from ...values import identity, type_of

_NOTHING = r"[^\s\S]"
_TYPES = {
    "integer": "integer",
    "decimal": "number",
    "number": "number",
    "boolean": "boolean",
    "null": "null",
}
# How numbers are written. Signs and exponents are left out, since few consumers' patterns allow
# them and few documents rule them out.
NUMBER_TEXT = {"integer": "^[0-9]+$", "number": r"^[0-9]+(\.[0-9]+)?$"}


class Fit(IntEnum):
    NEVER = 0
    SOMETIMES = 1
    ALWAYS = 2


@dataclass(frozen=True, slots=True)
class Matcher:
    """What a matcher asks of one value. `rules.Rule` holds what it asks of a collection."""

    name: str
    wanted: str  # completes "a value that ..."
    pattern: str | None = None  # for the value as text
    unanchored: str | None = None  # some Pact libraries search where others match in full
    media_type: str = ""

    def handles(self, example: Json, kind: str) -> bool:
        """Whether a value of this JSON type can pass."""
        own = type_of(example)
        if self.name in _TYPES and not (own == "string" and self._pattern_fits(example)):
            needed = _TYPES[self.name]
        elif example is None and self.name != "equality":
            return self.pattern is None or kind == "string"  # a null does not show the type
        else:
            needed = "number" if own == "integer" else own
        return kind == needed or (kind, needed) == ("integer", "number")

    def accepts(self, example: Json, value: Json) -> bool:
        if not self.handles(example, type_of(value)):
            return False
        if isinstance(value, dict | list):
            return True  # its parts are matched one by one
        if self.name == "equality":
            return identity(value) == identity(example)
        if self.name in _TYPES and not isinstance(value, str):
            return self.name != "decimal" or isinstance(value, float)
        pattern = self._pattern_for(example)
        return pattern is None or patterns.matcher(pattern)(text_of(value))

    def fit(self, example: Json, flat: Schema, kind: str, definitions: Definitions) -> Fit:
        """How the values of one type fit, where the schema does not list them."""
        if not self.handles(example, kind) or (self.name, kind) == ("decimal", "integer"):
            return Fit.NEVER
        if kind in ("object", "array"):
            return Fit.ALWAYS
        if self.name == "equality":
            return Fit.SOMETIMES if _admits(flat, example, definitions) else Fit.NEVER
        if self.media_type and (stated := flat.get("contentMediaType")):
            offered = media.select(self.media_type, [media.canonical(str(stated))])
            return Fit.ALWAYS if offered else Fit.NEVER
        pattern = self._pattern_for(example)
        if pattern is None or (self.name in _TYPES and kind != "string"):
            return Fit.ALWAYS
        if kind in NUMBER_TEXT:
            flat = {"pattern": NUMBER_TEXT[kind]}
        return _text_fit(flat, pattern, text_of(example), definitions)

    def _pattern_fits(self, text: str) -> bool:
        return self.pattern is not None and patterns.matcher(self.pattern)(text)

    def _pattern_for(self, example: Json) -> str | None:
        text = text_of(example)
        if self.unanchored and not self._pattern_fits(text):
            return self.unanchored if patterns.matcher(self.unanchored)(text) else self.pattern
        return self.pattern


EQUALITY = Matcher("equality", "is equal to it")
TYPE = Matcher("type", "has its type")


def text_of(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _admits(flat: Schema, value: Json, definitions: Definitions) -> bool:
    return validator_for(flat, definitions, "response")(value)


def _text_fit(flat: Schema, pattern: str, example: str, definitions: Definitions) -> Fit:
    matches, own, lengths = patterns.matcher(pattern), patterns_of(flat), length_range(flat)
    example_fits = matches(example) and _admits(flat, example, definitions)
    try:
        if flat.get("format") in string_formats():  # judged by the example, and by one sample
            fits = example_fits or matches(guess_string(flat, Random(0), 0))
            return Fit.ALWAYS if fits else Fit.NEVER
        if pattern in own or patterns.counterexample(own, pattern, *lengths) is None:
            return Fit.ALWAYS
        if example_fits or patterns.counterexample((*own, pattern), _NOTHING, *lengths) is not None:
            return Fit.SOMETIMES
    except (patterns.Undecidable, NoExample):
        return Fit.SOMETIMES if example_fits else Fit.NEVER
    return Fit.NEVER
