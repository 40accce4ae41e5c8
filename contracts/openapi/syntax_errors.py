"""Saying why a file does not parse, in the terms of whoever saved it."""

import re

from ..errors import DocumentError

_JSON_AFTER_COMMENTS = re.compile(r'(?s)(?>\s+|//[^\n]*|/\*.*?\*/)*+(?:\{\s*+["/]|\[)')
_TAB_INDENT = re.compile(r" *\t")

# Whole lines that are never part of a document, wherever the parser stopped.
_FOREIGN_LINES = {
    re.compile(r"(?m)^(?:```|~~~)"): (
        "the document is inside a Markdown code fence; save only what is between the fence lines"
    ),
    re.compile(r"(?m)^<{7} "): "the file has an unresolved merge conflict",
    re.compile(r"\Aversion https://git-lfs"): "this is a Git LFS pointer; run git lfs pull",
}


def is_meant_as_json(text: str) -> bool:
    return _JSON_AFTER_COMMENTS.match(text) is not None


def wrapping_error(name: str, text: str) -> DocumentError | None:
    """The error for text that holds something around the document, or in its place."""
    for pattern, cause in _FOREIGN_LINES.items():
        if found := pattern.search(text):
            return _error_at(name, text, found.start(), cause)
    return None


def json_error(name: str, text: str, position: int, cause: str) -> DocumentError:
    if text.startswith(("//", "/*", "#"), position):
        cause = "JSON does not allow comments; remove this one, or write the document in YAML"
    elif text.startswith(("}", "]"), position) and text[:position].rstrip().endswith(","):
        cause = "JSON does not allow a comma after the last item"
    else:
        cause += _near(text, position)
    return wrapping_error(name, text) or _error_at(name, text, position, cause)


def yaml_error(name: str, text: str, line: int, column: int, cause: str) -> DocumentError:
    """`line` and `column` count from 0."""
    start = sum(len(earlier) + 1 for earlier in text.split("\n", line)[:line])
    if _TAB_INDENT.match(text, start):
        cause = "this line is indented with a tab, which YAML does not allow; indent with spaces"
    elif (space := text.rfind(":\xa0", 0, start + column + 2)) >= 0:
        line = text.count("\n", 0, space) + 1
        cause += f"; line {line} has a no-break space after a key, where YAML needs a plain one"
    else:
        cause += _near(text, start + column)
    return wrapping_error(name, text) or _error_at(name, text, start + column, cause)


def _near(text: str, position: int) -> str:
    """The text around a place, in which a character such as a no-break space shows."""
    return f", near {re.sub(' +', ' ', text[max(0, position - 25) : position + 15])!r}"


def _error_at(name: str, text: str, position: int, cause: str) -> DocumentError:
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    return DocumentError(f"{name}:{line}:{column}: {cause}")
