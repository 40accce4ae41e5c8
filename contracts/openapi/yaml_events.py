"""libyaml's events, for text that is YAML 1.2 or JSON and that libyaml would refuse.

libyaml reads YAML 1.1, and is strict about tabs. Each character at which it would stop is given to
it as a private one, and put back in the scalar that holds it.
"""

import re
from collections.abc import Callable
from typing import Any

import yaml

# PyYAML is sometimes installed without libyaml.
_Loader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

# Only YAML 1.1 breaks lines at U+0085, U+2028 and U+2029. The others may stand in quotes.
_CHARACTERS = "".join(map(chr, (*range(0x7F, 0xA0), 0x2028, 0x2029, 0xFFFE, 0xFFFF)))
_PRIVATE = {character: chr(0x10FF00 + n) for n, character in enumerate(f"\t\\{_CHARACTERS}")}
_TAB, _BACKSLASH = _PRIVATE["\t"], _PRIVATE["\\"]
_ORIGINAL = str.maketrans({private: character for character, private in _PRIVATE.items()})

# As a range, because `re` tries a list of such high characters one by one.
_ANY_PRIVATE = re.compile(f"[{min(_PRIVATE.values())}-{max(_PRIVATE.values())}]")
_BLANK_WITH_TAB = re.compile(r"(?m)^ *\t[ \t]*(?=\r?$)|^\t[ \t]*(?=#)")
_TAB_AFTER_DASH = re.compile(r"(?m)^( *-)\t(?=[^:\n]*$)")
_TAB_OPENING_TEXT = re.compile(
    r"([:-][ \t]+(?:[&!]\S* +)*[|>][-+]?(?:[ \t][^\r\n]*)?(?:\r?\n *)*\r?\n +)\t"
)
# JSON writes a character such as an emoji as two of these.
_SURROGATE = re.compile(r"\\\\|\\(?=u[dD][89a-fA-F][0-9a-fA-F]{2})")
_HIDDEN_SURROGATES = re.compile(f"(?:{_BACKSLASH}u....)+")


def events(text: str) -> Callable[[], Any]:
    """A function that returns the next event. It raises `yaml.YAMLError`."""
    if (readable := _readable(text)) != text and _ANY_PRIVATE.search(text):
        readable = text  # its own private characters could not be told from ours
    next_event: Callable[[], Any] = _Loader(readable).get_event
    return next_event if readable == text else lambda: _restored(next_event())


def _readable(text: str) -> str:
    """The same text, line for line, in characters that libyaml takes."""
    for character in _CHARACTERS:  # several times as fast as one regular expression
        if character in text:
            text = text.replace(character, _PRIVATE[character])
    if "\t" in text:
        text = _TAB_AFTER_DASH.sub(r"\1 ", _BLANK_WITH_TAB.sub("", text))
        text = _TAB_OPENING_TEXT.sub(rf"\1{_TAB}", text)
    if "\\ud" in text or "\\uD" in text:
        text = _SURROGATE.sub(lambda found: found[0] if len(found[0]) > 1 else _BACKSLASH, text)
    return text


def _restored(event: Any) -> Any:
    if not isinstance(getattr(event, "value", None), str) or event.value.isascii():
        return event
    if _TAB in event.value and event.style not in ("|", ">"):
        raise yaml.MarkedYAMLError(problem="found a tab", problem_mark=event.start_mark)
    if event.style == '"':
        event.value = _HIDDEN_SURROGATES.sub(_joined, event.value)
    event.value = event.value.translate(_ORIGINAL)
    return event


def _joined(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace(f"{_BACKSLASH}u", "")).decode("utf-16-be", "replace")
