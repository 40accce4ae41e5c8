"""Markdown code fences, which models put around a diff. Reading one takes linear time."""

import re
from dataclasses import dataclass

# For `re.MULTILINE`. Callers join it to a pattern for whatever else they look for in the text.
OPENING_LINE = r"^(?P<indent> *+)(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n"

_BARE_FENCE = re.compile(r"^( *+(?:`{3,}+|~{3,}+))[^\S\n]*+$", re.MULTILINE)


@dataclass(frozen=True)
class FencedBlock:
    """`content` is without the fence's own indent, and `end` is the offset after the block."""

    content: str
    end: int
    is_closed: bool


def read_block(opening: re.Match[str]) -> FencedBlock:
    """The block after a match of `OPENING_LINE`. With no closing fence, it is all that follows."""
    text, indent = opening.string, opening["indent"]
    # The indent must be the same: with one more space, a fence is a context line of the diff.
    start = indent + opening["fence"]
    candidates = _BARE_FENCE.finditer(text, opening.end())
    closing = next((line for line in candidates if line[1].startswith(start)), None)
    content_end, end = closing.span() if closing else (len(text), len(text))
    lines = text[opening.end() : content_end].split("\n")
    content = "\n".join(line.removeprefix(indent) for line in lines)
    return FencedBlock(content, end, is_closed=closing is not None)


def fenced(content: str) -> str:
    """A block that holds the content, with a fence longer than any inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", content))])
    return "\n".join([fence, content.removesuffix("\n"), fence, ""])
