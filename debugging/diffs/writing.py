"""Write a diff, as git would."""

import difflib
import json
from collections.abc import Mapping

from .model import NO_FILE, split_lines


def make_patch(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """Return the diff that turns one set of files into the other."""
    lines: list[str] = []
    for path in sorted({*before, *after}):
        if before.get(path) == after.get(path):
            continue
        old, new = _name(f"a/{path}"), _name(f"b/{path}")
        lines.append(f"diff --git {old} {new}\n")
        if path not in before or path not in after:
            lines.append(f"{'new' if path in after else 'deleted'} file mode 100644\n")
        lines += difflib.unified_diff(
            split_lines(before.get(path, "")),
            split_lines(after.get(path, "")),
            old if path in before else NO_FILE,
            new if path in after else NO_FILE,
        )
    unended = "\n\\ No newline at end of file\n"
    return "".join(line if line.endswith("\n") else line + unended for line in lines)


def _name(path: str) -> str:
    """Git quotes a name that holds a quote, a backslash, a tab or a line feed, as JSON does."""
    quoted = json.dumps(path, ensure_ascii=False)
    return path if quoted[1:-1] == path else quoted
