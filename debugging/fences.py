"""Markdown code fences, which models put around a diff."""

import re
from dataclasses import dataclass

# For `re.MULTILINE`. Callers join it to a pattern for whatever else they look for in the text.
OPENING_LINE = r"^(?P<indent> *)(?P<fence>`{3,}|~{3,})[\w-]* *\n"


@dataclass(frozen=True)
class FencedBlock:
    """`content` is without the fence's own indent, and `end` is the offset after the block."""

    content: str
    end: int
    is_closed: bool


def read_block(opening: re.Match[str]) -> FencedBlock:
    """The block after a match of `OPENING_LINE`. With no closing fence, it is all that follows."""
    text, indent = opening.string, opening["indent"]
    closing_line = re.compile(rf"^{indent}{opening['fence']}[^\S\n]*$", re.MULTILINE)
    closing = closing_line.search(text, opening.end())
    content_end, end = closing.span() if closing else (len(text), len(text))
    content = re.sub(rf"(?m)^{indent}", "", text[opening.end() : content_end])
    return FencedBlock(content, end, is_closed=closing is not None)
