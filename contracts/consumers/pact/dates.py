"""Pact's date and time formats, which are Java's `DateTimeFormatter` patterns."""

import re

_TOKEN = re.compile(r"'(?:[^']|'')*'|([A-Za-z])\1*|.", re.DOTALL)
_SPECIAL = re.compile(r"[\\^$.|?*+()\[\]{}]")
_NUMBERS = "yuYMLdDHhkKmswWFQqecnNA"
_NAMED_FROM_THREE_LETTERS = "MLQqec"
_TEXTS = {
    **dict.fromkeys("EGaB", "[A-Za-z.]+"),
    **dict.fromkeys("zVOv", "[A-Za-z][A-Za-z0-9_/:+ -]*"),
}
_OFFSET = "[+-][0-9]{2}(?::?[0-9]{2})?"


def literal(text: str) -> str:
    """A regular expression for the text itself. `re.escape` escapes more than ECMA-262 allows."""
    return _SPECIAL.sub(r"\\\g<0>", text)


def date_pattern(form: str) -> str | None:
    """A regular expression for what is written in the format, or None if it cannot be read."""
    parts = [_part(token[0]) for token in _TOKEN.finditer(form)]
    return None if None in parts else f"^{''.join(map(str, parts))}$"


def _part(token: str) -> str | None:
    letter, count = token[0], len(token)
    if letter == "'":
        return literal(token[1:-1].replace("''", "'") or "'") if count > 1 else None
    if letter in _NAMED_FROM_THREE_LETTERS and count >= 3:
        return "[A-Za-z0-9. ]+" if letter in "Qq" else "[A-Za-z.]+"
    if letter in _NUMBERS:
        return "[0-9]+" if count == 1 else f"[0-9]{{{4 if token == 'yyy' else count}}}"
    if letter == "S":
        return f"[0-9]{{{count}}}"
    if letter in "XxZ":
        return f"(?:Z|{_OFFSET})"
    if letter.isascii() and letter.isalpha():
        return _TEXTS.get(letter)
    return {"[": "(?:", "]": ")?"}.get(letter, literal(letter))
