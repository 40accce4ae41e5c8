"""Cut a long text for a report, without losing the place where it is wrong."""

from collections.abc import Iterable

_SHOWN_CHARACTERS = 600
_SHOWN_AFTER_A_DIFFERENCE = 200


def excerpt(text: str, compared_with: Iterable[str] = ()) -> str:
    """The start of the text, or else the part where it first differs from the nearest other."""
    if len(text) <= _SHOWN_CHARACTERS:
        return text
    same = max((_common_length(text, other) for other in compared_with), default=0)
    start = max(0, same + _SHOWN_AFTER_A_DIFFERENCE - _SHOWN_CHARACTERS)
    end = start + _SHOWN_CHARACTERS
    return "..." * (start > 0) + text[start:end] + "..." * (end < len(text))


def _common_length(text: str, other: str) -> int:
    pairs = enumerate(zip(text, other, strict=False))
    return next((at for at, (ours, theirs) in pairs if ours != theirs), min(len(text), len(other)))
